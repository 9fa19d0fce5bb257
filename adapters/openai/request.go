package openai

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

const placeholderSignature = `{"google":{"thought_signature":"` + provider.PlaceholderSignature + `"}}`

func encode(r *provider.Request, body *provider.Body) {
	fields, cfg := &body.Fields, r.Config
	fields.SetText("model", r.Model)
	if r.Stream {
		fields.Set("stream", "true")
		if r.Quirks.StreamUsage == nil || *r.Quirks.StreamUsage {
			fields.Set("stream_options", `{"include_usage":true}`)
		}
	}
	fields.SetFloat("temperature", r.Temperature)
	fields.SetFloat("top_p", cfg.TopP)
	fields.SetCount(cmp.Or(r.Quirks.MaxTokensField, "max_tokens"), cfg.MaxOutputTokens)
	fields.SetTexts("stop", cfg.Stop)
	fields.SetInt(cmp.Or(r.Quirks.SeedField, "seed"), cfg.Seed)
	r.SetOpenAICache(fields)
	r.SetOpenAITools(fields, func(name string) string { return `{"type":"function","function":{"name":` + name + "}}" })
	setReasoning(r, fields)
	if format := r.OpenAIFormat(); format != nil {
		fields.Set("response_format", `{"type":"json_schema","json_schema":`+format.String()+"}")
	} else if r.WantsAnyObject() {
		fields.Set("response_format", `{"type":"json_object"}`)
	}
	encodeConversation(r, body)
}

func setReasoning(r *provider.Request, fields *provider.Object) {
	effort, deepSeek := r.Config.Reasoning.Effort, r.Quirks.Like == "deepseek"
	switch {
	case deepSeek && effort == "none", r.ToolChoice == "required" && (deepSeek || r.Quirks.Detected.ForcedToolsWithoutThinking):
		fields.Set("thinking", `{"type":"disabled"}`)
		return
	case r.Quirks.Detected.ToolsWithoutReasoning && fields.Get("tools") != "":
		effort = "none"
	case effort == "none" && r.Quirks.Like == "gemini" && !provider.Mentions(r.Model, "gemini-1", "gemini-2"):
		effort = cmp.Or(r.Quirks.Detected.ThinkingOff, "minimal")
	}
	fields.SetText("reasoning_effort", effort)
}

func encodeTool(tool provider.Tool) string {
	function := `"name":` + tool.Name + `,"description":` + tool.Description + `,"parameters":` + tool.Schema
	if tool.Strict {
		function += `,"strict":true`
	}
	return `{"type":"function","function":{` + function + "}}"
}

// message is an encoded entry.
type message struct {
	json  string
	files []string // a tool's, as parts for a user message, since a tool's message holds only text
}

func encodeMessage(r *provider.Request, item provider.Item) message {
	switch item.Role {
	case wire.Assistant:
		return message{json: encodeAssistant(r, item)}
	case wire.Tool:
		id, result := item.Labels[0].ID, provider.ResultText(&item.Message)
		json := `{"role":"tool","tool_call_id":` + jsontext.Quote(id) + `,"content":` + jsontext.Quote(result) + "}"
		return message{json, encodeParts(item.Captioned())}
	case wire.System:
		if !provider.On(r.Quirks.SystemFirst) {
			return message{json: `{"role":"system","content":` + jsontext.Quote(provider.PlainText(&item.Message)) + "}"}
		}
	}
	if provider.Files(&item.Message) != nil {
		return message{json: `{"role":"user","content":` + provider.Array(encodeParts(provider.Contents(&item.Message))) + "}"}
	}
	return message{json: `{"role":"user","content":` + jsontext.Quote(provider.PlainText(&item.Message)) + "}"}
}

func encodeAssistant(r *provider.Request, item provider.Item) string {
	layout, text := r.Layout(item.Entry), provider.PlainText(&item.Message)
	if text == "" && len(item.ToolCalls) == 0 { // which Mistral refuses
		return ""
	}
	encoded := append(make(provider.Object, 0, 4), provider.Member{Key: "role", Value: `"assistant"`})
	encoded.Set("content", jsontext.Quote(text))
	var calls []string
	for _, part := range layout.Parts {
		switch part.Kind {
		case provider.CallPart:
			calls = append(calls, encodeCall(r, item, part))
		case provider.OpaquePart:
			encoded.Set("reasoning_details", keptDetails(provider.Value(part.Extra).Get("reasoning_details"), layout.Redacted))
			encoded.Take(provider.Value(part.Extra), "extra_content", "thought_signature")
		}
	}
	if calls != nil {
		encoded.Set("tool_calls", provider.Array(calls))
	}
	reasoning := ""
	if r.SameOrigin(item.Entry) {
		reasoning = item.Reasoning
	}
	switch field := cmp.Or(r.Quirks.ReasoningField, layout.ReasoningField); {
	case layout.ReasoningField == "content" && reasoning != "": // Mistral's
		parts := []string{`{"type":"thinking","thinking":[` + provider.TextBlock(reasoning) + "]}"}
		if text != "" {
			parts = append(parts, provider.TextBlock(text))
		}
		encoded.Set("content", provider.Array(parts))
	case field != "reasoning" && field != "reasoning_content":
	case reasoning != "" || r.Quirks.ReasoningField != "" || calls != nil: // DeepSeek wants the field on another model's turns too
		encoded.Set(field, jsontext.Quote(reasoning))
	}
	return encoded.String()
}

func encodeCall(r *provider.Request, item provider.Item, part provider.Part) string {
	label := item.Labels[part.Call]
	call := `{"id":` + jsontext.Quote(label.ID) + `,"type":"function","function":{"name":` + jsontext.Quote(label.Name) +
		`,"arguments":` + jsontext.Quote(provider.Arguments(item.ToolCalls[part.Call])) + "}"
	extra := string(provider.Value(part.Extra).Get("extra_content"))
	if extra == "" && part.Call == 0 && provider.On(r.Quirks.ThoughtSignatures) {
		extra = placeholderSignature
	}
	if extra != "" {
		call += `,"extra_content":` + extra
	}
	return call + "}"
}

package responses

import (
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func encode(r *provider.Request, body *provider.Body) {
	fields, cfg := &body.Fields, r.Config
	fields.SetText("model", r.Model)
	if r.Stream {
		fields.Set("stream", "true")
	}
	fields.Set("store", "false")
	if !r.Quirks.Detected.NoEncryptedReasoning && !provider.Mentions(r.Model, "gpt-3", "gpt-4", "-chat") { // models that do not reason have refused this
		fields.Set("include", `["reasoning.encrypted_content"]`)
	}
	fields.SetFloat("temperature", r.Temperature)
	fields.SetFloat("top_p", cfg.TopP)
	fields.SetCount("max_output_tokens", cfg.MaxOutputTokens)
	var reasoning provider.Object
	reasoning.SetText("effort", cfg.Reasoning.Effort)
	if cfg.Reasoning.Summary {
		reasoning.SetText("summary", "auto")
	}
	fields.SetObject("reasoning", reasoning)
	r.SetOpenAICache(fields)
	r.SetOpenAITools(fields, func(name string) string { return `{"type":"function","name":` + name + "}" })
	if format := r.OpenAIFormat(); format != nil {
		format.SetText("type", "json_schema")
		fields.Set("text", `{"format":`+format.String()+"}")
		r.RepeatFormat()
	} else if r.WantsAnyObject() {
		fields.Set("text", `{"format":{"type":"json_object"}}`)
	}
	if system := r.System(); system != "" {
		body.Add(`{"role":"system","content":` + system + "}")
	}
	for _, item := range r.Items[r.Leading:] {
		body.Add(provider.Encoded(r, item, encodeMessage))
	}
}

// encodeTool always says whether a tool is strict, which in this protocol is the default.
func encodeTool(tool provider.Tool) string {
	return `{"type":"function","name":` + tool.Name + `,"description":` + tool.Description + `,"parameters":` + tool.Schema +
		`,"strict":` + strconv.FormatBool(tool.Strict) + "}"
}

// encodeMessage gives an entry's input items, with commas between them.
func encodeMessage(r *provider.Request, item provider.Item) string {
	switch item.Role {
	case wire.Assistant:
		return encodeAssistant(r, item)
	case wire.Tool:
		output := content(provider.ResultText(&item.Message), provider.Files(&item.Message))
		return `{"type":"function_call_output","call_id":` + jsontext.Quote(item.Labels[0].ID) + `,"output":` + output + "}"
	case wire.System:
		return `{"role":"system","content":` + jsontext.Quote(provider.PlainText(&item.Message)) + "}"
	}
	if provider.Files(&item.Message) != nil {
		return `{"role":"user","content":` + content("", provider.Contents(&item.Message)) + "}"
	}
	return `{"role":"user","content":` + jsontext.Quote(provider.PlainText(&item.Message)) + "}"
}

func encodeAssistant(r *provider.Request, item provider.Item) string {
	var items []string
	complete, said := 0, 0 // the server refuses reasoning that nothing follows
	layout := r.Layout(item.Entry)
	for _, part := range layout.Parts {
		var encoded provider.Object
		switch {
		case part.Kind == provider.OpaquePart && part.Extra != "":
			if reasoning := keptReasoning(provider.Value(part.Extra), layout.Redacted); reasoning != "" {
				items = append(items, reasoning)
			}
			continue
		case part.Kind == provider.CallPart:
			encoded.SetText("type", "function_call")
			encoded.SetText("call_id", item.Labels[part.Call].ID)
			encoded.SetText("name", item.Labels[part.Call].Name)
			encoded.SetText("arguments", provider.Arguments(item.ToolCalls[part.Call]))
		case part.Text == "":
			continue
		default:
			encoded.SetText("type", "message")
			encoded.SetText("role", "assistant")
			encoded.SetText("status", "completed")
			encoded.Set("content", `[{"type":"output_text","text":`+jsontext.Quote(part.Text)+`,"annotations":[]}]`)
		}
		encoded.Take(provider.Value(part.Extra), "id", "phase")
		if part.Kind == provider.TextPart && encoded.Get("id") == "" { // without its id, a message has the short form
			encoded.Delete("status")
			encoded.SetText("content", part.Text)
		}
		items = append(items, encoded.String())
		complete, said = len(items), said+1
	}
	if complete > 0 && complete == said { // OpenRouter gives Gemini's reasoning after the rest
		return strings.Join(slices.Concat(items[complete:], items[:complete]), ",")
	}
	return strings.Join(items[:complete], ",")
}

// keptReasoning gives a reasoning item as it goes back: after redaction, only what is encrypted, or else "".
func keptReasoning(item provider.Value, redacted bool) string {
	if !redacted {
		return string(item)
	}
	if item.Get("encrypted_content").Text() == "" {
		return ""
	}
	kept := provider.Object{{Key: "summary", Value: "[]"}}
	kept.Take(item, "type", "id", "encrypted_content", "format")
	return kept.String()
}

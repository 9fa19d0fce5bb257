package gemini

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

const (
	userRole  = `{"role":"user","parts":[`
	modelRole = `{"role":"model","parts":[`
)

func encode(r *provider.Request, body *provider.Body) {
	fields := &body.Fields
	fields.SetObject("generationConfig", generationConfig(r))
	if system := r.System(); system != "" {
		fields.Set("systemInstruction", `{"parts":[{"text":`+system+"}]}")
	}
	if tools := r.Tools(); tools != "" {
		fields.Set("tools", `[{"functionDeclarations":`+tools+"}]")
	}
	if calling := callingConfig(r); calling != nil {
		fields.Set("toolConfig", `{"functionCallingConfig":`+calling.String()+"}")
	}
	encodeConversation(r, body)
}

func generationConfig(r *provider.Request) provider.Object {
	var config, thinking provider.Object
	cfg := r.Config
	config.SetFloat("temperature", r.Temperature)
	config.SetFloat("topP", cfg.TopP)
	config.SetCount("maxOutputTokens", cfg.MaxOutputTokens)
	config.SetTexts("stopSequences", cfg.Stop)
	config.SetInt("seed", cfg.Seed)
	early := provider.Mentions(r.Model, "gemini-1", "gemini-2")
	if r.NativeFormat(!early) {
		config.SetText("responseMimeType", "application/json")
		config.Set("responseJsonSchema", r.FormatSchema())
	}
	// Only some of the early models can do without thinking. For the others, "none" is their lowest setting.
	mustThink := r.Quirks.Detected.ThinkingOff != "" || strings.Contains(r.Model, "-pro")
	switch effort := cfg.Reasoning.Effort; {
	case effort == "":
		thinking.SetCount("thinkingBudget", cfg.Reasoning.BudgetTokens)
	case effort == "none" && early && mustThink:
		thinking.Set("thinkingBudget", "128")
	case effort == "none" && early:
		thinking.Set("thinkingBudget", "0")
	case effort == "none" && mustThink:
		thinking.SetText("thinkingLevel", "LOW")
	case effort == "none":
		thinking.SetText("thinkingLevel", "MINIMAL")
	case early: // levels came with Gemini 3
		thinking.SetCount("thinkingBudget", provider.EffortBudget(effort))
	default:
		thinking.SetText("thinkingLevel", strings.ToUpper(effort))
	}
	if cfg.Reasoning.Summary {
		thinking.Set("includeThoughts", "true")
	}
	config.SetObject("thinkingConfig", thinking)
	return config
}

func encodeTool(tool provider.Tool) string {
	return `{"name":` + tool.Name + `,"description":` + tool.Description + `,"parametersJsonSchema":` + tool.Schema + "}"
}

// callingConfig says how tools are to be called. ANY holds the model to their schemas, as VALIDATED does.
func callingConfig(r *provider.Request) provider.Object {
	var config provider.Object
	switch {
	case r.ToolChoice == "required":
		config.SetText("mode", "ANY")
	case r.ToolChoice != "none" && r.Strict() && r.Tools() != "":
		config.SetText("mode", "VALIDATED")
	default:
		config.SetText("mode", strings.ToUpper(r.ToolChoice))
	}
	if r.ForcedTool != "" {
		config.SetTexts("allowedFunctionNames", []string{r.ForcedTool})
	}
	return config
}

// encodeConversation gives a turn's results one message, with nothing else in it.
func encodeConversation(r *provider.Request, body *provider.Body) {
	items := r.Items[r.Leading:]
	var files []string
	for i, item := range items {
		message := provider.Encoded(r, item, encodeMessage)
		role := userRole
		if item.Role == wire.Assistant {
			if role = modelRole; body.Empty() {
				body.Join(userRole, textPart(provider.Opening))
			}
		}
		body.Join(role, message.parts)
		files = append(files, message.files...)
		if item.Role == wire.Tool && (i == len(items)-1 || items[i+1].Role != wire.Tool) {
			body.EndMessage()
			body.Join(userRole, strings.Join(files, ","))
			files = nil
		}
	}
}

// message is an encoded entry.
type message struct {
	parts string
	files []string // a tool's, if they cannot go within its result
}

func encodeMessage(r *provider.Request, item provider.Item) message {
	switch item.Role {
	case wire.Assistant:
		return message{parts: encodeAssistant(r, item)}
	case wire.Tool:
		if files := provider.Files(&item.Message); fitInResult(r.Model, files) {
			return message{parts: encodeResult(item, provider.Array(encodeParts(files)))}
		}
		return message{parts: encodeResult(item, ""), files: encodeParts(item.Captioned())}
	}
	return message{parts: strings.Join(encodeParts(provider.Contents(&item.Message)), ",")}
}

func encodeResult(item provider.Item, files string) string {
	key, value := "output", provider.ResultJSON(&item.Message)
	if item.IsError {
		key = "error"
	}
	if !provider.Value(value).IsString() && strings.Contains(value, `"$ref"`) { // the server would look for a file of that name
		value = jsontext.Quote(value)
	}
	response := identify(item.Labels[0])
	response.SetObject("response", provider.Object{{Key: key, Value: value}})
	response.Set("parts", files)
	return `{"functionResponse":` + response.String() + "}"
}

func identify(label provider.Label) provider.Object {
	var function provider.Object
	if label.Native {
		function.SetText("id", label.ID)
	}
	function.SetText("name", label.Name)
	return function
}

func encodeAssistant(r *provider.Request, item provider.Item) string {
	var parts []string
	for _, part := range r.Layout(item.Entry).Parts {
		var encoded provider.Object
		switch {
		case part.Kind == provider.OpaquePart && part.Extra != "":
			parts = append(parts, string(part.Extra))
			continue
		case part.Kind == provider.CallPart:
			call := identify(item.Labels[part.Call])
			call.Set("args", provider.Arguments(item.ToolCalls[part.Call]))
			encoded.SetObject("functionCall", call)
			if part.Call == 0 && !r.SameOrigin(item.Entry) {
				encoded.SetText("thoughtSignature", provider.PlaceholderSignature)
			}
		case part.Kind == provider.TextPart && (part.Text != "" || part.Extra != ""):
			encoded.Set("text", jsontext.Quote(part.Text))
		}
		if encoded.Take(provider.Value(part.Extra), "thoughtSignature"); encoded != nil {
			parts = append(parts, encoded.String())
		}
	}
	return strings.Join(parts, ",")
}

func textPart(text string) string { return `{"text":` + jsontext.Quote(text) + "}" }

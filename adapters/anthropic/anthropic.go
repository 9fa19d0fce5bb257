// Package anthropic speaks Anthropic's Messages protocol.
package anthropic

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// longestWholeReply is how many tokens Anthropic expects to write in the ten minutes that it gives a reply
// which is not streamed.
const longestWholeReply = 128000 / 6

// New makes a model without any I/O. env stands for the process's environment.
func New(cfg provider.Config, env map[string]string, limits jsontext.Limits) (core.Model, error) {
	if cfg.Seed != nil {
		return nil, provider.Invalid("anthropic has no seed")
	}
	if cfg.Stream == nil && maxTokens(&cfg, cfg.Reasoning) > longestWholeReply {
		cfg.Stream = new(true)
	}
	protocol := provider.Protocol{
		Name:           "anthropic",
		BaseURL:        "https://api.anthropic.com",
		KeyHeader:      "X-Api-Key",
		Headers:        map[string]string{"Anthropic-Version": "2023-06-01"},
		Conversation:   "messages",
		SortsReasoning: true,
		Route:          route,
		AcceptsID:      func(_ *provider.Quirks, id string) bool { return provider.IsWord(id) },
		Carries:        func(file provider.Content) bool { return file.Kind == media.Image || file.Kind == media.PDF },
		Subset:         provider.ClosedObjects,
		Encode:         encode,
		EncodeTool:     encodeTool,
		NewReader:      newReader,
		Adapt:          adapt,
	}
	if cfg.OnVertex() {
		if cfg.Name == "" || !strings.Contains(cfg.BaseURL, "/locations/") {
			return nil, provider.Invalid("Claude on Vertex needs a name, and a baseUrl that ends in /v1/projects/PROJECT/locations/LOCATION")
		}
		protocol.KeyHeader, protocol.Headers, protocol.Route = "Authorization", nil, routeOnVertex
	}
	return provider.New(protocol, cfg, env, limits)
}

func routeOnVertex(address *url.URL, model string, stream bool) {
	method := "rawPredict"
	if stream {
		method = "streamRawPredict"
	}
	provider.AtPublisher(address, "v1", "anthropic")
	provider.AtMethod(address, "/models/", model, method)
}

// route takes a base with or without /v1, as clients differ on that.
func route(address *url.URL, _ string, _ bool) {
	address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/messages"), "/v1") + "/v1/messages"
}

// adapt detects what differs between Claude's generations, whose names a gateway may hide.
func adapt(r *provider.Request, quirks *provider.Quirks, text provider.ErrorText) bool {
	detected := &quirks.Detected
	switch limit := statedLimit(text); {
	case limit > 0 && detected.MaxOutputTokens == 0 && r.Config.MaxOutputTokens == 0:
		detected.MaxOutputTokens = limit
	case !detected.EffortAsBudget && r.Config.Reasoning.BudgetTokens == 0 && text.Unsupported("adaptive thinking", "effort parameter"):
		detected.EffortAsBudget = true
	case detected.ThinkingOff == "" && (r.Config.Reasoning.Effort == "none" || detected.ForcedToolsWithoutThinking) && text.Contains("between_tools"):
		detected.ThinkingOff = "between_tools"
	case r.ToolChoice == "required" && !detected.ForcedToolsWithoutThinking && text.Contains("tool_choice") && text.Contains("thinking"):
		detected.ForcedToolsWithoutThinking = true
	default:
		return false
	}
	return true
}

// statedLimit gives N from "max_tokens: M > N, which is the maximum allowed …", or 0.
func statedLimit(text provider.ErrorText) int64 {
	before, _, stated := strings.Cut(string(text), ", which is the maximum allowed number of output tokens")
	limit, err := strconv.ParseInt(before[strings.LastIndexByte(before, ' ')+1:], 10, 64)
	if !stated || err != nil {
		return 0
	}
	return limit
}

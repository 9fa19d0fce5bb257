// Package gemini speaks Google's generateContent protocol.
package gemini

import (
	"net/url"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// New makes a model without any I/O. env stands for the process's environment.
func New(cfg provider.Config, env map[string]string, limits jsontext.Limits) (core.Model, error) {
	if cfg.Name == "" {
		return nil, provider.Invalid("name is missing")
	}
	if cfg.Reasoning.Effort != "" && cfg.Reasoning.BudgetTokens != 0 {
		return nil, provider.Invalid("gemini takes reasoning.effort or reasoning.budgetTokens, not both")
	}
	protocol := provider.Protocol{
		Name:         "gemini",
		BaseURL:      "https://generativelanguage.googleapis.com",
		KeyHeader:    "X-Goog-Api-Key",
		Conversation: "contents",
		Route:        route,
		AcceptsID:    func(*provider.Quirks, string) bool { return true }, // only its own are sent
		Carries:      carries,
		Adapt:        adapt,
		Encode:       encode,
		EncodeTool:   encodeTool,
		NewReader:    newReader,
	}
	if cfg.OnVertex() {
		protocol.Route = routeOnVertex
	}
	return provider.New(protocol, cfg, env, limits)
}

// adapt detects that a model cannot think as little as others of its generation.
func adapt(r *provider.Request, quirks *provider.Quirks, text provider.ErrorText) bool {
	if quirks.Detected.ThinkingOff != "" || r.Config.Reasoning.Effort != "none" || !text.Contains("minimal", "budget") {
		return false
	}
	quirks.Detected.ThinkingOff = "LOW"
	return true
}

func route(address *url.URL, model string, stream bool) {
	if !strings.Contains(address.Path, "/v1") {
		address.Path += "/v1beta"
	}
	collection := "/models/"
	if strings.HasPrefix(model, "tunedModels/") {
		collection = "/tunedModels/"
	}
	atMethod(address, collection, model, stream)
}

func routeOnVertex(address *url.URL, model string, stream bool) {
	if strings.HasPrefix(model, "endpoints/") { // a tuned model, which belongs to the project
		atMethod(address, "/endpoints/", model, stream)
		return
	}
	provider.AtPublisher(address, "v1beta1", "google")
	atMethod(address, "/models/", strings.TrimPrefix(model, "publishers/google/"), stream)
}

func atMethod(address *url.URL, collection, model string, stream bool) {
	method := "generateContent"
	if stream {
		method = "streamGenerateContent"
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&alt=sse", "&")
	}
	provider.AtMethod(address, collection, strings.TrimPrefix(model, collection[1:]), method)
}

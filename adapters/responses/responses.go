// Package responses speaks OpenAI's Responses protocol, with nothing stored at the server.
package responses

import (
	"net/url"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// New makes a model without any I/O. env stands for the process's environment.
func New(cfg provider.Config, env map[string]string, limits jsontext.Limits) (core.Model, error) {
	if cfg.Seed != nil || len(cfg.Stop) > 0 || cfg.Reasoning.BudgetTokens != 0 {
		return nil, provider.Invalid("openai-responses has no seed, stop or reasoning.budgetTokens")
	}
	return provider.New(*Protocol(), cfg, env, limits)
}

// Protocol describes Responses, which also serves as the ToolsProtocol for chat completions.
func Protocol() *provider.Protocol {
	return &provider.Protocol{
		Name:         "openai-responses",
		BaseURL:      "https://api.openai.com/v1",
		KeyHeader:    "Authorization",
		Conversation: "input",
		OpenAIStyle:  true,
		Route:        route,
		AcceptsID:    provider.ShortID,
		Carries:      func(file provider.Content) bool { return file.Kind == media.Image || file.Kind == media.PDF },
		Subset:       provider.AllRequired,
		Encode:       encode,
		EncodeTool:   encodeTool,
		NewReader:    newReader,
		Adapt:        adapt,
	}
}

func route(address *url.URL, _ string, _ bool) {
	address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/chat/completions"), "/responses") + "/responses"
}

// adapt detects that a model does not reason, which the name of a deployment need not show.
func adapt(_ *provider.Request, quirks *provider.Quirks, text provider.ErrorText) bool {
	if quirks.Detected.NoEncryptedReasoning || !text.Unsupported("encrypted content", "encrypted_content", "'include'") {
		return false
	}
	quirks.Detected.NoEncryptedReasoning = true
	return true
}

// Package openai speaks the chat-completions protocol, with OpenAI and with the many servers that imitate it.
package openai

import (
	"net/url"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// New makes a model without any I/O. env stands for the process's environment.
func New(cfg provider.Config, env map[string]string, limits jsontext.Limits) (core.Model, error) {
	if cfg.Reasoning.BudgetTokens != 0 {
		return nil, provider.Invalid("openai has no reasoning.budgetTokens: use reasoning.effort, or the server's own field in body")
	}
	return provider.New(provider.Protocol{
		Name:         "openai",
		BaseURL:      "https://api.openai.com/v1",
		KeyHeader:    "Authorization",
		Conversation: "messages",
		OpenAIStyle:  true,
		Route:        route,
		AcceptsID:    provider.ShortID,
		Carries:      carries,
		Encode:       encode,
		NewReader:    newReader,
		Adapt:        adapt,
	}, cfg, env, limits)
}

func route(address *url.URL, _ string, _ bool) {
	address.Path = strings.TrimSuffix(address.Path, "/chat/completions") + "/chat/completions"
}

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
		Route:        route,
		AcceptsID:    provider.ShortID,
		Encode:       encode,
		NewReader:    newReader,
		Adapt:        adapt,
	}, cfg, env, limits)
}

func route(address *url.URL, _ string, _ bool) {
	address.Path = strings.TrimSuffix(address.Path, "/chat/completions") + "/chat/completions"
}

// adapt learns the quirks of a server that its address does not give away, such as a gateway's.
func adapt(q *provider.Quirks, complaint string) bool {
	says := func(phrases ...string) bool { return provider.Mentions(complaint, phrases...) }
	unwanted := says("unsupported", "not supported", "not permitted", "not allowed", "extra_forbidden", "unknown", "unrecognized")
	switch {
	case q.MaxTokensField == "" && unwanted && says("max_tokens") && says("max_completion_tokens"):
		q.MaxTokensField = "max_completion_tokens"
	case q.StreamUsage == nil && unwanted && says("stream_options"):
		q.StreamUsage = new(false)
	case q.ReasoningField == "" && unwanted && says("reasoning_content", "'reasoning'", `"reasoning"`):
		q.ReasoningField = "none"
	case q.ReasoningField == "" && says("reasoning_content") && says("missing", "must be passed"):
		q.ReasoningField = "reasoning_content"
	case q.CallIDs == "" && says("tool call id") && says("length of 9", "length 9"):
		q.CallIDs = "nine"
	case q.AssistantAfterTool == nil && says("role 'user' after role 'tool'"):
		q.AssistantAfterTool = new(true)
	case q.SystemFirst == nil && says("system message must be", "role 'system' after", "roles must alternate"):
		q.SystemFirst = new(true)
	case q.ThoughtSignatures == nil && says("missing a thought_signature"):
		q.ThoughtSignatures = new(true)
	default:
		return false
	}
	return true
}

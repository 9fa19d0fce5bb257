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
		Subset:       provider.AllRequired,
		Encode:       encode,
		EncodeTool:   encodeTool,
		NewReader:    newReader,
		Adapt:        adapt,
	}, cfg, env, limits)
}

func route(address *url.URL, _ string, _ bool) {
	address.Path = strings.TrimSuffix(address.Path, "/chat/completions") + "/chat/completions"
}

// adapt detects the quirks of a server that its address does not reveal, such as a gateway's.
func adapt(r *provider.Request, q *provider.Quirks, text provider.ErrorText) bool {
	detected := &q.Detected
	switch {
	case q.MaxTokensField == "" && text.Unsupported("max_tokens") && text.Contains("max_completion_tokens"):
		q.MaxTokensField = "max_completion_tokens"
	case q.MaxTokensField == "max_completion_tokens" && r.Config.Quirks.MaxTokensField == "" &&
		text.Unsupported("max_completion_tokens") && !text.Contains("max_tokens"): // other makers' models at Azure
		q.MaxTokensField = "max_tokens"
	case q.SeedField == "" && text.Contains("extra_forbidden") && text.Contains(`"seed"`, "'seed'"):
		q.SeedField = "random_seed"
	case q.StreamUsage == nil && text.Unsupported("stream_options"):
		q.StreamUsage = new(false)
	case q.ReasoningField == "" && text.Unsupported("reasoning_content", "'reasoning'", `"reasoning"`):
		q.ReasoningField = "none"
	case q.ReasoningField != "reasoning_content" && r.Config.Quirks.ReasoningField == "" &&
		text.Contains("reasoning_content") && text.Contains("missing", "must be passed"):
		q.ReasoningField = "reasoning_content"
	case q.CallIDs == "" && (text.Contains("tool call id") && text.Contains("length of 9", "length 9") || text.Contains("tool_use.id", "tool_use_id") && text.Contains("pattern")):
		q.CallIDs = "nine"
	case q.CallIDs == "" && text.Contains("].id'", "tool_call_id") && text.Contains("too long"):
		q.CallIDs = "short"
	case q.AssistantAfterTool == nil && text.Contains("role 'user' after role 'tool'"):
		q.AssistantAfterTool = new(true)
	case q.SystemFirst == nil && text.Contains("system message must be", "role 'system' after", "roles must alternate", "roles are supported, got system"):
		q.SystemFirst = new(true)
	case !detected.Alternate && text.Contains("roles must alternate"):
		detected.Alternate = true
	case q.ThoughtSignatures == nil && text.Contains("thought_signature") && text.Contains("missing"):
		q.ThoughtSignatures = new(true)
	case r.ToolChoice == "required" && !detected.ForcedToolsWithoutThinking && q.Like != "deepseek" && text.Contains("tool_choice") && text.Contains("thinking"):
		detected.ForcedToolsWithoutThinking = true
	case detected.ThinkingOff == "" && q.Like == "gemini" && r.Config.Reasoning.Effort == "none" && text.Contains("minimal"):
		detected.ThinkingOff = "low"
	case detected.UseToolsProtocol || detected.ToolsWithoutReasoning || !text.Contains("function tools with reasoning_effort"):
		return false
	case r.Config.ToolsProtocol != nil && r.Config.Seed == nil && len(r.Config.Stop) == 0: // Responses has neither
		detected.UseToolsProtocol = true
	case r.Config.Reasoning.Effort == "":
		detected.TurnReasoningOff(r)
	default:
		return false
	}
	return true
}

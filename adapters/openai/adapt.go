package openai

import "github.com/libpraxo/libpraxo/internal/provider"

// adapt learns the habits of a server that its address does not give away, such as a gateway's.
func adapt(r *provider.Request, habits *provider.Habits, c provider.Complaint) bool {
	q, learnt := &habits.Quirks, &habits.Learnt
	switch {
	case q.MaxTokensField == "" && c.Unwanted("max_tokens") && c.Says("max_completion_tokens"):
		q.MaxTokensField = "max_completion_tokens"
	case q.MaxTokensField == "max_completion_tokens" && r.Config.Quirks.MaxTokensField == "" &&
		c.Unwanted("max_completion_tokens") && !c.Says("max_tokens"): // other makers' models at Azure
		q.MaxTokensField = "max_tokens"
	case q.SeedField == "" && c.Says("extra_forbidden") && c.Says(`"seed"`, "'seed'"):
		q.SeedField = "random_seed"
	case q.StreamUsage == nil && c.Unwanted("stream_options"):
		q.StreamUsage = new(false)
	case q.ReasoningField == "" && c.Unwanted("reasoning_content", "'reasoning'", `"reasoning"`):
		q.ReasoningField = "none"
	case q.ReasoningField != "reasoning_content" && r.Config.Quirks.ReasoningField == "" &&
		c.Says("reasoning_content") && c.Says("missing", "must be passed"):
		q.ReasoningField = "reasoning_content"
	case q.CallIDs == "" && (c.Says("tool call id") && c.Says("length of 9", "length 9") || c.Says("tool_use.id", "tool_use_id") && c.Says("pattern")):
		q.CallIDs = "nine"
	case q.CallIDs == "" && c.Says("].id'", "tool_call_id") && c.Says("too long"):
		q.CallIDs = "short"
	case q.AssistantAfterTool == nil && c.Says("role 'user' after role 'tool'"):
		q.AssistantAfterTool = new(true)
	case q.SystemFirst == nil && c.Says("system message must be", "role 'system' after", "roles must alternate", "roles are supported, got system"):
		q.SystemFirst = new(true)
	case !learnt.Alternate && c.Says("roles must alternate"):
		learnt.Alternate = true
	case q.ThoughtSignatures == nil && c.Says("thought_signature") && c.Says("missing"):
		q.ThoughtSignatures = new(true)
	case r.ToolChoice == "required" && !learnt.ForcedToolsWithoutThinking && q.Like != "deepseek" && c.Says("tool_choice") && c.Says("thinking"):
		learnt.ForcedToolsWithoutThinking = true
	case learnt.ThinkingOff == "" && q.Like == "gemini" && r.Config.Reasoning.Effort == "none" && c.Says("minimal"):
		learnt.ThinkingOff = "low"
	case learnt.ToolsByDetour || learnt.ToolsWithoutReasoning || !c.Says("function tools with reasoning_effort"):
		return false
	case r.Config.Detour != nil && r.Config.Seed == nil && len(r.Config.Stop) == 0: // Responses has neither
		learnt.ToolsByDetour = true
	case r.Config.Reasoning.Effort == "":
		learnt.TurnReasoningOff(r)
	default:
		return false
	}
	return true
}

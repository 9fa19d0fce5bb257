package anthropic

import (
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/internal/provider"
)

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

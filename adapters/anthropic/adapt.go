package anthropic

import (
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/internal/provider"
)

// adapt learns what differs between Claude's generations, whose names a gateway may hide.
func adapt(r *provider.Request, habits *provider.Habits, c provider.Complaint) bool {
	learnt := &habits.Learnt
	switch limit := statedLimit(c); {
	case limit > 0 && learnt.MostOutputTokens == 0 && r.Config.MaxOutputTokens == 0:
		learnt.MostOutputTokens = limit
	case !learnt.EffortAsBudget && r.Config.Reasoning.BudgetTokens == 0 && c.Unwanted("adaptive thinking", "effort parameter"):
		learnt.EffortAsBudget = true
	case learnt.ThinkingOff == "" && (r.Config.Reasoning.Effort == "none" || learnt.ForcedToolsWithoutThinking) && c.Says("between_tools"):
		learnt.ThinkingOff = "between_tools"
	case r.ToolChoice == "required" && !learnt.ForcedToolsWithoutThinking && c.Says("tool_choice") && c.Says("thinking"):
		learnt.ForcedToolsWithoutThinking = true
	default:
		return false
	}
	return true
}

// statedLimit gives N from "max_tokens: M > N, which is the maximum allowed …", or 0.
func statedLimit(c provider.Complaint) int64 {
	before, _, stated := strings.Cut(string(c), ", which is the maximum allowed number of output tokens")
	limit, err := strconv.ParseInt(before[strings.LastIndexByte(before, ' ')+1:], 10, 64)
	if !stated || err != nil {
		return 0
	}
	return limit
}

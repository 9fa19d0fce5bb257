package limit

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
)

// Select gives the tools that a selection advertises, in their own order. A nil selection permits all,
// and gives tools itself; an empty one permits none.
func Select[T any](selection []string, tools []T, name func(T) string) []T {
	if selection == nil {
		return tools
	}
	selected := make(map[string]bool, len(selection))
	for _, each := range selection {
		selected[each] = true
	}
	advertised := make([]T, 0, min(len(selection), len(tools)))
	for _, tool := range tools {
		if selected[name(tool)] {
			advertised = append(advertised, tool)
		}
	}
	return advertised
}

// Check gives AGENT_TOOL_NOT_SELECTED unless the selection permits the named tool.
func Check(selection []string, name string) error {
	if selection != nil && !slices.Contains(selection, name) {
		return fault.New(fault.ToolNotSelected, "tool %q is not selected", name)
	}
	return nil
}

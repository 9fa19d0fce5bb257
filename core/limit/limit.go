// Package limit holds the contract's small guards: call limits, tool selection and fallback.
package limit

import (
	"cmp"
	"slices"
	"sync"

	"github.com/libpraxo/libpraxo/core/fault"
)

// Model reports whether one more model call may follow the used ones: AGENT_MODEL_CALL_LIMIT if not.
// A limit that is not positive is no limit.
func Model(used, limit int) error { return check(used, limit, fault.ModelCallLimit, "model") }

// Tool reports whether one more tool call may follow the used ones: AGENT_TOOL_CALL_LIMIT if not.
// A limit that is not positive is no limit.
func Tool(used, limit int) error { return check(used, limit, fault.ToolCallLimit, "tool") }

func check(used, limit int, code, kind string) error {
	if limit > 0 && used >= limit {
		return fault.New(code, "the limit of %d %s calls is reached", limit, kind)
	}
	return nil
}

// Calls counts model calls and tool calls apart, against their limits. It is safe for concurrent use once
// the limits are set. A refused call is not counted.
type Calls struct {
	ModelLimit, ToolLimit int

	mu            sync.Mutex
	models, tools int
}

// Model counts one model call.
func (c *Calls) Model() error { return c.count(&c.models, c.ModelLimit, Model) }

// Tool counts one tool call.
func (c *Calls) Tool() error { return c.count(&c.tools, c.ToolLimit, Tool) }

// Used gives the calls counted so far.
func (c *Calls) Used() (models, tools int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.models, c.tools
}

func (c *Calls) count(used *int, limit int, check func(used, limit int) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := check(*used, limit); err != nil {
		return err
	}
	*used++
	return nil
}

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

// Fallback tries the candidates in order and gives the first success. If all fail it gives the first error.
func Fallback[C, R any](candidates []C, try func(C) (R, error)) (R, error) {
	var none R
	var first error
	for _, candidate := range candidates {
		result, err := try(candidate)
		if err == nil {
			return result, nil
		}
		first = cmp.Or(first, err)
	}
	if first == nil {
		return none, fault.New(fault.InvalidOptions, "a fallback needs at least one candidate")
	}
	return none, first
}

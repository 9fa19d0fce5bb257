// Package limit holds the contract's small guards: call limits, tool selection and fallback.
package limit

import (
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

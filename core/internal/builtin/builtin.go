// Package builtin has the tools that the library itself offers: search_tools, load_skill and read_result. To the machine
// they are tools like any other, with the same gates, hooks and records.
package builtin

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// newTool makes a tool that only reads, and so may run beside others and again after a crash.
func newTool(name, description string, parameters wire.JSON, invoker port.Invoker) *port.Tool {
	return &port.Tool{
		ToolSpec:   wire.ToolSpec{Name: name, Description: description, Parameters: parameters},
		Idempotent: true, Parallel: true, Pinned: true, Invoker: invoker,
	}
}

// unbound is the Invoker of a tool that needs its run, until the runner binds it to one.
type unbound struct{}

func (unbound) Invoke(context.Context, *port.Call) (port.ToolResult, error) {
	return port.ToolResult{}, fault.New(fault.Internal, "a built-in tool was called outside a run")
}

// argument gives the text of one of a call's arguments, or "" if it is left out.
func argument(call *port.Call, name string) string {
	for key, value := range jsontext.Members(string(call.Arguments)) {
		switch {
		case key != name || value == "null":
		case value[0] == '"':
			return jsontext.Unquote(value)
		default:
			return value
		}
	}
	return ""
}

func textResult(text string) port.ToolResult {
	return port.ToolResult{Content: wire.JSON(jsontext.Quote(text))}
}

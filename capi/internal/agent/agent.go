// Package agent exports agents, runs, queues, sessions and results. A run hands its host tasks, which describe.go
// turns into C structs. The host answers them itself (pull.c), or has them given to its callbacks (perform.c).
package agent

// #cgo CFLAGS: -I${SRCDIR}/../../../include -I${SRCDIR}/../bridge -Wall -Wextra -Wno-unused-parameter
// #include "agent.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// An export can name no type of another package, so these repeat bridge's.
type (
	handle  = uintptr
	address = uintptr
	status  = uint32
)

// Box is what a praxo_agent stands for.
type Box struct {
	*core.Agent
	callbacks *callbacks
}

// Free lets the agent end with the last of its runs.
func (a *Box) Free() { a.Close() }

//export prx_agent_new
func prx_agent_new(text *C.prx_str, out, errorOut *handle) status {
	return giveAgent(config.New, text, out, errorOut)
}

//export prx_agent_draft
func prx_agent_draft(text *C.prx_str, out, errorOut *handle) status {
	return giveAgent(config.Draft, text, out, errorOut)
}

//export prx_agent_check
func prx_agent_check(h handle, errorOut *handle) status {
	return bridge.GuardWith(h, "agent", errorOut, (*Box).Check)
}

func giveAgent(build func(string, map[string]string) (*core.Agent, error), text *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*Box, error) {
		agent, err := build(jsonOr(text, "{}"), bridge.Environment())
		if err != nil {
			return nil, err
		}
		a := &Box{agent, &callbacks{}}
		agent.OnClose(a.callbacks.end)
		return a, nil
	})
}

//export prx_agent_free
func prx_agent_free(h handle) { bridge.Free[*Box](h) }

//export prx_agent_add_subagent
func prx_agent_add_subagent(h handle, spec *C.prx_str, childHandle handle, errorOut *handle) status {
	return bridge.GuardWith(h, "agent", errorOut, func(a *Box) error {
		child, childErr := bridge.Lookup[*Box](childHandle, "child agent")
		text, textErr := bridge.RequiredJSON("the subagent's spec", spec)
		tool, toolErr := core.ReadTool(text, a.Limits(), true)
		if err := cmp.Or(childErr, textErr, toolErr); err != nil {
			return err
		}
		return a.AddSubagent(tool, child.Agent)
	})
}

//export prx_agent_register
func prx_agent_register(h handle, kind C.praxo_task_kind, text *C.prx_str, b *C.prx_binding, errorOut *handle) status {
	return register(h, taskKinds[kind].register, text, b, errorOut)
}

//export prx_agent_add_fallback
func prx_agent_add_fallback(h handle, text *C.prx_str, b *C.prx_binding, errorOut *handle) status {
	return register(h, addFallback, text, b, errorOut)
}

//export prx_agent_add_hook
func prx_agent_add_hook(h handle, point C.int, b *C.prx_binding, errorOut *handle) status {
	return register(h, func(a *core.Agent, host core.Host, _ *C.prx_str) error {
		return a.AddHook(core.Point(point), host)
	}, nil, b, errorOut)
}

//export prx_agent_set_hook_model
func prx_agent_set_hook_model(h handle, text *C.prx_str, b *C.prx_binding, errorOut *handle) status {
	return register(h, withoutText((*core.Agent).SetHookModel), text, b, errorOut)
}

// An adder gives an agent a callback. text is the JSON that came with it, if any.
type adder = func(a *core.Agent, host core.Host, text *C.prx_str) error

// register is the body of an export that adds a callback to an agent. The destructor runs once in any case.
func register(h handle, add adder, text *C.prx_str, given *C.prx_binding, errorOut *handle) status {
	b := (*binding)(C.malloc(C.sizeof_prx_binding))
	*b = *(*binding)(unsafe.Pointer(given))
	result := bridge.GuardWith(h, "agent", errorOut, func(a *Box) error {
		err := add(a.Agent, b.host(), text)
		if err == nil {
			a.callbacks.keep(b)
		}
		return err
	})
	if result != C.PRAXO_OK {
		b.destroy()
	}
	return result
}

// withoutText makes the adder of a callback that needs no JSON.
func withoutText[Role any](add func(*core.Agent, Role)) adder {
	return func(a *core.Agent, host core.Host, _ *C.prx_str) error {
		add(a, any(host).(Role))
		return nil
	}
}

func addTool(a *core.Agent, host core.Host, spec *C.prx_str) error {
	text, textErr := bridge.RequiredJSON("the tool's spec", spec)
	tool, toolErr := core.ReadTool(text, a.Limits(), bindingOf(host).fn == 0)
	if err := cmp.Or(textErr, toolErr); err != nil {
		return err
	}
	tool.Invoker = host
	return a.AddTool(&tool)
}

func addFallback(a *core.Agent, host core.Host, text *C.prx_str) (err error) {
	var model core.Model = host
	if text != nil {
		model, err = config.Model(a, jsonOr(text, ""))
	}
	if err == nil {
		a.AddFallback(model)
	}
	return err
}

func addSink(a *core.Agent, host core.Host, text *C.prx_str) error {
	types, err := wire.Parse(jsonOr(text, "null"), a.Limits(), fault.InvalidOptions, readEventTypes)
	if err != nil {
		return err
	}
	return a.AddSink(host, types)
}

// readEventTypes keeps null (the default types) apart from an empty list (none).
func readEventTypes(r *wire.Reader, text string) []string {
	if text == "null" {
		return nil
	}
	return append([]string{}, wire.List(r, "the event types", text, func(r *wire.Reader, item string) string {
		return r.String("an event type", item)
	})...)
}

// jsonOr copies a caller's JSON, whose reader checks it. NULL and "" give otherwise.
func jsonOr(text *C.prx_str, otherwise string) string {
	return cmp.Or(C.GoString((*C.char)(text)), otherwise)
}

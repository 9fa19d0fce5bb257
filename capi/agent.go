package main

// #include "bridge.h"
import "C"

import (
	"unsafe"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

type agentBox struct {
	*core.Agent
	callbacks *callbacks
}

func (a *agentBox) release() { a.Close() }

// holding runs body on an agent that cannot end meanwhile.
func holding(h handle, body func(*agentBox) error) error {
	a, err := lookup[*agentBox](h, "agent")
	if err != nil {
		return err
	}
	if !a.Hold() {
		return errFreed("agent")
	}
	defer a.Release()
	return body(a)
}

//export prx_agent_new
func prx_agent_new(text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*agentBox, error) {
		agent, err := config.New(jsonOr(text, "{}"), environment())
		if err != nil {
			return nil, err
		}
		return newAgentBox(agent), nil
	})
}

func newAgentBox(agent *core.Agent) *agentBox {
	a := &agentBox{agent, &callbacks{}}
	agent.OnClose(a.callbacks.end)
	return a
}

//export prx_agent_free
func prx_agent_free(h handle) { free[*agentBox](h) }

// register is the body of an export that adds a callback to an agent. The destructor runs once in any case.
func register(h handle, given *C.prx_binding, errorOut *handle, add func(a *core.Agent, host core.Host) error) C.praxo_status {
	b := (*C.prx_binding)(C.malloc(C.sizeof_prx_binding))
	copy(unsafe.Slice((*byte)(unsafe.Pointer(b)), C.sizeof_prx_binding), unsafe.Slice((*byte)(unsafe.Pointer(given)), C.sizeof_prx_binding))
	kept := false
	status := guard(errorOut, func() error {
		return holding(h, func(a *agentBox) error {
			err := add(a.Agent, core.Host(addressOf(b)))
			if kept = err == nil; kept {
				a.callbacks.keep(b)
			}
			return err
		})
	})
	if !kept {
		destroy(b)
	}
	return status
}

//export prx_agent_add_tool
func prx_agent_add_tool(h handle, spec *C.prx_str, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) error {
		if spec == nil {
			return errNull("the tool's spec")
		}
		tool, err := core.ReadTool(jsonOr(spec, ""), a.Limits(), bindingOf(host).fn == 0)
		if err != nil {
			return err
		}
		tool.Invoker = host
		return a.AddTool(&tool)
	})
}

//export prx_agent_add_subagent
func prx_agent_add_subagent(h handle, spec *C.prx_str, childHandle handle, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return holding(h, func(a *agentBox) error {
			child, err := lookup[*agentBox](childHandle, "child agent")
			if err != nil {
				return err
			}
			if spec == nil {
				return errNull("the subagent's spec")
			}
			tool, err := core.ReadTool(jsonOr(spec, ""), a.Limits(), true)
			if err != nil {
				return err
			}
			return a.AddSubagent(tool, child.Agent)
		})
	})
}

//export prx_agent_set_model
func prx_agent_set_model(h handle, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) error {
		a.SetModel(host)
		return nil
	})
}

//export prx_agent_add_fallback
func prx_agent_add_fallback(h handle, text *C.prx_str, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) (err error) {
		var model core.Model = host
		if text != nil {
			model, err = config.Model(a, jsonOr(text, ""))
		}
		if err == nil {
			a.AddFallback(model)
		}
		return err
	})
}

//export prx_agent_add_policy
func prx_agent_add_policy(h handle, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) error {
		a.AddPolicy(host)
		return nil
	})
}

//export prx_agent_set_approver
func prx_agent_set_approver(h handle, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) error {
		a.SetApprover(host)
		return nil
	})
}

//export prx_agent_set_repairer
func prx_agent_set_repairer(h handle, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) error {
		a.SetRepairer(host)
		return nil
	})
}

//export prx_agent_add_sink
func prx_agent_add_sink(h handle, text *C.prx_str, b *C.prx_binding, errorOut *handle) C.praxo_status {
	return register(h, b, errorOut, func(a *core.Agent, host core.Host) error {
		types, err := wire.Parse(jsonOr(text, "null"), a.Limits(), fault.InvalidOptions, readEventTypes)
		if err != nil {
			return err
		}
		return a.AddSink(host, types)
	})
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

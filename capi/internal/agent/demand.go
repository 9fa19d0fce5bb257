package agent

// #include "agent.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
)

// onDemand is the body of an export that builds a text for a task that the host holds. of is a struct in its block.
func onDemand(h handle, of address, length *uintptr, build func(*core.Task) []byte) address {
	return bridge.Get(h, func(r *runBox) (text address) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, b := range r.held {
			if of-b.address() < address(len(b.memory)) {
				r.Inspect(b.id, func(t *core.Task, _ bool) { text = b.extra(build(t), length) })
			}
		}
		return text
	})
}

//export prx_request_json
func prx_request_json(h handle, of address, skip C.size_t, length *uintptr) address {
	return onDemand(h, of, length, func(t *core.Task) []byte {
		return t.Request.AppendJSON(nil, int(min(skip, C.size_t(len(t.Request.Messages)))))
	})
}

//export prx_event_json
func prx_event_json(h handle, of address, length *uintptr) address {
	return onDemand(h, of, length, func(t *core.Task) []byte { return t.Event.AppendJSON(nil) })
}

//export prx_action_facts
func prx_action_facts(h handle, of address, length *uintptr) address {
	return onDemand(h, of, length, func(t *core.Task) []byte { return t.Action().Facts.AppendJSON(nil) })
}

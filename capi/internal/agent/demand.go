package agent

// #include "agent.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
)

// withHeld is the body of an export that reads a task that the host holds. of is a struct in its block.
func withHeld(h handle, of address, read func(*runBox, *block, *core.Task) address) address {
	return bridge.Get(h, func(r *runBox) (found address) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, b := range r.held {
			if of-b.address() < address(len(b.memory)) {
				r.Inspect(b.id, func(t *core.Task, _ bool) { found = read(r, b, t) })
			}
		}
		return found
	})
}

// onDemand is withHeld for an export that builds a text.
func onDemand(h handle, of address, length *uintptr, build func(*core.Task) []byte) address {
	return withHeld(h, of, func(_ *runBox, b *block, t *core.Task) address { return b.extra(build(t), length) })
}

//export prx_request_messages
func prx_request_messages(h handle, of address) address { return withHeld(h, of, (*runBox).messages) }

//export prx_request_messages_json
func prx_request_messages_json(h handle, of address, skip C.size_t, length *uintptr) address {
	return onDemand(h, of, length, func(t *core.Task) []byte {
		return t.Request.AppendMessages(nil, int(min(skip, C.size_t(len(t.Request.Messages)))))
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

package agent

// #include "agent.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// This is the Go half of perform.c, which calls a host's callbacks from C, with no Go frame beneath them.

// prx_run_pin keeps a run's memory, and its agent's callbacks, until prx_run_unpin. *agentHeld says whether the agent
// was still there to keep; if not, the run is over, and no callback is left to call.
//
//export prx_run_pin
func prx_run_pin(h handle, awaitsItself C.int, agentHeld *int32, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		if awaitsItself != 0 && r.done == nil {
			return fault.New(fault.InvalidArgument, "a callback cannot wait for its own run, which waits for the callback")
		}
		r.pins++
		*agentHeld = bridge.Truth(r.agent.Hold())
		return nil
	})
}

// prx_run_unpin undoes prx_run_pin. If asked, it first gives what prx_run_result does, which saves a call.
//
//export prx_run_unpin
func prx_run_unpin(h handle, agentHeld, andFree, withResult C.int, out, errorOut *handle) (outcome status) {
	refused := bridge.Guard(errorOut, func() error {
		r, err := bridge.Lookup[*runBox](h, "run")
		if err != nil {
			return err
		}
		if agentHeld != 0 {
			defer r.agent.Release()
		}
		defer r.unpin()
		if andFree != 0 {
			defer r.end()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if withResult != 0 && r.freed {
			err = bridge.ErrFreed("run")
		} else if withResult != 0 {
			outcome, err = r.giveResult(out, errorOut)
		}
		r.freed = r.freed || andFree != 0
		return err
	})
	return cmp.Or(refused, outcome)
}

// assign marks a task as its callback's. It starts a parallel one on a library thread, and then reports false.
// So it does for a deferred call that was taken back, which it answers.
func (r *runBox) assign(b *block) (here bool) {
	if b.deferred {
		if wanted, _ := r.Begin(b.id); !wanted {
			_, _ = r.reply(C.uint64_t(b.id), false, C.PRAXO_ANSWER_INTERRUPTED, nil, 0, false) // it fails if the run is over
			return false
		}
	}
	if b.assigned = true; !b.parallel {
		return true
	}
	r.pins++
	callParallel(b.host, b.address(), r.unpin)
	return false
}

// assignNext waits for a task to perform on the calling thread. b, if not nil, is the first to consider.
func (r *runBox) assignNext(b *block) (_ *block, err error) {
	for ; ; b = nil {
		if b == nil {
			b = r.unassigned()
		}
		if b == nil {
			if b, err = r.next(-1); err != nil {
				return nil, err
			}
		}
		if b.kind == core.TaskDone || r.assign(b) {
			return b, nil
		}
	}
}

// prx_run_assign assigns a task that the host holds to its callback. *out is NULL if it went to a library thread.
//
//export prx_run_assign
func prx_run_assign(h handle, id C.uint64_t, out *address, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		i, err := r.findHeld(id, false)
		switch {
		case err != nil:
			return err
		case r.done != nil:
			return fault.New(fault.InvalidReply, "the run is over")
		case r.assign(r.held[i]):
			giveTask(out, r.held[i])
		}
		return nil
	})
}

// prx_run_advance answers an assigned task, unless id is 0, and waits for the next one to perform.
//
//export prx_run_advance
func prx_run_advance(h handle, id C.uint64_t, kind C.praxo_answer, data *C.prx_str, length uintptr, next *address, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) (err error) {
		var b *block
		if id != 0 {
			b, _ = r.reply(id, true, kind, data, length, true) // it fails if the run is over, which comes next
		}
		if b, err = r.assignNext(b); err == nil {
			giveTask(next, b)
		}
		return err
	})
}

// unassigned gives a task that the host took before it began to wait, and that a callback can answer.
func (r *runBox) unassigned() *block {
	for _, b := range r.held {
		if !b.assigned && !b.later && r.done == nil && (b.host == 0 || bindingOf(b.host).fn != 0) {
			return b
		}
	}
	return nil
}

//export prx_task_unwanted
func prx_task_unwanted(h handle, id C.uint64_t) int32 {
	return 1 - bridge.Get(h, func(r *runBox) (wanted int32) {
		r.Inspect(uint64(id), func(_ *core.Task, still bool) { wanted = bridge.Truth(still) })
		return wanted
	})
}

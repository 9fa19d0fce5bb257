package main

// #include "bridge.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// This is the Go half of perform.c, which calls a host's callbacks from C, with no Go frame beneath them.

// prx_run_pin keeps a run's memory, and its agent's callbacks, until prx_run_unpin. *holds says whether the agent
// was still there to keep; if not, the run is over, and no callback is left to call.
//
//export prx_run_pin
func prx_run_pin(h handle, holds *C.int, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return with(h, func(r *runBox) error {
			r.pins++
			*holds = truth(r.agent.Hold())
			return nil
		})
	})
}

// prx_run_unpin undoes prx_run_pin. With conclude, it first gives what prx_run_result does, which saves a call.
//
//export prx_run_unpin
func prx_run_unpin(h handle, holds, andFree, conclude C.int, out, errorOut *handle) (status C.praxo_status) {
	if conclude != 0 {
		status = prx_run_result(h, out, errorOut)
	}
	_ = attempt(func() error {
		r, err := lookup[*runBox](h, "run")
		if err != nil {
			return err
		}
		if holds != 0 {
			defer r.agent.Release()
		}
		if andFree != 0 {
			r.mu.Lock()
			r.freed = true
			r.mu.Unlock()
			r.Close()
		}
		r.unpin()
		return nil
	})
	return status
}

// claim marks a task as its callback's. It starts a parallel one on a library thread, and then reports false.
func (r *runBox) claim(b *block) (here bool) {
	if b.claimed = true; !b.parallel {
		return true
	}
	r.pins++
	callParallel(b.host, b.address(), r.unpin)
	return false
}

// claimNext waits for a task to perform on the calling thread. b, if not nil, is the first to consider.
func (r *runBox) claimNext(b *block) (_ *block, err error) {
	for ; ; b = nil {
		if b == nil {
			b = r.leftOver()
		}
		if b == nil {
			if b, err = r.next(-1); err != nil {
				return nil, err
			}
		}
		if b.kind == core.TaskDone || r.claim(b) {
			return b, nil
		}
	}
}

// prx_run_claim claims a task that the host holds. *out is NULL if it went to a library thread.
//
//export prx_run_claim
func prx_run_claim(h handle, id C.uint64_t, out *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return with(h, func(r *runBox) error {
			i, err := r.holds(id, false)
			switch {
			case err != nil:
				return err
			case r.done != nil:
				return fault.New(fault.InvalidReply, "the run is over")
			case r.claim(r.held[i]):
				give(out, r.held[i])
			}
			return nil
		})
	})
}

// prx_run_advance answers a claimed task, unless id is 0, and waits for the next one to perform.
//
//export prx_run_advance
func prx_run_advance(h handle, id C.uint64_t, kind C.praxo_answer, data *C.prx_str, length C.size_t, next *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return with(h, func(r *runBox) (err error) {
			var b *block
			if id != 0 {
				b, _ = r.reply(id, true, kind, data, length, true) // it fails if the run is over, which comes next
			}
			if b, err = r.claimNext(b); err == nil {
				give(next, b)
			}
			return err
		})
	})
}

// leftOver gives a task that the host took before it began to wait, and that a callback can answer.
func (r *runBox) leftOver() *block {
	for _, b := range r.held {
		if !b.claimed && r.done == nil && (b.host == 0 || bindingOf(b.host).fn != 0) {
			return b
		}
	}
	return nil
}

//export prx_task_unwanted
func prx_task_unwanted(h handle, id C.uint64_t) C.int {
	return 1 - get(h, func(r *runBox) (wanted C.int) {
		r.Inspect(uint64(id), func(_ *core.Task, still bool) { wanted = truth(still) })
		return wanted
	})
}

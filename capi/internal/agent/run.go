package agent

// #include "agent.h"
import "C"

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// runBox is a run with the C memory of the tasks that the host holds.
//
// While callbacks are being performed the box is pinned: freeing it then stops the run at once, and leaves the
// memory and the handle's entry to the last unpin.
type runBox struct {
	*core.Run
	agent  *core.Agent
	handle handle

	mu    sync.Mutex
	held  []*block
	first [1]*block // memory for held
	spare *block
	done  *block
	pins  int
	freed bool

	causes    []cause
	histories map[string]*history // by run id: those that no task has
}

// withRun runs body on a run that has not been freed, under its lock.
func withRun(h handle, body func(r *runBox) error) error {
	r, err := bridge.Lookup[*runBox](h, "run")
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.freed {
		return bridge.ErrFreed("run")
	}
	return body(r)
}

// guardRun is the body of an export on a run.
func guardRun(h handle, errorOut *handle, body func(r *runBox) error) status {
	return bridge.Guard(errorOut, func() error { return withRun(h, body) })
}

// handOut gives the host a task, or nil for nil.
func (r *runBox) handOut(t *core.Task) *block {
	switch {
	case t == nil:
		return nil
	case t.Kind != core.TaskDone:
		b := r.describe(t)
		r.held = append(r.held, b)
		return b
	case r.done == nil:
		r.done = r.describe(t)
	}
	return r.done
}

// giveTask writes a task to an optional output.
func giveTask(out *address, b *block) {
	if out == nil {
		return
	}
	if *out = 0; b != nil {
		*out = b.address()
	}
}

// findHeld finds a task that the host has, and that is assigned or not as given.
func (r *runBox) findHeld(id C.uint64_t, assigned bool) (int, error) {
	i := slices.IndexFunc(r.held, func(b *block) bool { return b.id == uint64(id) && b.assigned == assigned })
	if i < 0 {
		return 0, fault.New(fault.InvalidReply, "task %d awaits no answer: it has one, its callback is giving one, or it was never handed out", uint64(id))
	}
	return i, nil
}

func (r *runBox) reply(id C.uint64_t, assigned bool, kind C.praxo_answer, data *C.prx_str, length uintptr, takeNext bool) (*block, error) {
	text, err := bridge.Borrow("the answer", data, length)
	if err != nil {
		return nil, err
	}
	i, err := r.findHeld(id, assigned)
	if err != nil && !assigned && r.keepEarly(id, kind, text) {
		return r.takeNext(takeNext), nil
	} else if err != nil {
		return nil, err
	}
	b := r.held[i]
	if assigned && kind == C.PRX_ANSWER_LATER {
		if b.assigned = false; b.early == nil {
			return r.takeNext(takeNext), nil
		}
		kind, text = b.early.kind, b.early.text
	}
	translate(&b.answer, hostAnswer{kind, text, r.Run, &b.taskState})
	next, err := r.Reply(b.id, &b.answer, takeNext)
	if b.answer = (core.Answer{}); b.history != nil {
		r.keepHistory(b)
	}
	if r.held = slices.Delete(r.held, i, i+1); r.spare == nil && len(b.memory) == blockSize {
		b.dropExtras()
		r.spare = b
	} else {
		b.free()
	}
	return r.handOut(next), err
}

// takeNext hands out a task that is ready, if one is wanted.
func (r *runBox) takeNext(wanted bool) *block {
	if !wanted {
		return nil
	}
	return r.handOut(r.Next(0))
}

// next hands out the next task, waiting without the lock.
func (r *runBox) next(wait time.Duration) (*block, error) {
	var deadline time.Time
	if wait > 0 {
		deadline = time.Now().Add(wait)
	}
	for !r.freed {
		if b := r.handOut(r.Next(0)); b != nil || wait == 0 {
			return b, nil
		}
		r.pins++
		r.mu.Unlock()
		r.Await(wait)
		r.mu.Lock()
		r.unpinLocked()
		if wait > 0 {
			wait = max(time.Until(deadline), 0)
		}
	}
	return nil, bridge.ErrFreed("run")
}

func waitOf(ms C.int64_t) time.Duration {
	if ms < 0 {
		return -1
	}
	return core.Milliseconds(int64(ms))
}

//export prx_run_next
func prx_run_next(h handle, ms C.int64_t, out *address, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		if out == nil {
			return bridge.ErrNull("the output")
		}
		b, err := r.next(waitOf(ms))
		if err == nil {
			giveTask(out, b)
		}
		return err
	})
}

//export prx_run_reply
func prx_run_reply(h handle, id C.uint64_t, assigned C.int, kind C.praxo_answer, data *C.prx_str, length uintptr, next *address, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		b, err := r.reply(id, assigned != 0, kind, data, length, next != nil)
		if err == nil {
			giveTask(next, b)
		}
		return err
	})
}

//export prx_run_delta
func prx_run_delta(h handle, id C.uint64_t, kind C.praxo_delta, data *C.prx_str, length uintptr, next *address, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		text, err := bridge.Borrow("the delta", data, length)
		if err = cmp.Or(err, bridge.CheckUTF8("the delta", text)); err != nil {
			return err
		}
		if kind > C.PRAXO_DELTA_DISCARD {
			return fault.New(fault.InvalidArgument, "there is no kind of delta %d", int(kind))
		}
		part, err := r.Delta(uint64(id), core.DeltaKind(kind), text, next != nil)
		if err != nil {
			return err
		}
		for _, b := range r.held {
			b.streamed = b.streamed || b.id == uint64(id)
		}
		giveTask(next, r.handOut(part))
		return nil
	})
}

//export prx_run_cancel
func prx_run_cancel(h handle) status {
	return guardRun(h, nil, func(r *runBox) error {
		r.Cancel()
		return nil
	})
}

//export prx_run_drain
func prx_run_drain(h handle) status {
	return guardRun(h, nil, func(r *runBox) error {
		r.Drain()
		return nil
	})
}

//export prx_run_defer_tool
func prx_run_defer_tool(h handle, id C.uint64_t, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		i, err := r.findHeld(id, false)
		if err != nil {
			return err
		}
		r.held[i].deferred = r.held[i].kind == core.TaskTool
		return r.Defer(uint64(id))
	})
}

//export prx_run_begin_tool
func prx_run_begin_tool(h handle, id C.uint64_t, out *int32, errorOut *handle) status {
	return guardRun(h, errorOut, func(r *runBox) error {
		if out == nil {
			return bridge.ErrNull("the output")
		}
		wanted, err := r.Begin(uint64(id))
		if err == nil {
			*out = bridge.Truth(wanted)
		}
		return err
	})
}

//export prx_run_result
func prx_run_result(h handle, out, errorOut *handle) (outcome status) {
	refused := guardRun(h, errorOut, func(r *runBox) (err error) {
		outcome, err = r.giveResult(out, errorOut)
		return err
	})
	return cmp.Or(refused, outcome)
}

// giveResult gives the result of a run that is over, with its status and its own failure.
func (r *runBox) giveResult(out, errorOut *handle) (status, error) {
	if r.done == nil {
		return C.PRAXO_OK, fault.New(fault.InvalidArgument, "the run has no result before PRAXO_TASK_DONE")
	}
	result, _, failure := r.Result()
	if result != nil && out != nil {
		*out = bridge.NewHandle(&resultBox{Result: result})
	}
	bridge.GiveError(errorOut, failure)
	return runStatus(failure), nil
}

//export prx_run_free
func prx_run_free(h handle) {
	_ = bridge.Try(func() error {
		var pinned *runBox
		err := withRun(h, func(r *runBox) error {
			r.pins++
			pinned, r.freed = r, true
			return nil
		})
		if err == nil {
			defer pinned.unpin()
			pinned.end()
		}
		return err
	})
}

func (r *runBox) unpin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unpinLocked()
}

// unpinLocked is unpin under the lock.
func (r *runBox) unpinLocked() {
	if r.pins--; r.pins > 0 || !r.freed {
		return
	}
	bridge.DropHandle[*runBox](r.handle)
	for _, b := range r.held {
		b.free()
	}
	for _, b := range [...]*block{r.spare, r.done} {
		if b != nil {
			b.free()
		}
	}
	for _, h := range r.histories {
		h.free()
	}
	r.Recycle()
	r.Run, r.held, r.spare, r.done, r.histories = nil, nil, nil, nil, nil
}

// runStatus is the status of a run that is over.
func runStatus(err *fault.Error) status {
	switch {
	case err == nil:
		return C.PRAXO_OK
	case err.Code == fault.Paused:
		return C.PRAXO_PAUSED
	}
	return C.PRAXO_FAILED
}

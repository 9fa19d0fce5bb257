package main

// #include "bridge.h"
import "C"

import (
	"slices"
	"sync"
	"time"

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
}

// with runs body on a run that has not been freed, under its lock.
func with(h handle, body func(r *runBox) error) error {
	r, err := lookup[*runBox](h, "run")
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.freed {
		return errFreed("run")
	}
	return body(r)
}

// hand gives the host a task, or nil for nil.
func (r *runBox) hand(t *core.Task) *block {
	switch {
	case t == nil:
		return nil
	case t.Kind != core.TaskDone:
		b := r.view(t)
		r.held = append(r.held, b)
		return b
	case r.done == nil:
		r.done = r.view(t)
	}
	return r.done
}

func give(out *C.prx_address, b *block) {
	if out == nil {
		return
	}
	if *out = 0; b != nil {
		*out = b.address()
	}
}

// holds finds a task that the host has, and that is claimed or not as given.
func (r *runBox) holds(id C.uint64_t, claimed bool) (int, error) {
	i := slices.IndexFunc(r.held, func(b *block) bool { return b.id == uint64(id) && b.claimed == claimed })
	if i < 0 {
		return 0, fault.New(fault.InvalidReply, "task %d awaits no answer: it has one, its callback is giving one, or it was never handed out", uint64(id))
	}
	return i, nil
}

func (r *runBox) reply(id C.uint64_t, claimed bool, kind C.praxo_answer, data *C.prx_str, length C.size_t, takeNext bool) (*block, error) {
	text, err := borrowed("the answer", data, length)
	if err != nil {
		return nil, err
	}
	i, err := r.holds(id, claimed)
	if err != nil {
		return nil, err
	}
	b := r.held[i]
	var answer core.Answer
	translate(&answer, b, kind, text, r.Limits())
	next, err := r.Reply(b.id, &answer, takeNext)
	if r.held = slices.Delete(r.held, i, i+1); r.spare == nil && len(b.memory) == blockSize {
		b.dropExtras()
		r.spare = b
	} else {
		b.free()
	}
	return r.hand(next), err
}

// next hands out the next task, waiting without the lock.
func (r *runBox) next(wait time.Duration) (*block, error) {
	var deadline time.Time
	if wait > 0 {
		deadline = time.Now().Add(wait)
	}
	for !r.freed {
		if b := r.hand(r.Next(0)); b != nil || wait == 0 {
			return b, nil
		}
		r.pins++
		r.mu.Unlock()
		r.Await(wait)
		r.mu.Lock()
		r.loosen()
		if wait > 0 {
			wait = max(time.Until(deadline), 0)
		}
	}
	return nil, errFreed("run")
}

func waitOf(ms C.int64_t) time.Duration {
	if ms < 0 {
		return -1
	}
	return core.Milliseconds(int64(ms))
}

//export prx_run_next
func prx_run_next(h handle, ms C.int64_t, out *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return with(h, func(r *runBox) error {
			if out == nil {
				return errNull("the output")
			}
			b, err := r.next(waitOf(ms))
			if err == nil {
				give(out, b)
			}
			return err
		})
	})
}

//export prx_run_reply
func prx_run_reply(h handle, id C.uint64_t, claimed C.int, kind C.praxo_answer, data *C.prx_str, length C.size_t, next *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return with(h, func(r *runBox) error {
			b, err := r.reply(id, claimed != 0, kind, data, length, next != nil)
			if err == nil {
				give(next, b)
			}
			return err
		})
	})
}

//export prx_run_delta
func prx_run_delta(h handle, id C.uint64_t, kind C.praxo_delta, data *C.prx_str, length C.size_t, next *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		return with(h, func(r *runBox) error {
			text, err := borrowed("the delta", data, length)
			if err == nil {
				err = checkUTF8("the delta", text)
			}
			if err == nil && kind > C.PRAXO_DELTA_DISCARD {
				err = fault.New(fault.InvalidArgument, "there is no kind of delta %d", int(kind))
			}
			if err != nil {
				return err
			}
			part, err := r.Delta(uint64(id), core.DeltaKind(kind), text, next != nil)
			if err != nil {
				return err
			}
			for _, b := range r.held {
				b.streamed = b.streamed || b.id == uint64(id)
			}
			give(next, r.hand(part))
			return nil
		})
	})
}

//export prx_run_cancel
func prx_run_cancel(h handle) C.praxo_status {
	return guard(nil, func() error {
		return with(h, func(r *runBox) error {
			r.Cancel()
			return nil
		})
	})
}

//export prx_run_result
func prx_run_result(h handle, out, errorOut *handle) C.praxo_status {
	var failure *fault.Error
	status := guard(errorOut, func() error {
		return with(h, func(r *runBox) (err error) {
			failure, err = r.giveResult(out)
			return err
		})
	})
	if status != C.PRAXO_OK {
		return status
	}
	giveError(errorOut, failure)
	return runStatus(failure)
}

// giveResult gives the run's own failure, or an error if it is not over.
func (r *runBox) giveResult(out *handle) (*fault.Error, error) {
	if r.done == nil {
		return nil, fault.New(fault.InvalidArgument, "the run has no result before PRAXO_TASK_DONE")
	}
	result, _, failure := r.Result()
	if result != nil && out != nil {
		*out = newHandle(&resultBox{Result: result})
	}
	return failure, nil
}

//export prx_run_free
func prx_run_free(h handle) {
	_ = attempt(func() error {
		var pinned *runBox
		err := with(h, func(r *runBox) error {
			r.pins++
			pinned, r.freed = r, true
			return nil
		})
		if err == nil {
			defer pinned.unpin()
			pinned.Close() // without the lock: it may end the agent, whose destructors may call the library
		}
		return err
	})
}

func (r *runBox) unpin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.loosen()
}

// loosen is unpin under the lock.
func (r *runBox) loosen() {
	if r.pins--; r.pins > 0 || !r.freed {
		return
	}
	dropHandle[*runBox](r.handle)
	for _, b := range r.held {
		b.free()
	}
	for _, b := range [...]*block{r.spare, r.done} {
		if b != nil {
			b.free()
		}
	}
	r.Recycle()
	r.Run, r.held, r.spare, r.done = nil, nil, nil, nil
}

package runner

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
)

// doneTask is the last task of every run.
var doneTask = Task{Kind: machine.Done}

// Next gives the next task, waiting up to wait (for ever if negative). It gives nil if there is none or the run is
// closed, and a TaskDone every time once the run is over.
func (r *Run) Next(wait time.Duration) (t *Task) {
	await(wait, func(willWait bool) <-chan struct{} {
		r.mu.Lock()
		defer r.unlock()
		if t = r.take(); t != nil || !willWait {
			return nil
		}
		return r.waiter()
	})
	return t
}

// Await waits as Next does, and takes nothing.
func (r *Run) Await(wait time.Duration) {
	await(wait, func(bool) <-chan struct{} {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.waiter()
	})
}

// waiter gives a channel that closes when Next has something to give, or nil if it has.
func (r *Run) waiter() <-chan struct{} {
	if r.hasTask() || r.done || r.closed {
		return nil
	}
	if r.wake == nil {
		r.wake = make(chan struct{})
	}
	return r.wake
}

// take hands out the next ready task.
func (r *Run) take() *Task {
	switch {
	case r.closed:
		return nil
	case r.ready.len() > 0:
		t := r.ready.pop()
		if r.started(t); t.Kind == machine.SendPart {
			r.follow(t)
		}
		return t
	case !r.done:
		return nil
	}
	// A finished run need not keep its agent, but ending the agent may wait, which is left to Close.
	if r.over = true; r.owner != nil && r.owner.TryRelease() {
		r.owner = nil
	}
	return &doneTask
}

// Reply answers a task that Next gave. With takeNext it also gives the next task, if one is ready.
func (r *Run) Reply(id uint64, answer *Answer, takeNext bool) (next *Task, err error) {
	r.mu.Lock()
	defer r.unlock()
	i := r.find(id)
	if i < 0 || r.over || r.closed {
		return nil, fault.New(fault.InvalidReply, "task %d awaits no answer: it has one, or the run is over", id)
	}
	if t := r.out[i]; answer.Interrupted && r.halted() && t.Kind != machine.Emit && !t.isNotice() {
		t.interrupted, t.notified = true, true // the machine hears of it once the journal is closed
		if t.stopTimer(); t.aside != nil && t.Kind == machine.AskApprover && t.cancelled == nil {
			t.aside.asker.interrupted = true // it waits for this answer, so the drain must not wait for it
		}
	} else {
		r.out = slices.Delete(r.out, i, i+1)
		if r.answered(t, answer); !t.givenUp {
			r.recycle(t)
		}
	}
	r.pump()
	if takeNext {
		next = r.take()
	}
	return next, nil
}

func (r *Run) find(id uint64) int {
	return slices.IndexFunc(r.out, func(t *Task) bool { return t.ID == id && t.stop == nil && !t.interrupted })
}

// Defer says that the host has not begun a TaskTool, and will ask Begin first. Until then the tool's time does not
// run, and a cancellation or a drain takes the call back as one that never started.
func (r *Run) Defer(id uint64) error {
	return r.withTool(id, func(t *Task) {
		t.deferred, r.cancelling = true, r.cancelling || t.cancelled != nil
		t.stopTimer()
	})
}

// Begin reports whether the host may begin a TaskTool that it has deferred. Either way the task needs an answer.
func (r *Run) Begin(id uint64) (wanted bool, err error) {
	err = r.withTool(id, func(t *Task) {
		if wanted = !t.givenUp; wanted && t.deferred {
			t.deferred = false
			r.limitTime(t, t.call.Timeout)
		}
	})
	return wanted, err
}

func (r *Run) withTool(id uint64, change func(*Task)) (err error) {
	r.locked(func() {
		if i := r.find(id); i >= 0 && r.out[i].Kind == machine.CallTool {
			change(r.out[i])
		} else {
			err = fault.New(fault.InvalidReply, "task %d is no tool call that awaits an answer", id)
		}
	})
	return err
}

// Inspect shows a task that the host holds, and whether it is still wanted. It reports false for any other id.
// look must not call the run.
func (r *Run) Inspect(id uint64, look func(t *Task, wanted bool)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := r.find(id)
	if i >= 0 {
		look(r.out[i], !r.out[i].notified)
	}
	return i >= 0
}

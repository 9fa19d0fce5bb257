package runner

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
)

// stop notes that the whole run is to stop. The first reason stands.
func (r *Run) stop(why *fault.Error) { r.cancelled, r.cancelling = cmp.Or(r.cancelled, why), true }

// tasks gives all that have not been answered.
func (r *Run) tasks() []*Task {
	var held []*Task
	if r.commits != nil {
		held = r.commits.held
	}
	return slices.Concat(r.outbox.all(), r.ready.all(), r.out, held)
}

// markCancelled notes which tasks a scope no longer wants. Events and parts are delivered to the end.
func (r *Run) markCancelled(scope *machine.Scope, c *machine.Cancellation) {
	if r.cancelling = true; scope.Parent == nil {
		r.stop(c.Err)
	}
	for _, t := range r.tasks() {
		if t.effect.Scope == scope && t.Kind != machine.Emit && !t.isNotice() && (t.cancelled == nil || c.NoGrace) {
			t.cancelled = c
		}
	}
}

// cancelTasks deals with the tasks that are no longer wanted. A running tool is told and awaited, unless the run is
// closed or its subagent is out of time.
func (r *Run) cancelTasks() {
	ready := r.ready.all()
	r.ready = fifo[*Task]{}
	for _, t := range ready {
		switch {
		case t.cancelled != nil:
			r.replyUnstarted(t)
		case r.closed:
			r.answered(t, &Answer{})
		default:
			r.ready.push(t)
		}
	}
	for _, t := range r.out {
		switch {
		case t.isNotice() || t.Kind == taskJob && !t.job.cancellable:
		case t.deferred && t.cancelled != nil:
			r.takeBack(t, r.replyUnstarted)
		case t.interrupted && t.cancelled != nil:
			r.giveUp(t, t.cancelled.Err)
		case r.closed || t.Kind == taskJob && r.cancelled != nil:
			r.giveUp(t, r.cancelled)
		case r.delaysCancel(t) && t.timer == nil:
			r.notifyCancel(t)
			r.limitTime(t, sinkGrace)
		case t.cancelled != nil && t.Kind == machine.CallTool && !t.cancelled.NoGrace:
			r.notifyCancel(t)
		case t.cancelled != nil:
			r.giveUp(t, t.cancelled.Err)
		}
	}
}

// replyUnstarted takes back a cancelled task that nobody has begun.
func (r *Run) replyUnstarted(t *Task) {
	if t.aside != nil {
		r.answerAside(t, Answer{})
		return
	}
	if t.span != nil {
		r.endSpan(t.span, t.effect.Scope, port.SpanOutcome{Err: t.cancelled.Err})
	}
	r.step(&machine.Input{Kind: machine.Unstarted, To: t.effect, Task: t.ID})
}

// takeBack takes a deferred task from the host, whose answer will count for nothing.
func (r *Run) takeBack(t *Task, reply func(*Task)) {
	if r.notifyCancel(t); !t.givenUp {
		t.givenUp = true
		reply(t)
	}
}

// notifyCancel lets whoever has a task know that it is no longer wanted.
func (r *Run) notifyCancel(t *Task) {
	if t.notified {
		return
	}
	if t.notified = true; t.stop != nil {
		t.stop()
	} else if !r.closed && !t.isNotice() {
		notice := r.newTask(TaskCancel, t.effect.Scope)
		notice.Cancels = t.ID
		r.ready = fifo[*Task]{items: slices.Concat([]*Task{notice}, r.ready.all())}
	}
}

// giveUp makes the machine go on without the answer to a task that is out.
func (r *Run) giveUp(t *Task, why *fault.Error) {
	r.notifyCancel(t)
	r.answered(t, &Answer{Err: why})
	t.givenUp = true
}

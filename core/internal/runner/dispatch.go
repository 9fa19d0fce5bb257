package runner

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
)

// sinkGrace is how long a cancelled run waits for a Go sink to take an event.
const sinkGrace = 2 * time.Second

// dispatch sends a task to the host or to a goroutine, or answers it on the spot, which it reports.
func (r *Run) dispatch(t *Task) (answered bool) {
	switch {
	case r.closed && (t.Kind == machine.Emit || t.Kind == machine.SendPart): // nobody is left to take it
		r.reply(t, &Answer{})
		return true
	case t.cancelled != nil:
		r.replyUnstarted(t)
		return true
	case t.Kind == machine.CallTool && r.halted():
		r.withdraw(t)
		return true
	case t.Kind == machine.SendPart:
		r.backlog += partSize(t.Part)
		r.ready.push(t)
		return false
	}
	switch r.startTaskSpan(t); {
	case t.hosted:
		r.ready.push(t)
	case t.isInstant():
		r.reply(t, perform(r.base(), t, unread{}))
		return true
	default:
		r.spawn(t)
	}
	return false
}

func (t *Task) isInstant() bool {
	switch t.Kind {
	case machine.CallModel, machine.Recall, machine.Remember:
		return IsInstant(t.effect.Port)
	}
	return false
}

func (r *Run) spawn(t *Task) {
	ctx, stop := r.taskContext(t)
	t.stop = stop
	r.share()
	r.started(t)
	fault.Go(func() {
		defer stop()
		answer := perform(ctx, t, &turnStream{r, t, ctx})
		r.locked(func() {
			r.out = slices.DeleteFunc(r.out, func(other *Task) bool { return other == t })
			r.answered(t, answer)
		})
	}, nil)
}

// started notes that a task is now with the host or a goroutine.
func (r *Run) started(t *Task) {
	if r.out = append(r.out, t); t.Kind == machine.CallTool {
		r.limitTime(t, t.call.Timeout)
	} else if r.delaysCancel(t) {
		r.limitTime(t, sinkGrace)
	}
}

// delaysCancel reports whether the task is an event that a Go sink has while the run should be stopping.
func (r *Run) delaysCancel(t *Task) bool {
	return t.Kind == machine.Emit && t.stop != nil && r.cancelled != nil
}

// limitTime gives a task that long to be answered, or for ever if that is 0.
func (r *Run) limitTime(t *Task, wait time.Duration) {
	if id := t.ID; wait > 0 {
		t.timer = r.after(wait, func() {
			if t.ID == id && !t.deferred && !t.interrupted && slices.Contains(r.out, t) {
				r.giveUp(t, machine.TimedOut(wait))
			}
		})
	}
}

func (t *Task) stopTimer() {
	if t.timer != nil {
		t.timer.Stop()
	}
}

// answered passes the answer to a task on to the machine, unless that has gone on without it.
func (r *Run) answered(t *Task, answer *Answer) {
	if t.stopTimer(); t.Kind == machine.SendPart {
		r.drained(partSize(t.Part))
	}
	if !t.givenUp && (!r.done || t.Kind == taskJob) {
		r.reply(t, answer)
	}
}

package core

import (
	"context"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// sinkGrace is how long a cancelled run waits for a Go sink to take an event.
const sinkGrace = 2 * time.Second

// dispatch sends a task to the host or to a goroutine, or answers it on the spot, which it reports.
func (r *Run) dispatch(t *Task) (answered bool) {
	_, hosted := t.target.(Host)
	switch {
	case r.muted && (t.Kind == TaskEvent || t.Kind == TaskPart):
		r.answer(t, &Answer{})
	case t.calledOff():
		r.unstarted(t)
	case r.replay.answers(t):
		r.replay.answer(&r.engine, t)
	case t.Kind == TaskPart:
		r.backlog += t.Part.size()
		r.ready.push(t)
		return false
	case hosted:
		r.ready.push(t)
		return false
	case t.Kind == TaskModel && isInstant(t.target), t.Kind == taskJob && t.job.instant:
		answer := perform(context.Background(), t, unread{})
		r.answer(t, &answer)
	default:
		r.spawn(t)
		return false
	}
	return true
}

// calledOff reports whether the task's machine no longer wants it. Events are delivered to the end.
func (t *Task) calledOff() bool {
	return t.m != nil && t.m.halted && t.Kind != TaskEvent && t.Kind != TaskPart && t.Kind != TaskCancel
}

// dueContext tells a model of the run's deadline, so that it begins no wait that must fail. Ending the call at that
// time is left to the machine's own timer.
type dueContext struct {
	context.Context
	due time.Time
}

func (c dueContext) Deadline() (time.Time, bool) { return c.due, true }

func (r *Run) spawn(t *Task) {
	ctx, cancel := context.WithCancel(context.Background())
	t.cancel = cancel
	r.share()
	r.started(t)
	for m := t.m; m != nil && t.Kind == TaskModel; m = m.parent {
		if m.deadline == nil {
			continue
		}
		due := time.Now().Add(m.due.Sub(m.plan.Now())) // the agent's clock need not be the system's
		if earlier, has := ctx.Deadline(); !has || due.Before(earlier) {
			ctx = dueContext{ctx, due}
		}
	}
	fault.Go(func() {
		defer cancel()
		answer := perform(ctx, t, &turnStream{r, t, ctx})
		r.locked(func() {
			r.out = slices.DeleteFunc(r.out, func(other *Task) bool { return other == t })
			r.settle(t, &answer)
		})
	}, nil)
}

// perform does a task whose target is Go code.
func perform(ctx context.Context, t *Task, stream Stream) (a Answer) {
	defer fault.Recover(&a.Err)
	switch t.Kind {
	case TaskModel:
		var response *wire.Response
		if response, a.Err = t.target.(Model).Generate(ctx, &t.Request, stream); response != nil {
			a.Response = *response
		} else if a.Err == nil {
			a.Err = fault.New(fault.Model, "the model gave no response")
		}
	case TaskTool:
		call := t.Call()
		call.IdempotencyKey = string(t.AppendKey(nil))
		a.Result, a.Err = t.target.(Invoker).Invoke(ctx, &call)
	case TaskPolicy:
		action := t.Action()
		a.Decision, a.Err = t.target.(Policy).Check(ctx, &action)
	case TaskApproval:
		pending := t.Pending()
		verdict, err := t.target.(Approver).Approve(ctx, &pending)
		a.Verdict, a.Err = &verdict, err
	case TaskEvent:
		a.Err = t.target.(Sink).Emit(ctx, *t.Event)
	case TaskRepair:
		a.Text, a.Err = t.target.(Repairer).Repair(ctx, t.Repair)
	case taskJob:
		a.Err = t.job.work(ctx)
	}
	return a
}

// started notes that a task is now with the host or a goroutine.
func (r *Run) started(t *Task) {
	r.out = append(r.out, t)
	if t.Kind == TaskTool {
		r.allow(t, t.m.timeoutOf(t.call))
	} else if r.delaysHalt(t) {
		r.allow(t, sinkGrace)
	}
}

// delaysHalt reports whether the task is an event that a Go sink has while the run should be stopping.
func (r *Run) delaysHalt(t *Task) bool {
	return t.Kind == TaskEvent && t.cancel != nil && (r.root.halted || r.cancelled)
}

// allow gives a task that long to be answered, or for ever if that is 0.
func (r *Run) allow(t *Task, wait time.Duration) {
	if wait == 0 {
		return
	}
	id := t.ID
	t.timer = r.after(wait, func() {
		if t.ID == id && slices.Contains(r.out, t) {
			r.withdraw(t, errNoResult(wait))
		}
	})
}

func errNoResult(wait time.Duration) *fault.Error {
	err := fault.New(fault.ToolTimeout, "it gave no result within %v", wait)
	err.ForModel = err.Message + ", and may have had effects"
	return err
}

// settle passes the answer to a task on to the engine, unless that has gone on without it.
func (r *Run) settle(t *Task, answer *Answer) {
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.Kind == TaskPart {
		r.drained(t.Part.size())
	}
	if t.Kind == TaskApproval {
		answer.depth = t.m.approverDepth
	}
	if !t.withdrawn && !r.done {
		r.answer(t, answer)
	}
}

// tell lets whoever has a task know that it is no longer wanted.
func (r *Run) tell(t *Task) {
	if t.told {
		return
	}
	if t.told = true; t.cancel != nil {
		t.cancel()
	} else if !r.closed && t.Kind != TaskPart && t.Kind != TaskCancel {
		notice := r.newTask(TaskCancel, t.m, nil)
		notice.Cancels = t.ID
		r.ready = fifo[*Task]{items: slices.Concat([]*Task{notice}, r.ready.all())}
	}
}

// withdraw makes the engine go on without the answer to a task that is out.
func (r *Run) withdraw(t *Task, why *fault.Error) {
	r.tell(t)
	if t.withdrawn {
		return
	}
	r.settle(t, &Answer{Err: why})
	if t.withdrawn = true; t.m != nil {
		t.m.lent = true
	}
}

// callOff deals with the tasks of halted machines. A running tool is told and awaited, unless the run is closed
// or its subagent is out of time.
func (r *Run) callOff() {
	ready := r.ready.all()
	r.ready = fifo[*Task]{}
	for _, t := range ready {
		switch {
		case t.calledOff():
			r.unstarted(t)
		case r.closed:
			r.settle(t, &Answer{})
		default:
			r.ready.push(t)
		}
	}
	for _, t := range r.out {
		switch {
		case t.m == nil || t.Kind == TaskPart || t.Kind == TaskCancel:
		case r.closed:
			r.withdraw(t, r.trouble)
		case r.delaysHalt(t) && t.timer == nil:
			r.tell(t)
			r.allow(t, sinkGrace)
		case t.calledOff() && t.Kind == TaskTool && !t.call.overdue:
			r.tell(t)
		case t.calledOff():
			r.withdraw(t, t.m.failure)
		}
	}
}

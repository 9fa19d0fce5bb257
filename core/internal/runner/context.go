package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
)

// bind has the end of the caller's context cancel the run. It fails if that has come already.
func (r *Run) bind(ctx context.Context) error {
	if ctx.Err() != nil {
		return ended(ctx)
	}
	r.share()
	r.values, r.unbind = context.WithoutCancel(ctx), context.AfterFunc(ctx, func() { r.cancel(ended(ctx)) })
	return nil
}

// ended gives the failure of a run whose context has ended.
func ended(ctx context.Context) *fault.Error {
	err := fault.New(fault.Cancelled, "the run was cancelled")
	err.Cause = errors.Join(ctx.Err(), context.Cause(ctx))
	return err
}

// base gives a context with the caller's values. Only the machine may cancel a task, so that it knows why.
func (r *Run) base() context.Context {
	if r.values == nil {
		return context.Background()
	}
	return r.values
}

// taskContext gives the context for a task's goroutine, with the first of the deadlines that are on it.
func (r *Run) taskContext(t *Task) (context.Context, context.CancelFunc) {
	if t.Kind == taskJob { // a store's connections outlive the run
		return context.WithCancel(context.Background())
	}
	ctx, stop := context.WithCancel(r.base())
	if t.Kind == machine.Emit { // a sink must still hear of the timeout
		return ctx, stop
	}
	times := r.deadlines(t.effect.Scope)
	if r.values != nil {
		if deadline, ok := r.options.Context.Deadline(); ok {
			times = append(times, deadline)
		}
	}
	if t.Kind == machine.CallTool && t.call.Timeout > 0 {
		times = append(times, time.Now().Add(t.call.Timeout))
	}
	if len(times) > 0 {
		ctx = deadlineContext{ctx, slices.MinFunc(times, time.Time.Compare)}
	}
	if t.Kind == machine.CallModel {
		ctx = r.withKeySource(ctx, t)
	}
	return ctx, stop
}

// deadlineContext tells a task of its deadline, so that it begins no wait that must fail. Ending the task at that
// time is left to the run.
type deadlineContext struct {
	context.Context
	deadline time.Time
}

func (c deadlineContext) Deadline() (time.Time, bool) { return c.deadline, true }

func (c deadlineContext) Err() error {
	err := c.Context.Err()
	if err != nil && !time.Now().Before(c.deadline) {
		return context.DeadlineExceeded
	}
	return err
}

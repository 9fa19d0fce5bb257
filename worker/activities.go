package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

const heartbeat = 2 * time.Second

// A pause is looked at after 5 s, then half as often each time: a signal is the usual way to end it.
const firstLook, lastLook, soonestLook = 5 * time.Second, 5 * time.Minute, time.Second

// work is the body of an activity. bindings/python/praxo/temporal/_activities.py has the twin of each.
type work func(ctx context.Context, agent *core.Agent, run runRef) (core.Status, error)

// attempt makes an activity of work. Of a failure, Temporal learns the code alone: a message may quote anything.
func attempt(agent *core.Agent, do work) func(context.Context, runRef) (core.Status, error) {
	return func(ctx context.Context, run runRef) (core.Status, error) {
		status, err := heartbeating(ctx, func(ctx context.Context) (status core.Status, err error) {
			defer fault.Recover(&err)
			if run.Agent != agent.Config().Name {
				return "", fault.New(fault.InvalidOptions, "this worker has no agent named %q", run.Agent)
			}
			return do(ctx, agent, run)
		})
		if err == nil {
			return status, nil
		}
		if cancelRequested(ctx) {
			return "", temporal.NewCanceledError()
		}
		if delay, ok := errors.AsType[waiting](err); ok {
			return "", temporal.NewApplicationErrorWithOptions(fault.Paused, fault.Paused, temporal.ApplicationErrorOptions{
				NextRetryDelay: time.Duration(delay), Category: temporal.ApplicationErrorCategoryBenign,
			})
		}
		activity.GetLogger(ctx).Warn("the attempt failed", "error", err)
		code := cmp.Or(fault.Code(err), fault.Internal)
		return "", temporal.NewApplicationErrorWithOptions(code, code, temporal.ApplicationErrorOptions{NonRetryable: code == fault.RunNotFound})
	}
}

// heartbeating does work under heartbeats, and cancels it only if the workflow asks. The SDK also cancels an activity
// whose heartbeat came late, or whose worker stops. Neither must end a run.
func heartbeating(ctx context.Context, do func(context.Context) (core.Status, error)) (core.Status, error) {
	inner, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	go func() {
		for ticks := time.Tick(heartbeat); !cancelRequested(ctx); {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-inner.Done():
				return
			}
		}
		cancel()
	}()
	return do(inner)
}

func cancelRequested(ctx context.Context) bool { return temporal.IsCanceledError(context.Cause(ctx)) }

// resume takes the run to its next pause or its end.
func resume(ctx context.Context, agent *core.Agent, run runRef) (core.Status, error) {
	resumed, err := agent.Resume(run.RunID, nil, &core.Options{TenantID: run.TenantID})
	if err != nil {
		return "", err
	}
	result, err := resumed.Wait(ctx, nil)
	if result == nil {
		return "", err
	}
	if result.Status != core.Failed {
		return result.Status, nil
	}
	// A run that lost its store, its lease or its worker fails too. Only the store knows if it has ended.
	if info, _ := agent.Config().Archive.Run(ctx, run.TenantID, run.RunID); finished(info.Status) {
		return info.Status, nil
	}
	return "", err
}

// waiting is the failure of a watch: how long to wait for the next.
type waiting time.Duration

func (waiting) Error() string { return "the run waits for a decision" }

// watch fails, and so is tried again, for as long as the run waits for a person.
func watch(ctx context.Context, agent *core.Agent, run runRef) (core.Status, error) {
	info, err := agent.Config().Archive.Run(ctx, run.TenantID, run.RunID)
	if err != nil || info.Status != core.Paused || info.Expired || info.Pending == "" || info.Pending == "[]" {
		return info.Status, err
	}
	delay := min(firstLook<<min(activity.GetInfo(ctx).Attempt-1, 10), lastLook)
	if !info.ExpiresAt.IsZero() {
		delay = min(delay, max(time.Until(info.ExpiresAt), soonestLook))
	}
	return "", waiting(delay)
}

// abandon ends the run, unless it has ended.
func abandon(ctx context.Context, agent *core.Agent, run runRef) (core.Status, error) {
	store := agent.Config().Archive
	if err := store.Abandon(ctx, run.TenantID, run.RunID, "its workflow was cancelled"); err != nil && fault.Code(err) != fault.RunFinished {
		return "", err
	}
	info, err := store.Run(ctx, run.TenantID, run.RunID)
	return info.Status, err
}

func finished(status core.Status) bool { return status == core.Completed || status == core.Failed }

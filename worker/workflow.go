package main

import (
	"strings"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/libpraxo/libpraxo/core"
)

// The names that the workers of both languages share.
const (
	workflowName, wakeSignal           = "praxo.run", "praxo.wake"
	resumeName, watchName, abandonName = "praxo.resume", "praxo.watch", "praxo.abandon"
)

const (
	heartbeatTimeout = 10 * time.Second
	unbounded        = 3650 * 24 * time.Hour // Temporal wants a limit, but a run has its own
)

// runRef is the argument of the workflow and of each activity.
type runRef struct {
	RunID    string `json:"runId"`
	TenantID string `json:"tenantId"`
	Agent    string `json:"agent"`
}

// workflowID gives "RUN" or "TENANT/RUN". Two tenants may use one run id, and either id may hold a slash.
func (r runRef) workflowID() string {
	escape := strings.NewReplacer("%", "%25", "/", "%2F").Replace
	if r.TenantID == "" {
		return escape(r.RunID)
	}
	return escape(r.TenantID) + "/" + escape(r.RunID)
}

// runWorkflow takes a run to its next pause, waits there, and continues as new, so that no history grows.
//
// bindings/python/praxo/temporal/_workflow.py is its twin: on the same history, both must give the same commands.
// So each activity has a fixed id, and there is no workflow timer, as the SDKs number both in ways of their own. The
// timer of a pause is the retry timer of praxo.watch, which also adds nothing to the history however often it fires.
func runWorkflow(ctx workflow.Context, run runRef) (core.Status, error) {
	wakes := workflow.GetSignalChannel(ctx, wakeSignal)
	cancelled := func() bool { return ctx.Err() != nil }
	interrupted := func() bool { return cancelled() || wakes.Len() > 0 }
	if !cancelled() {
		if status, err := perform(ctx, resumeName, run, cancelled); !cancelled() && status != core.Paused {
			return status, err
		}
	}
	if !interrupted() {
		_, _ = perform(ctx, watchName, run, interrupted) // the next resume meets the same failure
	}
	if !cancelled() {
		for wakes.ReceiveAsync(nil) { // or the SDK warns that they were lost
		}
		return "", workflow.NewContinueAsNewError(ctx, workflowName, run)
	}
	if status, err := perform(ctx, abandonName, run, func() bool { return false }); err != nil || status == core.Completed {
		return status, err
	}
	return "", ctx.Err()
}

// perform runs an activity to its end, and cancels it if it becomes unwanted before that.
func perform(ctx workflow.Context, name string, run runRef, unwanted func() bool) (status core.Status, err error) {
	// Left to the SDK, the workflow's cancellation would also cancel an activity whose result came with it.
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	activityCtx, cancel := workflow.WithCancel(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID:          name,
		StartToCloseTimeout: unbounded,
		HeartbeatTimeout:    heartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 15 * time.Second},
		WaitForCancellation: name == resumeName,
	}))
	activity := workflow.ExecuteActivity(activityCtx, name, run)
	if err := workflow.Await(ctx, func() bool { return activity.IsReady() || unwanted() }); err != nil {
		return "", err
	}
	if !activity.IsReady() {
		cancel()
	}
	err = activity.Get(ctx, &status)
	return status, err
}

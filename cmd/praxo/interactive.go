package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// interactiveRun drives one run: it shows the progress, asks for approvals and reports the end.
type interactiveRun struct {
	*app
	stop     stopSignals
	progress progress
	approver *terminalApprover // nil if nobody can be asked
}

// runInteractive drives the run that start gives until it ends, or pauses with no user here to decide.
func (a *app) runInteractive(agent *core.Agent, options *core.Options, start func() (*core.Run, error)) error {
	_, err := a.attend(agent, options, watchSignals(agent.Config().Archive != nil), start)
	return err
}

// attend is runInteractive under signals that are watched already. It also gives the result, if the run has one.
func (a *app) attend(agent *core.Agent, options *core.Options, stop stopSignals, start func() (*core.Run, error)) (*core.Result, error) {
	a.doing(working)
	defer a.doing("")
	stored := agent.Config().Archive != nil
	t := &interactiveRun{app: a, stop: stop, progress: progress{console: a.console, pipe: &pipe{console: a.console}, quiet: a.quiet}}
	defer context.AfterFunc(t.stop.asked, func() {
		if stored && !t.stop.interrupted() {
			agent.Drain(a.grace)
		}
	})()
	if !a.noAsk && attended() {
		t.approver = &terminalApprover{console: a.console, name: a.decider(), canPostpone: stored}
		agent.SetApprover(core.Host(0))
	}
	result, err := t.drive(start())
	// A stored run pauses before it asks, so that the wait costs it no time and survives this process. After approve or
	// reject with --resume, the user has decided already and is not asked again.
	for asks := t.approver != nil && !a.thenResume; asks && err == nil && result.Status == core.Paused; {
		verdicts := t.approver.decideAll(t.stop.asked, result.Pending)
		if len(verdicts) == 0 {
			break
		}
		asks = len(verdicts) == len(result.Pending)
		result, err = t.drive(agent.Resume(result.RunID, verdicts, resumeOptions(options)))
	}
	if t.progress.pipe.stop(); err == nil {
		err = t.report(result, stored)
	}
	a.endLine()
	if interrupted := t.stop.status(); interrupted != nil && err != nil {
		return result, interrupted
	}
	return result, err
}

// resumeOptions gives those of a run's options that its journal does not keep.
func resumeOptions(options *core.Options) *core.Options {
	again := &core.Options{TenantID: options.TenantID, MCPHeaders: options.MCPHeaders, Traceparent: options.Traceparent, Stream: options.Stream}
	again.Model = options.Model
	return again
}

// drive takes a run's tasks until it is over. An error means that there is no result.
func (t *interactiveRun) drive(run *core.Run, err error) (*core.Result, error) {
	if err != nil {
		return nil, err
	}
	closeRun := sync.OnceFunc(run.Close) // a second caller waits for the first
	defer closeRun()
	// Ctrl-C cancels the run. Closing it instead leaves a stored one to be resumed.
	defer context.AfterFunc(t.stop.asked, func() {
		if t.stop.forced.Err() == nil && t.stop.interrupted() {
			run.Cancel()
		}
	})()
	defer context.AfterFunc(t.stop.forced, closeRun)()
	for task := run.Next(-1); task == nil || task.Kind != core.TaskDone; task = run.Next(-1) {
		var answer core.Answer
		switch {
		case task == nil:
			t.note("stopped; a stored run can be resumed")
			return nil, context.Cause(t.stop.forced)
		case task.Kind == core.TaskPart:
			t.progress.show(task.Part)
		case task.Kind == core.TaskApproval:
			answer = t.approval(run, task)
		}
		_, _ = run.Reply(task.ID, &answer, false) // it fails only if the run is closed or over, which Next then reports
	}
	result, _, failure := run.Result()
	if result == nil {
		return nil, failure
	}
	return result, nil
}

// approval asks what cannot wait for a pause: a running tool's question, or about a call of a run with no store.
// The question lapses if the run runs out of time, or the tool goes on without an answer.
func (t *interactiveRun) approval(run *core.Run, task *core.Task) core.Answer {
	var pending core.Pending
	run.Inspect(task.ID, func(task *core.Task, _ bool) { pending = task.Pending() })
	if t.approver.canPostpone && pending.Kind != core.PendingQuestion {
		return core.Answer{Declined: true}
	}
	ctx, lapse := context.WithCancel(t.stop.asked)
	defer lapse()
	go func(id uint64) {
		for wanted := true; wanted && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			run.Inspect(id, func(_ *core.Task, still bool) { wanted = still })
		}
		lapse()
	}(task.ID)
	verdict, decided := t.approver.decide(ctx, pending)
	if !decided && pending.Kind == core.PendingQuestion {
		return core.Answer{Declined: true}
	}
	if !decided {
		run.Cancel() // not a rejection, after which the run might go on
	}
	return core.Answer{Verdict: &verdict}
}

// report shows how a run came out.
func (t *interactiveRun) report(result *core.Result, stored bool) (err error) {
	switch {
	case t.json:
		t.printJSON(result.AppendJSON(nil))
	case result.Status != core.Completed:
	case t.terminal:
		t.progress.finish(result.Output)
	default:
		defer func() { err = t.progress.pipe.finish(result.Output) }() // last, since no newline ends it
	}
	if result.FinishReason == wire.FinishLength {
		t.note("warning: the model's token limit cut the answer short")
	}
	if !t.quiet {
		summary := fmt.Sprintf("%s after %s; %s", describeEnding(result, stored), count(result.Steps, "step"), describeUsage(result.Usage))
		if stored {
			summary += fmt.Sprintf("; run %s, session %s", result.RunID, result.Session().ID)
		}
		t.note("%s", summary)
	}
	switch result.Status {
	case core.Paused:
		t.showWaiting(result.RunID, result.Pending)
		return exitStatus(exitPaused)
	case core.Failed:
		t.printError(result.Err)
		switch code := result.Err.Code; {
		case code == fault.InterruptUnhandled:
			t.note("Run it at a terminal, or give the config a store, where it can wait for praxo approve.")
		case code == fault.Drained, stored && code == fault.Store:
			t.note("To go on:  %s", t.suggestion("resume", result.RunID))
		case stored && code != fault.Blocked && code != fault.LeaseLost:
			t.note("To retry:  %s", t.suggestion("retry", result.RunID))
		}
		return statusOf(result.Err.Code)
	}
	return nil
}

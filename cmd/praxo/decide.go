package main

import (
	"cmp"
	"context"
	"os/user"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) approve(arguments []string) error {
	verdict := core.Verdict{Decision: core.Approve, Arguments: wire.JSON(a.arguments), Result: wire.JSON(a.result)}
	// An empty --arguments is a broken edit, and must not pass for a plain approval.
	for decision, given := range map[string]bool{core.Edit: a.given.Changed("arguments"), core.Respond: a.given.Changed("result"), core.Retry: a.retry} {
		if given && verdict.Decision != core.Approve {
			return usageError("give only one of --arguments, --result and --retry")
		}
		if given {
			verdict.Decision = decision
		}
	}
	return a.decide(arguments[0], arguments[1:], verdict)
}

func (a *app) reject(arguments []string) error {
	return a.decide(arguments[0], arguments[1:], core.Verdict{Decision: core.Reject})
}

// decide gives one verdict on the named calls of a run.
func (a *app) decide(given string, ids []string, verdict core.Verdict) error {
	verdict.By, verdict.Reason = a.decider(), a.reason
	if a.thenResume {
		// Both happen in one step, in which an edit that does not fit its tool is refused.
		return a.resumeWith(given, func(archive *core.Archive, runID string) (map[string]core.Verdict, error) {
			calls, err := a.choose(context.Background(), archive, runID, ids, verdict)
			return verdictsOn(calls, verdict), err
		})
	}
	if a.options != "" {
		return usageError("--options goes with --resume")
	}
	return a.withRun(given, toAct, func(ctx context.Context, archive *core.Archive, runID string) error {
		calls, err := a.choose(ctx, archive, runID, ids, verdict)
		if err != nil {
			return err
		}
		left, err := archive.Decide(ctx, a.tenant, runID, verdictsOn(calls, verdict))
		if err != nil {
			return err
		}
		if a.json {
			a.printJSON(wire.Object(wire.AppendList(wire.Open(nil).String("runId", runID).Key("pending"), left, core.Pending.AppendJSON)).Close())
			return nil
		}
		for _, call := range calls {
			a.printLine("recorded %s by %s: %s", verdict.Decision, verdict.By, describeCall(call.Name, cmp.Or(verdict.Arguments, call.Arguments)))
		}
		a.showWaiting(runID, left)
		return nil
	})
}

// choose gives the pending calls that the command line means.
func (a *app) choose(ctx context.Context, archive *core.Archive, runID string, ids []string, verdict core.Verdict) ([]core.Pending, error) {
	run, err := archive.Run(ctx, a.tenant, runID)
	if err != nil {
		return nil, err
	}
	calls := pendingOf(run)
	switch {
	case a.all && len(ids) > 0:
		return nil, usageError("give pending ids or --all, not both")
	case finished(run):
		return nil, fault.New(fault.RunFinished, "run %q has %s, and awaits no decision", runID, run.Status)
	case len(calls) == 0:
		return nil, usageError("no call of run %q awaits a decision; it is %s. To go on: %s", runID, describeState(run), a.suggestion("resume", runID))
	case len(calls) > 1 && len(ids) == 0 && !a.all:
		a.listWaiting(calls)
		return nil, usageError("%d calls are pending: name those that you mean, or give --all", len(calls))
	}
	for i, id := range ids {
		if ids[i], err = findPending(calls, id); err != nil {
			return nil, err
		}
	}
	if len(ids) > 0 {
		calls = slices.DeleteFunc(calls, func(p core.Pending) bool { return !slices.Contains(ids, p.ID) })
	}
	if len(calls) > 1 && (verdict.Decision == core.Edit || verdict.Decision == core.Respond) {
		return nil, usageError("--arguments and --result are for one call: name it")
	}
	if verdict.Decision == core.Approve && slices.ContainsFunc(calls, func(p core.Pending) bool { return p.Kind == core.PendingUnknown }) {
		return nil, usageError("a call may have run already: give --retry to run it again or --result to say what it gave, or reject it")
	}
	return calls, nil
}

func verdictsOn(calls []core.Pending, verdict core.Verdict) map[string]core.Verdict {
	verdicts := map[string]core.Verdict{}
	for _, call := range calls {
		verdicts[call.ID] = verdict
	}
	return verdicts
}

// pendingOf gives the calls that a stored run waits for.
func pendingOf(run core.RunInfo) (calls []core.Pending) {
	for _, p := range gjson.Parse(string(run.Pending)).Array() {
		calls = append(calls, core.Pending{
			ID: p.Get("id").Str, Kind: p.Get("kind").Str, Name: p.Get("name").Str, Arguments: wire.JSON(p.Get("arguments").Raw),
			Rule: p.Get("rule").Str, Reason: p.Get("reason").Str,
		})
	}
	return calls
}

// decider gives the name under which decisions are recorded.
func (a *app) decider() string {
	if a.by != "" {
		return a.by
	}
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return cmp.Or(a.env["USER"], "unknown")
}

func (a *app) listWaiting(calls []core.Pending) {
	for _, call := range calls {
		a.note("pending %s %s", call.ID, describePending(call))
	}
}

// showWaiting says what a paused run waits for, and how to go on.
func (a *app) showWaiting(runID string, calls []core.Pending) {
	a.listWaiting(calls)
	if len(calls) > 0 {
		a.note("To decide: %s", a.suggestion("approve", runID))
		a.note("       or: %s", a.suggestion("reject", runID))
	}
	a.note("To go on:  %s", a.suggestion("resume", runID))
}

func (a *app) abandon(arguments []string) error {
	return a.withRun(arguments[0], toAct, func(ctx context.Context, archive *core.Archive, runID string) error {
		if err := archive.Abandon(ctx, a.tenant, runID, a.reason); err != nil {
			return err
		}
		if a.json {
			a.printJSON(wire.Open(nil).String("runId", runID).String("status", string(core.Failed)).Close())
		} else {
			a.printLine("abandoned run %s", runID)
		}
		return nil
	})
}

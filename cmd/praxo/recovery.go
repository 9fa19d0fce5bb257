package main

import (
	"context"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) submit(arguments []string) error {
	return a.withMessage(arguments[0], true, func(agent *core.Agent, session *core.Session, prompt string, options *core.Options) error {
		runID, err := agent.Submit(context.Background(), session, prompt, options)
		switch {
		case err != nil:
			return err
		case a.json:
			a.printJSON(wire.Open(nil).String("runId", runID).Close())
		default:
			a.printLine("%s", runID)
		}
		return nil
	})
}

func (a *app) retryRun(arguments []string) error {
	return a.withStoredAgent(func(agent *core.Agent, options *core.Options) error {
		runID, err := a.findRun(context.Background(), agent.Config().Archive, arguments[0], toAct)
		if err != nil {
			return err
		}
		return a.runInteractive(agent, options, func() (*core.Run, error) { return agent.Retry(runID, options) })
	})
}

func (a *app) recoverRuns([]string) error {
	return a.withStoredAgent(func(agent *core.Agent, options *core.Options) error {
		// The runs are not the user's own, so Ctrl-C too leaves them to be resumed.
		stop := watchSignals(true)
		defer context.AfterFunc(stop.asked, func() { agent.Drain(a.grace) })()
		defer context.AfterFunc(stop.forced, func() { agent.Drain(0) })()
		options.Stream = 0
		var begun atomic.Int64
		a.doing("looking for runs")
		runs, err := agent.Recover(context.Background(), func(core.RunInfo) core.Options {
			a.doing("recovering, " + count(int(begun.Add(1)), "run") + " taken up")
			return *options
		})
		if err != nil && len(runs) == 0 && stop.status() == nil {
			return err
		}
		failed := a.reportRecovered(runs)
		switch {
		case stop.status() != nil:
			return stop.status()
		case err != nil:
			a.printError(fault.From(err, fault.Internal))
		case !failed:
			return nil
		}
		return exitStatus(exitFailed)
	})
}

// reportRecovered shows how each run came out, and reports whether one has failed or was refused.
func (a *app) reportRecovered(runs []core.Recovered) (failed bool) {
	rows := [][]string{{"RUN", "TENANT", "STATUS", "OUTCOME"}}
	for _, run := range runs {
		row := []string{run.Run.RunID, run.Run.TenantID, "refused", ""}
		if run.Result != nil {
			row[2], row[3] = describeEnding(run.Result, true), shorten(run.Result.Output)
		}
		if run.Err != nil {
			row[3], failed = run.Err.Error(), failed || fault.Code(run.Err) != fault.Paused
		}
		rows = append(rows, row)
	}
	if !a.json {
		a.printTable(rows)
		return failed
	}
	a.printJSON(wire.AppendList(nil, runs, func(run core.Recovered, dst []byte) []byte {
		var o wire.Object
		if run.Result == nil {
			o = addError(wire.Open(dst).String("runId", run.Run.RunID), fault.From(run.Err, fault.Internal))
		} else {
			dst = run.Result.AppendJSON(dst)
			o = dst[:len(dst)-1]
		}
		return o.Text("tenantId", run.Run.TenantID).Close()
	}))
	return failed
}

// describeEnding gives a result's status, but for a drained run, which in the store has not failed.
func describeEnding(result *core.Result, stored bool) string {
	if stored && result.Err != nil && result.Err.Code == fault.Drained {
		return "stopped"
	}
	return string(result.Status)
}

// showWayOut says what to do about the paused run that keeps a session busy.
func (a *app) showWayOut(busy *fault.Error) {
	a.showWaiting(busy.RunID, pendingOf(core.RunInfo{Pending: wire.JSON(busy.Pending)}))
	a.note("To end it: %s", a.suggestion("abandon", busy.RunID))
}

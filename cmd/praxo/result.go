package main

import (
	"context"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// showResult says how a stored run stands. Unlike resume, it needs no agent and cannot set the run going.
func (a *app) showResult(arguments []string) error {
	return a.withRun(arguments[0], toLook, func(ctx context.Context, archive *core.Archive, runID string) error {
		run, err := archive.Run(ctx, a.tenant, runID)
		if err != nil {
			return err
		}
		lines, err := archive.Journal(ctx, a.tenant, runID)
		if err != nil {
			return err
		}
		if err := journal.NewChain(archive.Key, a.tenant, runID).Follow(lines); err != nil {
			return err
		}
		records, err := journal.Decode(lines)
		if err != nil {
			return err
		}
		end := new(journal.Record)
		if finished(run) {
			for i := range records {
				if records[i].Kind == journal.End && records[i].Path == "" {
					end = &records[i]
				}
			}
			if end.Kind != journal.End {
				return fault.New(fault.JournalCorrupt, "run %q has finished, but its journal has no end", runID)
			}
		}
		return a.printResult(run, end, usageOf(records))
	})
}

// printResult takes an empty end for a run that has none yet.
func (a *app) printResult(run core.RunInfo, end *journal.Record, usage wire.Usage) error {
	calls := waitingCalls([]core.RunInfo{run})
	if !a.quiet {
		a.note("%s; %s; run %s, session %s", describeState(run), describeUsage(usage), run.RunID, run.SessionID)
	}
	if a.json {
		o := wire.Open(nil).String("runId", run.RunID).String("sessionId", run.SessionID).String("status", string(run.Status)).String("output", end.Text)
		o = usage.AppendJSON(o.Key("usage"))
		if run.Status == core.Paused {
			o = wire.AppendList(o.Key("pending"), calls, core.Pending.AppendJSON)
		}
		if end.Error != nil {
			o = addError(o, end.Error)
		}
		a.printJSON(o.Close())
	}
	switch {
	case end.Error != nil:
		a.printError(end.Error)
		return statusOf(end.Error.Code)
	case !finished(run):
		if !run.Owned {
			a.showWaiting(run.RunID, calls)
		}
		return exitStatus(exitPaused)
	case !a.json:
		a.print(end.Text)
		a.endLine()
	}
	return nil
}

// usageOf adds up the model calls of a journal, with those of subagents.
func usageOf(records []journal.Record) (usage wire.Usage) {
	for i := range records {
		if r := &records[i]; r.Kind == journal.Answer || r.Kind == journal.Summary || r.Kind == journal.Spent {
			usage.Add(&r.Usage)
		}
	}
	return usage
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) runs([]string) error {
	status := core.Status(a.status)
	if !slices.Contains([]core.Status{"", core.Running, core.Paused, core.Completed, core.Failed}, status) {
		return usageError("--status is running, paused, completed or failed")
	}
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		filter := core.RunFilter{Status: status, Page: a.page()}
		if a.session != "" {
			var err error
			if filter.SessionID, err = a.findSession(ctx, archive, a.session, toLook); err != nil {
				return err
			}
		}
		runs, err := archive.Runs(ctx, a.tenant, filter)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			defer a.mentionOtherTenants(ctx, archive)
		}
		listed := make([]listedRun, len(runs))
		for i, run := range runs {
			a.doing(fmt.Sprintf("reading run %d of %d", i+1, len(runs)))
			listed[i].RunInfo = run
			if listed[i].Usage, err = a.usageOfRun(ctx, archive, run.RunID); err != nil {
				a.note("warning: run %s: %v", run.RunID, err) // one bad journal must not hide the other runs
			}
		}
		heads := []string{"RUN", "STATUS", "SESSION", "UPDATED", "TOKENS IN", "TOKENS OUT", "COST"}
		return printPage(a, listed, heads, func(run listedRun) []string {
			row := []string{run.RunID, describeState(run.RunInfo), run.SessionID, describeTime(run.UpdatedAt)}
			if u := run.Usage; u != nil {
				return append(row, fmt.Sprint(u.InputTokens), fmt.Sprint(u.OutputTokens), cmp.Or(string(u.Cost), "-"))
			}
			return append(row, "?", "?", "?")
		})
	})
}

type listedRun struct {
	core.RunInfo
	Usage *wire.Usage `json:"usage,omitempty"` // nil if the journal cannot be read
}

func (a *app) usageOfRun(ctx context.Context, archive *core.Archive, runID string) (*wire.Usage, error) {
	lines, err := archive.Journal(ctx, a.tenant, runID)
	if err != nil {
		return nil, err
	}
	records, err := journal.Decode(slices.DeleteFunc(lines, func(line journal.Line) bool { return !strings.Contains(line.Record, `"usage":`) }))
	if err != nil {
		return nil, err
	}
	return new(usageOf(records)), nil
}

func (a *app) sessions([]string) error {
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		sessions, err := archive.Sessions(ctx, a.tenant, a.page())
		if err != nil {
			return err
		}
		if len(sessions) == 0 {
			defer a.mentionOtherTenants(ctx, archive)
		}
		return printPage(a, sessions, []string{"SESSION", "MESSAGES", "UPDATED"}, func(session core.SessionInfo) []string {
			return []string{session.ID, strconv.Itoa(session.MessageCount), describeTime(session.UpdatedAt)}
		})
	})
}

// page asks for one more than --limit, to learn whether there are more.
func (a *app) page() core.Page {
	if a.limit == 0 || a.limit >= math.MaxInt {
		return core.Page{}
	}
	return core.Page{Limit: int(a.limit) + 1}
}

func printPage[T any](a *app, items []T, heads []string, row func(T) []string) error {
	if len(items) > 0 && len(items) == a.page().Limit {
		items = items[:len(items)-1]
		defer a.note("There are more: --limit 0 lists them all.")
	}
	return printList(a, items, heads, row)
}

func printList[T any](a *app, items []T, heads []string, row func(T) []string) error {
	if a.json {
		return a.printValue(append([]T{}, items...))
	}
	rows := [][]string{heads}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	a.printTable(rows)
	return nil
}

func (a *app) pending(arguments []string) error {
	return a.withArchive(func(ctx context.Context, archive *core.Archive) (err error) {
		runs := make([]core.RunInfo, 1)
		if len(arguments) == 0 {
			runs, err = archive.Runs(ctx, a.tenant, core.RunFilter{Status: core.Paused})
		} else if arguments[0], err = a.findRun(ctx, archive, arguments[0], toLook); err == nil {
			runs[0], err = archive.Run(ctx, a.tenant, arguments[0])
		}
		if err != nil {
			return err
		}
		if len(arguments) == 0 {
			defer a.mentionWaitingTenants(ctx, archive)
		}
		calls := waitingCalls(runs)
		if a.json {
			a.printJSON(wire.AppendList(nil, calls, func(call core.Pending, dst []byte) []byte {
				dst = call.AppendJSON(dst)
				return wire.Object(dst[:len(dst)-1]).String("runId", call.RunID).Close()
			}))
			return nil
		}
		rows := [][]string{{"RUN", "PENDING", "CALL"}}
		for _, call := range calls {
			rows = append(rows, []string{call.RunID, call.ID, describePending(call)})
		}
		a.printTable(rows)
		return nil
	})
}

// waitingCalls gives the calls of these runs that can still be decided.
func waitingCalls(runs []core.RunInfo) (calls []core.Pending) {
	for _, run := range slices.DeleteFunc(runs, func(run core.RunInfo) bool { return run.Expired }) {
		for _, call := range pendingOf(run) {
			call.RunID = run.RunID
			calls = append(calls, call)
		}
	}
	return calls
}

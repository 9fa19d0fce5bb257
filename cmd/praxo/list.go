package main

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) runs([]string) error {
	status := core.Status(a.status)
	if !slices.Contains([]core.Status{"", core.Running, core.Paused, core.Completed, core.Failed}, status) {
		return usageError("--status is running, paused, completed or failed")
	}
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		runs, err := archive.Runs(ctx, a.tenant, core.RunFilter{SessionID: a.session, Status: status, Page: a.page()})
		if err != nil {
			return err
		}
		return printPage(a, runs, []string{"RUN", "STATUS", "SESSION", "UPDATED"}, func(run core.RunInfo) []string {
			return []string{run.RunID, describeState(run), run.SessionID, describeTime(run.UpdatedAt)}
		})
	})
}

func (a *app) sessions([]string) error {
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		sessions, err := archive.Sessions(ctx, a.tenant, a.page())
		if err != nil {
			return err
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
		if len(arguments) > 0 {
			runs[0], err = archive.Run(ctx, a.tenant, arguments[0])
		} else {
			runs, err = archive.Runs(ctx, a.tenant, core.RunFilter{Status: core.Paused})
		}
		if err != nil {
			return err
		}
		var calls []core.Pending
		for _, run := range slices.DeleteFunc(runs, func(run core.RunInfo) bool { return run.Expired }) {
			for _, call := range pendingOf(run) {
				call.RunID = run.RunID
				calls = append(calls, call)
			}
		}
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

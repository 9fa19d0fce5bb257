package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (a *app) usage([]string) (err error) {
	head := map[string]string{"model": "MODEL", "day": "DAY", "session": "SESSION"}[a.groupBy]
	if head == "" {
		return usageError("--by is model, day or session")
	}
	var since time.Time
	if a.given.Changed("since") {
		if since, err = parseDate("--since", a.since, time.Now()); err != nil {
			return err
		}
	}
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		a.doing("adding up")
		rows, err := archive.Usage(ctx, a.tenant, a.groupBy, since)
		if err != nil {
			return err
		}
		defer a.mentionOtherTenants(ctx, archive)
		if len(rows) > 1 && !a.json {
			total := core.UsageRow{Key: "(total)"}
			for _, row := range rows {
				total.Calls, total.Usage = total.Calls+row.Calls, total.Usage.Plus(row.Usage)
			}
			rows = append(rows, total)
		}
		return printList(a, rows, []string{head, "CALLS", "TOKENS IN", "CACHED", "TOKENS OUT", "COST"}, func(row core.UsageRow) []string {
			u := row.Usage
			return []string{cmp.Or(row.Key, "-"), fmt.Sprint(row.Calls), fmt.Sprint(u.InputTokens), fmt.Sprint(u.CachedTokens),
				fmt.Sprint(u.OutputTokens), cmp.Or(string(u.Cost), "-")}
		})
	})
}

func (a *app) prune([]string) error {
	before, err := parseDate("--before", a.before, time.Now())
	if err != nil {
		return err
	}
	whose := "tenant " + shellWord(a.tenant)
	if a.allTenants {
		whose = "all tenants"
	}
	switch {
	case a.allTenants && a.given.Changed("tenant"):
		return usageError("give --tenant or --all-tenants, not both")
	case !a.yes && !attended():
		return usageError("there is no terminal to ask at: give --yes to delete what finished before %s", describeTime(before))
	}
	archive, err := a.openArchive()
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Delete the runs of %s that finished before %s, and the sessions idle since then, with their memory?", whose, describeTime(before))
	if !a.yes && !a.confirm(question) {
		_ = archive.Close() // nothing was written
		return fault.New(fault.Cancelled, "nothing was deleted")
	}
	stop := watchSignals(false)
	pruned, err := a.pruneTenants(stop.asked, archive, before)
	a.doing("overwriting what was deleted")
	deleted := count(pruned.Runs, "run") + " and " + count(pruned.Sessions, "session")
	// Closing overwrites what is left of the deleted rows, so its failure counts too.
	closing := archive.Close()
	if err != nil && closing == nil && stop.status() != nil {
		a.note("Stopped after deleting %s.", deleted)
		return stop.status()
	}
	if err = cmp.Or(err, closing); err != nil {
		return fault.Within(err, fault.Store, "after deleting %s", deleted)
	}
	if a.json {
		return a.printValue(pruned)
	}
	a.printLine("Deleted %s from before %s.", deleted, describeTime(before))
	return nil
}

// pruneTenants says what it deleted, also if it fails.
func (a *app) pruneTenants(ctx context.Context, archive *core.Archive, before time.Time) (total core.Pruned, err error) {
	tenants := []string{a.tenant}
	if a.allTenants {
		tenants, err = archive.Tenants(ctx)
	} else {
		a.mentionOtherTenants(ctx, archive)
	}
	for i := 0; err == nil && i < len(tenants); i++ {
		a.doing(fmt.Sprintf("pruning tenant %d of %d", i+1, len(tenants)))
		var pruned core.Pruned
		pruned, err = archive.Prune(ctx, tenants[i], before)
		total.Runs, total.Sessions = total.Runs+pruned.Runs, total.Sessions+pruned.Sessions
	}
	return total, err
}

func (a *app) backup(arguments []string) error {
	if arguments[0] == "-" || config.IsStoreURL(arguments[0]) {
		return usageError("PATH is the name of a new file, such as copy.db, and not a URL or standard output")
	}
	path, err := filepath.Abs(arguments[0]) // before the command moves to a config's folder
	if err != nil {
		return err
	}
	return a.withArchive(func(_ context.Context, archive *core.Archive) error {
		stop := watchSignals(false) // so that the partial copy is removed
		a.doing("copying the store")
		switch err := archive.Backup(stop.asked, path); {
		case err != nil && stop.status() != nil:
			return stop.status()
		case err != nil:
			return err
		case a.json:
			a.printJSON(wire.Open(nil).String("path", path).Close())
		default:
			a.printLine("Copied to %s", path)
		}
		return nil
	})
}

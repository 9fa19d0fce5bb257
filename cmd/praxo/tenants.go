package main

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core"
)

func (a *app) tenants([]string) error {
	return a.withArchive(func(ctx context.Context, archive *core.Archive) error {
		tenants, err := archive.Tenants(ctx)
		if err != nil {
			return err
		}
		// Quoted as --tenant takes them, so that the empty one can be seen.
		return printList(a, tenants, []string{"TENANT"}, func(id string) []string { return []string{shellWord(id)} })
	})
}

// otherTenants is for a remark beside a command's work, so a failure is only a warning.
func (a *app) otherTenants(ctx context.Context, archive *core.Archive) []string {
	tenants, err := archive.Tenants(ctx)
	if err != nil {
		a.note("warning: the other tenants are unknown: %v", err)
	}
	return slices.DeleteFunc(tenants, func(id string) bool { return id == a.tenant })
}

// mentionOtherTenants keeps the empty tenant from being taken for the whole store.
func (a *app) mentionOtherTenants(ctx context.Context, archive *core.Archive) {
	if a.given.Changed("tenant") {
		return
	}
	if others := a.otherTenants(ctx, archive); len(others) > 0 {
		a.note("This leaves out %s: see praxo tenants, and give --tenant.", count(len(others), "other tenant"))
	}
}

// mentionWaitingTenants says which other tenants have calls that await a decision.
func (a *app) mentionWaitingTenants(ctx context.Context, archive *core.Archive) {
	const mostNamed = 10
	named, unnamed := 0, 0
	for _, tenant := range a.otherTenants(ctx, archive) {
		runs, err := archive.Runs(ctx, tenant, core.RunFilter{Status: core.Paused})
		switch calls := len(waitingCalls(runs)); {
		case err != nil:
			a.note("warning: the other tenants' calls are unknown: %v", err)
			return
		case calls == 0:
		case a.tenant != "" || named == mostNamed: // what is printed for one tenant may be shown to it
			unnamed++
		default:
			named++
			a.note("Another tenant has %s waiting: give --tenant %s", count(calls, "call"), shellWord(tenant))
		}
	}
	if unnamed > 0 {
		a.note("Calls also wait in %s.", count(unnamed, "other tenant"))
	}
}

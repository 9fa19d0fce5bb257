package sqlstore_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestLeaseIsRenewed(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, other := db.openWith(t, sqlstore.Options{LeaseMs: 1500}), db.open(t)
		lease := must(start(store, "r"))
		time.Sleep(1700 * time.Millisecond)
		fails(t, errOf(other.Claim(ctx, "", "r")), fault.RunBusy)
		ok(t, lease.Commit(ctx, step(2, core.Completed)))
	})
}

// takeOver claims a run as if its owner had been frozen for longer than its lease.
func takeOver(t *testing.T, db database, id string) (lease core.Lease) {
	store, raw := db.open(t), db.raw(t)
	eventually(t, "the run is claimed between two renewals", func() bool {
		must(raw.Exec("UPDATE praxo_runs SET lease_until = 0"))
		lease, _ = store.Claim(ctx, "", id)
		return lease != nil
	})
	return lease
}

func TestEveryWriteIsFenced(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		for id, batch := range map[string]core.Batch{
			"step":    step(2, core.Running),
			"empty":   {Status: core.Running},
			"end":     {Status: core.Failed},
			"session": {Status: core.Running, Messages: []wire.JSON{`1`}, Memory: &wire.MemoryRecord{}},
		} {
			stale := must(start(store, id))
			lease := takeOver(t, db, id)
			fails(t, stale.Commit(ctx, batch), fault.LeaseLost)
			ok(t, lease.Commit(ctx, step(2, core.Completed)))
			equal(t, must(store.Sessions(ctx, "", core.Page{}))[0].MessageCount, 0)
			equal(t, len(must(store.Search(ctx, "", id, "", 0))), 0)
		}
		stale := must(start(store, "release"))
		takeOver(t, db, "release")
		ok(t, stale.Release(ctx))
		equal(t, must(store.Run(ctx, "", "release")).Owned, true)
	})
}

func TestRenewalReportsALoss(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.openWith(t, sqlstore.Options{LeaseMs: 300})
		lost := make(chan string, 100)
		must(start(store, "taken")).OnLost(func() { lost <- "taken" })
		must(start(store, "kept")).OnLost(func() { lost <- "kept" })
		takeOver(t, db, "taken")
		eventually(t, "the loss is reported", func() bool { return len(lost) > 0 })
		time.Sleep(250 * time.Millisecond)
		equal(t, <-lost, "taken")
		equal(t, len(lost), 0)
	})
}

func TestCloseReleases(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		lease := must(start(store, "r"))
		ok(t, store.Close())
		ok(t, store.Close())
		fails(t, lease.Commit(ctx, step(2, core.Running)), fault.LeaseLost)
		fails(t, errOf(start(store, "late")), fault.Store)
		var owned int
		ok(t, db.raw(t).QueryRow("SELECT count(*) FROM praxo_runs WHERE lease <> 0").Scan(&owned))
		equal(t, owned, 0)
	})
}

func TestOneGoroutineRenewsWhileLeasesAreHeld(t *testing.T) {
	renewers := func(want int) func() bool {
		return func() bool {
			stacks := make([]byte, 1<<20)
			return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "(*leaseRenewer).run(") == want
		}
	}
	store := freshFile(t).open(t)
	first, second := must(start(store, "a")), must(start(store, "b"))
	eventually(t, "one goroutine renews", renewers(1))
	ok(t, first.Release(ctx))
	ok(t, second.Commit(ctx, step(2, core.Paused)))
	eventually(t, "none is left", renewers(0))
}

// The lease is short, so that renewals race with commits that end leases.
func TestAThousandRunsAtOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.openWith(t, sqlstore.Options{LeaseMs: 300})
		var runs errgroup.Group
		for i := range 1000 {
			runs.Go(func() error {
				lease, err := start(store, fmt.Sprint(i))
				if err != nil {
					return err
				}
				lease.OnLost(func() { t.Errorf("run %d lost its lease", i) })
				if err := lease.Commit(ctx, step(2, core.Running)); err != nil {
					return err
				}
				if _, err := store.Journal(ctx, "", fmt.Sprint(i)); err != nil {
					return err
				}
				return lease.Commit(ctx, step(3, core.Completed))
			})
		}
		ok(t, runs.Wait())
		equal(t, len(must(store.Runs(ctx, "", core.RunFilter{Status: core.Completed}))), 1000)
	})
}

func TestOneOfRacingRunsGetsTheSession(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		stores := []core.Store{db.open(t), db.open(t)}
		codes := make(chan string)
		for i := range 20 {
			go func() {
				codes <- fault.Code(errOf(stores[i%2].Begin(ctx, wire.SessionRef{ID: "s"}, fmt.Sprint(i), 0, step(1, core.Running))))
			}()
		}
		counts := map[string]int{}
		for range 20 {
			counts[<-codes]++
		}
		equal(t, counts, map[string]int{"": 1, fault.SessionBusy: 19})
	})
}

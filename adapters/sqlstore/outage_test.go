package sqlstore_test

import (
	"fmt"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

func TestRunIsFreeAfterACutConnection(t *testing.T) {
	db := freshSchema(t)
	link, relayed := relayTo(t, db)
	store := relayed.openWith(t, sqlstore.Options{TimeoutMs: 1000})
	leases := make([]core.Lease, 20)
	var starts errgroup.Group
	for i := range leases {
		starts.Go(func() (err error) { leases[i], err = start(store, fmt.Sprint(i)); return err })
	}
	ok(t, starts.Wait())

	link.cut()
	for _, lease := range leases[:3] {
		fails(t, lease.Commit(ctx, step(2, core.Running)), fault.Store)
		fails(t, lease.Release(ctx), fault.Store)
	}
	ok(t, must(db.open(t).Claim(ctx, "", "0")).Commit(ctx, step(2, core.Completed)))
	link.down.Store(false)
	ok(t, must(store.Claim(ctx, "", "1")).Commit(ctx, step(2, core.Completed)))
	ok(t, leases[3].Commit(ctx, step(2, core.Running)))

	raw := db.raw(t)
	eventually(t, "other machines see the release", func() bool {
		var lease int64
		ok(t, raw.QueryRow("SELECT lease FROM praxo_runs WHERE id = '2'").Scan(&lease))
		return lease == 0
	})
}

// allFail holds more operations than any pool has room for.
func allFail(t *testing.T, store core.Store) {
	var operations sync.WaitGroup
	for i := range 100 {
		operations.Go(func() {
			if _, err := start(store, fmt.Sprint(i)); fault.Code(err) != fault.Store {
				t.Error(err)
			}
		})
	}
	operations.Wait()
}

func TestSilentServerHangsNothing(t *testing.T) {
	link, relayed := relayTo(t, freshSchema(t))
	relayed.open(t)
	impatient := sqlstore.Options{TimeoutMs: 700}
	store := relayed.openWith(t, impatient)
	lease := must(start(store, "r"))
	link.silent.Store(true)
	fails(t, lease.Commit(ctx, step(2, core.Running)), fault.Store)
	allFail(t, store)
	fails(t, errOf(relayed.try(impatient)), fault.Store)
	fails(t, store.Close(), fault.Store)
	link.silent.Store(false)
	must(relayed.open(t).Claim(ctx, "", "r"))
}

func TestLockedFileHangsNothing(t *testing.T) {
	db := freshFile(t)
	db.open(t)
	store := db.openWith(t, sqlstore.Options{TimeoutMs: 700})
	must(start(store, "r"))
	holder := must(db.raw(t).Begin())
	must(holder.Exec("UPDATE praxo_format SET version = version"))
	allFail(t, store)
	equal(t, must(store.Journal(ctx, "", "r")), lines(1, 1))
	ok(t, holder.Rollback())
	must(start(store, "0"))
}

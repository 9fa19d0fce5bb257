package sqlstore_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestAFailedCommitFailsNoOtherInItsGroup(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, raw := db.open(t), db.raw(t)
		leases := make([]core.Lease, 100)
		for i := range leases {
			leases[i] = must(start(store, fmt.Sprint(i)))
		}
		for i := 1; i < len(leases); i += 5 {
			must(raw.Exec("UPDATE praxo_runs SET lease = 0 WHERE serial = $1", i+1))
		}
		codes := []string{"", fault.LeaseLost, fault.PolicyDenied, fault.Store, ""}
		var commits sync.WaitGroup
		for i, lease := range leases {
			batch := fullBatch(2, core.Completed)
			switch codes[i%5] {
			case fault.PolicyDenied:
				batch.Charges = append(batch.Charges, charge("none", "1", "0"))
			case fault.Store:
				batch.Lines = append(lines(1, 1), batch.Lines...)
			}
			commits.Go(func() {
				if err := lease.Commit(ctx, batch); fault.Code(err) != codes[i%5] {
					t.Errorf("run %d: %v", i, err)
				}
			})
		}
		commits.Wait()
		equal(t, len(must(store.Runs(ctx, "", core.RunFilter{Status: core.Completed}))), 40)
		equal(t, sums(store, nobody, charge("b", "", "")), []wire.Amount{"40"})
	})
}

func TestCommitsOfRunsShareTransactions(t *testing.T) {
	db := freshSchema(t)
	store, raw := db.open(t), db.raw(t)
	var runs sync.WaitGroup
	for i := range 200 {
		runs.Go(func() { must(start(store, fmt.Sprint(i))) })
	}
	runs.Wait()
	var transactions int
	ok(t, raw.QueryRow("SELECT count(DISTINCT xmin::text) FROM praxo_journal").Scan(&transactions))
	if transactions > 100 {
		t.Fatalf("200 commits took %d transactions", transactions)
	}
}

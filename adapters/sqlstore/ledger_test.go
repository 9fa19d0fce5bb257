package sqlstore_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func charge(budget string, amount, limit wire.Amount) core.Charge {
	return core.Charge{Account: core.Account{Budget: budget, Per: core.PerTenant}, Amount: amount, Max: limit}
}

func sums(store core.Store, session wire.SessionRef, charges ...core.Charge) []wire.Amount {
	return must(store.Sums(ctx, session, charges))
}

var nobody wire.SessionRef

func TestSumsAreExact(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		for limit, amounts := range map[wire.Amount][]wire.Amount{
			"0.3": {"0.1", "0.2"}, "1": {"1/3", "1/6", "0.5"}, "0": {"0", ""}, "2/3": {"1/3", "1/3"},
			"18446744073709551616.000000000000000000001": {"18446744073709551615", "1.000000000000000000001"},
		} {
			budget := string(limit)
			for _, amount := range amounts {
				ok(t, store.Charge(ctx, nobody, []core.Charge{charge(budget, amount, limit)}))
			}
			fails(t, store.Charge(ctx, nobody, []core.Charge{charge(budget, "0.000000000000000000000000000001", limit)}), fault.PolicyDenied)
			equal(t, sums(store, nobody, charge(budget, "", "")), []wire.Amount{limit})
			ok(t, store.Charge(ctx, nobody, []core.Charge{charge(budget, "5", "")}))
		}
		equal(t, sums(store, nobody, slices.Repeat([]core.Charge{charge("1", "", "")}, 40)...), slices.Repeat([]wire.Amount{"6"}, 40))
		fails(t, store.Charge(ctx, nobody, []core.Charge{{Account: core.Account{Per: core.PerRun}}}), fault.InvalidArgument)
	})
}

func TestABatchThatIsOverABudgetLeavesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		batch := step(1, core.Running)
		batch.Messages, batch.Seal = []wire.JSON{`1`}, "sealed"
		batch.Charges = []core.Charge{charge("other", "1", ""), charge("b", "2", "3"), charge("b", "2", "3")}
		fails(t, errOf(store.Begin(ctx, wire.SessionRef{ID: "r"}, "r", 0, batch)), fault.PolicyDenied)
		equal(t, len(must(store.Sessions(ctx, "", core.Page{}))), 0)

		lease := must(start(store, "r"))
		batch.Lines, batch.Status = lines(2, 2), core.Completed
		fails(t, lease.Commit(ctx, batch), fault.PolicyDenied)
		equal(t, sums(store, nobody, batch.Charges...), []wire.Amount{"0", "0", "0"})
		equal(t, must(store.Sessions(ctx, "", core.Page{}))[0].Seal, "")
		batch.Charges[2].Amount = "1"
		ok(t, lease.Commit(ctx, batch))
		equal(t, sums(store, nobody, batch.Charges...), []wire.Amount{"1", "3", "3"})
		equal(t, must(store.Journal(ctx, "", "r")), lines(1, 2))
	})
}

func TestWindowSlides(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, raw := db.open(t), db.raw(t)
		within := func(window time.Duration, amount wire.Amount) core.Charge {
			c := charge("b", amount, "7")
			c.Window = window
			return c
		}
		for _, amount := range []wire.Amount{"1", "2", "4"} {
			must(raw.Exec("UPDATE praxo_charges SET charged_at = charged_at - 3600000000"))
			ok(t, store.Charge(ctx, nobody, []core.Charge{within(0, amount)}))
		}
		equal(t, sums(store, nobody, within(time.Microsecond, ""), within(time.Hour, ""), within(2*time.Hour, ""), within(0, "")), []wire.Amount{"0", "4", "6", "7"})
		fails(t, store.Charge(ctx, nobody, []core.Charge{within(2*time.Hour, "2")}), fault.PolicyDenied)
		ok(t, store.Charge(ctx, nobody, []core.Charge{within(time.Hour, "3")}))

		// A clock that is set back loses nothing.
		must(raw.Exec("UPDATE praxo_charges SET charged_at = charged_at + 36000000001"))
		ok(t, store.Charge(ctx, nobody, []core.Charge{charge("b", "1", "")}))
		equal(t, sums(store, nobody, within(time.Hour, "")), []wire.Amount{"11"})
	})
}

func TestPruningFoldsOldChargesAndChangesNoSum(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, raw := db.open(t), db.raw(t)
		rows := func() (count int) {
			ok(t, raw.QueryRow("SELECT count(*) FROM praxo_charges").Scan(&count))
			return count
		}
		all := make([]core.Charge, 70) // more accounts than one transaction takes
		for i := range all {
			all[i] = charge(fmt.Sprint(i), "1", "")
		}
		all[0].Window, all[1].Window, all[2].Per = 90*time.Minute, time.Minute, core.PerSession
		foreign := wire.SessionRef{TenantID: "other"}
		for range 3 { // which are then 3, 2 and 1 hours old
			ok(t, store.Charge(ctx, nobody, all))
			ok(t, store.Charge(ctx, foreign, all[3:4]))
			must(raw.Exec("UPDATE praxo_charges SET charged_at = charged_at - 3600000000"))
		}
		must(raw.Exec(`WITH RECURSIVE copies (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n < 9000)
			INSERT INTO praxo_charges SELECT account, n, '0/1', lifetime FROM praxo_charges, copies WHERE lifetime = 60000000 AND total = '1/1'`))
		before := sums(store, nobody, all...)
		must(store.Prune(ctx, "", time.Now().Add(-100*time.Minute)))
		equal(t, rows(), 2*70+3)
		for range 2 {
			must(store.Prune(ctx, "", time.Now()))
			equal(t, rows(), 70+1+3)
		}
		equal(t, sums(store, nobody, all...), before)
		ok(t, store.Charge(ctx, nobody, all))
		all[1].Window = 24 * time.Hour
		equal(t, sums(store, nobody, all[:4]...), []wire.Amount{"2", "1", "4", "4"})
	})
}

func TestAccountsAreApartAndOnlyASessionsAreDeleted(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		all := []core.Charge{charge("b", "1", ""), charge("b", "2", ""), charge("b", "4", "")}
		all[1].Key, all[2].Per = `"ann"`, core.PerSession
		one, two, foreign := wire.SessionRef{TenantID: "t"}, wire.SessionRef{TenantID: "t", ID: "2"}, wire.SessionRef{TenantID: "t2"}
		for _, session := range []wire.SessionRef{one, two, foreign} {
			ok(t, store.Charge(ctx, session, all))
		}
		equal(t, sums(store, one, all...), []wire.Amount{"2", "4", "4"})
		ok(t, store.DeleteSession(ctx, "t", ""))
		equal(t, sums(store, one, all...), []wire.Amount{"2", "4", "0"})
		equal(t, sums(store, two, all...), []wire.Amount{"2", "4", "4"})
		equal(t, sums(store, foreign, all...), []wire.Amount{"1", "2", "4"})
	})
}

func TestRacingChargesFillABudgetExactly(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		stores := []core.Store{db.open(t), db.open(t), db.open(t)}
		var racers errgroup.Group
		var made atomic.Int64
		for i := range 90 {
			racers.Go(func() error {
				batch := step(1, core.Completed)
				if batch.Charges = []core.Charge{charge("a", "1", "40"), charge("b", "0.5", "")}; i%2 == 0 {
					slices.Reverse(batch.Charges)
				}
				_, err := stores[i%3].Begin(ctx, wire.SessionRef{ID: fmt.Sprint(i)}, fmt.Sprint(i), 0, batch)
				if err == nil {
					made.Add(1)
				} else if fault.Code(err) != fault.PolicyDenied {
					return err
				}
				return nil
			})
		}
		ok(t, racers.Wait())
		equal(t, made.Load(), 40)
		equal(t, len(must(stores[0].Runs(ctx, "", core.RunFilter{}))), 40)
		equal(t, sums(stores[0], nobody, charge("a", "", ""), charge("b", "", "")), []wire.Amount{"40", "20"})
	})
}

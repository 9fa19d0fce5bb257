package sqlstore_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// fullBatch changes everything that a batch can.
func fullBatch(seq int, status core.Status) core.Batch {
	return core.Batch{Lines: lines(seq, seq), Status: status, Messages: []wire.JSON{`1`}, Memory: &wire.MemoryRecord{},
		Charges: []core.Charge{charge("b", "1", "")}}
}

func TestALostReplyDoublesNothing(t *testing.T) {
	db := freshSchema(t)
	link, relayed := relayTo(t, db)
	// Unprepared, each request shows its statements, and the trap cannot spring on a mere preparation.
	store, session := (relayed + "&default_query_exec_mode=exec").open(t), wire.SessionRef{ID: "s"}
	losing := func(text string, do func() error) {
		t.Helper()
		sprung := link.catch(text, loseReply)
		ok(t, do())
		<-sprung
	}
	var lease core.Lease
	losing("COMMIT", func() (err error) {
		lease, err = store.Begin(ctx, session, "r", 0, fullBatch(1, core.Running))
		return err
	})
	losing("COMMIT", func() error { return lease.Commit(ctx, step(2, core.Running)) })
	losing("COMMIT", func() error { return lease.Commit(ctx, fullBatch(3, core.Paused)) })
	losing("mark = ", func() (err error) { lease, err = store.Claim(ctx, "", "r"); return err })
	losing("COMMIT", func() error { return lease.Commit(ctx, fullBatch(4, core.Completed)) })
	losing("COMMIT", func() error { return errOf(store.Begin(ctx, session, "brief", 3, fullBatch(1, core.Failed))) })
	losing("COMMIT", func() error { return store.Charge(ctx, session, []core.Charge{charge("b", "1", "5")}) })
	losing("COMMIT", func() error { return errOf(store.Put(ctx, "", "s", wire.MemoryRecord{})) })
	losing("COMMIT", func() error { return store.CreateSession(ctx, wire.SessionRef{ID: "new"}, nil, "") })
	losing("commit", func() error { return store.DeleteSession(ctx, "", "new") })

	equal(t, must(store.Journal(ctx, "", "r")), lines(1, 4))
	equal(t, must(store.Sessions(ctx, "", core.Page{}))[0].MessageCount, 4)
	equal(t, len(must(store.Search(ctx, "", "s", "", 0))), 5)
	equal(t, sums(store, session, charge("b", "", "")), []wire.Amount{"5"})

	// What was refused stays refused.
	sprung := link.catch("COMMIT", loseReply)
	fails(t, store.Charge(ctx, session, []core.Charge{charge("b", "1", "5")}), fault.PolicyDenied)
	<-sprung
}

func TestRunsRideOutCutConnections(t *testing.T) {
	link, relayed := relayTo(t, freshSchema(t))
	store := relayed.open(t)
	var runs errgroup.Group
	for i := range 30 {
		runs.Go(func() error {
			id := fmt.Sprint(i)
			lease, err := store.Begin(ctx, wire.SessionRef{ID: id}, id, 0, fullBatch(1, core.Running))
			for seq := 2; seq <= 20 && err == nil; seq++ {
				err = lease.Commit(ctx, fullBatch(seq, core.Running))
			}
			return err
		})
	}
	for range 8 {
		before := link.requests.Load()
		for wait := 0; wait < 500 && link.requests.Load() < before+40; wait++ {
			time.Sleep(time.Millisecond)
		}
		link.cut()
		link.down.Store(false)
	}
	ok(t, runs.Wait())
	equal(t, sums(store, nobody, charge("b", "", "")), []wire.Amount{"600"})
	for _, session := range must(store.Sessions(ctx, "", core.Page{})) {
		equal(t, session.MessageCount, 20)
		equal(t, must(store.Journal(ctx, "", session.ID)), lines(1, 20))
	}
}

func TestAStalledCommitIsEvictedAndSentAgain(t *testing.T) {
	link, relayed := relayTo(t, freshSchema(t))
	store := (relayed + "&default_query_exec_mode=exec").open(t)
	victim, other := must(start(store, "victim")), must(start(store, "other"))
	sprung := link.catch("COMMIT", stall)
	var commits errgroup.Group
	commits.Go(func() error { return victim.Commit(ctx, fullBatch(2, core.Completed)) })
	<-sprung
	ok(t, other.Commit(ctx, fullBatch(2, core.Completed))) // it needs the account that the stalled one has locked
	ok(t, commits.Wait())
	equal(t, sums(store, nobody, charge("b", "", "")), []wire.Amount{"2"})
}

func TestALockedRunCostsNoOtherItsLease(t *testing.T) {
	db := freshSchema(t)
	store, raw := db.openWith(t, sqlstore.Options{LeaseMs: 300}), db.raw(t)
	locked, other := must(start(store, "locked")), must(start(store, "other"))
	holder := must(raw.Begin())
	must(holder.Exec("SELECT FROM praxo_runs WHERE id = 'locked' FOR UPDATE"))
	var blocked errgroup.Group
	blocked.Go(func() error { return locked.Commit(ctx, step(2, core.Completed)) })
	leaseEnd := func() (until int64) {
		ok(t, raw.QueryRow("SELECT lease_until FROM praxo_runs WHERE id = 'other'").Scan(&until))
		return until
	}
	before := leaseEnd()
	eventually(t, "the other's lease is renewed", func() bool { return leaseEnd() > before+500_000 })
	ok(t, other.Commit(ctx, step(2, core.Completed)))
	ok(t, holder.Rollback())
	ok(t, blocked.Wait())
}

func TestACommitIsOneRoundTrip(t *testing.T) {
	link, relayed := relayTo(t, freshSchema(t))
	store := relayed.open(t)
	run := func(id string) {
		lease := must(store.Begin(ctx, wire.SessionRef{ID: id}, id, 0, fullBatch(1, core.Running)))
		ok(t, lease.Commit(ctx, step(2, core.Running)))
		ok(t, lease.Commit(ctx, fullBatch(3, core.Completed)))
	}
	run("prepares the statements")
	before := link.requests.Load()
	run("r")
	equal(t, link.requests.Load()-before, 3)
}

func TestAJournalThatLostItsTailGetsNoGap(t *testing.T) {
	db := freshSchema(t)
	store := db.open(t)
	lease := must(start(store, "r"))
	ok(t, lease.Commit(ctx, step(2, core.Running)))
	must(db.raw(t).Exec("DELETE FROM praxo_journal WHERE seq = 2"))
	fails(t, lease.Commit(ctx, step(3, core.Running)), fault.Store)
	equal(t, must(store.Journal(ctx, "", "r")), lines(1, 1))
}

func TestASilentHostIsTriedOnce(t *testing.T) {
	db := freshSchema(t)
	link, dead := relayTo(t, db)
	link.silent.Store(true)
	hosts := db.edit(func(u *url.URL) { u.Host = must(url.Parse(string(dead))).Host + "," + u.Host })
	store := hosts.openWith(t, sqlstore.Options{TimeoutMs: 8000})
	var runs errgroup.Group
	for i := range 20 {
		runs.Go(func() error { return errOf(start(store, fmt.Sprint(i))) })
	}
	ok(t, runs.Wait())
	ends := 0
	for range link.open.Range {
		ends++
	}
	equal(t, ends, 2)
}

func TestTheURLsOfPsql(t *testing.T) {
	db := freshSchema(t)
	host := must(url.Parse(string(db))).Hostname()
	for _, settings := range []string{
		"keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3&tcp_user_timeout=9000", "keepalives=0",
		"gssencmode=disable&sslcompression=0&client_encoding=auto&requiressl=0&sslcrl=", "ssl_min_protocol_version=TLSv1.2",
		"application_name=me@work", "fallback_application_name=x&load_balance_hosts=random", "options=-c%20geqo%3Doff",
		"host=name.invalid&hostaddr=" + host,
	} {
		ok(t, (db + "&" + database(settings)).open(t).Close())
	}
	for _, settings := range []string{"gssencmode=require", "sslcrl=revoked.pem", "keepalives_idle=soon", "ssl_min_protocol_version=3", "hostaddr=,"} {
		fails(t, errOf((db + "&" + database(settings)).try(sqlstore.Options{})), fault.InvalidOptions)
	}
	// The server has no TLS.
	fails(t, errOf(database(strings.Replace(string(db), "sslmode=disable", "requiressl=1", 1)).try(sqlstore.Options{})), fault.Store)
}

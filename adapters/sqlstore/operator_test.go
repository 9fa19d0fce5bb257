package sqlstore_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestRecoverableRunsOfAllTenants(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		equal(t, must(store.Tenants(ctx)), []string{})
		begin := func(tenant, id string, batch core.Batch) core.Lease {
			batch.Agent = "desk"
			return must(store.Begin(ctx, wire.SessionRef{TenantID: tenant, ID: id}, id, 0, batch))
		}
		submitted := begin("b", "submitted", core.Batch{Status: core.Running, Release: true})
		fails(t, submitted.Commit(ctx, step(1, core.Running)), fault.LeaseLost)
		ok(t, begin("a", "released", step(1, core.Running)).Release(ctx))
		ok(t, begin("a", "left", step(1, core.Running)).Commit(ctx, core.Batch{Lines: lines(2, 2), Status: core.Running, Release: true}))
		begin("", "decided", core.Batch{Status: core.Paused, Pending: `[]`})
		begin("", "expired", core.Batch{Status: core.Paused, Pending: `[1]`, ExpiresIn: time.Microsecond})
		begin("", "waiting", core.Batch{Status: core.Paused, Pending: `[1]`, ExpiresIn: time.Hour})
		begin("", "owned", step(1, core.Running))
		begin("", "finished", step(1, core.Failed))
		begin("", "claimed", core.Batch{Status: core.Paused, Pending: `[]`})
		must(store.Claim(ctx, "", "claimed"))
		ok(t, must(start(store, "nameless")).Release(ctx))
		recoverable := func(agent string) (ids []string) {
			for _, run := range must(store.Recoverable(ctx, agent)) {
				ids = append(ids, run.Agent+"/"+run.TenantID+"/"+run.RunID)
			}
			return ids
		}
		equal(t, recoverable("desk"), []string{"desk/b/submitted", "desk/a/released", "desk/a/left", "desk//decided", "desk//expired"})
		equal(t, recoverable(""), []string{"//nameless"})
		must(store.Put(ctx, "c", "s", wire.MemoryRecord{}))
		equal(t, must(store.Tenants(ctx)), []string{"", "a", "b", "c"})
	})
}

func TestUsage(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := &core.Archive{Store: db.open(t)}
		record := func(tenant, session, id string, status core.Status, texts ...string) {
			batch := core.Batch{Lines: lines(1, len(texts)), Status: status}
			for i, text := range texts {
				batch.Lines[i].Record = text
			}
			must(store.Begin(ctx, wire.SessionRef{TenantID: tenant, ID: session}, id, 0, batch))
		}
		const priced = `{"kind":"answer","name":"m","model":"p:m","usage":{"inputTokens":2,"outputTokens":1,"cost":0.1}}`
		record("t", "old", "old", core.Completed, `{"v":1,"kind":"spent","name":"m","usage":{"inputTokens":5}}`, `{"arguments":{"usage":{"inputTokens":9}}}`)
		must(db.raw(t).Exec("UPDATE praxo_journal SET stored_at = 86400000000"))
		for i := range 300 {
			record("t", "new", fmt.Sprint(i), core.Completed, priced)
		}
		record("t", "new", "unfinished", core.Running, priced)
		record("other", "new", "r", core.Completed, priced)

		old, recent := wire.Usage{InputTokens: 5}, wire.Usage{InputTokens: 602, OutputTokens: 301, Cost: "30.1"}
		equal(t, must(store.Usage(ctx, "t", "model", time.Time{})), []core.UsageRow{{Key: "m", Calls: 1, Usage: old}, {Key: "p:m", Calls: 301, Usage: recent}})
		equal(t, must(store.Usage(ctx, "t", "session", time.Now().Add(-time.Hour))), []core.UsageRow{{Key: "new", Calls: 301, Usage: recent}})
		equal(t, must(store.Usage(ctx, "t", "day", time.Time{}))[0], core.UsageRow{Key: "1970-01-02", Calls: 1, Usage: old})
		equal(t, must(store.Usage(ctx, "t", "day", time.Now().Add(time.Hour))), []core.UsageRow{})
		fails(t, errOf(store.Usage(ctx, "t", "tool", time.Time{})), fault.InvalidArgument)
	})
}

func TestPruneSparesUnfinishedRunsAndSums(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, raw := db.open(t), db.raw(t)
		charges := []core.Charge{charge("b", "1", ""), {Account: core.Account{Budget: "b", Per: core.PerSession}, Amount: "1"}}
		begin := func(tenant, session, id string, stored int, status core.Status) {
			must(store.Begin(ctx, wire.SessionRef{TenantID: tenant, ID: session}, id, stored, core.Batch{Lines: lines(1, 1), Status: status,
				Messages: []wire.JSON{`1`}, Memory: &wire.MemoryRecord{CreatedAt: "2001-01-01T00:00:00Z"}, Charges: charges}))
		}
		for i := range 150 {
			begin("", fmt.Sprint(i), fmt.Sprint(i), 0, core.Completed)
		}
		begin("", "0", "paused", 1, core.Paused)
		begin("", "1", "running", 1, core.Running)
		begin("other", "2", "foreign", 0, core.Failed)
		must(raw.Exec("UPDATE praxo_runs SET updated_at = 5; UPDATE praxo_sessions SET updated_at = 5"))
		begin("", "2", "recent", 1, core.Completed)
		must(store.Put(ctx, "", "3", wire.MemoryRecord{}))

		equal(t, must(store.Prune(ctx, "", time.Now().Add(-time.Hour))), core.Pruned{Runs: 150, Sessions: 146})
		for table, want := range map[string]int{"runs": 4, "journal": 4, "sessions": 5, "messages": 8, "memory": 9} {
			var rows int
			ok(t, raw.QueryRow("SELECT count(*) FROM praxo_"+table).Scan(&rows))
			equal(t, rows, want)
		}
		equal(t, sums(store, wire.SessionRef{ID: "99"}, charges...), []wire.Amount{"153", "1"})
		equal(t, must(store.Prune(ctx, "", time.Now().Add(time.Hour))), core.Pruned{Runs: 1, Sessions: 2})
	})
}

func TestBackupOfALiveStore(t *testing.T) {
	store, path := freshFile(t).open(t), filepath.Join(t.TempDir(), "copy.db")
	lease := must(start(store, "r"))
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for seq := 2; seq < 2000 && err == nil; seq += 20 {
			err = lease.Commit(ctx, core.Batch{Lines: lines(seq, seq+19), Status: core.Running})
		}
		return err
	})
	ok(t, store.Backup(ctx, path))
	ok(t, writer.Wait())
	fails(t, store.Backup(ctx, path), fault.InvalidArgument)
	fails(t, store.Backup(ctx, filepath.Join(path, "absent", "copy.db")), fault.Store)
	equal(t, fileNames(filepath.Dir(path)), []string{"copy.db"})
	if runtime.GOOS != "windows" {
		equal(t, must(os.Stat(path)).Mode(), 0o600)
	}
	restored := database("sqlite:" + path).open(t)
	equal(t, len(must(restored.Recoverable(ctx, ""))), 1)
	must(restored.Claim(ctx, "", "r"))
	fails(t, errOf(store.Claim(ctx, "", "r")), fault.RunBusy)
	copied := must(restored.Journal(ctx, "", "r"))
	equal(t, len(copied)%20, 1)
	equal(t, copied, lines(1, len(copied)))
}

func TestBackupOfPostgresNamesItsTool(t *testing.T) {
	err := freshSchema(t).open(t).Backup(ctx, filepath.Join(t.TempDir(), "copy"))
	fails(t, err, fault.InvalidArgument)
	equal(t, strings.Contains(err.Error(), "pg_dump"), true)
}

func TestDeletionsThatAReaderHoldsUpArePurgedLater(t *testing.T) {
	db := freshFile(t)
	store := db.open(t)
	for i := range 8 {
		ok(t, store.CreateSession(ctx, wire.SessionRef{ID: fmt.Sprint(i)}, []wire.JSON{"secret"}, ""))
	}
	reader := must(db.raw(t).Begin())
	must(reader.Exec("SELECT count(*) FROM praxo_messages"))
	var deletions errgroup.Group
	for i := range 8 {
		deletions.Go(func() error { return store.DeleteSession(ctx, "", fmt.Sprint(i)) })
	}
	eventually(t, "the rows are gone", func() bool { return len(must(store.Sessions(ctx, "", core.Page{}))) == 0 })
	ok(t, must(start(store, "r")).Commit(ctx, step(2, core.Completed)))
	ok(t, deletions.Wait())
	ok(t, reader.Rollback())
	path, _ := db.file()
	eventually(t, "the content is gone", func() bool {
		return !bytes.Contains(append(must(os.ReadFile(path+"-wal")), must(os.ReadFile(path))...), []byte("secret"))
	})
}

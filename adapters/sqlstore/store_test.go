package sqlstore_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestLifeOfARun(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, other := db.open(t), db.open(t)
		session := wire.SessionRef{ID: "s", TenantID: "t", WorkspaceID: "w"}
		lease := must(store.Begin(ctx, session, "r", 0, step(1, core.Running)))
		began := must(other.Run(ctx, "t", "r"))
		if !began.Owned || began.Status != core.Running || began.SessionID != "s" || time.Since(began.CreatedAt).Abs() > time.Minute {
			t.Fatalf("%+v", began)
		}
		fails(t, errOf(other.Begin(ctx, session, "r", 5, step(1, core.Running))), fault.RunExists)
		fails(t, errOf(other.Begin(ctx, wire.SessionRef{ID: "x", TenantID: "t"}, "r", 0, step(1, core.Running))), fault.RunExists)
		fails(t, errOf(other.Begin(ctx, session, "r2", 0, step(1, core.Running))), fault.SessionBusy)
		fails(t, errOf(other.Claim(ctx, "t", "r")), fault.RunBusy)
		fails(t, errOf(store.Claim(ctx, "t", "r")), fault.RunBusy)
		equal(t, len(must(store.Sessions(ctx, "t", core.Page{}))), 1)

		ok(t, lease.Commit(ctx, step(2, core.Running)))
		if !must(other.Run(ctx, "t", "r")).UpdatedAt.After(began.UpdatedAt) {
			t.Fatal("a commit left UpdatedAt as it was")
		}
		ok(t, lease.Commit(ctx, core.Batch{Lines: lines(3, 40), Status: core.Paused, Pending: `[1]`, ExpiresIn: 1000 * time.Hour}))
		fails(t, lease.Commit(ctx, step(41, core.Running)), fault.LeaseLost)
		paused := must(other.Run(ctx, "t", "r"))
		if paused.Owned || paused.Expired || paused.Pending != `[1]` || (time.Until(paused.ExpiresAt)-1000*time.Hour).Abs() > time.Minute {
			t.Fatalf("%+v", paused)
		}
		fails(t, errOf(other.Begin(ctx, session, "r2", 0, step(1, core.Running))), fault.SessionBusy)

		next := must(other.Claim(ctx, "t", "r"))
		ok(t, lease.Release(ctx))
		paused.Owned = true
		equal(t, must(store.Run(ctx, "t", "r")), paused)
		ok(t, next.Commit(ctx, step(41, core.Running)))
		if info := must(store.Run(ctx, "t", "r")); info.Status != core.Running || info.Pending != "" || !info.ExpiresAt.IsZero() {
			t.Fatalf("%+v", info)
		}
		last := step(42, core.Completed)
		last.Messages, last.Memory = []wire.JSON{`"q"`, `"a"`}, &wire.MemoryRecord{Content: "answer"}
		ok(t, next.Commit(ctx, last))
		equal(t, must(store.Journal(ctx, "t", "r")), lines(1, 42))
		equal(t, must(store.Search(ctx, "t", "s", "", 0))[0].Content, "answer")
		fails(t, errOf(store.Claim(ctx, "t", "r")), fault.RunFinished)

		fails(t, errOf(store.Begin(ctx, session, "r2", 0, step(1, core.Running))), fault.SessionBusy)
		must(store.Begin(ctx, session, "r2", 2, core.Batch{Status: core.Failed, Messages: []wire.JSON{`"more"`}}))
		equal(t, len(must(store.Journal(ctx, "t", "r2"))), 0)
		info, messages, err := other.Session(ctx, "t", "s")
		ok(t, err)
		equal(t, info.SessionRef, session)
		equal(t, info.MessageCount, 3)
		equal(t, messages, []wire.JSON{`"q"`, `"a"`, `"more"`})
	})
}

func TestFailedBatchLeavesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		lease := must(start(store, "r"))
		repeated := append(lines(2, 30), lines(1, 1)...)
		fails(t, lease.Commit(ctx, core.Batch{Lines: repeated, Status: core.Completed, Messages: []wire.JSON{`1`}, Memory: &wire.MemoryRecord{}}), fault.Store)
		fails(t, lease.Commit(ctx, core.Batch{Lines: repeated[27:], Status: core.Running}), fault.Store)
		fails(t, lease.Commit(ctx, core.Batch{Status: "asleep"}), fault.InvalidArgument)
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		fails(t, lease.Commit(cancelled, step(2, core.Running)), fault.Store)
		equal(t, must(store.Journal(ctx, "", "r")), lines(1, 1))
		equal(t, must(store.Sessions(ctx, "", core.Page{}))[0].MessageCount, 0)
		equal(t, len(must(store.Search(ctx, "", "r", "", 0))), 0)
		ok(t, lease.Commit(ctx, step(2, core.Completed)))
	})
}

func TestPausedRunExpires(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		ok(t, must(start(store, "r")).Commit(ctx, core.Batch{Status: core.Paused, ExpiresIn: 20 * time.Millisecond}))
		eventually(t, "the run expires", func() bool { return must(store.Run(ctx, "", "r")).Expired })
		must(store.Claim(ctx, "", "r"))
		equal(t, must(store.Run(ctx, "", "r")).Expired, true)
	})
}

func TestLists(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		for i, status := range []core.Status{core.Completed, core.Failed, core.Completed, core.Paused, core.Running} {
			must(store.Begin(ctx, wire.SessionRef{ID: fmt.Sprint("s", i%2)}, fmt.Sprint(i), 0, step(1, status)))
		}
		for want, filter := range map[string]core.RunFilter{
			"43210": {}, "31": {SessionID: "s1"}, "20": {Status: core.Completed}, "3": {SessionID: "s1", Status: core.Paused},
			"32": {Page: core.Page{Limit: 2, Offset: 1}}, "10": {Page: core.Page{Offset: 3}}, "": {SessionID: "none"},
		} {
			got := ""
			for _, run := range must(store.Runs(ctx, "", filter)) {
				got += run.RunID
			}
			equal(t, got, want)
		}
		fails(t, errOf(store.Runs(ctx, "", core.RunFilter{Status: "\x00"})), fault.InvalidArgument)
		fails(t, errOf(store.Sessions(ctx, "", core.Page{Offset: -1})), fault.InvalidArgument)
		equal(t, must(store.Sessions(ctx, "", core.Page{Limit: 1}))[0].ID, "s0")
		ok(t, must(store.Claim(ctx, "", "3")).Commit(ctx, core.Batch{Status: core.Completed, Messages: []wire.JSON{`1`}}))
		equal(t, must(store.Sessions(ctx, "", core.Page{Offset: 1}))[0].ID, "s0")
	})
}

// Each text serves as tenant, id and content at once, so none may see what the others stored.
func TestAnyTextSurvivesAndTenantsAreApart(t *testing.T) {
	longest := make([]byte, sqlstore.MaxIDBytes)
	must(rand.Read(longest))
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		for _, text := range []string{"", "a", "A", "a ", "a\x00", "a\x00b", "\xff\xfe", `'";--\x41`, "{now} $1 %_", "é", "e\u0301", "1", "1.0", string(longest)} {
			for _, id := range []string{text, "common"} {
				fails(t, errOf(store.Run(ctx, text, id)), fault.RunNotFound)
				fails(t, errOf(store.Journal(ctx, text, id)), fault.RunNotFound)
				fails(t, errOf(store.Claim(ctx, text, id)), fault.RunNotFound)
				fails(t, store.DeleteRun(ctx, text, id), fault.RunNotFound)
				fails(t, store.DeleteSession(ctx, text, id), fault.SessionNotFound)
				_, _, err := store.Session(ctx, text, id)
				fails(t, err, fault.SessionNotFound)

				session := wire.SessionRef{ID: id, TenantID: text, WorkspaceID: text}
				record := wire.MemoryRecord{ID: "m" + text, Frame: "event", Content: text, CreatedAt: "t" + text[:min(len(text), 255)]}
				batch := core.Batch{Lines: lines(1, 1), Status: core.Paused, Pending: wire.JSON(text), Messages: []wire.JSON{wire.JSON(text)}, Memory: &record}
				batch.Lines[0].Record = text
				must(store.Begin(ctx, session, id, 0, batch))

				run := must(store.Run(ctx, text, id))
				equal(t, []string{run.RunID, run.SessionID, string(run.Pending)}, []string{id, id, text})
				equal(t, must(store.Journal(ctx, text, id)), batch.Lines)
				equal(t, must(store.Search(ctx, text, id, text, 0)), []wire.MemoryRecord{record})
				info, messages, err := store.Session(ctx, text, id)
				ok(t, err)
				equal(t, info.SessionRef, session)
				equal(t, messages, batch.Messages)
			}
			equal(t, len(must(store.Runs(ctx, text, core.RunFilter{}))), 2)
			equal(t, len(must(store.Runs(ctx, text, core.RunFilter{SessionID: "common"}))), 1)
			equal(t, len(must(store.Sessions(ctx, text, core.Page{}))), 2)
		}
		tooLong := strings.Repeat("x", sqlstore.MaxIDBytes+1)
		fails(t, errOf(start(store, tooLong)), fault.InvalidArgument)
		fails(t, store.CreateSession(ctx, wire.SessionRef{TenantID: tooLong}, nil, ""), fault.InvalidArgument)
		fails(t, errOf(store.Put(ctx, "", tooLong, wire.MemoryRecord{})), fault.InvalidArgument)
		fails(t, errOf(store.Put(ctx, "", "", wire.MemoryRecord{CreatedAt: tooLong})), fault.InvalidArgument)
	})
}

func TestSearchAgreesWithInProcessMemory(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, reference := db.open(t), &memory.Store{}
		times := []string{"2026-01-01T12:00:00Z", "2026-01-01T13:00:00+02:00", "2026-01-01T12:00:00.5Z", "yesterday", "2026-01-01T12:00:00Z"}
		for i, content := range []string{"Straße", "STRASSE", "100% sure", "100 x sure", "a_b", "axb", `a\b`, "ΟΔΟΣ", "nul\x00after", ""} {
			record := wire.MemoryRecord{ID: fmt.Sprint(i), Content: content, CreatedAt: times[i%len(times)], Metadata: `{"n":9007199254740993}`}
			equal(t, must(store.Put(ctx, "t", "s", record)), must(reference.Put(ctx, "t", "s", record)))
		}
		for _, query := range []string{"", "strasse", "%", "0%s", "_", "a_b", `\`, "οδος", "AFTER", "\x00", "absent"} {
			for _, limit := range []int{-1, 0, 1, 3} {
				equal(t, must(store.Search(ctx, "t", "s", query, limit)), must(reference.Search(ctx, "t", "s", query, limit)))
			}
		}
		if made := must(store.Put(ctx, "t", "s", wire.MemoryRecord{})); made.ID == "" || made.CreatedAt == "" {
			t.Fatalf("%+v", made)
		}
		fails(t, errOf(store.Put(ctx, "t", "s", wire.MemoryRecord{Frame: "rumour"})), fault.InvalidArgument)
	})
}

func TestCreateSession(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		messages := []wire.JSON{wire.JSON(strings.Repeat("7", 3<<20))}
		for i := range 100 {
			messages = append(messages, wire.JSON(fmt.Sprint(i)))
		}
		ok(t, store.CreateSession(ctx, wire.SessionRef{ID: "s"}, messages, ""))
		fails(t, store.CreateSession(ctx, wire.SessionRef{ID: "s"}, nil, ""), fault.SessionConflict)
		_, got, err := store.Session(ctx, "", "s")
		ok(t, err)
		equal(t, got, messages)
	})
}

func TestDelete(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		for _, id := range []string{"first", "second"} {
			must(store.Begin(ctx, wire.SessionRef{ID: "s"}, id, 0, step(1, core.Completed)))
		}
		lease := must(store.Begin(ctx, wire.SessionRef{ID: "s"}, "live", 0,
			core.Batch{Lines: lines(1, 2), Status: core.Running, Messages: []wire.JSON{`1`}, Memory: &wire.MemoryRecord{}}))
		fails(t, store.DeleteRun(ctx, "", "live"), fault.RunBusy)
		fails(t, store.DeleteSession(ctx, "", "s"), fault.SessionBusy)
		ok(t, store.DeleteRun(ctx, "", "first"))
		equal(t, len(must(store.Runs(ctx, "", core.RunFilter{SessionID: "s"}))), 2)
		equal(t, len(must(store.Search(ctx, "", "s", "", 0))), 1)
		ok(t, lease.Release(ctx))
		ok(t, store.DeleteSession(ctx, "", "s"))
		must(store.Put(ctx, "", "only memory", wire.MemoryRecord{}))
		ok(t, store.DeleteSession(ctx, "", "only memory"))

		raw := db.raw(t)
		for _, table := range []string{"sessions", "messages", "runs", "journal", "memory"} {
			var rows int
			ok(t, raw.QueryRow("SELECT count(*) FROM praxo_"+table).Scan(&rows))
			equal(t, rows, 0)
		}
	})
}

func TestSealStaysUntilReplaced(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store := db.open(t)
		seal := func() string { return must(store.Sessions(ctx, "", core.Page{}))[0].Seal }
		ok(t, store.CreateSession(ctx, wire.SessionRef{ID: "s"}, nil, "first"))
		lease := must(start(store, "s"))
		ok(t, lease.Commit(ctx, core.Batch{Status: core.Running, Messages: []wire.JSON{`1`}}))
		equal(t, seal(), "first")
		ok(t, lease.Commit(ctx, core.Batch{Status: core.Running, Seal: "second"}))
		equal(t, seal(), "second")
	})
}

func TestSessionAfterLeavesOutWhatIsKnown(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, all := db.open(t), []wire.JSON{`1`, `2`, `3`}
		ok(t, store.CreateSession(ctx, wire.SessionRef{ID: "s"}, all, ""))
		known := must(store.Sessions(ctx, "", core.Page{}))[0].Incarnation
		after := func(count int) []wire.JSON {
			info, messages, err := store.SessionAfter(ctx, "", "s", known, count)
			ok(t, err)
			equal(t, info.MessageCount, 3)
			return messages
		}
		equal(t, [][]wire.JSON{after(0), after(2), after(3), after(4)}, [][]wire.JSON{all, {`3`}, {}, all})
		ok(t, store.DeleteSession(ctx, "", "s"))
		ok(t, store.CreateSession(ctx, wire.SessionRef{ID: "s"}, all, ""))
		equal(t, after(2), all)
	})
}

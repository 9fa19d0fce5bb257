package sqlstore_test

import (
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A statement that fails must not pass for a missing row or a lost lease, nor leave the ones around it committed.
func TestAFailedStatementFailsItsWholeOperation(t *testing.T) {
	onBoth(t, func(t *testing.T, db database) {
		store, raw := db.open(t), db.raw(t)
		messages := []wire.JSON{`{"role":"user","content":"a"}`}
		batch := func(seq int, status core.Status) core.Batch {
			return core.Batch{Lines: lines(seq, seq), Status: status, Messages: messages, Memory: &wire.MemoryRecord{Content: "a"}}
		}
		must(store.Begin(ctx, wire.SessionRef{ID: "paused"}, "paused", 0, batch(1, core.Paused)))
		lease := must(start(store, "held"))
		contents := func() []any {
			all := []any{must(store.Sessions(ctx, "", core.Page{})), must(store.Runs(ctx, "", core.RunFilter{}))}
			for _, id := range []string{"paused", "held"} {
				_, stored, err := store.Session(ctx, "", id)
				all = append(all, stored, err, must(store.Journal(ctx, "", id)), must(store.Search(ctx, "", id, "", 0)))
			}
			return all
		}
		before := contents()

		const everyTable = "sessions messages runs journal memory"
		fresh := wire.SessionRef{ID: "new"}
		for _, operation := range []struct {
			name, tables string
			do           func() error
		}{
			{"Begin", everyTable, func() error { return errOf(store.Begin(ctx, fresh, "new", 0, batch(1, core.Running))) }},
			{"Commit", everyTable, func() error { return lease.Commit(ctx, batch(2, core.Completed)) }},
			{"Claim", "sessions runs journal", func() error { return errOf(store.Claim(ctx, "", "paused")) }},
			{"CreateSession", "sessions messages", func() error { return store.CreateSession(ctx, fresh, messages, "") }},
			{"DeleteRun", "sessions runs journal", func() error { return store.DeleteRun(ctx, "", "paused") }},
			{"DeleteSession", everyTable, func() error { return store.DeleteSession(ctx, "", "paused") }},
			{"Run", "sessions runs journal", func() error { return errOf(store.Run(ctx, "", "paused")) }},
			{"Runs", "sessions runs journal", func() error { return errOf(store.Runs(ctx, "", core.RunFilter{})) }},
			{"Journal", "runs journal", func() error { return errOf(store.Journal(ctx, "", "paused")) }},
			{"Sessions", "sessions", func() error { return errOf(store.Sessions(ctx, "", core.Page{})) }},
			{"Session", "sessions messages", func() error { _, _, err := store.Session(ctx, "", "paused"); return err }},
			{"Put", "memory", func() error { return errOf(store.Put(ctx, "", "paused", wire.MemoryRecord{Content: "b"})) }},
			{"Search", "memory", func() error { return errOf(store.Search(ctx, "", "paused", "a", 0)) }},
		} {
			for table := range strings.FieldsSeq(operation.tables) {
				t.Run(operation.name+" without "+table, func(t *testing.T) {
					must(raw.Exec("ALTER TABLE praxo_" + table + " RENAME TO hidden"))
					err := operation.do()
					must(raw.Exec("ALTER TABLE hidden RENAME TO praxo_" + table))
					fails(t, err, fault.Store)
					if !strings.Contains(err.Error(), "praxo_"+table) {
						t.Errorf("%v does not name the first failure", err)
					}
					equal(t, contents(), before)
				})
			}
		}
	})
}

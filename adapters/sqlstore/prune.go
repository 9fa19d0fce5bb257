package sqlstore

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/memory"
)

// rowsPerPrune bounds the runs or sessions of one transaction, so that runs can commit in between.
const rowsPerPrune = 64

func (s *store) Prune(ctx context.Context, tenant string, before time.Time) (pruned core.Pruned, err error) {
	pruned.Runs, err = s.pruneAll(ctx, func(db *executor, after int64) (int64, int) { return db.pruneRuns(tenant, before, after) })
	if err == nil {
		pruned.Sessions, err = s.pruneAll(ctx, func(db *executor, after int64) (int64, int) { return db.pruneSessions(tenant, before, after) })
	}
	if err == nil {
		err = s.pruneCharges(ctx, tenant, before)
	}
	if err != nil || pruned == (core.Pruned{}) {
		return pruned, err
	}
	return pruned, s.purge(ctx)
}

// pruneAll calls prune with the place at which it last stopped, until that is 0. It adds up what prune counts.
func (s *store) pruneAll(ctx context.Context, prune func(db *executor, after int64) (last int64, count int)) (total int, err error) {
	for after := int64(0); ; {
		var last int64
		var count int
		if err := s.transact(ctx, func(db *executor) { last, count = prune(db, after) }); err != nil {
			return total, err
		}
		if total, after = total+count, last; last == 0 {
			return total, nil
		}
	}
}

func (db *executor) pruneRuns(tenant string, before time.Time, after int64) (last int64, count int) {
	var serials []int64
	db.each(`SELECT serial FROM praxo_runs r WHERE tenant = $1 AND serial > $2 AND updated_at < $3 AND NOT `+unfinished+`
		ORDER BY serial LIMIT $4 {skip}`, []any{[]byte(tenant), after, before.UnixMicro(), rowsPerPrune}, []any{&last},
		func() { serials = append(serials, last) })
	db.exec(`DELETE FROM praxo_runs WHERE serial {listed}`, list(serials))
	db.exec(`DELETE FROM praxo_journal WHERE run {listed}`, list(serials))
	db.exec(`DELETE FROM praxo_files WHERE kept = 0 AND run {listed}`, list(serials))
	return last, len(serials)
}

// pruneSessions goes through the sessions in the order of their last change. Their sums stay, since an id may be
// used again.
func (db *executor) pruneSessions(tenant string, before time.Time, from int64) (last int64, count int) {
	const hasNoRun = `NOT EXISTS (SELECT 1 FROM praxo_runs WHERE session = s.serial)`
	var id string
	var ids []string
	db.each(`SELECT id, updated_at FROM praxo_sessions s WHERE tenant = $1 AND updated_at >= $2 AND updated_at < $3 AND `+hasNoRun+`
		AND NOT EXISTS (SELECT 1 FROM praxo_memory WHERE tenant = $1 AND session_id = s.id AND time_key >= $4)
		ORDER BY updated_at LIMIT $5 {skip}`,
		[]any{[]byte(tenant), from, before.UnixMicro(), []byte(memory.SortKey(before.UTC().Format(time.RFC3339Nano))), rowsPerPrune},
		[]any{&id, &last}, func() { ids = append(ids, id) })
	for _, id := range ids {
		var serial int64
		// Only now that the session is locked is it certain that no run has just begun.
		if db.one(`DELETE FROM praxo_sessions AS s WHERE tenant = $1 AND id = $2 AND `+hasNoRun+` RETURNING serial`, []any{[]byte(tenant), []byte(id)}, &serial) {
			db.exec(`DELETE FROM praxo_messages WHERE session = $1`, serial)
			db.exec(`DELETE FROM praxo_files WHERE session = $1`, serial)
			db.forget(tenant, id)
			count++
		}
	}
	return last, count
}

// chargesPerPrune bounds the rows that one statement deletes.
const chargesPerPrune = 4096

// baseline is the newest charge of an account that is old enough to prune. Its total stands for all before it.
type baseline struct {
	account   []byte
	chargedAt int64
}

// pruneCharges folds each account's charges that are from before the time, and out of its window, into one row.
func (s *store) pruneCharges(ctx context.Context, tenant string, before time.Time) error {
	prefix := digest(tenant)[:8]
	for after := prefix; ; {
		var found []baseline
		var last baseline
		err := s.read(ctx, func(db *executor) {
			if found = nil; db.format1 {
				return
			}
			db.each(`SELECT account, coalesce((SELECT max(charged_at) FROM praxo_charges
					WHERE account = a.account AND charged_at < $3 AND charged_at <= (SELECT {now}) - a.lifetime), 0)
				FROM (SELECT account, max(lifetime) AS lifetime FROM praxo_charges WHERE account > $1 AND account <= $2
					GROUP BY account ORDER BY account LIMIT $4) a ORDER BY account`,
				[]any{after, lastWith(prefix), before.UnixMicro(), rowsPerPrune}, []any{&last.account, &last.chargedAt}, func() {
					if last.chargedAt > 0 {
						found = append(found, last)
					}
				})
		})
		for err == nil && len(found) > 0 {
			var done int
			err = s.transact(ctx, func(db *executor) { done = db.fold(found) })
			found = found[done:]
		}
		if after = last.account; err != nil || after == nil {
			return err
		}
	}
}

// fold deletes the rows before baselines, and gives how many it is done with. It stops at one that has too many. A
// baseline moves to the beginning of time, so that a window that is made longer does not count all that it stands for.
func (db *executor) fold(baselines []baseline) (done int) {
	const older = ` FROM praxo_charges WHERE account = $1 AND charged_at < $2`
	charges := make([]charge, len(baselines))
	for i, b := range baselines {
		charges[i].account = b.account
	}
	for _, lock := range db.pool.dialect.lockAccounts(charges) {
		db.exec(lock.Text, lock.Args...)
	}
	for i, b := range baselines {
		var end int64
		if !db.one(`SELECT charged_at FROM praxo_charges WHERE account = $1 AND charged_at = $2`, []any{b.account, b.chargedAt}, &end) {
			continue // another has pruned it meanwhile
		}
		tooMany := db.one(`SELECT charged_at`+older+` ORDER BY charged_at LIMIT 1 OFFSET $3`, []any{b.account, b.chargedAt, chargesPerPrune}, &end)
		if db.exec(`DELETE`+older, b.account, end); tooMany {
			return i
		}
		db.exec(`UPDATE praxo_charges SET charged_at = 0 WHERE account = $1 AND charged_at = $2`, b.account, b.chargedAt)
	}
	return len(baselines)
}

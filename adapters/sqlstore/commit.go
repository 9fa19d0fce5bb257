package sqlstore

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
)

func (l *lease) Commit(ctx context.Context, batch core.Batch) error {
	if l.ended.Load() {
		return l.errLost()
	}
	if err := checkStatus(batch.Status); err != nil {
		return err
	}
	last := batch.Status != core.Running
	if last {
		l.ending.Store(true)
	}
	var err error
	if l.onlyRunning.Load() && onlyRunning(batch) && !touchesSession(batch) && len(batch.Lines) > 0 && len(batch.Lines) <= rowsPerInsert {
		// The usual step is one statement, with no round trips for a transaction.
		err = l.store.writes.do(ctx, func(db *executor) { l.addLines(db, batch.Lines) })
	} else {
		err = l.store.writes.transact(ctx, func(db *executor) { l.write(db, batch) })
	}
	l.onlyRunning.Store(err == nil && onlyRunning(batch))
	if (err == nil && last) || fault.Code(err) == fault.LeaseLost {
		l.end(true)
	} else if last {
		l.ending.Store(false)
	}
	return err
}

func checkStatus(status core.Status) error {
	switch status {
	case core.Running, core.Paused, core.Completed, core.Failed:
		return nil
	}
	return fault.New(fault.InvalidArgument, "%q is no status of a run: use running, paused, completed or failed", status)
}

// onlyRunning reports whether a batch leaves its run running, with no pending call or expiry.
func onlyRunning(batch core.Batch) bool {
	return batch.Status == core.Running && batch.Pending == "" && batch.ExpiresIn == 0
}

func touchesSession(batch core.Batch) bool { return len(batch.Messages) > 0 || batch.Memory != nil }

// write stores a batch within a transaction. Like every operation that locks both, it takes the
// session before the run, so that none deadlock.
func (l *lease) write(db *executor, batch core.Batch) {
	if touchesSession(batch) {
		var count int
		l.fenced(db, db.one(`UPDATE praxo_sessions SET message_count = message_count + $2, updated_at = {now}
			WHERE serial = $1 RETURNING message_count`, []any{l.session, len(batch.Messages)}, &count))
		db.addMessages(l.session, count-len(batch.Messages), batch.Messages)
	}
	if batch.Memory != nil {
		db.remember(l.tenant, l.sessionID, *batch.Memory)
	}
	l.addLines(db, batch.Lines)
	l.setState(db, batch)
}

// addLines appends to the journal, if the lease holds.
func (l *lease) addLines(db *executor, lines []journal.Line) {
	for chunk := range slices.Chunk(lines, rowsPerInsert) {
		args := append(make([]any, 0, 2+3*len(chunk)), l.run, l.token)
		for _, line := range chunk {
			args = append(args, line.Seq, line.Hash, []byte(line.Record))
		}
		l.fenced(db, db.exec(`INSERT INTO praxo_journal (run, seq, stored_at, hash, record)
			SELECT r.serial, v.column1, {now}, v.column2, v.column3
			FROM praxo_runs r, (`+values(len(chunk), 3, "BIGINT", "TEXT", "{bytes}")+`) v
			WHERE r.serial = $1 AND r.lease = $2 {share}`, args...))
	}
}

// setState replaces the run's status, pending calls and expiry, if the lease holds.
func (l *lease) setState(db *executor, batch core.Batch) {
	var keep int64
	if batch.Status == core.Running {
		keep = l.token
	}
	var expiresIn any // NULL for never
	if batch.ExpiresIn != 0 {
		expiresIn = batch.ExpiresIn.Microseconds()
	}
	l.fenced(db, db.exec(`UPDATE praxo_runs SET status = $3, pending = $4, expires_at = {now} + $5, lease = $6, updated_at = {now}
		WHERE serial = $1 AND lease = $2`, l.run, l.token, string(batch.Status), []byte(batch.Pending), expiresIn, keep))
}

// fenced reads the outcome of a write that misses its row only if the lease has ended.
func (l *lease) fenced(db *executor, written bool) {
	if !written {
		db.fail(l.errLost())
	}
}

package sqlstore

import (
	"context"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
)

func (l *lease) Commit(ctx context.Context, batch core.Batch) error {
	if l.ended.Load() {
		return l.errLost()
	}
	w := &write{session: l.session, explain: l.explainRefusal}
	if err := l.addBatch(w, batch); err != nil {
		return err
	}
	last := endsLease(batch)
	if last {
		l.ending.Store(true)
	}
	began := time.Now()
	err := l.store.commit(ctx, w)
	if l.failingSince.Store(nil); fault.Code(err) == fault.Store {
		l.failingSince.Store(&began)
	}
	l.onlyRunning.Store(err == nil && onlyRunning(batch))
	if (err == nil && last) || fault.Code(err) == fault.LeaseLost {
		l.end(true)
	} else if last {
		l.ending.Store(false)
	}
	return err
}

func (l *lease) explainRefusal(db *executor) error {
	if db.one(`SELECT 1 FROM praxo_runs WHERE lease = $1 AND lease <> 0`, []any{l.token}, new(int)) {
		return fault.New(fault.Store, "the database has lost records of run %q that it had committed, as a standby that was behind does", l.runID)
	}
	return l.errLost()
}

func checkStatus(status core.Status) error {
	switch status {
	case core.Running, core.Paused, core.Completed, core.Failed:
		return nil
	}
	return fault.New(fault.InvalidArgument, "%q is no status of a run: use running, paused, completed or failed", status)
}

func endsLease(batch core.Batch) bool { return batch.Status != core.Running || batch.Release }

// onlyRunning reports whether a batch leaves its run running and owned, with no pending call or expiry.
func onlyRunning(batch core.Batch) bool {
	return !endsLease(batch) && batch.Pending == "" && batch.ExpiresIn == 0
}

// ownRun is the serial of the run whose lease is $1. It keeps others from claiming the run until the transaction ends.
// Unless $2 is 0 the journal must have that line, since a gap would make the run unreadable.
const ownRun = `coalesce((SELECT serial FROM praxo_runs r WHERE lease = $1 AND lease <> 0
	AND ($2 = 0 OR (SELECT true FROM praxo_journal WHERE run = r.serial AND seq = $2)) {share}), praxo_refuse())`

// addBatch adds what stores a batch, if the lease holds. Like every operation that locks both, it takes the
// session before the run, so that none deadlock.
func (l *lease) addBatch(w *write, batch core.Batch) error {
	if err := checkStatus(batch.Status); err != nil {
		return err
	}
	if len(batch.Messages) > 0 || batch.Memory != nil || batch.Seal != "" {
		w.extendSession(l.session, batch.Messages, batch.Seal)
	}
	l.addLines(w, batch.Lines)
	l.addFiles(w, batch.Files)
	if batch.Memory != nil {
		if _, err := w.remember(l.session.TenantID, l.session.ID, *batch.Memory); err != nil {
			return err
		}
	}
	if !l.onlyRunning.Load() || !onlyRunning(batch) {
		w.setState(l.token, batch)
	}
	return w.addCharges(l.session, batch.Charges)
}

// insertLines holds the statement for each number of lines.
var insertLines = forEachCount(func(count int) string {
	return `INSERT INTO praxo_journal (run, seq, stored_at, hash, record)
		SELECT ` + ownRun + `, v.column1, {now}, v.column2, v.column3 FROM (` + values(count, 3, "BIGINT", "TEXT", "{bytes}") + `) v`
})

// addLines appends to the journal, and refuses the write unless the lease holds.
func (l *lease) addLines(w *write, lines []journal.Line) {
	if len(lines) == 0 {
		w.add(`SELECT `+ownRun, l.token, 0)
		return
	}
	previous, last := 0, lines[len(lines)-1]
	if l.store.dialect.Remote {
		previous, w.proof = lines[0].Seq-1, Statement{`SELECT 1 FROM praxo_runs r JOIN praxo_journal j ON j.run = r.serial
			` + byRunID + ` AND j.seq = $3 AND j.hash = $4`, []any{[]byte(l.session.TenantID), []byte(l.runID), last.Seq, last.Hash}}
	}
	for chunk := range slices.Chunk(lines, rowsPerInsert) {
		args := append(make([]any, 0, 2+3*len(chunk)), l.token, previous)
		for _, line := range chunk {
			args = append(args, line.Seq, line.Hash, []byte(line.Record))
		}
		w.add(insertLines(len(chunk)), args...)
	}
}

// setState replaces the run's status, pending calls and expiry.
func (w *write) setState(token int64, batch core.Batch) {
	keep := token
	if endsLease(batch) {
		keep = 0
	}
	var expiresIn any // NULL for never
	if batch.ExpiresIn != 0 {
		expiresIn = batch.ExpiresIn.Microseconds()
	}
	w.add(`UPDATE praxo_runs SET status = $2, pending = $3, expires_at = {now} + $4, lease = $5, updated_at = {now}
		WHERE lease = $1 AND lease <> 0`, token, string(batch.Status), []byte(batch.Pending), expiresIn, keep)
}

package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Statement is SQL with its arguments.
type Statement struct {
	Text string
	Args []any
}

// write is one atomic change. None of its statements needs another's result, so they can all be sent at once.
// One whose condition does not hold calls praxo_refuse, which undoes the transaction.
type write struct {
	session    wire.SessionRef // whose rows it locks, if any
	statements []Statement
	charges    []charge
	bytes      int
	// explain says why one of the statements was refused.
	explain func(*executor) error
	// proof is a query that gives a row once the write is committed. From then on, the write fails if it is sent again.
	proof Statement

	denied *charge // the charge at which the last attempt failed, if any
}

// ErrRefused is what a dialect's Triage reports for a call of praxo_refuse.
var ErrRefused = errors.New("libpraxo refused a write")

func (w *write) add(text string, args ...any) {
	w.statements = append(w.statements, Statement{text, args})
	for _, arg := range args {
		data, _ := arg.([]byte)
		w.bytes += len(data)
	}
}

// A receipt proves a write that adds no line to a journal. It is kept for longer than any operation may take.
const (
	insertReceipt = `INSERT INTO praxo_receipts (id, stored_at) VALUES ($1, {now})`
	sweepReceipts = `DELETE FROM praxo_receipts WHERE id IN (SELECT id FROM praxo_receipts
		WHERE stored_at < (SELECT {now} - 7200000000) ORDER BY stored_at LIMIT 4 {skip})`
)

// commit makes a write durable, exactly once if it succeeds.
func (s *store) commit(ctx context.Context, w *write) error {
	if err := cmp.Or(s.migrate(ctx), failure(ctx.Err())); err != nil {
		return err
	}
	if s.dialect.Remote && w.proof.Text == "" {
		id := randomID()
		w.proof = Statement{`SELECT 1 FROM praxo_receipts WHERE id = $1`, []any{id}}
		w.add(insertReceipt, id)
		w.add(sweepReceipts)
	}
	since := time.Now()
	err := s.queue.submit(ctx, w, since)
	if alone, ok := errors.AsType[*ungrouped](err); ok {
		err = s.commitAlone(ctx, w, since, alone.inDoubt)
	}
	switch {
	case !errors.Is(err, ErrRefused):
		return err
	case w.denied != nil:
		return w.denied.errDenied()
	}
	return s.read(ctx, func(db *executor) { db.fail(w.explain(db)) })
}

// commitAlone sends a write until the database answers. An attempt without an answer may have been committed.
func (s *store) commitAlone(ctx context.Context, w *write, since time.Time, inDoubt bool) error {
	attempts := 0
	err := s.writes.doSince(ctx, since, func(db *executor) {
		attempts++
		s.queue.send(db, []*write{w})
	})
	if err == nil || !s.dialect.Remote || !inDoubt && attempts < 2 {
		return err
	}
	var committed bool
	unknown := s.reads.doSince(ctx, since, func(db *executor) { committed = db.one(w.proof.Text, w.proof.Args, new(int)) })
	switch {
	case committed:
		return nil
	case unknown != nil && errors.Is(err, ErrRefused):
		return unknown
	}
	return err
}

// transact is commit for a change whose statements depend on what it reads. It takes several round trips.
func (s *store) transact(ctx context.Context, work func(*executor)) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	receipt := randomID()
	return s.writes.do(ctx, func(db *executor) {
		db.transact(func() {
			if s.dialect.Remote {
				if !db.exec(insertReceipt+` ON CONFLICT DO NOTHING`, receipt) {
					return
				}
				db.exec(sweepReceipts)
			}
			work(db)
		})
	})
}

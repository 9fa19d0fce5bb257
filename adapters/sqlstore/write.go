package sqlstore

import (
	"context"
	"errors"
	"slices"
)

// Statement is SQL with its arguments.
type Statement struct {
	Text string
	Args []any
}

// write is one atomic change. None of its statements needs another's result, so they can all be sent at once.
// One whose condition does not hold calls praxo_refuse, which undoes the transaction.
type write struct {
	statements []Statement
	charges    []charge
	// explain says why one of the statements was refused.
	explain func(*executor) error
}

// ErrRefused is what a dialect's Triage reports for a call of praxo_refuse.
var ErrRefused = errors.New("libpraxo refused a write")

func (w *write) add(text string, args ...any) {
	w.statements = append(w.statements, Statement{text, args})
}

// commit makes a write durable.
func (s *store) commit(ctx context.Context, w *write) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	script := slices.Concat(w.statements, s.lockAccounts(w.charges))
	firstCharge := len(script)
	for _, c := range w.charges {
		script = append(script, c.Statement)
	}
	var failed int
	run := s.writes.transact
	if len(script) == 1 {
		run = s.writes.do
	}
	err := run(ctx, func(db *executor) {
		for i := 0; i < len(script) && db.err == nil; i++ {
			failed = i
			db.exec(script[i].Text, script[i].Args...)
		}
	})
	switch {
	case !errors.Is(err, ErrRefused):
		return err
	case failed >= firstCharge:
		return w.charges[failed-firstCharge].errDenied()
	}
	return s.read(ctx, func(db *executor) { db.fail(w.explain(db)) })
}

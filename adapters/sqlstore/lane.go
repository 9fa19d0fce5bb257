package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
)

// lane lets operations into a pool in order of arrival, and bounds how long each may take.
type lane struct {
	Pool
	dialect  *Dialect
	timeout  time.Duration
	turns    chan struct{}
	answered atomic.Int64 // how many operations the database has answered
	words    *strings.Replacer
	texts    sync.Map // from a statement with placeholders to the dialect's
}

func newLane(pool Pool, dialect *Dialect, timeout time.Duration) *lane {
	return &lane{
		Pool: pool, dialect: dialect, timeout: timeout,
		turns: make(chan struct{}, pool.Width),
		words: strings.NewReplacer(dialect.Words...),
	}
}

// do waits for a turn and runs work, perhaps more than once. Each statement commits by itself.
func (l *lane) do(ctx context.Context, work func(link) error) error {
	if err := l.enter(ctx); err != nil {
		return err
	}
	defer func() { <-l.turns }()
	return l.doNow(ctx, work)
}

// transact is do with all statements in one transaction.
func (l *lane) transact(ctx context.Context, work func(link) error) error {
	return l.do(ctx, func(db link) error {
		tx, err := l.DB.BeginTx(db.ctx, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		db.to = tx
		if err := work(db); err != nil {
			return err
		}
		return tx.Commit()
	})
}

// enter waits for as long as the queue moves, so that load alone fails nobody.
func (l *lane) enter(ctx context.Context) error {
	select {
	case l.turns <- struct{}{}:
		return nil
	default:
	}
	patience := time.NewTicker(l.timeout)
	defer patience.Stop()
	for {
		before := l.answered.Load()
		select {
		case l.turns <- struct{}{}:
			return nil
		case <-ctx.Done():
			return failure(ctx.Err())
		case <-patience.C:
			if l.answered.Load() == before {
				return l.silence()
			}
		}
	}
}

// doNow is do ahead of the queue.
func (l *lane) doNow(caller context.Context, work func(link) error) error {
	ctx, cancel := context.WithTimeout(caller, l.timeout)
	defer cancel()
	var obstacle error
	for ctx.Err() == nil {
		err := work(link{ctx: ctx, to: l.DB, lane: l})
		if err == nil || fault.Code(err) != "" {
			l.answered.Add(1)
			return err
		}
		if caller.Err() != nil {
			break
		}
		pause, report := l.dialect.Triage(err)
		if ctx.Err() != nil {
			break
		}
		if pause == 0 {
			return failure(report)
		}
		obstacle = err
		time.Sleep(pause)
	}
	switch {
	case caller.Err() != nil:
		return failure(caller.Err())
	case obstacle != nil:
		return fault.Wrap(obstacle, fault.Store, "the store's database stayed busy for %v", l.timeout)
	}
	return l.silence()
}

func (l *lane) silence() error {
	return fault.New(fault.Store, "the store's database did not answer within %v", l.timeout)
}

// link runs the statements of one operation.
type link struct {
	ctx  context.Context
	lane *lane
	to   interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
}

func (db link) translate(statement string) string {
	text, known := db.lane.texts.Load(statement)
	if !known {
		text = db.lane.words.Replace(statement)
		db.lane.texts.Store(statement, text)
	}
	return text.(string)
}

// exec runs a statement.
func (db link) exec(statement string, args ...any) error {
	_, err := db.change(statement, args...)
	return err
}

// change runs a statement and reports whether it changed any row.
func (db link) change(statement string, args ...any) (bool, error) {
	result, err := db.to.ExecContext(db.ctx, db.translate(statement), args...)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	return count > 0, err
}

// each scans every row of a query into the targets, and calls visit after each.
func (db link) each(query string, args, targets []any, visit func()) error {
	rows, err := db.to.QueryContext(db.ctx, db.translate(query), args...)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err == nil {
			visit()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// one scans the only row of a query, and reports whether there was one.
func (db link) one(query string, args []any, targets ...any) (found bool, err error) {
	err = db.each(query, args, targets, func() { found = true })
	return found, err
}

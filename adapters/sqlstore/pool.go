package sqlstore

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
)

// poolLimiter admits operations to a pool in order of arrival, and bounds how long each may take.
type poolLimiter struct {
	Pool
	dialect      *Dialect
	timeout      time.Duration
	slots        chan struct{}
	answered     atomic.Int64 // how many operations the database has answered
	placeholders *strings.Replacer
	translated   sync.Map // from a statement with placeholders to the dialect's
}

func newPoolLimiter(pool Pool, dialect *Dialect, timeout time.Duration) *poolLimiter {
	return &poolLimiter{
		Pool: pool, dialect: dialect, timeout: timeout,
		slots:        make(chan struct{}, pool.Width),
		placeholders: strings.NewReplacer(dialect.Words...),
	}
}

// do waits for a slot and runs work, perhaps more than once. Each statement commits by itself.
func (l *poolLimiter) do(ctx context.Context, work func(*executor)) error {
	if err := l.acquireSlot(ctx); err != nil {
		return err
	}
	defer func() { <-l.slots }()
	return l.doNow(ctx, work)
}

// transact is do with all statements in one transaction.
func (l *poolLimiter) transact(ctx context.Context, work func(*executor)) error {
	return l.do(ctx, func(db *executor) {
		tx, err := l.DB.BeginTx(db.ctx, nil)
		if err != nil {
			db.fail(err)
			return
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		db.to = tx
		work(db)
		if db.err == nil {
			db.fail(tx.Commit())
		}
	})
}

// acquireSlot waits for as long as the queue moves, so that an operation never fails merely because others are ahead of it.
func (l *poolLimiter) acquireSlot(ctx context.Context) error {
	select {
	case l.slots <- struct{}{}:
		return nil
	default:
	}
	ticker := time.NewTicker(l.timeout)
	defer ticker.Stop()
	for {
		before := l.answered.Load()
		select {
		case l.slots <- struct{}{}:
			return nil
		case <-ctx.Done():
			return failure(ctx.Err())
		case <-ticker.C:
			if l.answered.Load() == before {
				return l.errNoAnswer()
			}
		}
	}
}

// doNow is do without waiting for a slot.
func (l *poolLimiter) doNow(caller context.Context, work func(*executor)) error {
	ctx, cancel := context.WithTimeout(caller, l.timeout)
	defer cancel()
	var lastErr error
	for ctx.Err() == nil {
		db := &executor{ctx: ctx, to: l.DB, pool: l}
		work(db)
		if db.err == nil || fault.Code(db.err) != "" {
			l.answered.Add(1)
			return db.err
		}
		if caller.Err() != nil {
			break
		}
		pause, report := l.dialect.Triage(db.err)
		if ctx.Err() != nil {
			break
		}
		if pause == 0 {
			return failure(report)
		}
		lastErr = db.err
		time.Sleep(pause)
	}
	switch {
	case caller.Err() != nil:
		return failure(caller.Err())
	case lastErr != nil:
		return fault.Wrap(lastErr, fault.Store, "the store's database stayed busy for %v", l.timeout)
	}
	return l.errNoAnswer()
}

func (l *poolLimiter) errNoAnswer() error {
	return fault.New(fault.Store, "the store's database did not answer within %v", l.timeout)
}

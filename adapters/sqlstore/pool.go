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

// longestPause bounds the time between attempts to reach a server that is down.
const longestPause = 500 * time.Millisecond

// poolLimiter admits operations to a pool in order of arrival, repeats them while their failure may pass, and bounds
// how long each may take.
type poolLimiter struct {
	Pool
	dialect      *Dialect
	timeout      time.Duration
	slots        chan struct{}
	answered     atomic.Pointer[time.Time] // when the database last answered an operation
	placeholders *strings.Replacer
	translated   sync.Map // from a statement with placeholders to the dialect's
}

func newPoolLimiter(pool Pool, dialect *Dialect, timeout time.Duration) *poolLimiter {
	l := &poolLimiter{
		Pool: pool, dialect: dialect, timeout: timeout,
		slots:        make(chan struct{}, pool.Width),
		placeholders: strings.NewReplacer(dialect.Words...),
	}
	l.answered.Store(new(time.Time))
	return l
}

// do waits for a slot and runs work, perhaps more than once. Each statement commits by itself.
func (l *poolLimiter) do(ctx context.Context, work func(*executor)) error {
	return l.doSince(ctx, time.Now(), work)
}

// doSince is do for an operation that has been waiting for the database since an earlier time.
func (l *poolLimiter) doSince(ctx context.Context, since time.Time, work func(*executor)) error {
	if err := l.acquireSlot(ctx, since); err != nil {
		return err
	}
	defer l.releaseSlot()
	return l.doNow(ctx, since, work)
}

// transact runs work in one transaction.
func (db *executor) transact(work func()) {
	tx, err := db.pool.DB.BeginTx(db.ctx, &sql.TxOptions{Isolation: db.pool.dialect.Isolation})
	if err != nil {
		db.fail(err)
		return
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if db.to = tx; db.pool.dialect.Settings != "" {
		db.exec(db.pool.dialect.Settings)
	}
	if work(); db.err == nil {
		db.fail(tx.Commit())
	}
}

// left gives the time that an operation has. It counts from the last answer to another, so that none fails merely
// because others are ahead of it.
func (l *poolLimiter) left(since time.Time) time.Duration {
	return l.timeout - min(time.Since(since), time.Since(*l.answered.Load()))
}

func (l *poolLimiter) acquireSlot(ctx context.Context, since time.Time) error {
	select {
	case l.slots <- struct{}{}:
		return nil
	default:
	}
	for l.left(since) > 0 {
		select {
		case l.slots <- struct{}{}:
			return nil
		case <-ctx.Done():
			return failure(ctx.Err())
		case <-time.After(l.left(since)):
		}
	}
	return l.errNoAnswer()
}

func (l *poolLimiter) releaseSlot() { <-l.slots }

// doNow is doSince without waiting for a slot. Even an operation whose time is up gets a short try.
func (l *poolLimiter) doNow(caller context.Context, since time.Time, work func(*executor)) error {
	began := time.Now()
	deadline := began.Add(max(l.left(since), l.timeout/20))
	patience := l.timeout
	if l.dialect.Remote {
		patience /= 4 // a connection that has gone silent leaves time to try another
	}
	var lastErr error
	for caller.Err() == nil && time.Now().Before(deadline) {
		pause, err := l.attempt(caller, min(patience, time.Until(deadline)), work)
		switch {
		case pause == 0:
			return failure(err)
		case errors.Is(err, context.DeadlineExceeded):
			patience = l.timeout
		default:
			lastErr = err
		}
		if l.dialect.Remote {
			pause = min(max(pause, time.Since(began)/4), longestPause)
		}
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-caller.Done():
		}
	}
	switch {
	case caller.Err() != nil:
		return failure(caller.Err())
	case lastErr != nil:
		return fault.Wrap(lastErr, fault.Store, "the store failed for %v", l.timeout)
	}
	return l.errNoAnswer()
}

// attempt runs work once. Unless the pause is 0, another attempt after it may succeed.
func (l *poolLimiter) attempt(caller context.Context, limit time.Duration, work func(*executor)) (pause time.Duration, err error) {
	ctx, cancel := context.WithTimeout(caller, limit)
	defer cancel()
	db := &executor{ctx: ctx, to: l.DB, pool: l}
	work(db)
	switch err = db.err; {
	case err == nil || fault.Code(err) != "":
	case ctx.Err() != nil: // whatever the driver has made of it
		_, _ = l.dialect.Triage(ctx.Err())
		return time.Millisecond, ctx.Err()
	default:
		if pause, err = l.dialect.Triage(err); pause > 0 {
			return pause, db.err
		}
	}
	l.answered.Store(new(time.Now()))
	return 0, err
}

func (l *poolLimiter) errNoAnswer() error {
	return fault.New(fault.Store, "the store's database did not answer within %v", l.timeout)
}

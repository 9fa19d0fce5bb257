package sqlstore

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
)

const (
	// retryPause is the time between attempts to renew or release while the database is down.
	retryPause = 100 * time.Millisecond
	// closeWait bounds how long Close tries to release.
	closeWait = 3 * time.Second
)

// orphaned holds the tokens of leases that some store in this process gave up without being able to
// tell the database. Every store here may take those runs at once.
var orphaned sync.Map

// leaseRenewer renews a store's leases and releases its orphans. It has one goroutine while there are any.
type leaseRenewer struct {
	store   *store
	ctx     context.Context // ends when the store closes
	cancel  context.CancelFunc
	wake    chan struct{}
	stopped sync.WaitGroup

	mu      sync.Mutex
	held    map[int64]*lease // by token
	orphans map[int64]*lease
	running bool
}

func newLeaseRenewer(s *store) *leaseRenewer {
	r := &leaseRenewer{store: s, wake: make(chan struct{}, 1), held: map[int64]*lease{}, orphans: map[int64]*lease{}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// hold starts to renew a lease.
func (r *leaseRenewer) hold(l *lease) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return fault.New(fault.Store, "the store is closed")
	}
	r.held[l.token] = l
	r.start()
	return nil
}

// drop stops renewing a lease. Unless the database is known to be rid of it, it becomes an orphan.
func (r *leaseRenewer) drop(l *lease, released bool) {
	r.store.lockFiles.unlock(l.lockFile)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.held, l.token)
	if released {
		r.store.lockFiles.remove(l.lockFile)
	} else {
		orphaned.Store(l.token, nil)
		l.lapses = time.Now().Add(r.store.leaseTime)
		r.orphans[l.token] = l
		r.start()
	}
	if r.running && (!released || len(r.held) == 0) {
		select {
		case r.wake <- struct{}{}:
		default:
		}
	}
}

// start makes sure that the goroutine runs. The caller holds mu.
func (r *leaseRenewer) start() {
	if r.running || r.ctx.Err() != nil {
		return
	}
	r.running = true
	r.stopped.Add(1)
	fault.Go(func() {
		defer r.stopped.Done()
		r.run()
	}, func(error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.running = false // the next lease starts another
	})
}

func (r *leaseRenewer) run() {
	interval := r.store.leaseTime / 3
	due := time.Now().Add(interval)
	var behind []*lease // those that the last renewal did not reach
	for r.needed() {
		// A connection that has gone silent must not use up the lease.
		ctx, cancel := context.WithTimeout(r.ctx, max(interval, time.Second))
		if now := time.Now(); !now.Before(due) {
			due, behind = now.Add(interval), r.snapshot(r.held)
		}
		behind = r.renew(ctx, behind)
		released, _ := r.releaseOrphans(ctx)
		cancel()
		pause := time.Until(due)
		if len(behind) > 0 || !released {
			pause = min(pause, retryPause, interval/16)
		} else if !r.needed() {
			return
		}
		select {
		case <-time.After(pause):
		case <-r.wake:
		case <-r.ctx.Done():
		}
	}
}

// needed reports whether there is work. If not, the goroutine must end.
func (r *leaseRenewer) needed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = r.ctx.Err() == nil && len(r.held)+len(r.orphans) > 0
	return r.running
}

func (r *leaseRenewer) snapshot(leases map[int64]*lease) []*lease {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(leases))
}

// update changes the rows of leases in one statement. It waits for no row that a transaction has locked, since one
// stalled commit would then cost every run its lease. It gives the leases that it passed over, and those with no row.
func (r *leaseRenewer) update(ctx context.Context, leases []*lease, change string, args ...any) (skipped, gone []*lease, err error) {
	if len(leases) == 0 {
		return nil, nil, nil
	}
	// without gives the leases whose tokens a query does not give.
	without := func(db *executor, leases []*lease, query string, args ...any) []*lease {
		var token int64
		found := map[int64]bool{}
		db.each(query, append([]any{tokenList(leases)}, args...), []any{&token}, func() { found[token] = true })
		return slices.DeleteFunc(slices.Clone(leases), func(l *lease) bool { return found[l.token] })
	}
	const theirs = ` FROM praxo_runs WHERE lease <> 0 AND lease {listed}`
	err = r.store.writes.doNow(ctx, time.Now(), func(db *executor) {
		skipped, gone = without(db, leases, `UPDATE praxo_runs SET `+change+` WHERE serial IN (SELECT serial`+theirs+` {skip}) RETURNING lease`, args...), nil
		if len(skipped) > 0 {
			gone = without(db, skipped, `SELECT lease`+theirs)
		}
	})
	if err != nil {
		return leases, nil, err
	}
	return slices.DeleteFunc(skipped, func(l *lease) bool { return slices.Contains(gone, l) }), gone, nil
}

// renew extends leases, and gives those that it did not reach. One that has no row has been lost.
func (r *leaseRenewer) renew(ctx context.Context, leases []*lease) []*lease {
	if leases = slices.DeleteFunc(leases, func(l *lease) bool { return l.ended.Load() }); len(leases) > 0 {
		r.store.lockFiles.refresh()
	}
	skipped, gone, _ := r.update(ctx, leases, `lease_until = {now} + $2`, r.store.leaseTime.Microseconds())
	for _, l := range gone {
		if !l.ending.Load() {
			l.end(true)
			l.reportLost()
		}
	}
	return skipped
}

// releaseOrphans reports whether it has released them all.
func (r *leaseRenewer) releaseOrphans(ctx context.Context) (bool, error) {
	leases := r.snapshot(r.orphans)
	skipped, _, err := r.update(ctx, leases, `lease = 0`)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range leases {
		if r.orphans[l.token] != nil && (time.Now().After(l.lapses) || err == nil && !slices.Contains(skipped, l)) {
			delete(r.orphans, l.token)
			orphaned.Delete(l.token)
			r.store.lockFiles.remove(l.lockFile)
		}
	}
	return len(skipped) == 0, err
}

// close ends the goroutine and every lease.
func (r *leaseRenewer) close() error {
	r.mu.Lock()
	closed := r.ctx.Err() != nil
	r.cancel()
	r.mu.Unlock()
	if closed {
		return nil
	}
	r.stopped.Wait()
	for _, l := range r.snapshot(r.held) {
		l.end(false)
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	for {
		if released, err := r.releaseOrphans(ctx); released || err != nil {
			return err
		}
		time.Sleep(retryPause)
	}
}

func tokenList(leases []*lease) string {
	tokens := make([]int64, len(leases))
	for i, l := range leases {
		tokens[i] = l.token
	}
	return list(tokens)
}

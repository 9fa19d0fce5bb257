package sqlstore

import (
	"context"
	"maps"
	"slices"
	"strconv"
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

// keeper renews a store's leases and releases its orphans. It has one goroutine while there are any.
type keeper struct {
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

func newKeeper(s *store) *keeper {
	k := &keeper{store: s, wake: make(chan struct{}, 1), held: map[int64]*lease{}, orphans: map[int64]*lease{}}
	k.ctx, k.cancel = context.WithCancel(context.Background())
	return k
}

// hold starts to renew a lease.
func (k *keeper) hold(l *lease) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.ctx.Err() != nil {
		return fault.New(fault.Store, "the store is closed")
	}
	k.held[l.token] = l
	k.start()
	return nil
}

// drop stops renewing a lease. Unless the database is known to be rid of it, it becomes an orphan.
func (k *keeper) drop(l *lease, released bool) {
	k.store.marks.leave(l.mark)
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.held, l.token)
	if released {
		k.store.marks.forget(l.mark)
	} else {
		orphaned.Store(l.token, nil)
		l.lapses = time.Now().Add(k.store.leaseTime)
		k.orphans[l.token] = l
		k.start()
	}
	if k.running && (!released || len(k.held) == 0) {
		select {
		case k.wake <- struct{}{}:
		default:
		}
	}
}

// start makes sure that the goroutine runs. The caller holds mu.
func (k *keeper) start() {
	if k.running || k.ctx.Err() != nil {
		return
	}
	k.running = true
	k.stopped.Add(1)
	fault.Go(func() {
		defer k.stopped.Done()
		k.run()
	}, func(error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.running = false // the next lease starts another
	})
}

func (k *keeper) run() {
	interval := k.store.leaseTime / 3
	due := time.Now().Add(interval)
	for k.needed() {
		// A connection that has gone silent must not use up the lease.
		ctx, cancel := context.WithTimeout(k.ctx, max(interval, time.Second))
		if now := time.Now(); !now.Before(due) {
			due = now.Add(interval)
			if k.renew(ctx) != nil {
				due = time.Now().Add(retryPause)
			}
		}
		err := k.releaseOrphans(ctx)
		cancel()
		pause := time.Until(due)
		if err != nil {
			pause = min(pause, retryPause)
		} else if !k.needed() {
			return
		}
		select {
		case <-time.After(pause):
		case <-k.wake:
		case <-k.ctx.Done():
		}
	}
}

// needed reports whether there is work. If not, the goroutine must end.
func (k *keeper) needed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.running = k.ctx.Err() == nil && len(k.held)+len(k.orphans) > 0
	return k.running
}

func (k *keeper) snapshot(leases map[int64]*lease) []*lease {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Collect(maps.Values(leases))
}

// renew extends all leases in one statement. One that it does not find has been lost.
func (k *keeper) renew(ctx context.Context) error {
	leases := k.snapshot(k.held)
	if len(leases) == 0 {
		return nil
	}
	k.store.marks.refresh()
	renewed := make(map[int64]bool, len(leases))
	err := k.store.writes.doNow(ctx, func(db link) error {
		var token int64
		return db.each(`UPDATE praxo_runs SET lease_until = {now} + $2 WHERE lease <> 0 AND lease IN ({list}) RETURNING lease`,
			[]any{tokenList(leases...), k.store.leaseTime.Microseconds()}, []any{&token}, func() { renewed[token] = true })
	})
	if err != nil {
		return err
	}
	for _, l := range leases {
		if !renewed[l.token] && !l.ending.Load() {
			l.lose()
		}
	}
	return nil
}

func (k *keeper) releaseOrphans(ctx context.Context) error {
	leases := k.snapshot(k.orphans)
	if len(leases) == 0 {
		return nil
	}
	err := k.store.writes.doNow(ctx, func(db link) error { return db.release(leases...) })
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, l := range leases {
		if k.orphans[l.token] != nil && (err == nil || time.Now().After(l.lapses)) {
			delete(k.orphans, l.token)
			orphaned.Delete(l.token)
			k.store.marks.forget(l.mark)
		}
	}
	return err
}

// close ends the goroutine and every lease.
func (k *keeper) close() error {
	k.mu.Lock()
	closed := k.ctx.Err() != nil
	k.cancel()
	k.mu.Unlock()
	if closed {
		return nil
	}
	k.stopped.Wait()
	for _, l := range k.snapshot(k.held) {
		l.end(false)
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	return k.releaseOrphans(ctx)
}

func (db link) release(leases ...*lease) error {
	return db.exec(`UPDATE praxo_runs SET lease = 0 WHERE lease <> 0 AND lease IN ({list})`, tokenList(leases...))
}

// tokenList writes the tokens of one or more leases as a JSON array.
func tokenList(leases ...*lease) string {
	list := []byte{'['}
	for _, l := range leases {
		list = append(strconv.AppendInt(list, l.token, 10), ',')
	}
	list[len(list)-1] = ']'
	return string(list)
}

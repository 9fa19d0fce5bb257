package sqlstore

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
)

// The bounds of a group. A write that is larger goes by itself.
const (
	groupWrites = 128
	groupBytes  = 1 << 20
)

// commitQueue puts the writes that wait for a connection into one transaction, so that they share its round trip
// and its sync. None is held back to wait for others. It has goroutines only while there are writes.
type commitQueue struct {
	pool *poolLimiter
	took atomic.Int64 // the duration of the last transaction that succeeded

	mu      sync.Mutex
	waiting []*queued
	workers int
}

type queued struct {
	*write
	ctx   context.Context
	since time.Time
	done  chan error
}

// ungrouped tells a write that its group has failed, and that it must find out its own fate.
type ungrouped struct {
	inDoubt bool // the group may have been committed
}

func (*ungrouped) Error() string { return "the write must be sent by itself" }

// submit waits for one attempt at a write.
func (q *commitQueue) submit(ctx context.Context, w *write, since time.Time) error {
	entry := &queued{w, ctx, since, make(chan error, 1)}
	q.mu.Lock()
	idle := q.workers == 0
	if idle {
		q.workers++
	} else {
		q.waiting = append(q.waiting, entry)
		q.hire()
	}
	q.mu.Unlock()
	if idle { // a write by itself is spared two hand-offs between goroutines
		q.serve(ctx, since, func() []*queued { return []*queued{entry} })
		q.mu.Lock()
		q.workers--
		q.hire()
		q.mu.Unlock()
		return <-entry.done
	}
	select {
	case err := <-entry.done:
		return err
	case <-ctx.Done():
		return failure(ctx.Err())
	}
}

// hire starts a worker, if there is work and room for one. The caller holds mu.
func (q *commitQueue) hire() {
	if len(q.waiting) == 0 || q.workers == q.pool.Width {
		return
	}
	q.workers++
	fault.Go(func() {
		for since, waiting := q.oldest(); waiting; since, waiting = q.oldest() {
			runtime.Gosched() // runs that are about to commit join the group
			q.serve(context.Background(), since, q.take)
		}
	}, func(error) {}) // serve recovers for itself, to answer the writes
}

// serve waits for a connection, and only then takes a group and commits it.
func (q *commitQueue) serve(ctx context.Context, since time.Time, take func() []*queued) {
	if q.pool.acquireSlot(ctx, since) != nil {
		finish(take(), &ungrouped{})
		return
	}
	defer q.pool.releaseSlot()
	group := take()
	if err := fault.Guard(func() { q.commit(ctx, since, &group) }); err != nil {
		finish(group, err)
	}
}

// oldest gives the time since which a write has been waiting. If none is, the worker must end.
func (q *commitQueue) oldest() (time.Time, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.workers--
		return time.Time{}, false
	}
	return q.waiting[0].since, true
}

// take gives the next group, in the order in which every transaction locks sessions, so that none deadlock.
func (q *commitQueue) take() []*queued {
	q.mu.Lock()
	count, bytes := 0, 0
	for _, entry := range q.waiting[:min(len(q.waiting), groupWrites)] {
		if bytes += entry.bytes; bytes > groupBytes && count > 0 {
			break
		}
		count++
	}
	group := slices.Clone(q.waiting[:count])
	q.waiting = slices.Delete(q.waiting, 0, count)
	q.mu.Unlock()
	group = slices.DeleteFunc(group, func(entry *queued) bool { return entry.ctx.Err() != nil })
	slices.SortStableFunc(group, func(a, b *queued) int {
		return cmp.Or(cmp.Compare(a.session.TenantID, b.session.TenantID), cmp.Compare(a.session.ID, b.session.ID))
	})
	return group
}

// commit answers each write, and takes it out of the group. One that fails is left out of the next attempt.
func (q *commitQueue) commit(ctx context.Context, since time.Time, group *[]*queued) {
	for len(*group) > 0 {
		writes := make([]*write, len(*group))
		for i, entry := range *group {
			writes[i] = entry.write
		}
		var culprit int
		pause, err := q.pool.attempt(ctx, q.patience(), func(db *executor) { culprit = q.send(db, writes) })
		switch {
		case err == nil:
		case pause > 0 && !q.pool.dialect.Remote && q.pool.left(since) > 0 && ctx.Err() == nil:
			time.Sleep(pause) // another process has the file
			continue
		case pause > 0 || culprit < 0:
			err = &ungrouped{inDoubt: true}
		case len(writes) > 1:
			// It may have failed only because of another in the group, which is not committed yet.
			(*group)[culprit].done <- &ungrouped{}
			*group = slices.Delete(*group, culprit, culprit+1)
			continue
		default:
			err = failure(err)
		}
		finish(*group, err)
		*group = nil
	}
}

func finish(group []*queued, err error) {
	for _, entry := range group {
		entry.done <- err
	}
}

// patience is how long a stalled connection can hold up the writes that share it. A slow server gets longer.
func (q *commitQueue) patience() time.Duration {
	if !q.pool.dialect.Remote {
		return q.pool.timeout
	}
	return min(max(time.Second, 4*time.Duration(q.took.Load())), q.pool.timeout/4)
}

// send runs writes in one transaction. If that fails, it gives the index of the write at fault, or -1.
func (q *commitQueue) send(db *executor, writes []*write) (culprit int) {
	type origin struct {
		write  int
		charge *charge
	}
	var script []Statement
	var origins []origin
	var charges []charge
	add := func(from origin, statements ...Statement) {
		for _, statement := range statements {
			script, origins = append(script, statement), append(origins, from)
		}
	}
	for i, w := range writes {
		add(origin{write: i}, w.statements...)
		charges = append(charges, w.charges...)
	}
	// Many runs may want an account, so it is locked for as short a time as can be.
	add(origin{write: -1}, q.pool.dialect.lockAccounts(charges)...)
	for i, w := range writes {
		for j := range w.charges {
			add(origin{i, &w.charges[j]}, w.charges[j].Statement)
		}
	}
	began := time.Now()
	failed := db.script(script)
	if db.err == nil {
		q.took.Store(int64(time.Since(began)))
	}
	if failed < 0 || failed >= len(script) || origins[failed].write < 0 {
		return -1
	}
	writes[origins[failed].write].denied = origins[failed].charge
	return origins[failed].write
}

package sqlstore

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// lease is the right to write a run for as long as the run's row holds its token.
type lease struct {
	store    *store
	token    int64
	lockFile *lockFile
	session  wire.SessionRef
	runID    string

	onlyRunning  atomic.Bool // the row is running, with no pending call or expiry, so a like batch need not update it
	ending       atomic.Bool // we are clearing the token ourselves, so its absence is no loss
	ended        atomic.Bool
	failingSince atomic.Pointer[time.Time] // the start of the last commit, if the database failed it
	lapses       time.Time                 // when an orphan needs no release any more; under the renewer's lock

	lost       context.Context // ends when renewal finds that the run has another owner
	reportLost context.CancelFunc
}

func (s *store) newLease(session wire.SessionRef, runID string) *lease {
	l := &lease{store: s, token: randomID(), lockFile: s.lockFiles.acquire(), session: session, runID: runID}
	l.lost, l.reportLost = context.WithCancel(context.Background())
	return l
}

// acquired finishes the attempt to write a new lease into the database, which gave err.
func (l *lease) acquired(err error) (core.Lease, error) {
	if err == nil {
		err = l.store.renewer.hold(l)
	}
	if err != nil {
		// If the database failed, the write may have been committed all the same.
		l.end(fault.Code(err) != fault.Store)
		return nil, err
	}
	return l, nil
}

// end stops the lease, once. released says whether the database is known to be rid of it.
func (l *lease) end(released bool) {
	l.ending.Store(true)
	if !l.ended.Swap(true) {
		l.store.renewer.drop(l, released)
	}
}

func (l *lease) Release(ctx context.Context) error {
	if l.ended.Load() {
		return nil
	}
	l.ending.Store(true)
	// A run that has waited in vain once does not wait again: the renewer goes on trying.
	since := cmp.Or(l.failingSince.Load(), new(time.Now()))
	err := l.store.writes.doSince(ctx, *since, func(db *executor) {
		db.exec(`UPDATE praxo_runs SET lease = 0 WHERE lease = $1 AND lease <> 0`, l.token)
	})
	l.end(err == nil)
	return err
}

// OnLost reports a loss on a goroutine of its own, since the callback may wait or use the store.
func (l *lease) OnLost(lost func()) {
	context.AfterFunc(l.lost, func() { _ = fault.Guard(lost) }) // a panic there would kill the host
}

func (l *lease) errLost() error {
	return fault.New(fault.LeaseLost, "the lease on run %q has ended; another owner may have it", l.runID)
}

// ownership is what a run's row says of its owner.
type ownership struct {
	token, lockFileID int64
	current           bool // the lease has not lapsed
}

const ownershipColumns = `r.lease, r.mark, r.lease_until > {now}`

func (o *ownership) targets() []any { return []any{&o.token, &o.lockFileID, &o.current} }

// ownerAlive reports whether a run has an owner who may still be at work.
func (s *store) ownerAlive(o ownership) bool {
	if o.token == 0 || !o.current {
		return false
	}
	_, givenUp := orphaned.Load(o.token)
	return !givenUp && !s.lockFiles.dead(o.lockFileID)
}

// forgetOwner follows the taking of a run. It removes the lock file of a dead owner, once no other run needs it as proof.
func (s *store) forgetOwner(ctx context.Context, o ownership) {
	if o.token == 0 || !s.lockFiles.dead(o.lockFileID) {
		return
	}
	needed, err := fetch(ctx, s, func(db *executor) bool {
		return db.one(`SELECT 1 FROM praxo_runs WHERE lease <> 0 AND mark = $1 LIMIT 1`, []any{o.lockFileID}, new(int))
	})
	if err == nil && !needed {
		s.lockFiles.discard(o.lockFileID)
	}
}

// stillUnowned is the condition under which a run that was seen without a living owner, as $1 to $3
// describe it, may be taken: nobody has claimed it or renewed a lapsed lease since.
const stillUnowned = `serial = $1 AND (lease = 0 OR lease = $2 AND ($3 OR lease_until <= {now}))`

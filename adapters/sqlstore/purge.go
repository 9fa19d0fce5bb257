package sqlstore

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
)

// purgeWait is how long a deletion waits for the readers that can still see its rows.
const purgeWait = time.Second

// purge has the database remove what is left of deleted rows. If a reader holds on to them, as a backup may for
// hours, that is done in the background once it has finished.
func (s *store) purge(ctx context.Context) error {
	s.erased.Store(true)
	done, err := s.tryPurge(ctx, min(purgeWait, s.writes.timeout))
	if !done && err == nil {
		s.purger.later(s)
	}
	return err
}

// tryPurge holds no connection between its attempts, so it keeps no run waiting.
func (s *store) tryPurge(ctx context.Context, wait time.Duration) (done bool, err error) {
	if s.dialect.Purge == nil {
		return true, nil
	}
	for began := time.Now(); ; time.Sleep(time.Millisecond + time.Since(began)/10) {
		err := s.writes.do(ctx, func(db *executor) {
			var err error
			done, err = s.dialect.Purge(db.ctx, s.writes.DB)
			db.fail(err)
		})
		if err != nil {
			return false, fault.Wrap(err, fault.Store, notPurged)
		}
		if done || time.Since(began) >= wait {
			return done, nil
		}
	}
}

const notPurged = "the rows are deleted, but their content may still be in the database's files"

// purger repeats a purge until it succeeds or the store closes.
type purger struct{ due atomic.Bool }

func (p *purger) later(s *store) {
	if p.due.Swap(true) {
		return
	}
	time.AfterFunc(purgeWait, func() {
		p.due.Store(false)
		_ = fault.Guard(func() { // a panic there would kill the host
			if done, _ := s.tryPurge(s.renewer.ctx, 0); !done && s.renewer.ctx.Err() == nil {
				p.later(s)
			}
		})
	})
}

// rebuild finishes the work of earlier deletions, if there were any.
func (s *store) rebuild(ctx context.Context) error {
	if !s.erased.Swap(false) || s.dialect.Rebuild == nil {
		return nil
	}
	if err := s.writes.do(ctx, func(db *executor) { db.fail(s.dialect.Rebuild(db.ctx, s.writes.DB)) }); err != nil {
		return fault.Wrap(err, fault.Store, notPurged)
	}
	done, err := s.tryPurge(ctx, s.writes.timeout)
	if !done && err == nil {
		return fault.New(fault.Store, notPurged+": another connection is reading them")
	}
	return err
}

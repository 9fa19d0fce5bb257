package sqlstore

import (
	"context"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (s *store) Begin(ctx context.Context, session wire.SessionRef, runID string, stored int, first core.Batch) (core.Lease, error) {
	if err := checkIDs(session.TenantID, session.ID, runID); err != nil {
		return nil, err
	}
	l := s.newLease(session, runID)
	w := &write{session: session, explain: func(db *executor) error { return l.explainClash(db, stored) }}
	w.openSession(session, `{now}`)
	// If this adds no row, the batch finds no lease and is refused.
	w.add(`INSERT INTO praxo_runs (tenant, id, session, agent, status, lease, lease_until, mark, created_at, updated_at)
		SELECT tenant, $4, serial, $5, 'running', $6, {now} + $7, $8, {now}, 0
		FROM praxo_sessions WHERE tenant = $1 AND id = $2 AND message_count = $3 ON CONFLICT DO NOTHING`,
		[]byte(session.TenantID), []byte(session.ID), stored, []byte(runID), []byte(first.Agent), l.token, s.leaseTime.Microseconds(), l.lockFile.id)
	l.onlyRunning.Store(true)
	err := l.addBatch(w, first)
	if err == nil {
		err = s.commit(ctx, w)
	}
	if err == nil && endsLease(first) {
		l.end(true)
		return l, nil
	}
	l.onlyRunning.Store(onlyRunning(first))
	return l.acquired(err)
}

// explainClash says what kept a new run from being added.
func (l *lease) explainClash(db *executor, stored int) error {
	tenant, session := []byte(l.session.TenantID), l.session.ID
	if len(db.selectRuns(byRunID, tenant, []byte(l.runID))) > 0 {
		return fault.New(fault.RunExists, "run %q exists already", l.runID)
	}
	if others := db.selectRuns(`WHERE s.tenant = $1 AND s.id = $2 AND `+unfinished, tenant, []byte(session)); len(others) > 0 {
		return fault.New(fault.SessionBusy, "session %q has the unfinished run %q", session, others[0].RunID)
	}
	var count int
	db.one(`SELECT message_count FROM praxo_sessions WHERE tenant = $1 AND id = $2`, []any{tenant, []byte(session)}, &count)
	if count == stored {
		return fault.New(fault.SessionBusy, "session %q had an unfinished run", session)
	}
	return fault.New(fault.SessionBusy, "session %q has changed: it holds %d messages, not %d", session, count, stored)
}

func (s *store) Claim(ctx context.Context, tenant, runID string) (core.Lease, error) {
	l := s.newLease(wire.SessionRef{TenantID: tenant}, runID)
	return l.acquired(l.claim(ctx))
}

// claim looks, and then takes the run only if it is as it was. If not, it looks again for the reason.
func (l *lease) claim(ctx context.Context) error {
	s := l.store
	for {
		run, err := fetch(ctx, s, func(db *executor) runRow { return db.findRun(l.session.TenantID, l.runID) })
		switch l.session.ID = run.SessionID; {
		case err != nil:
			return err
		case run.owner.token == l.token: // the reply to the claim was lost
			return nil
		case run.Status == core.Completed || run.Status == core.Failed:
			return fault.New(fault.RunFinished, "run %q has %s", l.runID, run.Status)
		case s.ownerAlive(run.owner):
			return errRunBusy(l.runID)
		}
		if err := s.migrate(ctx); err != nil {
			return err
		}
		var taken bool
		err = s.writes.do(ctx, func(db *executor) {
			taken = db.exec(`UPDATE praxo_runs AS r SET lease = $4, lease_until = {now} + $5, mark = $6 WHERE `+stillUnowned+` AND `+unfinished,
				run.serial, run.owner.token, run.owner.current, l.token, s.leaseTime.Microseconds(), l.lockFile.id)
		})
		if taken {
			s.forgetOwner(ctx, run.owner)
		}
		if taken || err != nil {
			return err
		}
	}
}

func errRunBusy(runID string) error {
	return fault.New(fault.RunBusy, "run %q has an owner that is still at work", runID)
}

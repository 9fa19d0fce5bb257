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
	if err := checkStatus(first.Status); err != nil {
		return nil, err
	}
	l := s.newLease(session.TenantID, runID)
	l.sessionID = session.ID
	err := s.writes.transact(ctx, func(db *executor) {
		l.createRun(db, session, stored)
		if onlyRunning(first) && !touchesSession(first) {
			l.addLines(db, first.Lines)
		} else {
			l.write(db, first)
		}
	})
	if err == nil && first.Status != core.Running {
		l.end(true)
		return l, nil
	}
	l.onlyRunning.Store(onlyRunning(first))
	return l.acquired(err)
}

// createRun adds the run's row, and the session's if need be.
func (l *lease) createRun(db *executor, session wire.SessionRef, stored int) {
	var count int
	db.one(insertSession+` DO UPDATE SET updated_at = excluded.updated_at RETURNING serial, message_count`,
		sessionValues(session, 0), &l.session, &count)
	created := db.one(`INSERT INTO praxo_runs (tenant, id, session, status, lease, lease_until, mark, created_at, updated_at)
		VALUES ($1, $2, $3, 'running', $4, {now} + $5, $6, {now}, 0) ON CONFLICT DO NOTHING RETURNING serial`,
		[]any{[]byte(l.tenant), []byte(l.runID), l.session, l.token, l.store.leaseTime.Microseconds(), l.lockFile.id}, &l.run)
	switch {
	case !created:
		db.fail(l.explainClash(db))
	case count != stored:
		db.fail(fault.New(fault.SessionBusy, "session %q has changed: it holds %d messages, not %d", session.ID, count, stored))
	}
}

// explainClash says which run kept a new one from being added.
func (l *lease) explainClash(db *executor) error {
	if len(db.selectRuns(byRunID, []byte(l.tenant), []byte(l.runID))) > 0 {
		return fault.New(fault.RunExists, "run %q exists already", l.runID)
	}
	var other string
	db.one(`SELECT id FROM praxo_runs WHERE session = $1 AND status IN ('running', 'paused')`, []any{l.session}, &other)
	return fault.New(fault.SessionBusy, "session %q has the unfinished run %q", l.sessionID, other)
}

func (s *store) Claim(ctx context.Context, tenant, runID string) (core.Lease, error) {
	l := s.newLease(tenant, runID)
	return l.acquired(s.writes.do(ctx, func(db *executor) {
		// Look, then take the run only if it is as it was. If not, look again for the reason.
		for taken := false; !taken && db.err == nil; {
			run := db.findRun(tenant, runID)
			switch {
			case run.Status == core.Completed || run.Status == core.Failed:
				db.fail(fault.New(fault.RunFinished, "run %q has %s", runID, run.Status))
			case s.ownerAlive(run.owner):
				db.fail(errRunBusy(runID))
			}
			l.run, l.session, l.sessionID = run.serial, run.session, run.SessionID
			taken = db.exec(`UPDATE praxo_runs SET lease = $4, lease_until = {now} + $5, mark = $6
				WHERE `+stillUnowned+` AND status IN ('running', 'paused')`,
				run.serial, run.owner.token, run.owner.current, l.token, s.leaseTime.Microseconds(), l.lockFile.id)
		}
	}))
}

func errRunBusy(runID string) error {
	return fault.New(fault.RunBusy, "run %q has an owner that is still at work", runID)
}

package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/libpraxo/libpraxo/core/fault"
)

func (s *store) DeleteRun(ctx context.Context, tenant, runID string) error {
	return s.erase(ctx, func(db *executor) {
		if !s.deleteUnowned(db, db.findRun(tenant, runID)) {
			db.fail(errRunBusy(runID))
		}
	})
}

func (s *store) DeleteSession(ctx context.Context, tenant, sessionID string) error {
	ids := []any{[]byte(tenant), []byte(sessionID)}
	return s.erase(ctx, func(db *executor) {
		var serial int64
		found := db.one(`DELETE FROM praxo_sessions WHERE tenant = $1 AND id = $2 RETURNING serial`, ids, &serial)
		// Memory can be put under a session that was never stored, and must be deletable too.
		// The range also holds its subagents' memory, whose ids go on with a NUL.
		remembered := db.exec(`DELETE FROM praxo_memory WHERE tenant = $1 AND session_id >= $2 AND session_id < $3`,
			[]byte(tenant), []byte(sessionID), []byte(sessionID+"\x01"))
		if charged := db.deleteSums(tenant, sessionID); !found {
			if !remembered && !charged {
				db.fail(errNoSession(sessionID))
			}
			return
		}
		var run runRow
		unfinished := db.one(`SELECT `+ownershipColumns+`, r.serial, r.id FROM praxo_runs r
			WHERE r.session = $1 AND r.status IN ('running', 'paused')`, []any{serial}, append(run.owner.targets(), &run.serial, &run.RunID)...)
		if unfinished && !s.deleteUnowned(db, run) {
			db.fail(fault.New(fault.SessionBusy, "run %q of session %q has an owner that is still at work", run.RunID, sessionID))
		}
		db.exec(`DELETE FROM praxo_journal WHERE run IN (SELECT serial FROM praxo_runs WHERE session = $1)`, serial)
		db.exec(`DELETE FROM praxo_runs WHERE session = $1`, serial)
		db.exec(`DELETE FROM praxo_messages WHERE session = $1`, serial)
	})
}

// deleteUnowned removes a run and its journal, unless it has a living owner.
func (s *store) deleteUnowned(db *executor, run runRow) bool {
	if s.ownerAlive(run.owner) || !db.exec(`DELETE FROM praxo_runs WHERE `+stillUnowned, run.serial, run.owner.token, run.owner.current) {
		return false
	}
	db.exec(`DELETE FROM praxo_journal WHERE run = $1`, run.serial)
	return true
}

// erase commits a deletion and has the database purge what is left of it.
func (s *store) erase(ctx context.Context, deletion func(*executor)) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	if err := s.writes.transact(ctx, deletion); err != nil {
		return err
	}
	s.erased.Store(true)
	return s.clean(ctx, s.dialect.Purge)
}

// rebuild finishes the work of earlier deletions, if there were any.
func (s *store) rebuild(ctx context.Context) error {
	if !s.erased.Swap(false) {
		return nil
	}
	return errors.Join(s.clean(ctx, s.dialect.Rebuild), s.clean(ctx, s.dialect.Purge))
}

// clean keeps out of the writers' queue, since it may have to wait for a reader elsewhere.
func (s *store) clean(ctx context.Context, work func(context.Context, *sql.DB) error) error {
	if work == nil {
		return nil
	}
	if err := s.reads.do(ctx, func(db *executor) { db.fail(work(db.ctx, s.reads.DB)) }); err != nil {
		return fault.Wrap(err, fault.Store, "the rows are deleted, but their content may still be in the database's files")
	}
	return nil
}

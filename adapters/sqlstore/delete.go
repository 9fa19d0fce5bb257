package sqlstore

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
)

func (s *store) DeleteRun(ctx context.Context, tenant, runID string) error {
	return s.remove(ctx, func(db *executor, run *runRow) {
		if *run = db.findRun(tenant, runID); !s.deleteUnowned(db, *run) {
			db.fail(errRunBusy(runID))
		}
	})
}

func (s *store) DeleteSession(ctx context.Context, tenant, sessionID string) error {
	ids := []any{[]byte(tenant), []byte(sessionID)}
	return s.remove(ctx, func(db *executor, run *runRow) {
		var serial int64
		found := db.one(`DELETE FROM praxo_sessions WHERE tenant = $1 AND id = $2 RETURNING serial`, ids, &serial)
		// Memory can be put under a session that was never stored, and must be deletable too.
		remembered := db.forget(tenant, sessionID)
		if charged := db.deleteSums(tenant, sessionID); !found {
			if !remembered && !charged {
				db.fail(errNoSession(sessionID))
			}
			return
		}
		unfinished := db.one(`SELECT `+ownershipColumns+`, r.serial, r.id FROM praxo_runs r
			WHERE r.session = $1 AND r.status IN ('running', 'paused')`, []any{serial}, append(run.owner.targets(), &run.serial, &run.RunID)...)
		if unfinished && !s.deleteUnowned(db, *run) {
			db.fail(fault.New(fault.SessionBusy, "run %q of session %q has an owner that is still at work", run.RunID, sessionID))
		}
		db.exec(`DELETE FROM praxo_journal WHERE run IN (SELECT serial FROM praxo_runs WHERE session = $1)`, serial)
		db.exec(`DELETE FROM praxo_runs WHERE session = $1`, serial)
		db.exec(`DELETE FROM praxo_messages WHERE session = $1`, serial)
		db.exec(`DELETE FROM praxo_files WHERE session = $1`, serial)
	})
}

// deleteUnowned removes a run, its journal and the files that only it has, unless it has a living owner.
func (s *store) deleteUnowned(db *executor, run runRow) bool {
	if s.ownerAlive(run.owner) || !db.exec(`DELETE FROM praxo_runs WHERE `+stillUnowned, run.serial, run.owner.token, run.owner.current) {
		return false
	}
	db.exec(`DELETE FROM praxo_journal WHERE run = $1`, run.serial)
	db.exec(`DELETE FROM praxo_files WHERE run = $1 AND kept = 0`, run.serial)
	return true
}

// remove commits a deletion, and purges what is left of it. The deletion names the run that may have had an owner.
func (s *store) remove(ctx context.Context, deletion func(*executor, *runRow)) error {
	var run runRow
	if err := s.transact(ctx, func(db *executor) { deletion(db, &run) }); err != nil {
		return err
	}
	s.forgetOwner(ctx, run.owner)
	return s.purge(ctx)
}

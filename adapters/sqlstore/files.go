package sqlstore

import (
	"context"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// A file's row is its run's, and is deleted with that run, until a message of the session has it: then it is kept.
// Two runs never share a row that is not kept, so a deletion need not look for other users.

// addFiles stores the files of a batch. The lease must not have ended in this write yet.
func (l *lease) addFiles(w *write, files []core.StoredFile) {
	for _, file := range files {
		if file.Data != "" {
			w.add(`INSERT INTO praxo_files (session, digest, run, kept, data) SELECT session, $2, serial, 0, $3
				FROM praxo_runs WHERE lease = $1 AND lease <> 0 ON CONFLICT DO NOTHING`, l.token, file.Digest, []byte(file.Data))
		}
		if file.Kept {
			w.add(`UPDATE praxo_files SET kept = 1 WHERE (session, run) = (SELECT session, serial FROM praxo_runs
				WHERE lease = $1 AND lease <> 0) AND digest = $2`, l.token, file.Digest)
		}
	}
}

// importFiles stores the files of a new session, which no run has brought.
func (w *write) importFiles(session wire.SessionRef, files []core.StoredFile) {
	for _, file := range files {
		w.add(`INSERT INTO praxo_files (session, digest, run, kept, data) SELECT serial, $3, 0, 1, $4
			FROM praxo_sessions WHERE tenant = $1 AND id = $2`, []byte(session.TenantID), []byte(session.ID), file.Digest, []byte(file.Data))
	}
}

func (s *store) File(ctx context.Context, tenant, sessionID, digest string) (string, error) {
	return fetch(ctx, s, func(db *executor) string {
		var data []byte
		if !db.one(`SELECT (SELECT data FROM praxo_files WHERE session = s.serial AND digest = $3 LIMIT 1)
			FROM praxo_sessions s WHERE tenant = $1 AND id = $2`, []any{[]byte(tenant), []byte(sessionID), digest}, &data) {
			db.fail(errNoSession(sessionID))
		}
		return string(data)
	})
}

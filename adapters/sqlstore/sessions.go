package sqlstore

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (s *store) CreateSession(ctx context.Context, session wire.SessionRef, messages []wire.JSON, seal string, files ...core.StoredFile) error {
	if err := checkIDs(session.TenantID, session.ID); err != nil {
		return err
	}
	w := &write{session: session, explain: func(*executor) error {
		return fault.New(fault.SessionConflict, "session %q exists already", session.ID)
	}}
	w.openSession(session, `praxo_refuse()`)
	w.extendSession(session, messages, seal)
	w.importFiles(session, files)
	return s.commit(ctx, w)
}

// openSession adds an empty session. If there is one already, its time of change becomes the expression ifTaken.
func (w *write) openSession(session wire.SessionRef, ifTaken string) {
	w.add(`INSERT INTO praxo_sessions (tenant, id, workspace, message_count, created_at, updated_at)
		VALUES ($1, $2, $3, 0, {now}, {now}) ON CONFLICT (tenant, id) DO UPDATE SET updated_at = `+ifTaken,
		[]byte(session.TenantID), []byte(session.ID), []byte(session.WorkspaceID))
}

// insertMessages holds the statement for each number of messages. Each comes with how many follow it.
var insertMessages = forEachCount(func(count int) string {
	return `INSERT INTO praxo_messages (session, seq, message) SELECT s.serial, s.message_count - v.column1, v.column2
		FROM praxo_sessions s, (` + values(count, 3, "BIGINT", "{bytes}") + `) v WHERE s.tenant = $1 AND s.id = $2`
})

// extendSession appends messages, and replaces the seal unless the new one is empty.
func (w *write) extendSession(session wire.SessionRef, messages []wire.JSON, seal string) {
	tenant, id, following := []byte(session.TenantID), []byte(session.ID), len(messages)
	w.add(`UPDATE praxo_sessions SET message_count = message_count + $3, updated_at = {now},
		seal = CASE length(CAST($4 AS {bytes})) WHEN 0 THEN seal ELSE $4 END WHERE tenant = $1 AND id = $2`, tenant, id, len(messages), []byte(seal))
	for chunk := range slices.Chunk(messages, rowsPerInsert) {
		args := append(make([]any, 0, 2+2*len(chunk)), tenant, id)
		for _, message := range chunk {
			following--
			args = append(args, following, []byte(message))
		}
		w.add(insertMessages(len(chunk)), args...)
	}
}

// incarnation differs for a session that is made again under its id, even in a database restored from a backup.
const incarnation = `s.serial + s.created_at`

// sessionRow is a stored session, as it is scanned.
type sessionRow struct {
	core.SessionInfo
	created, updated int64
}

func (db *executor) sessionColumns() string {
	return `s.tenant, s.id, s.workspace, s.message_count, ` + db.sinceFormat2("s.seal") + `, ` + incarnation + `, s.created_at, s.updated_at`
}

func (r *sessionRow) targets() []any {
	return []any{&r.TenantID, &r.ID, &r.WorkspaceID, &r.MessageCount, &r.Seal, &r.Incarnation, &r.created, &r.updated}
}

func (r *sessionRow) info() core.SessionInfo {
	r.CreatedAt, r.UpdatedAt = instant(r.created), instant(r.updated)
	return r.SessionInfo
}

func (s *store) Session(ctx context.Context, tenant, sessionID string) (core.SessionInfo, []wire.JSON, error) {
	return s.SessionAfter(ctx, tenant, sessionID, 0, 0)
}

func (s *store) SessionAfter(ctx context.Context, tenant, sessionID string, known int64, count int) (core.SessionInfo, []wire.JSON, error) {
	var row sessionRow
	messages, err := fetch(ctx, s, func(db *executor) []wire.JSON {
		if !db.one(`SELECT `+db.sessionColumns()+` FROM praxo_sessions s WHERE tenant = $1 AND id = $2`,
			[]any{[]byte(tenant), []byte(sessionID)}, row.targets()...) {
			db.fail(errNoSession(sessionID))
		}
		messages, skipped := []wire.JSON{}, max(count, 0)
		if row.Incarnation != known || row.MessageCount < count {
			skipped = 0
		}
		if skipped == row.MessageCount {
			return messages
		}
		// Messages are only ever appended, so the first MessageCount go with this description.
		var message string
		db.each(`SELECT message FROM praxo_messages WHERE seq > $4 AND seq <= $5 AND
			session = (SELECT serial FROM praxo_sessions s WHERE tenant = $1 AND id = $2 AND `+incarnation+` = $3) ORDER BY seq`,
			[]any{[]byte(tenant), []byte(sessionID), row.Incarnation, skipped, row.MessageCount},
			[]any{&message}, func() { messages = append(messages, wire.JSON(message)) })
		if len(messages) == 0 {
			db.fail(errNoSession(sessionID)) // deleted between the two queries
		}
		return messages
	})
	if err != nil {
		return core.SessionInfo{}, nil, err
	}
	return row.info(), messages, nil
}

func errNoSession(sessionID string) error {
	return fault.New(fault.SessionNotFound, "there is no session %.200q under this tenant id", sessionID)
}

func (s *store) Sessions(ctx context.Context, tenant string, page core.Page) ([]core.SessionInfo, error) {
	args := parameters{[]byte(tenant)}
	clause, err := args.page(page)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, s, func(db *executor) []core.SessionInfo {
		sessions := []core.SessionInfo{}
		var row sessionRow
		db.each(`SELECT `+db.sessionColumns()+` FROM praxo_sessions s WHERE tenant = $1 ORDER BY updated_at DESC, serial DESC`+clause,
			args, row.targets(), func() { sessions = append(sessions, row.info()) })
		return sessions
	})
}

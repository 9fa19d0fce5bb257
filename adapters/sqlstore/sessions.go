package sqlstore

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// insertSession takes sessionValues, and lacks only what to do about a conflict.
const insertSession = `INSERT INTO praxo_sessions (tenant, id, workspace, message_count, created_at, updated_at)
	VALUES ($1, $2, $3, $4, {now}, {now}) ON CONFLICT (tenant, id)`

func sessionValues(session wire.SessionRef, messages int) []any {
	return []any{[]byte(session.TenantID), []byte(session.ID), []byte(session.WorkspaceID), messages}
}

func (s *store) CreateSession(ctx context.Context, session wire.SessionRef, messages []wire.JSON) error {
	if err := checkIDs(session.TenantID, session.ID); err != nil {
		return err
	}
	return s.writes.transact(ctx, func(db *executor) {
		var serial int64
		if !db.one(insertSession+` DO NOTHING RETURNING serial`, sessionValues(session, len(messages)), &serial) {
			db.fail(fault.New(fault.SessionConflict, "session %q exists already", session.ID))
		}
		db.addMessages(serial, 0, messages)
	})
}

// addMessages appends to a session that holds count messages.
func (db *executor) addMessages(session int64, count int, messages []wire.JSON) {
	for chunk := range slices.Chunk(messages, rowsPerInsert) {
		args := make([]any, 0, 3*len(chunk))
		for _, message := range chunk {
			count++
			args = append(args, session, count, []byte(message))
		}
		db.exec(`INSERT INTO praxo_messages (session, seq, message) `+values(len(chunk), 1, "BIGINT", "BIGINT", "{bytes}"), args...)
	}
}

// selectSessions gives those of a tenant's sessions that the clauses select. The tenant is $1.
func (db *executor) selectSessions(clauses string, args ...any) []core.SessionInfo {
	sessions := []core.SessionInfo{}
	var info core.SessionInfo
	var created, updated int64
	db.each(`SELECT tenant, id, workspace, message_count, created_at, updated_at FROM praxo_sessions WHERE tenant = $1 `+clauses,
		args, []any{&info.TenantID, &info.ID, &info.WorkspaceID, &info.MessageCount, &created, &updated}, func() {
			info.CreatedAt, info.UpdatedAt = instant(created), instant(updated)
			sessions = append(sessions, info)
		})
	return sessions
}

func (s *store) Session(ctx context.Context, tenant, sessionID string) (core.SessionInfo, []wire.JSON, error) {
	var info core.SessionInfo
	var messages []wire.JSON
	err := s.reads.do(ctx, func(db *executor) {
		sessions := db.selectSessions(`AND id = $2`, []byte(tenant), []byte(sessionID))
		if len(sessions) == 0 {
			db.fail(errNoSession(sessionID))
			return
		}
		// Messages are only ever appended, so the first MessageCount go with this description.
		info, messages = sessions[0], []wire.JSON{}
		var message string
		db.each(`SELECT message FROM praxo_messages WHERE seq <= $4 AND
			session = (SELECT serial FROM praxo_sessions WHERE tenant = $1 AND id = $2 AND created_at = $3) ORDER BY seq`,
			[]any{[]byte(tenant), []byte(sessionID), info.CreatedAt.UnixMicro(), info.MessageCount},
			[]any{&message}, func() { messages = append(messages, wire.JSON(message)) })
		if len(messages) == 0 && info.MessageCount > 0 {
			db.fail(errNoSession(sessionID)) // deleted between the two queries
		}
	})
	if err != nil {
		return core.SessionInfo{}, nil, err
	}
	return info, messages, nil
}

func errNoSession(sessionID string) error {
	return fault.New(fault.SessionNotFound, "there is no session %.200q", sessionID)
}

func (s *store) Sessions(ctx context.Context, tenant string, page core.Page) ([]core.SessionInfo, error) {
	args := parameters{[]byte(tenant)}
	clause, err := args.page(page)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, s.reads, func(db *executor) []core.SessionInfo {
		return db.selectSessions(`ORDER BY updated_at DESC, serial DESC`+clause, args...)
	})
}

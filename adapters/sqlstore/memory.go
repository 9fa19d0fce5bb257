package sqlstore

import (
	"context"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

// These share an index entry with two ids, and PostgreSQL's holds 2704 bytes.
const (
	maxTimeBytes     = 256 // a record's CreatedAt, which may be any text
	maxSubagentBytes = 320
)

func (s *store) Put(ctx context.Context, tenant, session string, record wire.MemoryRecord) (stored wire.MemoryRecord, err error) {
	// A subagent's memory is kept under its session's id, a NUL and its name, which has room of its own.
	id, subagent, _ := strings.Cut(session, "\x00")
	if err := checkIDs(tenant, id); err != nil {
		return stored, err
	}
	if len(subagent) > maxSubagentBytes {
		return stored, fault.New(fault.InvalidArgument, "the subagent's name %.40q... has %d bytes; a store takes at most %d", subagent, len(subagent), maxSubagentBytes)
	}
	w := new(write)
	if record, err = w.remember(tenant, session, record); err == nil {
		err = s.commit(ctx, w)
	}
	if err != nil {
		return stored, err
	}
	return record, nil
}

// remember stores a record beside its folded content, since no database folds case as Unicode does.
func (w *write) remember(tenant, session string, record wire.MemoryRecord) (wire.MemoryRecord, error) {
	if len(record.CreatedAt) > maxTimeBytes {
		return record, fault.New(fault.InvalidArgument, "a memory record's createdAt has %d bytes; a store takes at most %d", len(record.CreatedAt), maxTimeBytes)
	}
	record, err := memory.Complete(record, time.Now())
	w.add(`INSERT INTO praxo_memory (tenant, session_id, time_key, folded, id, frame, created_at, content, metadata)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		[]byte(tenant), []byte(session), []byte(memory.SortKey(record.CreatedAt)), []byte(memory.Fold(record.Content)),
		[]byte(record.ID), []byte(record.Frame), []byte(record.CreatedAt), []byte(record.Content), []byte(record.Metadata))
	return record, err
}

// forget deletes a session's memory, and reports whether it had any. The range also holds its subagents', whose ids
// go on with a NUL.
func (db *executor) forget(tenant, sessionID string) bool {
	return db.exec(`DELETE FROM praxo_memory WHERE tenant = $1 AND session_id >= $2 AND session_id < $3`,
		[]byte(tenant), []byte(sessionID), []byte(sessionID+"\x01"))
}

func (s *store) Search(ctx context.Context, tenant, session, query string, limit int) ([]wire.MemoryRecord, error) {
	args := parameters{[]byte(tenant), []byte(session), []byte(memory.Fold(query))}
	page, err := args.page(core.Page{Limit: max(limit, 0)})
	if err != nil {
		return nil, err
	}
	return fetch(ctx, s, func(db *executor) (records []wire.MemoryRecord) {
		var r wire.MemoryRecord
		db.each(`SELECT id, frame, created_at, content, metadata FROM praxo_memory
			WHERE tenant = $1 AND session_id = $2 AND {holds} ORDER BY time_key DESC, serial DESC`+page,
			args, []any{&r.ID, &r.Frame, &r.CreatedAt, &r.Content, &r.Metadata}, func() { records = append(records, r) })
		return records
	})
}

package store

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

type memoryBox struct {
	core.Memory
	owner
}

var _ bridge.Counted = (*memoryBox)(nil)

//export prx_memory_new
func prx_memory_new(anyFrame C.int, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*memoryBox, error) {
		owner, err := newOwner(func() {})
		return &memoryBox{&memory.Store{AnyFrame: anyFrame != 0}, owner}, err
	})
}

//export prx_memory_free
func prx_memory_free(h handle) { bridge.Free[*memoryBox](h) }

// withMemory gives the work of an export: to run body on one session's part of a memory that cannot close meanwhile.
func withMemory(h handle, tenantText, sessionText *C.prx_str, body func(m core.Memory, tenant, session string) (string, error)) func() (string, error) {
	return bridge.With(h, "memory", func(m *memoryBox) (string, error) {
		tenant, tenantErr := bridge.OptionalText("the tenant's id", tenantText)
		session, sessionErr := bridge.RequiredText("the session's id", sessionText)
		if err := cmp.Or(tenantErr, sessionErr); err != nil {
			return "", err
		}
		return body(m, tenant, session)
	})
}

func appendMemoryRecord(m wire.MemoryRecord, dst []byte) []byte {
	return wire.Open(dst).String("id", m.ID).String("frame", m.Frame).String("content", m.Content).
		Raw("metadata", m.Metadata).String("createdAt", m.CreatedAt).Close()
}

//export prx_memory_put
func prx_memory_put(h handle, tenant, session, text *C.prx_str, out, errorOut *handle) status {
	return bridge.OfferText(out, errorOut, withMemory(h, tenant, session, func(m core.Memory, tenant, session string) (string, error) {
		record, err := bridge.ReadRequired("the record", text, bridge.Decoded[wire.MemoryRecord]("record"))
		if err == nil {
			record, err = m.Put(context.Background(), tenant, session, record)
		}
		return string(appendMemoryRecord(record, nil)), err
	}))
}

//export prx_memory_search
func prx_memory_search(h handle, tenant, session, data *C.prx_str, length uintptr, limit C.int64_t, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withMemory(h, tenant, session, func(m core.Memory, tenant, session string) (string, error) {
		query, err := bridge.BorrowText("the query", data, length, jsontext.Limits{})
		if err != nil {
			return "", err
		}
		// A copy, because a database's driver may hold its arguments after a timeout.
		records, err := m.Search(context.Background(), tenant, session, strings.Clone(query), int(limit))
		return bridge.ListJSON(records, appendMemoryRecord), err
	}))
}

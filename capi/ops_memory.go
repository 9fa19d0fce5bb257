package main

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

type memoryBox struct {
	core.Memory
	*holders
}

//export prx_memory_new
func prx_memory_new(anyFrame C.int, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*memoryBox, error) {
		return &memoryBox{&memory.Store{AnyFrame: anyFrame != 0}, newHolders(func() {})}, nil
	})
}

//export prx_memory_free
func prx_memory_free(h handle) { free[*memoryBox](h) }

// onShelf runs body on one session's part of a memory that cannot close meanwhile.
func onShelf(h handle, tenantText, sessionText *C.prx_str, body func(m core.Memory, tenant, session string) (string, error)) (string, error) {
	m, err := hold[*memoryBox](h, "memory")
	if err != nil {
		return "", err
	}
	defer m.release()
	tenant, tenantErr := optionalText("the tenant's id", tenantText)
	session, sessionErr := requiredText("the session's id", sessionText)
	if err := cmp.Or(tenantErr, sessionErr); err != nil {
		return "", err
	}
	return body(m, tenant, session)
}

func readMemoryRecord(r *wire.Reader, text string) (m wire.MemoryRecord) {
	fields{
		"id": &m.ID, "frame": &m.Frame, "content": &m.Content, "metadata": &m.Metadata, "createdAt": &m.CreatedAt,
	}.read(r, "a record", text)
	return m
}

func appendMemoryRecord(m wire.MemoryRecord, dst []byte) []byte {
	return wire.Open(dst).String("id", m.ID).String("frame", m.Frame).String("content", m.Content).
		Raw("metadata", m.Metadata).String("createdAt", m.CreatedAt).Close()
}

//export prx_memory_put
func prx_memory_put(h handle, tenant, session, text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return offerText(out, errorOut, func() (string, error) {
		return onShelf(h, tenant, session, func(m core.Memory, tenant, session string) (string, error) {
			record, err := readRequired("the record", text, readMemoryRecord)
			if err == nil {
				record, err = m.Put(context.Background(), tenant, session, record)
			}
			return string(appendMemoryRecord(record, nil)), err
		})
	})
}

//export prx_memory_search
func prx_memory_search(h handle, tenant, session, data *C.prx_str, length C.size_t, limit C.int64_t, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		return onShelf(h, tenant, session, func(m core.Memory, tenant, session string) (string, error) {
			query, err := borrowedText("the query", data, length, jsontext.Limits{})
			if err != nil {
				return "", err
			}
			// A copy, because a database's driver may hold its arguments after a timeout.
			records, err := m.Search(context.Background(), tenant, session, strings.Clone(query), int(limit))
			return listJSON(records, appendMemoryRecord), err
		})
	})
}

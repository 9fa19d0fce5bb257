package main

// #include "px_bridge.h"
import "C"

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/checkpoint"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

// prx_px_memory_complete supplies what a record lacks, and moves its texts to the arena.
//
//export prx_px_memory_complete
func prx_px_memory_complete(arena *C.PxArena, record *C.PxMemoryRecord) C.prx_address {
	return pxCode(func() error {
		whole, err := memory.CompleteAnyFrame(wire.MemoryRecord{ID: pxText(record.id), CreatedAt: pxText(record.created_at)}, time.Now())
		if err != nil {
			return err
		}
		record.id, record.created_at = pxString(arena, whole.ID), pxString(arena, whole.CreatedAt)
		for _, text := range []**C.char{&record.session, &record.frame, &record.content} {
			*text = pxString(arena, pxText(*text))
		}
		return nil
	})
}

//export prx_px_memory_search
func prx_px_memory_search(arena *C.PxArena, first *C.PxMemoryRecord, count C.size_t, session, query *C.prx_str, limit C.int, out **C.PxMemoryRecord) C.size_t {
	return pxTry(func() (found C.size_t, _ error) {
		// The caller may have changed the records since the last search, so nothing can be kept from it.
		var own []*C.PxMemoryRecord
		records, wanted := pxList(first, count), pxText(session)
		for i := range records {
			if pxView(records[i].session) == wanted {
				own = append(own, &records[i])
			}
		}
		matches := memory.Match(own, func(record *C.PxMemoryRecord) (content, createdAt string) {
			return pxView(record.content), pxView(record.created_at)
		}, pxText(query), int(limit))
		*out, found = pxMap(arena, matches, func(record *C.PxMemoryRecord) C.PxMemoryRecord { return *record })
		return found, nil
	})
}

// pxListed reports whether the caller's allowlist has a kind.
func pxListed(given *C.PxAllowlist, name string) bool {
	return slices.ContainsFunc(pxList(given.kinds, given.len), func(kind *C.char) bool { return pxView(kind) == name })
}

// pxAllowlist gives the core's allowlist for the caller's. NULL allows nothing.
func pxAllowlist(given *C.PxAllowlist) *checkpoint.Allowlist {
	var allowlist checkpoint.Allowlist
	if given != nil {
		for _, kind := range pxTexts(given.kinds, given.len) {
			_ = allowlist.Register(kind) // a kind that cannot be registered stays forbidden
		}
	}
	return &allowlist
}

//export prx_px_checkpoint_register
func prx_px_checkpoint_register(arena *C.PxArena, allowlist *C.PxAllowlist, kind *C.prx_str) C.prx_address {
	return pxCode(func() error {
		name := pxText(kind)
		err := new(checkpoint.Allowlist).Register(name)
		if err == nil && !pxListed(allowlist, name) {
			pxAppendText(arena, &allowlist.kinds, &allowlist.len, name)
		}
		return err
	})
}

//export prx_px_checkpoint_marshal
func prx_px_checkpoint_marshal(arena *C.PxArena, allowlist *C.PxAllowlist, kind *C.prx_str, v *C.PxValue, out **C.char) C.prx_address {
	return pxCode(func() error {
		value, err := pxJSON(v)
		if err != nil {
			return fault.Wrap(err, fault.Checkpoint, "checkpoint value")
		}
		envelope, err := pxAllowlist(allowlist).Marshal(pxText(kind), wire.JSON(value))
		if err == nil {
			*out = pxString(arena, string(envelope))
		}
		return err
	})
}

//export prx_px_checkpoint_unmarshal
func prx_px_checkpoint_unmarshal(arena *C.PxArena, allowlist *C.PxAllowlist, data *C.prx_str, out **C.PxValue) C.prx_address {
	return pxCode(func() error {
		envelope, err := pxAllowlist(allowlist).Unmarshal(wire.JSON(C.GoString(data)))
		if err != nil {
			return err
		}
		if *out, err = pxParse(arena, string(envelope.Data)); err != nil {
			return fault.Wrap(err, fault.Checkpoint, "checkpoint value")
		}
		return nil
	})
}

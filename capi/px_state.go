package main

// #include "px_bridge.h"
import "C"

import (
	"context"
	"slices"
	"strconv"
	"strings"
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
	return pxTry(func() (found C.size_t, err error) {
		// The caller may have changed the records since the last search, so a new store orders those that match.
		// There, a record's id is its place in the caller's array.
		records, wanted, store := pxList(first, count), pxText(session), memory.Store{AnyFrame: true}
		folded := memory.Fold(pxText(query))
		for i, record := range records {
			if pxText(record.session) != wanted || !strings.Contains(memory.Fold(pxText(record.content)), folded) {
				continue
			}
			entry := wire.MemoryRecord{ID: strconv.Itoa(i), Content: pxText(record.content), CreatedAt: pxText(record.created_at)}
			if _, err := store.Put(context.Background(), "", wanted, entry); err != nil {
				return 0, err
			}
		}
		matches, err := store.Search(context.Background(), "", wanted, pxText(query), int(limit))
		*out, found = pxMap(arena, matches, func(match wire.MemoryRecord) C.PxMemoryRecord {
			place, _ := strconv.Atoi(match.ID) // it came from Itoa
			return records[place]
		})
		return found, err
	})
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
		if err == nil && !slices.Contains(pxTexts(allowlist.kinds, allowlist.len), name) {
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

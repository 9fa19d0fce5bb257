package dropin

// #include "dropin.h"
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
func prx_px_memory_complete(arena *C.PxArena, record *C.PxMemoryRecord) address {
	return giveCode(func() error {
		whole, err := memory.CompleteAnyFrame(wire.MemoryRecord{ID: copyText(record.id), CreatedAt: copyText(record.created_at)}, time.Now())
		if err != nil {
			return err
		}
		record.id, record.created_at = arenaText(arena, whole.ID), arenaText(arena, whole.CreatedAt)
		for _, text := range []**C.char{&record.session, &record.frame, &record.content} {
			*text = arenaText(arena, copyText(*text))
		}
		return nil
	})
}

//export prx_px_memory_search
func prx_px_memory_search(arena *C.PxArena, first *C.PxMemoryRecord, count C.size_t, session, query *C.prx_str, limit C.int, out **C.PxMemoryRecord) C.size_t {
	return orZero(func() (found C.size_t, _ error) {
		// The caller may have changed the records since the last search, so nothing can be kept from it.
		var own []*C.PxMemoryRecord
		records, wanted := borrowList(first, count), copyText(session)
		for i := range records {
			if borrowText(records[i].session) == wanted {
				own = append(own, &records[i])
			}
		}
		matches := memory.Match(own, func(record *C.PxMemoryRecord) (content, createdAt string) {
			return borrowText(record.content), borrowText(record.created_at)
		}, copyText(query), int(limit))
		*out, found = arenaList(arena, matches, func(record *C.PxMemoryRecord) C.PxMemoryRecord { return *record })
		return found, nil
	})
}

// readAllowlist gives the core's allowlist for the caller's. NULL allows nothing.
func readAllowlist(given *C.PxAllowlist) *checkpoint.Allowlist {
	var allowlist checkpoint.Allowlist
	if given != nil {
		for _, kind := range copyTexts(given.kinds, given.len) {
			_ = allowlist.Register(kind) // a kind that cannot be registered stays forbidden
		}
	}
	return &allowlist
}

//export prx_px_checkpoint_register
func prx_px_checkpoint_register(arena *C.PxArena, allowlist *C.PxAllowlist, kind *C.prx_str) address {
	return giveCode(func() error {
		name := copyText(kind)
		err := new(checkpoint.Allowlist).Register(name)
		same := func(listed *C.char) bool { return borrowText(listed) == name }
		if err == nil && !slices.ContainsFunc(borrowList(allowlist.kinds, allowlist.len), same) {
			appendText(arena, &allowlist.kinds, &allowlist.len, name)
		}
		return err
	})
}

//export prx_px_checkpoint_marshal
func prx_px_checkpoint_marshal(arena *C.PxArena, allowlist *C.PxAllowlist, kind *C.prx_str, v *C.PxValue, out **C.char) address {
	return giveCode(func() error {
		value, err := stringify(v)
		if err != nil {
			return fault.Wrap(err, fault.Checkpoint, "checkpoint value")
		}
		envelope, err := readAllowlist(allowlist).Marshal(copyText(kind), wire.JSON(value))
		if err == nil {
			*out = arenaText(arena, string(envelope))
		}
		return err
	})
}

//export prx_px_checkpoint_unmarshal
func prx_px_checkpoint_unmarshal(arena *C.PxArena, allowlist *C.PxAllowlist, data *C.prx_str, out **C.PxValue) address {
	return giveCode(func() error {
		envelope, err := readAllowlist(allowlist).Unmarshal(wire.JSON(C.GoString(data)))
		if err != nil {
			return err
		}
		if *out, err = parse(arena, string(envelope.Data)); err != nil {
			return fault.Wrap(err, fault.Checkpoint, "checkpoint value")
		}
		return nil
	})
}

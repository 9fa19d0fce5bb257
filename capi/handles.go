package main

// #include "bridge.h"
import "C"

import (
	"sync"
	"sync/atomic"
	"unsafe"

	pointer "github.com/mattn/go-pointer"

	"github.com/libpraxo/libpraxo/core/fault"
)

// A handle is a number that is never used again, mapped to go-pointer's entry. go-pointer's own pointers cannot be
// handles: malloc reuses them at once, and freeing a stale one aborts the process.
type handle = C.prx_handle

// firstHandle lies above every address and every small number that a confused caller might pass.
const firstHandle = 1 << 56

var (
	lastHandle atomic.Uint64
	shards     [C.PRX_SHARDS]shard
)

type shard struct {
	sync.Mutex
	entries map[handle]unsafe.Pointer
	_       [48]byte // a cache line each
}

// slot is what an entry holds. Making an entry takes a malloc and go-pointer's one lock, so each shard keeps its
// last for the next handle.
type slot struct{ value any }

func shardOf(h handle) (_ *shard, spare *unsafe.Pointer) {
	return &shards[h%C.PRX_SHARDS], &C.prx_spare_entries[h%C.PRX_SHARDS][0]
}

// slotOf gives an entry's slot, or an empty one for nil.
func slotOf(entry unsafe.Pointer) *slot {
	if found, ok := pointer.Restore(entry).(*slot); ok {
		return found
	}
	return &slot{}
}

// newHandle keeps a value until dropHandle.
func newHandle(value any) handle {
	h := handle(firstHandle + lastHandle.Add(1))
	s, spare := shardOf(h)
	s.Lock()
	defer s.Unlock()
	if s.entries == nil {
		s.entries = map[handle]unsafe.Pointer{}
	}
	if entry := *spare; entry != nil {
		slotOf(entry).value, s.entries[h], *spare = value, entry, nil
	} else {
		s.entries[h] = pointer.Save(&slot{value})
	}
	return h
}

// lookup gives the value behind a handle. what names the type that it must have.
func lookup[T any](h handle, what string) (T, error) {
	s, _ := shardOf(h)
	s.Lock()
	kept := slotOf(s.entries[h]).value
	s.Unlock()
	value, ok := kept.(T)
	switch {
	case ok:
		return value, nil
	case h == 0:
		return value, fault.New(fault.InvalidHandle, "the %s is NULL", what)
	case kept != nil:
		return value, fault.New(fault.InvalidHandle, "the handle is no %s, but of another type", what)
	}
	return value, errFreed(what)
}

func errFreed(what string) error {
	return fault.New(fault.InvalidHandle, "the %s was freed, or is no handle", what)
}

// dropHandle forgets a handle if it is alive and of type T, and then gives its value.
func dropHandle[T any](h handle) (value T, ok bool) {
	s, spare := shardOf(h)
	s.Lock()
	defer s.Unlock()
	entry := s.entries[h]
	kept := slotOf(entry)
	if value, ok = kept.value.(T); !ok {
		return value, false
	}
	delete(s.entries, h)
	if kept.value = nil; *spare == nil {
		*spare = entry
	} else {
		pointer.Unref(entry)
	}
	return value, true
}

// giveHandle is the body of an export whose output is a new handle.
func giveHandle[T any](out, errorOut *handle, build func() (T, error)) C.praxo_status {
	return giveValue(out, errorOut, func() (handle, error) {
		value, err := build()
		if err != nil {
			return 0, err
		}
		return newHandle(value), nil
	})
}

// free is the body of a free function: it drops the handle and releases its value.
func free[T interface{ release() }](h handle) {
	_ = fault.Guard(func() {
		if value, ok := dropHandle[T](h); ok {
			value.release()
		}
	})
}

// get is the body of a getter: it gives the zero value for a bad handle.
func get[T, V any](h handle, read func(T) V) (value V) {
	_ = fault.Guard(func() {
		if found, err := lookup[T](h, "handle"); err == nil {
			value = read(found)
		}
	})
	return value
}

//export prx_live_handles
func prx_live_handles() (n C.size_t) {
	for i := range shards {
		shards[i].Lock()
		n += C.size_t(len(shards[i].entries))
		shards[i].Unlock()
	}
	return n
}

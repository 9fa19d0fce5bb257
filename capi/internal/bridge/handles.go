package bridge

// #include "bridge.h"
import "C"

import (
	"math"
	"sync"
	"unsafe"

	pointer "github.com/mattn/go-pointer"

	"github.com/libpraxo/libpraxo/core/fault"
)

// A handle is a number that is never used again, mapped to go-pointer's entry. go-pointer's own pointers cannot be
// handles: malloc reuses them at once, and freeing a stale one aborts the process.
type handle = uintptr

// A handle's low bits are its row in the table, which is several times as quick to find as a map's key. The others
// count the row's uses, from a number above every address that a confused caller might pass.
const (
	maxRows     = 1 << 30
	firstHandle = 1 << 56
)

var table struct {
	sync.Mutex
	rows   []row
	unused []handle // the next handle of each free row
	live   int
	spares []*slot // those of prx_spare_entries that are in use
}

type row struct {
	handle handle
	entry  unsafe.Pointer
}

// slot is what an entry holds. Entries are reused, because making and freeing one takes two calls into C,
// a tenth of the shortest run.
type slot struct{ value any }

// slotOf gives a handle's slot, or nil if the handle is not alive.
func slotOf(h handle) *slot {
	if i := int(h % maxRows); h != 0 && i < len(table.rows) && table.rows[i].handle == h {
		return pointer.Restore(table.rows[i].entry).(*slot)
	}
	return nil
}

// NewHandle keeps a value until DropHandle.
func NewHandle(value any) handle {
	table.Lock()
	defer table.Unlock()
	h := firstHandle + handle(len(table.rows))
	if n := len(table.unused); n > 0 {
		h, table.unused = table.unused[n-1], table.unused[:n-1]
	} else {
		table.rows = append(table.rows, row{})
	}
	if table.live++; len(table.spares) == 0 {
		table.rows[h%maxRows] = row{h, pointer.Save(&slot{value})}
	} else {
		n := len(table.spares) - 1
		table.rows[h%maxRows], table.spares[n].value = row{h, C.prx_spare_entries[n]}, value
		table.spares = table.spares[:n]
	}
	return h
}

// Lookup gives the value behind a handle. what names the type that it must have.
func Lookup[T any](h handle, what string) (T, error) {
	var kept any
	table.Lock()
	if found := slotOf(h); found != nil {
		kept = found.value
	}
	table.Unlock()
	value, ok := kept.(T)
	switch {
	case ok:
		return value, nil
	case h == 0:
		return value, fault.New(fault.InvalidHandle, "the %s is NULL", what)
	case kept != nil:
		return value, fault.New(fault.InvalidHandle, "the handle is no %s, but of another type", what)
	}
	return value, ErrFreed(what)
}

// Counted is a value that counts its users, and closes after the last.
type Counted interface {
	Hold() bool
	Release()
}

// Hold is Lookup for a Counted value. It stays open until the caller releases it.
func Hold[T Counted](h handle, what string) (T, error) {
	value, err := Lookup[T](h, what)
	if err == nil && !value.Hold() {
		err = ErrFreed(what)
	}
	return value, err
}

// With gives the work of an export: to run build on the value behind a handle. A Counted one cannot close meanwhile.
func With[T, V any](h handle, what string, build func(T) (V, error)) func() (V, error) {
	return func() (none V, err error) {
		value, err := Lookup[T](h, what)
		if err != nil {
			return none, err
		}
		if counted, ok := any(value).(Counted); ok {
			if !counted.Hold() {
				return none, ErrFreed(what)
			}
			defer counted.Release()
		}
		return build(value)
	}
}

// GuardWith is the body of an export that works on a handle as With does, and has no required output.
func GuardWith[T any](h handle, what string, errorOut *handle, body func(T) error) status {
	return Guard(errorOut, func() error {
		_, err := With(h, what, func(value T) (any, error) { return nil, body(value) })()
		return err
	})
}

// ErrFreed is the error for a handle that is not alive.
func ErrFreed(what string) error {
	return fault.New(fault.InvalidHandle, "the %s was freed, or is no handle", what)
}

// DropHandle forgets a handle if it is alive and of type T, and then gives its value.
func DropHandle[T any](h handle) (value T, ok bool) {
	table.Lock()
	defer table.Unlock()
	kept := slotOf(h)
	if kept == nil {
		return value, false
	}
	if value, ok = kept.value.(T); !ok {
		return value, false
	}
	entry := table.rows[h%maxRows].entry
	table.rows[h%maxRows] = row{}
	if table.live--; h < math.MaxInt64-maxRows { // a row whose count is used up is retired
		table.unused = append(table.unused, h+maxRows)
	}
	if kept.value = nil; len(table.spares) < len(C.prx_spare_entries) {
		C.prx_spare_entries[len(table.spares)] = entry
		table.spares = append(table.spares, kept)
	} else {
		pointer.Unref(entry)
	}
	return value, true
}

// GiveHandle is the body of an export whose output is a new handle.
func GiveHandle[T any](out, errorOut *handle, build func() (T, error)) status {
	return GiveValue(out, errorOut, func() (handle, error) {
		value, err := build()
		if err != nil {
			return 0, err
		}
		return NewHandle(value), nil
	})
}

// Free is the body of a free function: it drops the handle and frees its value.
func Free[T interface{ Free() }](h handle) {
	_ = fault.Guard(func() {
		if value, ok := DropHandle[T](h); ok {
			value.Free()
		}
	})
}

// Get is the body of a getter: it gives the zero value for a bad handle.
func Get[T, V any](h handle, read func(T) V) (value V) {
	_ = fault.Guard(func() {
		if found, err := Lookup[T](h, "handle"); err == nil {
			value = read(found)
		}
	})
	return value
}

//export prx_live_handles
func prx_live_handles() C.size_t {
	table.Lock()
	defer table.Unlock()
	return C.size_t(table.live)
}

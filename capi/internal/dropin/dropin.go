// Package dropin exports the px_ functions of praxo_core.h and praxo_value.h, which replace the contract's C Core.
package dropin

// #cgo CFLAGS: -I${SRCDIR}/../../../include -I${SRCDIR}/../bridge -Wall -Wextra -Wno-unused-parameter
// #include "dropin.h"
import "C"

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/fault"
)

// An export can name no type of another package, so these repeat bridge's.
type (
	handle  = uintptr
	address = uintptr
)

// encodedNUL stands for U+0000 in the C Core's strings, which have no length. No valid UTF-8 holds these bytes.
const encodedNUL = "\xc0\x80"

// noMemory is the panic of an allocation that fails. Every export recovers from it.
const noMemory = "the arena is NULL, or there is no memory"

// giveCode is the barrier of an export that gives a code.
func giveCode(body func() error) address {
	if err := bridge.Try(body); err != nil {
		return bridge.AddressOf(staticText(fault.From(err, fault.Internal).Code))
	}
	return 0
}

// orZero is the barrier of an export whose failure is the zero value.
func orZero[T any](body func() (T, error)) (value T) {
	_ = fault.Guard(func() {
		if made, err := body(); err == nil {
			value = made
		}
	})
	return value
}

// giveMemory is orZero for C memory.
func giveMemory[T any](body func() (*T, error)) address { return bridge.AddressOf(orZero(body)) }

// borrowList gives a caller's array without a copy. Only NULL gives nil.
func borrowList[T any](first *T, count C.size_t) []T {
	if first == nil {
		return nil
	}
	return unsafe.Slice(first, count)
}

// copyText copies a caller's text. NULL gives "".
func copyText(text *C.char) string { return strings.ReplaceAll(C.GoString(text), encodedNUL, "\x00") }

// borrowText is copyText without the copy, for a text that is not kept past the call.
func borrowText(text *C.char) string {
	if text == nil {
		return ""
	}
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return strings.ReplaceAll(unsafe.String((*byte)(unsafe.Pointer(text)), length), encodedNUL, "\x00")
}

// copyTexts copies a caller's list of texts. Only NULL gives nil.
func copyTexts(first **C.char, count C.size_t) []string {
	if first == nil {
		return nil
	}
	texts := make([]string, count)
	for i, text := range borrowList(first, count) {
		texts[i] = copyText(text)
	}
	return texts
}

// allocate gives count zero values in the arena. Their address is good even if there are none.
func allocate[T any](arena *C.PxArena, count int) []T {
	var item T
	memory := C.px_arena_alloc(arena, C.size_t(count)*C.size_t(unsafe.Sizeof(item)))
	if memory == nil {
		panic(noMemory)
	}
	return unsafe.Slice((*T)(memory), count)
}

// arenaText copies a text to the arena.
func arenaText(arena *C.PxArena, text string) *C.char {
	text = strings.ReplaceAll(text, "\x00", encodedNUL)
	return writeText(allocate[C.char](arena, len(text)+1), text)
}

// arenaList makes an array in the arena, with an item for each of from.
func arenaList[F, T any](arena *C.PxArena, from []F, convert func(F) T) (*T, C.size_t) {
	items := allocate[T](arena, len(from))
	for i := range from {
		items[i] = convert(from[i])
	}
	return unsafe.SliceData(items), C.size_t(len(items))
}

// appendText adds a text to a list that a struct of the caller's holds.
func appendText(arena *C.PxArena, list ***C.char, count *C.size_t, text string) {
	added := arenaText(arena, text)
	grown := (**C.char)(C.prx_px_reserve(arena, unsafe.Pointer(list), unsafe.Pointer(*list), *count, C.size_t(unsafe.Sizeof(added))))
	if grown == nil {
		panic(noMemory)
	}
	borrowList(grown, *count+1)[*count] = added
	*list, *count = grown, *count+1
}

// statics are the strings in prx_px_statics.
var statics struct {
	sync.Mutex
	used  int
	texts sync.Map // string to *C.char
}

// staticText gives a static string for one of the core's own words: a code, a reason or a kind.
func staticText(word string) *C.char {
	if text, ok := statics.texts.Load(word); ok {
		return text.(*C.char)
	}
	statics.Lock()
	defer statics.Unlock()
	room := C.prx_px_statics[statics.used:]
	text, raced := statics.texts.LoadOrStore(word, writeText(room, word))
	if !raced {
		statics.used += len(word) + 1
	}
	return text.(*C.char)
}

// writeText writes text and a NUL at the start of memory.
func writeText(memory []C.char, text string) *C.char {
	memory[len(text)] = 0
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), len(text)), text)
	return &memory[0]
}

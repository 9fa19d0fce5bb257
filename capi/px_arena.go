package main

// #include "px_bridge.h"
import "C"

import (
	"strings"
	"sync"
	"unsafe"

	"github.com/libpraxo/libpraxo/core/fault"
)

// pxNUL stands for U+0000 in the C Core's strings, which have no length. No valid UTF-8 holds these bytes.
const pxNUL = "\xc0\x80"

// pxNoMemory is the panic of an allocation that fails. Every export recovers from it.
const pxNoMemory = "the arena is NULL, or there is no memory"

// pxCode is the barrier of an export that gives a code.
func pxCode(body func() error) C.prx_address { return addressOf(pxCodeOf(attempt(body))) }

func pxCodeOf(err error) *C.char {
	if err == nil {
		return nil
	}
	return pxStatic(fault.From(err, fault.Internal).Code)
}

// pxTry is the barrier of an export whose failure is the zero value.
func pxTry[T any](body func() (T, error)) (value T) {
	_ = fault.Guard(func() {
		if made, err := body(); err == nil {
			value = made
		}
	})
	return value
}

// pxGive is pxTry for C memory.
func pxGive[T any](body func() (*T, error)) C.prx_address { return addressOf(pxTry(body)) }

// pxList gives a caller's array without a copy. Only NULL gives nil.
func pxList[T any](first *T, count C.size_t) []T {
	if first == nil {
		return nil
	}
	return unsafe.Slice(first, count)
}

// pxText copies a caller's text. NULL gives "".
func pxText(text *C.char) string { return strings.ReplaceAll(C.GoString(text), pxNUL, "\x00") }

// pxView is pxText without the copy, for a text that is not kept past the call.
func pxView(text *C.char) string {
	if text == nil {
		return ""
	}
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return strings.ReplaceAll(unsafe.String((*byte)(unsafe.Pointer(text)), length), pxNUL, "\x00")
}

// pxTexts copies a caller's list of texts. Only NULL gives nil.
func pxTexts(first **C.char, count C.size_t) []string {
	if first == nil {
		return nil
	}
	texts := make([]string, count)
	for i, text := range pxList(first, count) {
		texts[i] = pxText(text)
	}
	return texts
}

// pxMake gives count zero values in the arena. Their address is good even if there are none.
func pxMake[T any](arena *C.PxArena, count int) []T {
	var item T
	memory := C.px_arena_alloc(arena, C.size_t(count)*C.size_t(unsafe.Sizeof(item)))
	if memory == nil {
		panic(pxNoMemory)
	}
	return unsafe.Slice((*T)(memory), count)
}

// pxString copies a text to the arena.
func pxString(arena *C.PxArena, text string) *C.char {
	text = strings.ReplaceAll(text, "\x00", pxNUL)
	return pxFill(pxMake[C.char](arena, len(text)+1), text)
}

// pxMap makes an array in the arena, with an item for each of from.
func pxMap[F, T any](arena *C.PxArena, from []F, convert func(F) T) (*T, C.size_t) {
	items := pxMake[T](arena, len(from))
	for i := range from {
		items[i] = convert(from[i])
	}
	return unsafe.SliceData(items), C.size_t(len(items))
}

// pxAppendText adds a text to a list that a struct of the caller's holds.
func pxAppendText(arena *C.PxArena, list ***C.char, count *C.size_t, text string) {
	added := pxString(arena, text)
	grown := (**C.char)(C.prx_px_reserve(arena, unsafe.Pointer(list), unsafe.Pointer(*list), *count, C.size_t(unsafe.Sizeof(added))))
	if grown == nil {
		panic(pxNoMemory)
	}
	pxList(grown, *count+1)[*count] = added
	*list, *count = grown, *count+1
}

// pxStatics are the strings in prx_px_statics.
var pxStatics struct {
	sync.Mutex
	used  int
	texts sync.Map // string to *C.char
}

// pxStatic gives a static string for one of the core's own words: a code, a reason or a kind.
func pxStatic(word string) *C.char {
	if text, ok := pxStatics.texts.Load(word); ok {
		return text.(*C.char)
	}
	pxStatics.Lock()
	defer pxStatics.Unlock()
	room := C.prx_px_statics[pxStatics.used:]
	text, raced := pxStatics.texts.LoadOrStore(word, pxFill(room, word))
	if !raced {
		pxStatics.used += len(word) + 1
	}
	return text.(*C.char)
}

// pxFill writes text and a NUL at the start of memory.
func pxFill(memory []C.char, text string) *C.char {
	memory[len(text)] = 0
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), len(text)), text)
	return &memory[0]
}

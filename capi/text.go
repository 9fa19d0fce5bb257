package main

// #include "bridge.h"
import "C"

import (
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// optionalText copies a caller's text, which must be UTF-8. NULL gives "".
func optionalText(what string, text *C.prx_str) (string, error) {
	copied := C.GoString((*C.char)(text))
	return copied, checkUTF8(what, copied)
}

// requiredText is optionalText for a text that may not be NULL.
func requiredText(what string, text *C.prx_str) (string, error) {
	if text == nil {
		return "", errNull(what)
	}
	return optionalText(what, text)
}

// borrowed gives a caller's bytes without a copy. The string must not outlive the call.
func borrowed(what string, data *C.prx_str, length C.size_t) (string, error) {
	switch {
	case length == 0:
		return "", nil
	case data == nil:
		return "", errNull(what)
	case length > 1<<40:
		return "", fault.New(fault.InvalidArgument, "the length of %s is %d", what, int64(length))
	}
	return unsafe.String((*byte)(unsafe.Pointer(data)), length), nil
}

func checkUTF8(what, text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	at := 0
	for {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return fault.New(fault.InvalidArgument, "%s is not valid UTF-8, at byte %d", what, at)
		}
		at += size
	}
}

func checkSize(what, text string, limits jsontext.Limits) error {
	if len(text) > limits.MaxBytes() {
		return fault.New(fault.JSONCapacity, "%s has %d bytes; the limit is %d", what, len(text), limits.MaxBytes())
	}
	return nil
}

// readable makes a message from anywhere fit to be a C string.
func readable(message string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "\uFFFD"), "\uFFFD")
}

func addressOf[T any](p *T) C.prx_address { return C.prx_address(uintptr(unsafe.Pointer(p))) }

// texts are the C strings that a handle has given out. Each is made when first asked for, and lives until release.
type texts struct {
	mu    sync.Mutex
	freed bool
	slots [4]struct {
		data   *C.char
		length int
	}
}

func (t *texts) text(slot int, length *C.size_t, build func() string) C.prx_address {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.slots[slot]
	if s.data == nil && !t.freed {
		text := build()
		s.data, s.length = C.CString(text), len(text)
	}
	if length != nil && s.data != nil {
		*length = C.size_t(s.length)
	}
	return addressOf(s.data)
}

func (t *texts) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.freed = true
	for i := range t.slots {
		if s := &t.slots[i]; s.data != nil {
			C.free(unsafe.Pointer(s.data))
			s.data = nil
		}
	}
}

type textBox struct{ texts }

// newText makes a praxo_text.
func newText(text string) handle {
	box := &textBox{}
	box.text(0, nil, func() string { return text })
	return newHandle(box)
}

// giveText is the body of an export whose output is a praxo_text.
func giveText(out, errorOut *handle, build func() (string, error)) C.praxo_status {
	return giveValue(out, errorOut, func() (handle, error) {
		text, err := build()
		if err != nil {
			return 0, err
		}
		return newText(text), nil
	})
}

//export prx_text_data
func prx_text_data(h handle, length *C.size_t) C.prx_address {
	return get(h, func(t *textBox) C.prx_address { return t.text(0, length, nil) })
}

//export prx_text_free
func prx_text_free(h handle) { free[*textBox](h) }

package bridge

// #include "bridge.h"
import "C"

import (
	"cmp"
	"strings"
	"sync"
	"unsafe"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// char is the C.char of any package: cgo makes each its own.
type char interface{ ~int8 | ~uint8 }

func goString[Char char](text *Char) string { return C.GoString((*C.char)(unsafe.Pointer(text))) }

// OptionalText copies a caller's text, which must be UTF-8. NULL gives "".
func OptionalText[Char char](what string, text *Char) (string, error) {
	copied := goString(text)
	return copied, CheckUTF8(what, copied)
}

// RequiredText is OptionalText for a text that may not be NULL.
func RequiredText[Char char](what string, text *Char) (string, error) {
	if text == nil {
		return "", ErrNull(what)
	}
	return OptionalText(what, text)
}

// Borrow gives a caller's bytes without a copy. The string must not outlive the call.
func Borrow[Char char](what string, data *Char, length uintptr) (string, error) {
	switch {
	case length == 0:
		return "", nil
	case data == nil:
		return "", ErrNull(what)
	case length > 1<<40:
		return "", fault.New(fault.InvalidArgument, "the length of %s is %d", what, int64(length))
	}
	return unsafe.String((*byte)(unsafe.Pointer(data)), length), nil
}

// CheckUTF8 refuses a text that is not UTF-8, and says where.
func CheckUTF8(what, text string) error {
	if jsontext.IsUTF8(text) {
		return nil
	}
	return fault.New(fault.InvalidArgument, "%s is not valid UTF-8, at byte %d", what, jsontext.FirstBadByte(text))
}

// CheckSize refuses a text that is longer than the limits allow.
func CheckSize(what, text string, limits jsontext.Limits) error {
	if len(text) > limits.MaxBytes() {
		return fault.New(fault.JSONCapacity, "%s has %d bytes; the limit is %d", what, len(text), limits.MaxBytes())
	}
	return nil
}

// readable makes a message from anywhere fit to be a C string.
func readable(message string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(message, "\x00", "\uFFFD"), "\uFFFD")
}

// AddressOf gives C memory as a number, which Go's collector never looks at.
func AddressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// Texts are the C strings that a handle has given out. Each is made when first asked for, and lives until Free.
type Texts struct {
	mu    sync.Mutex
	freed bool
	slots [7]struct {
		data   *C.char
		length int
	}
}

// Text gives the string in a slot, and its length unless that is nil.
func (t *Texts) Text(slot int, length *uintptr, build func() string) uintptr {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := &t.slots[slot]
	if s.data == nil && !t.freed {
		text := build()
		s.data, s.length = C.CString(text), len(text)
	}
	if length != nil && s.data != nil {
		*length = uintptr(s.length)
	}
	return AddressOf(s.data)
}

// Free frees the strings.
func (t *Texts) Free() {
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

type textBox struct{ Texts }

// NewText makes a praxo_text.
func NewText(text string) handle {
	box := &textBox{}
	box.Text(0, nil, func() string { return text })
	return NewHandle(box)
}

// GiveText is the body of an export whose output is a praxo_text.
func GiveText(out, errorOut *handle, build func() (string, error)) status {
	if out == nil {
		return Guard(errorOut, func() error { return ErrNull("the output") })
	}
	return OfferText(out, errorOut, build)
}

//export prx_text_data
func prx_text_data(h handle, length *uintptr) uintptr {
	return Get(h, func(t *textBox) uintptr { return t.Text(0, length, nil) })
}

//export prx_text_free
func prx_text_free(h handle) { Free[*textBox](h) }

// OfferText is GiveText for an output that the caller need not want.
func OfferText(out, errorOut *handle, build func() (string, error)) status {
	return Guard(errorOut, func() error {
		text, err := build()
		if err == nil && out != nil {
			*out = NewText(text)
		}
		return err
	})
}

// BorrowText is Borrow for a text that must be UTF-8 and within the limits.
func BorrowText[Char char](what string, data *Char, length uintptr, limits jsontext.Limits) (string, error) {
	text, err := Borrow(what, data, length)
	if err = cmp.Or(err, CheckSize(what, text, limits)); err != nil {
		return "", err
	}
	return text, CheckUTF8(what, text)
}

// Truth is a bool as a C int.
func Truth(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

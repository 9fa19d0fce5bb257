package wire

import (
	"fmt"
	"strconv"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Reader takes typed values out of JSON that has passed jsontext's check. It keeps the first mistake, so a
// parser can read on and look once at the end. Unlike a general decoder it matches keys exactly.
type Reader struct{ Err error }

// Fail notes a mistake.
func (r *Reader) Fail(format string, args ...any) {
	if r.Err == nil {
		r.Err = fmt.Errorf(format, args...)
	}
}

// Unknown notes a key that the named shape does not have.
func (r *Reader) Unknown(shape, key string) { r.Fail("%s has no key %.80q", shape, key) }

// Is reports whether value starts as the wanted type does. null counts as absent; any other type is a mistake.
func (r *Reader) Is(what, value string, first byte, want string) bool {
	if value[0] != first && value != "null" {
		r.Fail("%s must be %s", what, want)
	}
	return value[0] == first
}

// Object gives value if it is an object, else an empty one.
func (r *Reader) Object(what, value string) string {
	if r.Is(what, value, '{', "an object") {
		return value
	}
	return "{}"
}

// String reads a string.
func (r *Reader) String(what, value string) string {
	if r.Is(what, value, '"', "a string") {
		return jsontext.Unquote(value)
	}
	return ""
}

// Int reads an integer.
func (r *Reader) Int(what, value string) int64 {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil && value != "null" {
		r.Fail("%s must be an integer of 64 bits", what)
	}
	return n
}

// Bool reads true or false.
func (r *Reader) Bool(what, value string) bool {
	return value != "false" && r.Is(what, value, 't', "true or false")
}

// List reads an array with item.
func List[T any](r *Reader, what, value string, item func(*Reader, string) T) (items []T) {
	if r.Is(what, value, '[', "an array") {
		for element := range jsontext.Elements(value) {
			if items = append(items, item(r, element)); r.Err != nil {
				r.Err = fmt.Errorf("%s[%d]: %w", what, len(items)-1, r.Err)
				return nil
			}
		}
	}
	return items
}

package wire

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Reader takes typed values out of JSON that has passed jsontext's check. It keeps the first mistake, so a
// parser can read on and look once at the end. Unlike a general decoder it matches keys exactly.
type Reader struct {
	Err    error
	Stored bool // the text is a store's own, in which a digest may stand for a file
}

// Fail notes a mistake.
func (r *Reader) Fail(format string, args ...any) {
	if r.Err == nil {
		r.Err = fmt.Errorf(format, args...)
	}
}

// Unknown notes a key that the named object does not have.
func (r *Reader) Unknown(what, key string) { r.Fail("%s has no key %.80q", what, key) }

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

// Decode reads a value into what target points to: a struct, by its fields' json tags, or a pointer, slice, string,
// JSON, number, boolean or message. A JSON field with the tag wire:"object" takes only an object. It is for rare input.
// A model's response is read by hand, as reflection is slower, and a JSON library would also compile a decoder at
// first use, take "ID" for "id" and let null stand in a list.
func (r *Reader) Decode(what, value string, target any) {
	r.decode(what, value, reflect.ValueOf(target).Elem())
}

// optional reads a struct, or null.
func optional[T any](r *Reader, what, value string) (read *T) {
	r.Decode(what, value, &read)
	return read
}

func (r *Reader) decode(path, value string, into reflect.Value) {
	switch kind := into.Kind(); {
	case into.Type() == reflect.TypeFor[JSON]():
		into.SetString(value)
	case value == "null":
		into.SetZero()
	case kind == reflect.String:
		into.SetString(r.String(path, value))
	case kind == reflect.Bool:
		into.SetBool(r.Bool(path, value))
	case kind == reflect.Float64:
		number, err := strconv.ParseFloat(value, 64)
		if into.SetFloat(number); err != nil {
			r.Fail("%s must be a number", path)
		}
	case into.Type() == reflect.TypeFor[[]Message]():
		*into.Addr().Interface().(*[]Message) = List(r, path, value, (*Reader).Message)
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		r.decode(path, value, into.Elem())
	case kind == reflect.Struct:
		for key, member := range jsontext.Members(r.Object(path, value)) {
			if !r.decodeMember(path, key, member, into) {
				r.Unknown(path, key)
			}
		}
	case kind != reflect.Slice:
		into.SetInt(r.Int(path, value))
	case r.Is(path, value, '[', "an array"):
		for element := range jsontext.Elements(value) {
			at, item := path+"["+strconv.Itoa(into.Len())+"]", reflect.New(into.Type().Elem()).Elem()
			if element == "null" {
				r.Fail("%s must not be null", at)
			}
			if r.decode(at, element, item); r.Err != nil {
				return
			}
			into.Set(reflect.Append(into, item))
		}
	}
}

// decodeMember reads a member into the field of that name, also one of an embedded struct, if there is such a field.
func (r *Reader) decodeMember(path, key, value string, object reflect.Value) bool {
	for field, into := range object.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key && name != "-" && name != "" {
			if field.Tag.Get("wire") != "object" || r.Is(path+"."+key, value, '{', "an object") {
				r.decode(path+"."+key, value, into)
			}
			return true
		}
		if field.Anonymous && r.decodeMember(path, key, value, into) {
			return true
		}
	}
	return false
}

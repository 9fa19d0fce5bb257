package provider

import (
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Object is a JSON object under construction. It keeps its order, which a model reads meaning into.
type Object []Member

// Member is a key and its value's JSON text.
type Member struct{ Key, Value string }

// ParseObject gives the members of a checked object, and none for any other value.
func ParseObject(text string) Object {
	var object Object
	for key, value := range jsontext.Members(text) {
		object = append(object, Member{key, value})
	}
	return object
}

func (o Object) index(key string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Key == key })
}

// Get gives a member's JSON text, or "".
func (o Object) Get(key string) string {
	if i := o.index(key); i >= 0 {
		return o[i].Value
	}
	return ""
}

// Set adds or replaces a member. An empty value changes nothing, here and in the setters below.
func (o *Object) Set(key, value string) {
	if value == "" {
		return
	}
	if i := o.index(key); i >= 0 {
		(*o)[i].Value = value
	} else {
		*o = append(*o, Member{key, value})
	}
}

// SetText sets a string.
func (o *Object) SetText(key, text string) {
	if text != "" {
		o.Set(key, jsontext.Quote(text))
	}
}

// SetTexts sets an array of strings.
func (o *Object) SetTexts(key string, texts []string) {
	if len(texts) == 0 {
		return
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = jsontext.Quote(text)
	}
	o.Set(key, Array(quoted))
}

// SetCount sets a positive number.
func (o *Object) SetCount(key string, n int64) {
	if n > 0 {
		o.SetInt(key, &n)
	}
}

// SetInt sets a whole number, 0 too.
func (o *Object) SetInt(key string, n *int64) {
	if n != nil {
		o.Set(key, strconv.FormatInt(*n, 10))
	}
}

// SetFloat sets a number, 0 too.
func (o *Object) SetFloat(key string, x *float64) {
	if x != nil {
		o.Set(key, strconv.FormatFloat(*x, 'g', -1, 64))
	}
}

// SetObject sets an object that has members.
func (o *Object) SetObject(key string, value Object) {
	if len(value) > 0 {
		o.Set(key, value.String())
	}
}

// Take sets the given members of another object, as far as it has them.
func (o *Object) Take(from Value, keys ...string) {
	for _, key := range keys {
		o.Set(key, string(from.Get(key)))
	}
}

// Delete removes members.
func (o *Object) Delete(keys ...string) {
	*o = slices.DeleteFunc(*o, func(m Member) bool { return slices.Contains(keys, m.Key) })
}

// Merge applies a merge patch (RFC 7396): objects merge, a null removes, anything else replaces.
func (o *Object) Merge(patch string) {
	for key, value := range jsontext.Members(patch) {
		switch old := o.Get(key); {
		case value == "null":
			o.Delete(key)
		case Value(value).IsObject() && Value(old).IsObject():
			inner := ParseObject(old)
			inner.Merge(value)
			o.Set(key, inner.String())
		default:
			o.Set(key, value)
		}
	}
}

// String gives the JSON text.
func (o Object) String() string {
	return string(append(o.appendOpen(make([]byte, 0, o.size())), '}'))
}

// size is the length of the JSON text, if no key needs an escape.
func (o Object) size() int {
	size := 2
	for _, m := range o {
		size += len(m.Key) + len(m.Value) + len(`"":,`)
	}
	return size
}

// appendOpen appends all but the closing brace.
func (o Object) appendOpen(dst []byte) []byte {
	dst = append(dst, '{')
	for i, m := range o {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(jsontext.AppendString(dst, m.Key), ':'), m.Value...)
	}
	return dst
}

// Array makes a JSON array of JSON texts.
func Array(values []string) string { return "[" + strings.Join(values, ",") + "]" }

package provider

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	json "github.com/goccy/go-json"
	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Value is a JSON text of sound syntax, or empty for an absent one. Servers disagree on the type of
// nearly every field, so each method takes any value and gives a zero for the wrong kind.
type Value string

// Get follows keys, which must be free of gjson's path syntax, through nested objects. A null reads as absent.
func (v Value) Get(keys ...string) Value {
	for _, key := range keys {
		if !v.IsObject() { // gjson would look inside a string
			return ""
		}
		if v = Value(gjson.Get(string(v), key).Raw); v == "null" {
			return ""
		}
	}
	return v
}

// Members gives the members of an object that are not null.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, value := range jsontext.Members(string(v)) {
			if value != "null" && !yield(key, Value(value)) {
				return
			}
		}
	}
}

// Fields is an object's members that are not null, for a reader who wants several and would not search for each.
type Fields []Member

// Fields reads an object. It is short enough to be inlined, which keeps the result off the heap.
func (v Value) Fields() Fields { return v.appendFields(make(Fields, 0, 8)) }

func (v Value) appendFields(fields Fields) Fields {
	for key, value := range v.Members() {
		fields = append(fields, Member{key, string(value)})
	}
	return fields
}

// Get gives the last member with a key, or nothing.
func (f Fields) Get(key string) Value {
	for i := len(f) - 1; i >= 0; i-- {
		if f[i].Key == key {
			return Value(f[i].Value)
		}
	}
	return ""
}

// Elements gives the elements of an array.
func (v Value) Elements() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for value := range jsontext.Elements(string(v)) {
			if !yield(Value(value)) {
				return
			}
		}
	}
}

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v != "" && v[0] == '"' }

// IsObject reports whether v is an object.
func (v Value) IsObject() bool { return v != "" && v[0] == '{' }

// IsArray reports whether v is an array.
func (v Value) IsArray() bool { return v != "" && v[0] == '[' }

// Text decodes a string. Bad UTF-8 and lone surrogates become U+FFFD.
func (v Value) Text() string {
	text, _ := v.decode()
	return text
}

// decode is Text that also reports whether nothing had to be replaced.
func (v Value) decode() (text string, exact bool) {
	raw := string(v)
	if !v.IsString() || !strings.Contains(raw, `\u`) && utf8.ValidString(raw) {
		return jsontext.Unquote(raw), true
	}
	valid := jsontext.ToValidUnicode(raw)
	return jsontext.Unquote(valid), valid == raw
}

// Int reads a whole number, also one written as 1.0 or in a string.
func (v Value) Int() int64 {
	if v == "" {
		return 0
	}
	digits, _, _ := strings.Cut(strings.Trim(string(v), `"`), ".")
	n, _ := strconv.ParseInt(digits, 10, 64) // 0 for no number, and the nearest for one too large
	return n
}

// Respelt gives a text that is the same for all spellings of v, with no escape that it can do without.
func (v Value) Respelt() string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(v)))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // the syntax is sound
	text, _ := json.MarshalWithOption(value, json.DisableHTMLEscape())
	return string(text)
}

// wellFormed reports whether text is strict JSON. Its size has been bounded elsewhere.
func wellFormed(text string) bool {
	return jsontext.Limits{Bytes: math.MaxInt}.Check(text) == nil
}

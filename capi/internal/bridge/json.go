package bridge

import (
	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// RequiredJSON copies a caller's JSON, whose reader checks it.
func RequiredJSON[Char char](what string, text *Char) (string, error) {
	if text == nil {
		return "", ErrNull(what)
	}
	return goString(text), nil
}

// ReadRequired reads a caller's JSON. A mistake of structure is INVALID_ARGUMENT.
func ReadRequired[T any, Char char](what string, text *Char, read func(*wire.Reader, string) T) (value T, err error) {
	given, err := RequiredJSON(what, text)
	if err != nil {
		return value, err
	}
	if value, err = wire.Parse(given, jsontext.Limits{}, fault.InvalidArgument, read); err != nil {
		return value, fault.Wrap(err, fault.Code(err), "%s", what)
	}
	return value, nil
}

// ReadOptional is ReadRequired, but NULL gives the zero value.
func ReadOptional[T any, Char char](what string, text *Char, read func(*wire.Reader, string) T) (value T, err error) {
	if text == nil {
		return value, nil
	}
	return ReadRequired(what, text, read)
}

// ListOf reads an array. Only null gives nil.
func ListOf[T any](item func(*wire.Reader, string) T) func(*wire.Reader, string) []T {
	return func(r *wire.Reader, text string) []T {
		items := wire.List(r, "the list", text, item)
		if items == nil && text != "null" {
			return []T{}
		}
		return items
	}
}

// ReadName reads a string in a list.
func ReadName(r *wire.Reader, text string) string { return r.String("a name", text) }

// Decoded reads a struct by its json tags, and refuses any other key.
func Decoded[T any](what string) func(*wire.Reader, string) T {
	return func(r *wire.Reader, text string) (value T) {
		r.Decode(what, text, &value)
		return value
	}
}

// ListJSON writes an array.
func ListJSON[T any](items []T, appendItem func(item T, dst []byte) []byte) string {
	return string(wire.AppendList(nil, items, appendItem))
}

// ViolationsJSON writes what a value breaks of a schema.
func ViolationsJSON(violations []schema.Violation) []byte {
	return wire.AppendList(nil, violations, func(v schema.Violation, dst []byte) []byte {
		return wire.Open(dst).String("path", v.Path).String("message", v.Message).Close()
	})
}

// Marshal writes output that is seldom asked for. What is written often goes through wire's encoders.
func Marshal(value any) (string, error) {
	written, err := json.MarshalWithOption(value, json.DisableHTMLEscape())
	return string(written), err
}

// MarshalList writes an array, also for nil, unless the list came with an error.
func MarshalList[T any](items []T, err error) (string, error) {
	if len(items) == 0 || err != nil {
		return "[]", err
	}
	return Marshal(items)
}

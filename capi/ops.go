package main

// #include "ops.h"
import "C"

import (
	"cmp"
	"errors"
	"strings"
	"unsafe"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// This file has what the exports of praxo_ops.h and praxo_store.h share.

// offerText is giveText for an output that the caller need not want.
func offerText(out, errorOut *handle, build func() (string, error)) C.praxo_status {
	return guard(errorOut, func() error {
		text, err := build()
		if err == nil && out != nil {
			*out = newText(text)
		}
		return err
	})
}

// rewriteText is the body of an export that makes one text from another. rewrite must not keep its argument.
func rewriteText(what string, data *C.prx_str, length C.size_t, out, errorOut *handle, rewrite func(string) (string, error)) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		text, err := borrowedText(what, data, length, jsontext.Limits{})
		if err != nil {
			return "", err
		}
		return rewrite(text)
	})
}

// borrowedText is borrowed for a text that must be UTF-8 and within the limits.
func borrowedText(what string, data *C.prx_str, length C.size_t, limits jsontext.Limits) (string, error) {
	text, err := borrowed(what, data, length)
	if err = cmp.Or(err, checkSize(what, text, limits)); err != nil {
		return "", err
	}
	return text, checkUTF8(what, text)
}

// requiredJSON copies a caller's JSON, whose reader checks it.
func requiredJSON(what string, text *C.prx_str) (string, error) {
	if text == nil {
		return "", errNull(what)
	}
	return C.GoString((*C.char)(text)), nil
}

// readRequired reads a caller's JSON. A mistake of shape is INVALID_ARGUMENT.
func readRequired[T any](what string, text *C.prx_str, read func(*wire.Reader, string) T) (value T, err error) {
	given, err := requiredJSON(what, text)
	if err != nil {
		return value, err
	}
	if value, err = wire.Parse(given, jsontext.Limits{}, fault.InvalidArgument, read); err != nil {
		return value, fault.Wrap(err, fault.Code(err), "%s", what)
	}
	return value, nil
}

// readOptional is readRequired, but NULL gives the zero value.
func readOptional[T any](what string, text *C.prx_str, read func(*wire.Reader, string) T) (value T, err error) {
	if text == nil {
		return value, nil
	}
	return readRequired(what, text, read)
}

// listOf reads an array. Only null gives nil.
func listOf[T any](item func(*wire.Reader, string) T) func(*wire.Reader, string) []T {
	return func(r *wire.Reader, text string) []T {
		items := wire.List(r, "the list", text, item)
		if items == nil && text != "null" {
			return []T{}
		}
		return items
	}
}

func readName(r *wire.Reader, text string) string { return r.String("a name", text) }

// readToolSpec takes a spec as an agent does, so that one text serves both.
func readToolSpec(r *wire.Reader, text string) wire.ToolSpec {
	tool, err := core.ReadTool(text, jsontext.Limits{}, false)
	if err != nil {
		r.Fail("%s", fault.From(err, fault.InvalidArgument).Message)
	}
	return tool.ToolSpec
}

// fields says where the members of an object go: each to a *string, *int or *wire.JSON.
type fields map[string]any

func (f fields) read(r *wire.Reader, shape, text string) {
	for key, value := range jsontext.Members(r.Object(shape, text)) {
		switch into := f[key].(type) {
		case *string:
			*into = r.String(key, value)
		case *int:
			if *into = int(r.Int(key, value)); *into < 0 {
				r.Fail("%s must not be negative", key)
			}
		case *wire.JSON:
			*into = wire.JSON(value)
		default:
			r.Unknown(shape, key)
		}
	}
}

func listJSON[T any](items []T, appendItem func(item T, dst []byte) []byte) string {
	return string(wire.AppendList(nil, items, appendItem))
}

// answerText takes what a callback answered. Its failure is an error without a code.
func answerText(answered C.prx_answered) (string, error) {
	if answered.data == nil {
		return "", errors.New("there is no memory for the callback's answer")
	}
	defer C.free(unsafe.Pointer(answered.data))
	text := strings.Clone(unsafe.String((*byte)(unsafe.Pointer(answered.data)), answered.length))
	switch answered.answer {
	case C.PRAXO_ANSWER_FAIL, C.PRAXO_ANSWER_ERROR:
		return "", errors.New(text)
	case C.PRAXO_ANSWER_JSON:
		return text, jsontext.Check(text)
	case C.PRAXO_ANSWER_TEXT, C.PRAXO_ANSWER_NONE:
		return text, checkUTF8("the answer", text)
	}
	return "", errors.New("a verdict is no answer here")
}

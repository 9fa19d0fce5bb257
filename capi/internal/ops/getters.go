package ops

// #include "bridge.h"
import "C"

import (
	"cmp"
	"math/big"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// readAt is the body of a JSON getter. read gives false if the value has the wrong type.
func readAt[T any](text *C.prx_str, length uintptr, at *C.prx_str, atLength uintptr, out *T, read func(raw string) (T, bool)) (status status) {
	status = C.PRAXO_INVALID_ARGUMENT
	_ = bridge.Try(func() error {
		if text == nil || at == nil || out == nil {
			return nil
		}
		whole, _ := bridge.Borrow("the JSON", text, length)
		pointer, _ := bridge.Borrow("the pointer", at, atLength)
		whole, err := jsontext.Limits{}.Canonical(whole)
		if err != nil || pointer != "" && pointer[0] != '/' {
			return nil
		}
		raw := follow(jsontext.Trim(whole), pointer)
		if status = C.PRAXO_NOT_FOUND; raw == "" {
			return nil
		}
		status = C.PRAXO_WRONG_TYPE
		if value, ok := read(raw); ok {
			*out, status = value, C.PRAXO_OK
		}
		return nil
	})
	return status
}

// follow gives the value at a JSON Pointer, or "".
func follow(raw, pointer string) string {
	for pointer != "" && raw != "" {
		token, _, _ := strings.Cut(pointer[1:], "/")
		pointer = pointer[1+len(token):]
		if strings.IndexByte(token, '~') >= 0 {
			token = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
		}
		raw = child(raw, token)
	}
	return raw
}

func child(raw, token string) string {
	switch raw[0] {
	case '{':
		for key, value := range jsontext.Members(raw) {
			if key == token {
				return value
			}
		}
	case '[':
		if index, err := strconv.ParseUint(token, 10, 31); err == nil && strconv.FormatUint(index, 10) == token {
			return gjson.Get(raw, token).Raw
		}
	}
	return ""
}

// integer reads any spelling of an int64, exactly.
func integer(raw string) (int64, bool) {
	if n, err := strconv.ParseInt(raw, 10, 64); err == nil {
		return n, true
	}
	if raw[0] != '-' && (raw[0] < '0' || raw[0] > '9') {
		return 0, false
	}
	if _, _, err := (jsontext.Limits{}).Parse(raw); err != nil { // it bounds the digits and the exponent
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(raw)
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}

//export prx_json_int
func prx_json_int(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *C.int64_t) status {
	return readAt(text, n, at, m, out, func(raw string) (C.int64_t, bool) {
		value, ok := integer(raw)
		return C.int64_t(value), ok
	})
}

//export prx_json_double
func prx_json_double(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *C.double) status {
	return readAt(text, n, at, m, out, func(raw string) (C.double, bool) {
		value, err := strconv.ParseFloat(raw, 64)
		return C.double(value), err == nil
	})
}

//export prx_json_bool
func prx_json_bool(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *int32) status {
	return readAt(text, n, at, m, out, func(raw string) (int32, bool) { return bridge.Truth(raw == "true"), raw == "true" || raw == "false" })
}

//export prx_json_string
func prx_json_string(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *handle) status {
	return readAt(text, n, at, m, out, func(raw string) (handle, bool) {
		if raw[0] != '"' {
			return 0, false
		}
		return bridge.NewText(jsontext.Unquote(raw)), true
	})
}

//export prx_json_raw
func prx_json_raw(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *handle) status {
	return readAt(text, n, at, m, out, func(raw string) (handle, bool) { return bridge.NewText(raw), true })
}

//export prx_json_length
func prx_json_length(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *C.size_t) status {
	return readAt(text, n, at, m, out, func(raw string) (count C.size_t, ok bool) {
		if ok = raw[0] == '{' || raw[0] == '['; ok {
			gjson.Parse(raw).ForEach(func(_, _ gjson.Result) bool {
				count++
				return true
			})
		}
		return count, ok
	})
}

//export prx_json_items
func prx_json_items(text *C.prx_str, n uintptr, at *C.prx_str, m uintptr, out *handle) status {
	return readAt(text, n, at, m, out, func(raw string) (handle, bool) {
		if raw[0] != '[' {
			return 0, false
		}
		var items strings.Builder
		items.Grow(len(raw))
		for item := range jsontext.Elements(raw) {
			items.WriteString(item)
			items.WriteByte(0)
		}
		return bridge.NewText(items.String()), true
	})
}

//export prx_json_quote
func prx_json_quote(data *C.prx_str, length uintptr, out *handle) status {
	return bridge.GiveText(out, nil, func() (string, error) {
		text, err := bridge.Borrow("the text", data, length)
		return jsontext.Quote(text), cmp.Or(err, bridge.CheckUTF8("the text", text))
	})
}

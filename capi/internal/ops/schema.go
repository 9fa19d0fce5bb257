package ops

// #include "callbacks.h"
import "C"

import (
	"cmp"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

type schemaBox struct {
	*schema.Schema
	limits jsontext.Limits
}

func readLimits(r *wire.Reader, text string) (l jsontext.Limits) {
	if r.Decode("limits", text, &l); min(l.Bytes, l.Depth, l.Values, l.Digits, l.Exponent, l.Work) < 0 {
		r.Fail("a limit must not be negative")
	}
	return l
}

//export prx_schema_new
func prx_schema_new(schemaText, dialectText, limitsText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*schemaBox, error) {
		text, textErr := bridge.RequiredJSON("the schema", schemaText)
		dialect, dialectErr := bridge.OptionalText("the dialect", dialectText)
		limits, limitsErr := bridge.ReadOptional("the limits", limitsText, readLimits)
		if err := cmp.Or(textErr, dialectErr, limitsErr); err != nil {
			return nil, err
		}
		compiled, err := schema.Compile(text, schema.Dialect(dialect), limits)
		return &schemaBox{compiled, limits}, err
	})
}

//export prx_schema_validate
func prx_schema_validate(h handle, data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "schema", func(s *schemaBox) (string, error) {
		text, err := bridge.Borrow("the JSON", data, length)
		if err != nil {
			return "", err
		}
		violations, err := s.Validate(text)
		return string(bridge.ViolationsJSON(violations)), err
	}))
}

//export prx_schema_free
func prx_schema_free(h handle) { bridge.DropHandle[*schemaBox](h) }

//export prx_structured_extract
func prx_structured_extract(data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return rewriteText("the answer", data, length, out, errorOut, structured.Extract)
}

//export prx_structured_apply
func prx_structured_apply(h handle, data *C.prx_str, length uintptr, maxRepairs C.int64_t, fn, user C.prx_address, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "schema", func(s *schemaBox) (string, error) {
		text, err := bridge.BorrowText("the answer", data, length, s.limits)
		if err != nil {
			return "", err
		}
		return structured.Apply(s.Schema, text, int(maxRepairs), repairBy(fn, user))
	}))
}

func repairBy(fn, user C.prx_address) structured.Repair {
	if fn == 0 {
		return nil
	}
	return func(previous string, violations []schema.Violation, attempt int) (string, error) {
		output, errors := C.CString(previous), C.CString(string(bridge.ViolationsJSON(violations)))
		defer C.free(unsafe.Pointer(output))
		defer C.free(unsafe.Pointer(errors))
		text, err := answerText(C.prx_call_repair(fn, user, output, C.size_t(len(previous)), errors, C.int64_t(attempt)))
		if err != nil {
			return "", fault.Wrap(err, fault.StructuredOutput, "the repairer failed")
		}
		return text, nil
	}
}

package main

// #include "ops.h"
import "C"

import (
	"cmp"
	"unsafe"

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
	fields{
		"bytes": &l.Bytes, "depth": &l.Depth, "values": &l.Values, "digits": &l.Digits, "exponent": &l.Exponent, "work": &l.Work,
	}.read(r, "the object", text)
	return l
}

//export prx_schema_new
func prx_schema_new(schemaText, dialectText, limitsText *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*schemaBox, error) {
		text, textErr := requiredJSON("the schema", schemaText)
		dialect, dialectErr := optionalText("the dialect", dialectText)
		limits, limitsErr := readOptional("the limits", limitsText, readLimits)
		if err := cmp.Or(textErr, dialectErr, limitsErr); err != nil {
			return nil, err
		}
		compiled, err := schema.Compile(text, schema.Dialect(dialect), limits)
		return &schemaBox{compiled, limits}, err
	})
}

//export prx_schema_validate
func prx_schema_validate(h handle, data *C.prx_str, length C.size_t, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		s, handleErr := lookup[*schemaBox](h, "schema")
		text, textErr := borrowed("the JSON", data, length)
		if err := cmp.Or(handleErr, textErr); err != nil {
			return "", err
		}
		violations, err := s.Validate(text)
		return string(violationsJSON(violations)), err
	})
}

//export prx_schema_free
func prx_schema_free(h handle) { dropHandle[*schemaBox](h) }

//export prx_structured_extract
func prx_structured_extract(data *C.prx_str, length C.size_t, out, errorOut *handle) C.praxo_status {
	return rewriteText("the answer", data, length, out, errorOut, structured.Extract)
}

//export prx_structured_apply
func prx_structured_apply(h handle, data *C.prx_str, length C.size_t, maxRepairs C.int64_t, fn, user C.prx_address, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		s, err := lookup[*schemaBox](h, "schema")
		if err != nil {
			return "", err
		}
		text, err := borrowedText("the answer", data, length, s.limits)
		if err != nil {
			return "", err
		}
		return structured.Apply(s.Schema, text, int(maxRepairs), repairBy(fn, user))
	})
}

func repairBy(fn, user C.prx_address) structured.Repair {
	if fn == 0 {
		return nil
	}
	return func(previous string, violations []schema.Violation, attempt int) (string, error) {
		output, errors := C.CString(previous), C.CString(string(violationsJSON(violations)))
		defer C.free(unsafe.Pointer(output))
		defer C.free(unsafe.Pointer(errors))
		text, err := answerText(C.prx_call_repair(fn, user, output, C.size_t(len(previous)), errors, C.int64_t(attempt)))
		if err != nil {
			return "", fault.Wrap(err, fault.StructuredOutput, "the repairer failed")
		}
		return text, nil
	}
}

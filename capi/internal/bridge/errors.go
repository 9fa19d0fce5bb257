// Package bridge has what all exports share: handles, errors, texts in and out, and the barrier against panics.
package bridge

// #cgo CFLAGS: -I${SRCDIR}/../../../include -Wall -Wextra -Wno-unused-parameter
// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
)

// status is a praxo_status.
type status = uint32

// Guard is the barrier of every export that gives a status. It turns a failure or a panic into that status and,
// if the caller wants one, an error.
func Guard(errorOut *handle, body func() error) status {
	err := Try(body)
	if err == nil {
		return C.PRAXO_OK
	}
	failure := fault.From(err, fault.Internal)
	GiveError(errorOut, failure)
	switch failure.Code {
	case fault.InvalidHandle:
		return C.PRAXO_INVALID_HANDLE
	case fault.InvalidArgument, fault.InvalidOptions, fault.InvalidReply, fault.JSONInvalid, fault.JSONCapacity,
		fault.SchemaInvalid, fault.SchemaPattern, fault.InterruptDecisionInvalid:
		return C.PRAXO_INVALID_ARGUMENT
	}
	return C.PRAXO_FAILED
}

// GiveValue is the body of an export with one required output, which is written only on success.
func GiveValue[T any](out *T, errorOut *handle, build func() (T, error)) status {
	return Guard(errorOut, func() error {
		if out == nil {
			return ErrNull("the output")
		}
		value, err := build()
		if err == nil {
			*out = value
		}
		return err
	})
}

// Try runs body, and gives a panic in it as an error.
func Try(body func() error) (err error) {
	defer fault.Recover(&err)
	return body()
}

type errorBox struct {
	Texts
	*fault.Error
}

// GiveError makes a praxo_error, if there is an error and the caller wants it.
func GiveError(out *handle, err *fault.Error) {
	if out != nil && err != nil {
		*out = NewHandle(&errorBox{Error: err})
	}
}

// ErrNull is the error for a required argument that is NULL.
func ErrNull(what string) error { return fault.New(fault.InvalidArgument, "%s is NULL", what) }

//export prx_error_code
func prx_error_code(h handle) uintptr {
	return Get(h, func(e *errorBox) uintptr { return e.Text(0, nil, func() string { return e.Code }) })
}

//export prx_error_message
func prx_error_message(h handle) uintptr {
	return Get(h, func(e *errorBox) uintptr { return e.Text(1, nil, func() string { return readable(e.Message) }) })
}

//export prx_error_run_id
func prx_error_run_id(h handle) uintptr {
	return Get(h, func(e *errorBox) uintptr { return e.Text(2, nil, func() string { return e.RunID }) })
}

//export prx_error_pending
func prx_error_pending(h handle, length *uintptr) uintptr {
	return Get(h, func(e *errorBox) uintptr { return e.Text(3, length, func() string { return cmp.Or(e.Pending, "[]") }) })
}

//export prx_error_free
func prx_error_free(h handle) { Free[*errorBox](h) }

package main

// #include "bridge.h"
import "C"

import "github.com/libpraxo/libpraxo/core/fault"

// guard is the barrier of every export that gives a status. It turns a failure or a panic into that status and,
// if the caller wants one, an error.
func guard(errorOut *handle, body func() error) C.praxo_status {
	err := attempt(body)
	if err == nil {
		return C.PRAXO_OK
	}
	failure := fault.From(err, fault.Internal)
	giveError(errorOut, failure)
	switch failure.Code {
	case fault.InvalidHandle:
		return C.PRAXO_INVALID_HANDLE
	case fault.InvalidArgument, fault.InvalidOptions, fault.InvalidReply, fault.JSONInvalid, fault.JSONCapacity,
		fault.SchemaInvalid, fault.SchemaPattern, fault.InterruptDecisionInvalid:
		return C.PRAXO_INVALID_ARGUMENT
	}
	return C.PRAXO_FAILED
}

// giveValue is the body of an export with one required output, which is written only on success.
func giveValue[T any](out *T, errorOut *handle, build func() (T, error)) C.praxo_status {
	return guard(errorOut, func() error {
		if out == nil {
			return errNull("the output")
		}
		value, err := build()
		if err == nil {
			*out = value
		}
		return err
	})
}

func attempt(body func() error) (err error) {
	defer fault.Recover(&err)
	return body()
}

// runStatus is the status of a run that is over.
func runStatus(err *fault.Error) C.praxo_status {
	switch {
	case err == nil:
		return C.PRAXO_OK
	case err.Code == fault.Paused:
		return C.PRAXO_PAUSED
	}
	return C.PRAXO_FAILED
}

type errorBox struct {
	texts
	*fault.Error
}

func giveError(out *handle, err *fault.Error) {
	if out != nil && err != nil {
		*out = newHandle(&errorBox{Error: err})
	}
}

func errNull(what string) error { return fault.New(fault.InvalidArgument, "%s is NULL", what) }

//export prx_error_code
func prx_error_code(h handle) C.prx_address {
	return get(h, func(e *errorBox) C.prx_address { return e.text(0, nil, func() string { return e.Code }) })
}

//export prx_error_message
func prx_error_message(h handle) C.prx_address {
	return get(h, func(e *errorBox) C.prx_address { return e.text(1, nil, func() string { return readable(e.Message) }) })
}

//export prx_error_free
func prx_error_free(h handle) { free[*errorBox](h) }

// Package fault holds the coded error that every part of libpraxo reports.
// Programs compare codes; messages are for people.
package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// Error is a failure with a stable code.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Cause   error  `json:"-"`
	// ForModel is what a model may be told of the failure. Message is for the operator, and may hold secrets.
	ForModel string `json:"-"`

	// RunID names the stored run that the caller has to deal with, such as the one that keeps a session busy.
	RunID   string `json:"-"`
	Pending string `json:"-"` // that run's pending calls, as a JSON array; empty if it has none
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Unwrap gives the failure behind this one, if any.
func (e *Error) Unwrap() error { return e.Cause }

// Is has errors.Is take a timeout, and a cancellation that has no other cause, for those of package context.
func (e *Error) Is(target error) bool {
	switch e.Code {
	case Timeout, ToolTimeout, ModelTimeout:
		return target == context.DeadlineExceeded
	case Cancelled:
		return target == context.Canceled && e.Cause == nil
	}
	return false
}

// New makes an error from a code and a Printf-style message.
func New(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// From gives the coded error in err's chain, or else err under the given code. It gives nil for nil.
func From(err error, code string) *Error {
	if err == nil {
		return nil
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return &Error{Code: code, Message: err.Error(), Cause: err}
}

// Wrap gives err the code, whatever code it had, and puts a Printf-style context before its message.
func Wrap(err error, code, format string, args ...any) *Error {
	inner := From(err, code)
	return &Error{Code: code, Message: fmt.Sprintf(format, args...) + ": " + inner.Message, Cause: err, ForModel: inner.ForModel}
}

// Within is Wrap that keeps the error's own code, if it has one.
func Within(err error, code, format string, args ...any) *Error {
	return Wrap(err, cmp.Or(Code(err), code), format, args...)
}

// Code gives the code of err, or "" for nil and for an error without one.
func Code(err error) string {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return ""
}

// Recover turns a panic into an Internal error in *err. It must be deferred directly.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = New(Internal, "panic: %v", value)
	}
}

// Go runs work on a new goroutine. A panic there would kill the host, so it goes to failed, which may be nil.
func Go(work func(), failed func(error)) {
	go func() {
		if err := Guard(work); err != nil && failed != nil {
			_ = Guard(func() { failed(err) })
		}
	}()
}

// Guard runs work and reports a panic in it as an Internal error.
func Guard(work func()) (err error) {
	defer Recover(&err)
	work()
	return nil
}

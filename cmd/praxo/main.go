// Praxo runs an agent from a config file, and lets an operator see, decide on and audit stored runs.
package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Exit statuses.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitPaused   = 3
	exitMismatch = 4
	exitRefused  = 5
	exitSignal   = 128 // plus the signal's number
)

// exitStatus is the error of a command that has already printed its message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// app is one invocation.
type app struct {
	*console
	flags
	env    map[string]string
	source string // the CONFIG or STORE argument
}

func main() {
	a := &app{console: &console{terminal: isTerminal(os.Stdout)}, env: config.Environ(os.Environ())}
	os.Exit(a.exitCode(a.dispatch(os.Args[1:])))
}

// reportError shows a failure, unless that has been done, and gives its exit status.
func (a *app) reportError(err error) exitStatus {
	if status, reported := errors.AsType[exitStatus](err); reported {
		return status
	}
	failure := fault.From(err, fault.Internal)
	a.printError(failure)
	if a.json {
		a.printJSON(addError(wire.Open(nil), failure).Close())
	} else if failure.Pending != "" {
		a.showWayOut(failure)
	}
	return statusOf(failure.Code)
}

// exitCode reports how a command ended, and gives the exit status.
func (a *app) exitCode(err error) int {
	a.doing("")
	var status exitStatus
	if err != nil {
		status = a.reportError(err)
	}
	switch {
	case a.writeErr == nil || status != 0:
		return int(status)
	case errors.Is(a.writeErr, syscall.EPIPE):
		return exitSignal + int(syscall.SIGPIPE)
	}
	a.note("praxo: %v", a.writeErr)
	return exitFailed
}

func addError(o wire.Object, err *fault.Error) wire.Object {
	return wire.Open(o.Key("error")).String("code", err.Code).String("message", err.Message).Text("runId", err.RunID).
		Raw("pending", wire.JSON(err.Pending)).Close()
}

func statusOf(code string) exitStatus {
	switch code {
	case fault.InvalidArgument, fault.InvalidOptions, fault.JSONInvalid, fault.JSONCapacity, fault.SchemaInvalid,
		fault.SchemaPattern, fault.Unavailable, fault.InterruptDecisionInvalid:
		return exitUsage
	case fault.JournalCorrupt:
		return exitMismatch
	case fault.PolicyDenied, fault.ApprovalDenied, fault.InterruptUnhandled, fault.ToolNotSelected:
		return exitRefused
	}
	return exitFailed
}

func usageError(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...)
}

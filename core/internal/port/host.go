package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Host is a model, tool, policy, approver, sink, repairer or hook that lives outside Go. Its tasks are not performed,
// but handed out by Run.Next under this number.
type Host uintptr

// ErrUnperformed is what a Host gives when it is called as if it were Go code.
func ErrUnperformed() error {
	return fault.New(fault.InvalidOptions, "a host's task must be taken with Run.Next")
}

// Generate makes a Host a Model.
func (Host) Generate(context.Context, *wire.Request, Stream) (*wire.Response, error) {
	return nil, ErrUnperformed()
}

// Invoke makes a Host an Invoker.
func (Host) Invoke(context.Context, *Call) (ToolResult, error) {
	return ToolResult{}, ErrUnperformed()
}

// Check makes a Host a Policy.
func (Host) Check(context.Context, *Action) (Decision, error) { return Decision{}, ErrUnperformed() }

// Approve makes a Host an Approver.
func (Host) Approve(context.Context, *Pending) (Verdict, error) { return Verdict{}, ErrUnperformed() }

// Emit makes a Host a Sink.
func (Host) Emit(context.Context, wire.Event) error { return ErrUnperformed() }

// Repair makes a Host a Repairer.
func (Host) Repair(context.Context, *Repair) (string, error) { return "", ErrUnperformed() }

// Inspect makes a Host a Hook.
func (Host) Inspect(context.Context, *HookCall) (HookAnswer, error) {
	return HookAnswer{}, ErrUnperformed()
}

package runner

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Kinds of task that no effect has.
const (
	TaskCancel machine.Kind = 8    // the task Cancels is no longer wanted
	TaskKey    machine.Kind = 10   // a model call needs the key for KeyName
	taskJob    machine.Kind = -100 // the runner's own work on a store or a tool source
)

// Task is one thing that a run needs from the world. It is valid until it is answered.
type Task struct {
	ID   uint64
	Kind machine.Kind
	Host port.Host // whose task it is

	Request wire.Request   // TaskModel, and a TaskHook at OnStep
	Kept    int            // TaskModel: leading messages that this model was sent in the previous request
	Event   *wire.Event    // TaskEvent
	Repair  *port.Repair   // TaskRepair
	Hook    *port.HookCall // TaskHook
	Part    *port.Part     // TaskPart
	Cancels uint64         // TaskCancel

	effect  machine.Effect
	call    machine.ToolCall // a copy: the loop may go on without the answer
	options *port.Options
	job     *job
	span    *span
	deltas  deltas

	aside  *aside // of a task that another has asked for
	asking int    // a TaskTool's open questions
	blamed uint64 // the aside whose failure is the cause of its own

	hosted      bool
	deferred    bool                  // the host has it, and has not begun
	interrupted bool                  // the host has cut it off in a halted run, and is done with it
	cancelled   *machine.Cancellation // nil while it is wanted
	notified    bool                  // whoever has it was told that it is not
	givenUp     bool                  // the machine has gone on without its answer
	stop        context.CancelFunc    // of its goroutine
	timer       *time.Timer
}

// job is I/O of the runner's own. work runs on a goroutine, and touches nothing that the run uses meanwhile.
type job struct {
	work        func(ctx context.Context) error
	done        func(err error)
	cancellable bool
	asked       *machine.Effect // that the machine waits to have answered by it
	grace       *time.Timer     // until the run goes on without it
}

// Answer is the answer to a task: Err, or the field for its kind.
type Answer struct {
	Err         error
	Interrupted bool            // with Err: the host cut the task off, which a run that is being drained does not record
	Response    wire.Response   // TaskModel; with Err, its Usage still counts
	Result      port.ToolResult // TaskTool
	Quoted      bool            // TaskTool: the result's content is from jsontext.Quote, so it needs no check
	Decision    port.Decision   // TaskPolicy
	Verdict     *port.Verdict   // TaskApproval
	Declined    bool            // TaskApproval: go on as if there were no approver
	Text        string          // TaskRepair and TaskKey
	Hook        port.HookAnswer // TaskHook

	data any // of the runner's own kinds
}

// isNotice reports whether the task only tells the host something, so that the machine awaits no answer.
func (t *Task) isNotice() bool { return t.Kind == machine.SendPart || t.Kind == TaskCancel }

// RunID gives the id of the run, or of the subagent's run, that the task belongs to.
func (t *Task) RunID() string { return t.effect.Scope.RunID }

// Parallel reports whether a TaskTool may run beside others.
func (t *Task) Parallel() bool { return t.call.Parallel }

// NewMessages gives the end of a TaskModel's request: the prompt, or the results of the model's last turn.
func (t *Task) NewMessages() []*wire.Entry {
	messages := t.Request.Messages
	first := max(len(messages)-1, 0)
	for first > 0 && messages[first].Role == wire.Tool && messages[first-1].Role == wire.Tool {
		first--
	}
	return messages[first:]
}

// Call gives what a TaskTool asks for, apart from its IdempotencyKey, which AppendKey has.
func (t *Task) Call() port.Call {
	call := port.Call{
		ID: t.call.ID, Name: t.call.Name, Arguments: t.call.Arguments, RunID: t.RunID(), Session: t.effect.Scope.Session,
		MCPHeaders: t.options.MCPHeaders, Traceparent: t.options.Traceparent,
	}
	if t.span != nil {
		call.Traceparent = t.span.traceparent
	}
	return call
}

// AppendKey appends the idempotency key of a TaskTool.
func (t *Task) AppendKey(dst []byte) []byte { return t.effect.Scope.AppendKey(dst, t.call.Place) }

// Action gives what a TaskPolicy asks about.
func (t *Task) Action() port.Action { return *t.effect.Data.(*port.Action) }

// Pending gives what a TaskApproval asks about.
func (t *Task) Pending() port.Pending { return t.effect.Data.(*machine.Question).Pending }

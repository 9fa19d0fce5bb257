package core

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// TaskKind says what a task asks for.
type TaskKind int

// The kinds of task that a host can be given.
const (
	TaskDone TaskKind = iota // the run is over; it takes no answer
	TaskModel
	TaskTool
	TaskPolicy
	TaskApproval
	TaskEvent
	TaskRepair
	TaskPart
	TaskCancel // the task Cancels is no longer wanted

	taskJob // work on a store or a tool source, which never reaches the host
)

// Task is one thing that a run needs from the world. It is valid until it is answered.
type Task struct {
	ID   uint64
	Kind TaskKind
	Host Host // whose task it is

	Request wire.Request // TaskModel
	Kept    int          // TaskModel: leading messages that this model was sent in the previous request
	Event   *wire.Event  // TaskEvent
	Repair  *Repair      // TaskRepair
	Part    *Part        // TaskPart
	Cancels uint64       // TaskCancel

	m        *machine
	call     *call
	target   any    // the model, invoker, policy, approver, sink or repairer
	name     string // of the model, for a policy
	covers   int    // for a summary: how many messages it will cover
	job      *job
	pending  *Pending // a copy: the call changes if the run ends while the approver looks
	span     Span
	partial  []byte // the text that a model has streamed
	streamed int    // bytes of text and reasoning
	deltas   bool   // whether it has streamed anything

	// The runner's.
	told      bool               // it is no longer wanted
	withdrawn bool               // the machine has gone on without its answer
	cancel    context.CancelFunc // of its goroutine
	timer     *time.Timer
}

// job is I/O of the core's own. work runs on a goroutine, and touches nothing that the machine uses meanwhile.
type job struct {
	work    func(ctx context.Context) error
	done    func(err error)
	instant bool
}

// Answer is the answer to a task: Err, or the field for its kind.
type Answer struct {
	Err      error
	Response wire.Response // TaskModel; with Err, its Usage still counts
	Unparsed bool          // TaskModel: the response is plain text, which may hold think blocks
	Result   ToolResult    // TaskTool
	Decision Decision      // TaskPolicy
	Verdict  *Verdict      // TaskApproval
	Text     string        // TaskRepair

	depth int // TaskApproval: of the agent whose approver it is
}

// Repair asks for structured output to be mended.
type Repair struct {
	Output  string
	Errors  []schema.Violation
	Attempt int
}

// Repairer mends structured output. An empty text gives up.
type Repairer interface {
	Repair(ctx context.Context, repair *Repair) (string, error)
}

// RunID gives the id of the run, or of the subagent's run, that the task belongs to.
func (t *Task) RunID() string { return t.m.id }

// Parallel reports whether a TaskTool may run beside others.
func (t *Task) Parallel() bool { return t.Kind == TaskTool && t.call.tool.Parallel }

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
func (t *Task) Call() Call {
	m, c := t.m, t.call
	call := Call{
		ID: c.ID, Name: c.Name, Arguments: c.Arguments, RunID: m.id, Session: m.session,
		MCPHeaders: m.e.options.MCPHeaders, Traceparent: m.e.options.Traceparent,
	}
	if t.span != nil {
		call.Traceparent = t.span.Traceparent()
	}
	return call
}

// AppendKey appends the idempotency key of a TaskTool.
func (t *Task) AppendKey(dst []byte) []byte { return t.m.appendKey(dst, t.call) }

// appendKey appends a name for the call that is the same in every process and unlike any other call's.
func (m *machine) appendKey(dst []byte, c *call) []byte {
	if tenant := m.session.TenantID; tenant != "" {
		// Its length keeps tenant "a:b" with run "c" apart from tenant "a" with run "b:c".
		dst = append(append(append(strconv.AppendInt(dst, int64(len(tenant)), 10), ':'), tenant...), ':')
	}
	return c.appendPlace(append(dst, m.id...))
}

// Action gives what a TaskPolicy asks about.
func (t *Task) Action() Action { return t.m.action(t.call, t.name) }

// Pending gives what a TaskApproval asks about.
func (t *Task) Pending() Pending { return *t.pending }

// Host is a model, tool, policy, approver, sink or repairer that lives outside Go. Its tasks are not performed,
// but handed out by Run.Next under this number.
type Host uintptr

func (Host) unperformed() error {
	return fault.New(fault.InvalidOptions, "a host's task must be taken with Run.Next")
}

// Generate makes a Host a Model.
func (h Host) Generate(context.Context, *wire.Request, Stream) (*wire.Response, error) {
	return nil, h.unperformed()
}

// Invoke makes a Host an Invoker.
func (h Host) Invoke(context.Context, *Call) (ToolResult, error) {
	return ToolResult{}, h.unperformed()
}

// Check makes a Host a Policy.
func (h Host) Check(context.Context, *Action) (Decision, error) { return Decision{}, h.unperformed() }

// Approve makes a Host an Approver.
func (h Host) Approve(context.Context, *Pending) (Verdict, error) { return Verdict{}, h.unperformed() }

// Emit makes a Host a Sink.
func (h Host) Emit(context.Context, wire.Event) error { return h.unperformed() }

// Repair makes a Host a Repairer.
func (h Host) Repair(context.Context, *Repair) (string, error) { return "", h.unperformed() }

func isInstant(part any) bool {
	instant, ok := part.(Instant)
	return ok && instant.Instant()
}

// nameOf gives what policies call a model.
func nameOf(model Model) string {
	provider, name := describe(model)
	return cmp.Or(name, provider)
}

func describe(model Model) (provider, name string) {
	if described, ok := model.(Described); ok {
		provider, name = described.Describe()
	}
	return cmp.Or(provider, "callback"), name
}

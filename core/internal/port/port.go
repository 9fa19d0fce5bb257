// Package port holds the interfaces behind which the world sits, and the plain values that cross them. Package core
// gives them their public names.
package port

import (
	"context"

	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Model makes one turn. It is called from many goroutines at once. With an error it may still give a
// response whose Usage is what the failed attempts cost.
type Model interface {
	Generate(ctx context.Context, request *wire.Request, stream Stream) (*wire.Response, error)
}

// Described is a Model that can say what it is, for policies and traces.
type Described interface {
	Describe() (provider, name string)
}

// Priced is a Model with a price. The run then works out the cost of its calls.
type Priced interface {
	Price() *wire.Price
}

// FileChecker is a Model that can tell without a call that it would refuse a prompt's files.
type FileChecker interface {
	CheckFiles(prompt *wire.Entry) error
}

// CheckFiles asks a model that is a FileChecker. Any other takes every file.
func CheckFiles(model any, prompt *wire.Entry) error {
	if checker, ok := model.(FileChecker); ok {
		return checker.CheckFiles(prompt)
	}
	return nil
}

// Instant is a Model or Policy that can promise never to wait or do I/O. The runner then calls it
// in place, not on a goroutine.
type Instant interface {
	Instant() bool
}

// Stream takes a turn as it arrives, from one goroutine at a time.
type Stream interface {
	// Wanted reports whether anyone reads the deltas. If not, a model need not stream.
	Wanted() bool
	// Text and Reasoning take whole characters. They wait while the reader is behind, and fail once the
	// call is cancelled.
	Text(delta string) error
	Reasoning(delta string) error
	// Discard withdraws the deltas so far, before a retry.
	Discard()
	// Warn reports something odd that is no failure.
	Warn(message string)
}

// Tool is something that a model can ask to run.
type Tool struct {
	wire.ToolSpec
	Idempotent       bool     `json:"idempotent,omitempty"`       // may run again when a crash left its outcome unknown
	RequiresApproval bool     `json:"requiresApproval,omitempty"` // every call is asked for, whatever the policy allows
	Parallel         bool     `json:"parallel,omitempty"`         // may run beside other parallel calls of its turn
	MaxConcurrent    int      `json:"maxConcurrent,omitempty"`    // its calls at once within a turn; 0 for the agent's bound
	TimeoutMs        int64    `json:"timeoutMs,omitempty"`        // 0 for the agent's
	Sheds            []string `json:"sheds,omitempty"`            // of a subagent: labels that it does not pass up
	Final            bool     `json:"final,omitempty"`            // its result is the run's answer, unless it is an error
	History          bool     `json:"history,omitempty"`          // of a subagent: it sees the conversation
	Pinned           bool     `json:"pinned,omitempty"`           // under a ToolSearch, it is offered before it is found

	Invoker Invoker `json:"-"`
	// Instructions, of a ToolSource's tool, follow the system prompt while it is selected. Equal ones are given once.
	Instructions string `json:"-"`
}

// Invoker runs a tool. An error fails the call; one meant for the model is a result with IsError.
type Invoker interface {
	Invoke(ctx context.Context, call *Call) (ToolResult, error)
}

// Call is a tool call that has passed every gate.
type Call struct {
	ID        string
	Name      string
	Arguments wire.JSON
	RunID     string
	Session   wire.SessionRef
	// IdempotencyKey is the same for every attempt at this call, in any process.
	IdempotencyKey string
	// MCPHeaders holds the run's extra HTTP headers, by server name.
	MCPHeaders map[string]map[string]string
	// Traceparent names the call's span, or is the host's own when tracing is off.
	Traceparent string
	// User reaches whoever the run is for, until the call returns. It is nil outside a run.
	User User
}

// User lets a running tool speak to a person, past the model.
type User interface {
	// Ask puts a PendingQuestion to the approver, and waits. form is the JSON Schema of the answer. The decision is
	// Respond, Approve or Reject, or empty if there is nobody to ask. The call's time starts anew afterwards.
	Ask(ctx context.Context, message string, form wire.JSON) (Verdict, error)
	// Warn raises a warning event.
	Warn(message string)
}

// ToolResult is what a tool gives.
type ToolResult struct {
	Content wire.JSON           `json:"content"`
	Blocks  []wire.ContentBlock `json:"blocks,omitempty"` // images and other files
	IsError bool                `json:"isError,omitempty"`
}

// ErrorResult is a tool's error that is meant for the model.
func ErrorResult(message string) ToolResult {
	return ToolResult{Content: wire.Open(nil).String("error", message).JSON(), IsError: true}
}

// ResultMessage gives a result as the message that answers a call.
func ResultMessage(callID string, r ToolResult) *wire.Entry {
	return &wire.Entry{Message: wire.Message{
		Role: wire.Tool, ToolID: callID, Content: string(r.Content), ContentBlocks: r.Blocks, IsError: r.IsError,
	}}
}

// ToolSource offers tools that are found at run time.
type ToolSource interface {
	// Tools is called before each run, with its MCP headers. While nothing changes it gives the same
	// *Tool values again, so their schemas are compiled once. warn reports a tool that was left out.
	// With an error that has fault.Error.ForModel, a run in report mode goes on with the tools that were given.
	Tools(ctx context.Context, headers map[string]map[string]string, warn func(string)) ([]*Tool, error)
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

// Sink receives a run's events in order. An error fails the run.
type Sink interface {
	Emit(ctx context.Context, event wire.Event) error
}

// Memory keeps records by tenant and session.
type Memory interface {
	// Put stores a record, generating a missing id or time, and gives what it stored.
	Put(ctx context.Context, tenant, session string, record wire.MemoryRecord) (wire.MemoryRecord, error)
	// Search gives the records that hold query under Unicode case folding, newest first, at most limit if positive.
	Search(ctx context.Context, tenant, session, query string, limit int) ([]wire.MemoryRecord, error)
}

package machine

import (
	"cmp"
	"strconv"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Effect is one thing that the machine asks of its runner, in the order in which it must be done.
type Effect struct {
	Kind  Kind
	Scope *Scope // who asks
	Port  any    // whom, if the kind has a port
	Call  int    // the number of the tool call that it is about, or 0
	Data  any    // as its kind says; valid until the effect is answered
	// Blocks says that nothing moves until the reply. Apart from Emit and End, such an effect must not wait or act.
	Blocks bool
}

// Kind says what an effect asks for. Each comment has the type of its Data and, after the arrow, that of its reply.
type Kind int

// The kinds that can be a host's, with the numbers that they have in C.
const (
	Done        Kind = iota // *Outcome; the last effect
	CallModel               // *ModelCall -> *Turn
	CallTool                // *ToolCall -> *ToolOutcome
	AskPolicy               // *port.Action -> *port.Decision
	AskApprover             // *Question -> *port.Verdict
	Emit                    // *wire.Event, without its time -> nothing
	AskRepairer             // *port.Repair -> string
	SendPart                // *port.Part, without its time
	_                       // the runner tells of a cancellation
	CallHook                // *port.HookCall -> *HookReply
	_                       // the runner asks for a key
)

// The kinds that are the runner's own.
const (
	Commit      Kind = -1 - iota // *record.Placed: store it before any later effect acts
	Begin                        // the scope starts or goes on
	End                          // *fault.Error: the scope has ended or paused. The root's -> nothing, once all is stored
	SetTimer                     // *Timer, which the scope's End stops
	CancelTasks                  // *Cancellation: the scope's effects that are out, apart from events, are no longer wanted
	Refuse                       // *fault.Error: the Resume is not taken, and nothing has changed
	NewID                        // -> string
	ListTools                    // -> *Listing
	Recall                       // -> record.Recall
	Remember                     // wire.MemoryRecord -> nothing
	ResolveTool                  // -> *Resolution
	Arbitrate                    // record.Decision -> *record.Decision
	OpenModel                    // wire.JSON, as a hook chose it -> *Model
	Imply                        // []wire.ToolCall -> []string, the labels that they add
	Derive                       // *Derivation -> []wire.Fact, also with Err
	ReadSums                     // []Claim -> []wire.Amount
	Reserve                      // Reservation -> bool, whether it was made
	Charge                       // []Claim: charge them with the records that follow, whatever their sums
)

// Input is one thing that the runner tells the machine.
type Input struct {
	Kind InputKind
	To   Effect // what is answered. A Warn or a Cancel has only its Scope, which is nil for the root
	Task uint64 // the runner's number for it, for Outcome.FailedTask
	Err  error
	Data any
}

// InputKind says what an input tells. Only Proceed makes the machine move, so a runner can give several others first.
type InputKind int

// The kinds of input, with the type of their Data.
const (
	Proceed   InputKind = iota
	Start               // *record.Start
	Resume              // *Resumption
	Reply               // as the effect's kind says, or Err
	Unstarted           // the effect was cancelled before anyone saw it
	Decline             // no approver or repairer is there after all, or a tool is left unstarted for a resume
	Warn                // string
	Send                // *record.Sent: a user's message for the root, which has neither ended nor paused
	Cancel              // *Cancellation
	Abort               // Err: the run ends in this process alone, as nothing more can be stored
)

// Scope is the run, or a subagent's run, that an effect belongs to. It is read-only.
type Scope struct {
	Agent    *Agent
	Parent   *Scope
	State    *state.State
	View     *prompt.View // with the redaction of its ancestors
	RunID    string
	Session  wire.SessionRef
	Depth    int
	Names    string   // the tools' names that led to a subagent, each after a NUL
	Policies []Policy // with those of its ancestors

	HooksResults bool // hooks see the results of its calls
	Withholds    bool // a turn's text is not streamed, since a hook may yet stop it
	Restores     bool // streamed text goes through Restore

	loop *loop
}

// AppendKey appends a name for a call that is the same in every process and unlike any other call's.
func (s *Scope) AppendKey(dst []byte, call record.Call) []byte {
	if tenant := s.Session.TenantID; tenant != "" {
		// Its length keeps tenant "a:b" with run "c" apart from tenant "a" with run "b:c".
		dst = append(append(append(strconv.AppendInt(dst, int64(len(tenant)), 10), ':'), tenant...), ':')
	}
	config := s.loop.m.config
	return state.AppendPlace(append(append(dst, cmp.Or(config.Origin, config.RunID)...), s.loop.path...), call)
}

// ModelCall asks for a turn or a summary.
type ModelCall struct {
	Request wire.Request
	Model   *Model
	Kept    int  // leading messages that this model was sent in the previous request
	Covers  int  // for a summary: how many messages it will cover
	Metered bool // a price or a budget counts its tokens
}

// Turn is how a model call came out. With an error, its Usage still counts.
type Turn struct {
	Message                 *wire.Entry // the machine's to keep and change; its calls have distinct ids
	Usage                   wire.Usage
	FinishReason            string
	UsageMissing, Truncated bool
	ContextLimit            int    // if it is known, the budget under which to try again
	Text                    string // what was streamed of the text
	Sent                    bool   // a reader was sent deltas
}

// ToolCall asks to run a call that has passed every gate.
type ToolCall struct {
	wire.ToolCall
	Place    record.Call
	Parallel bool
	Timeout  time.Duration // 0 for none
}

// ToolOutcome is a tool's checked result.
type ToolOutcome struct {
	Result port.ToolResult
	Fatal  *fault.Error // the run ends with it, whatever the agent does about failures
}

// Derivation asks the policies for the facts that follow from a result.
type Derivation struct {
	Action port.Action
	Result wire.JSON
}

// Question asks for a verdict.
type Question struct {
	Pending port.Pending
	Depth   int // of the agent whose rule asks; an approver below it cannot answer
}

// Cancellation ends a scope and those below it.
type Cancellation struct {
	Err     *fault.Error
	NoGrace bool // running tools are not awaited
}

// Timer asks for a Cancel after some time.
type Timer struct {
	After time.Duration
	Then  Cancellation
}

// Listing is the tools of a run, with those of its sources.
type Listing struct {
	Tools    *Toolset
	Warnings []string
	Outage   string // what the model is told of sources that are down
}

// Resolution says what to make of a call that no tool takes.
type Resolution struct {
	Tool      *Tool     // nil if there is none
	Arguments wire.JSON // in place of the model's, unless empty
	Refusal   wire.JSON // the call's error result, unless empty
	GroupEnd  int       // the last call that runs beside it
}

// Resumption takes up a restored run.
type Resumption struct {
	Listing  *Listing // of the root, if its agent ListsTools
	Verdicts map[string]port.Verdict
	Elapsed  map[string]time.Duration // how long each scope has run, by path
	First    bool                     // the run is a retry, or was submitted, and so starts now
}

// Outcome is how a run came out in this process.
type Outcome struct {
	State      *state.State
	Output     string
	Err        *fault.Error
	FailedTask uint64 // the Input.Task of the reply that made it fail
	Paused     bool
}

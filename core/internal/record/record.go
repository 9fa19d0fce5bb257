// Package record has a type for each kind of fact in a journal. journal.Record is the flat form that all of them
// take on disk.
package record

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Record is one fact about a run or a subagent's run: a pointer to one of the types below.
type Record interface{ flat() journal.Record }

// Placed is a record with the path of the run that it belongs to.
type Placed struct {
	Path string
	Record
}

// Call places a tool call: the step of its turn, and its number in the turn, from 1.
type Call struct{ Step, Number int }

// Start begins a run with its prompt.
type Start struct {
	RunID   string
	Session *wire.SessionRef // nil for a subagent
	History int              // how many messages the session had, or a subagent sees of its parent's
	Options wire.JSON
	Prompt  *wire.Entry
	Name    string   // of a subagent, if it is not that of its tool
	Sheds   []string // the labels that a subagent does not pass up
	Hooks   int      // how many must pass the prompt
}

// Labels are those that a run has from its session, its options and calls that were made under other rules.
type Labels struct {
	Labels  []string
	Basis   string // names the label rules
	History int    // how many messages the session had
	Salt    string // of the session's markers
}

// Hook is a hook's answer. Its Number is 0 unless it is on a result. The Value of an answer is always a string.
type Hook struct {
	Call
	Point port.Point
	port.HookAnswer
	Model  string       // that a step's Value chooses
	Secret bool         // the Value has that model without its secrets
	Above  int          // how many agents up the hook is
	Sent   int          // the number of the sent message that it is on, or 0
	Error  *fault.Error // with Block
}

// Recall is what memory had for the prompt, as the model is shown it. It may be empty.
type Recall struct {
	Text   string
	Labels []string      // that the runs had which it comes from
	Hidden []wire.Hidden // the values behind its markers
}

// Decision is the policies' answer on a tool call, or with Number 0 on a model call.
type Decision struct {
	Call
	port.Decision
	Name      string
	Arguments wire.JSON // as the schema read them
	ByTool    bool      // the tool itself requires approval

	// What was read.
	Model, Risk string
	Labels      []string
	Facts       []wire.Fact
	Sums        []journal.Sum
}

// Cost is how a model call ended, and what it used.
type Cost struct {
	Model        string // "provider:name"
	Usage        wire.Usage
	Estimated    int64 // tokens counted against the limit for want of a report
	FinishReason string
	Charges      []journal.Sum
}

// Answer is a model's turn.
type Answer struct {
	Step int
	Cost
	Name    string // of the model
	Turn    *wire.Entry
	Dropped bool // it passed the token limit, and does not join the history
	Held    bool // it joins the session only once it has passed the hooks
	Hooks   int  // how many of those are its own agent's
}

// Spent is the usage of a model call that gave no turn.
type Spent struct {
	Step int
	Cost
}

// Overflow lowers the context budget, since a server found the request too long.
type Overflow struct{ Step, MaxTokens int }

// Summary is a model's summary of the messages that the context budget drops.
type Summary struct {
	Step int
	Cost
	wire.Summary
}

// Request makes a call wait for a verdict.
type Request struct {
	Call
	PendingID    string
	Unknown      bool // a crash cut the call off
	Name         string
	Arguments    wire.JSON
	Rule, Reason string
	Voided       string // why the last edit does not stand
}

// Approval is a verdict on a call that waits.
type Approval struct {
	Call
	port.Verdict
	PendingID string
	Name      string
	Depth     int // of the subagent whose own approver gave it
}

// Intent says that a tool is about to start.
type Intent struct {
	Call
	Name      string
	Arguments wire.JSON
	Key       string
	Labels    []string // that it adds
	Charges   []journal.Sum
	Dropped   bool // the tool never started: so a retry marks its copy of an intent, and a drain adds a withdrawal
}

// Withdraws reports whether the record only takes back its call's last intent.
func (r *Intent) Withdraws() bool { return r.Dropped && r.Key == "" }

// Outcome is what a tool gave, kept while hooks look at it and facts are read from it.
type Outcome struct {
	Call
	Name    string
	Message *wire.Entry
	Hooks   int // how many must pass it
}

// Result ends a call, whether it ran or not.
type Result struct {
	Call
	Name     string
	Message  *wire.Entry
	Fatal    *fault.Error // a failure that ends the run
	Reported string       // a failure that does not, in full
	Facts    []wire.Fact  // that it adds
	Final    bool         // its tool's result is the answer
	Held     bool         // as that answer, it has yet to pass hooks
}

// Answers reports whether the result is to be the answer.
func (r *Result) Answers() bool { return r.Final && r.Fatal == nil && !r.Message.IsError }

// Final is the answer that a final tool's result makes. Held and Hooks are as in an Answer.
type Final struct {
	Step   int
	Answer *wire.Entry
	Held   bool
	Hooks  int
}

// Repair is a repairer's text, or else the message that shows the model its errors.
type Repair struct {
	Step    int
	Text    string
	Request *wire.Entry
}

// Sent is a user's message for the running agent. It waits for the next model call.
type Sent struct {
	Number int // from 1
	Text   string
	Hooks  int    // how many must pass it
	Key    string // the sendId that it came with
}

// Interim says that an answer has passed, but is not the last, as a sent message waits.
type Interim struct {
	Step    int
	Message *wire.Entry // as in an End
}

// Joined puts the first sent message that waits into the history, after so many steps.
type Joined struct {
	Number, Step int
	Text         string // as the hooks left it
}

// Pause says that the run waits in the store.
type Pause struct{}

// Resume says that a process has taken the run up again.
type Resume struct{}

// End is the last record of a run.
type End struct {
	Output  string
	Message *wire.Entry // the answer that was held back, as it passed; with an Error, streamed text that was cut off
	Error   *fault.Error
}

// Package state folds the records of a run into what they add up to. Its fields are private, so only Apply changes
// them, and Apply needs no agent: a live run, a resumed one, a replay and an operator's command all agree.
package state

import (
	"slices"
	"strconv"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/wire"
)

// State is that of a run, or of one subagent's run. The zero value is a run that has not started.
type State struct {
	parent *State
	path   string

	started, answered, paused, ended bool

	recall *record.Recall // nil until memory has been asked
	added  []*wire.Entry
	seen   int // of a subagent: how many of its parent's messages
	steps  int
	totals Totals

	calls      []Call
	unfinished int // calls without a result
	final      *Final
	finalStep  int

	summary      *wire.Summary
	newSummary   bool
	contextLimit int
	overflows    int

	output, finishReason, model string
	repairs                     int
	failure                     *fault.Error

	tracked tracked
	hooked  *hooked
	inbox   *inbox
}

// Totals are what a run has used, with its subagents.
type Totals struct {
	Usage                 wire.Usage
	Estimated             int64 // tokens that servers did not report
	ModelCalls, ToolCalls int
}

// Call is a tool call of the last turn. State gives out copies only.
type Call struct {
	wire.ToolCall
	Place    record.Call
	Decision port.Decision // empty until decided in this process
	Counted  bool          // against the call limits

	PendingID string           // under which it awaits a verdict
	Unknown   bool             // it awaits one because a crash cut it off
	Verdict   *record.Approval // the last, until the call starts
	Approved  bool             // for these arguments and one attempt
	Edits     int              // how many stand
	Unedited  wire.JSON        // the arguments before the last edit
	Voided    string           // why that edit does not stand

	budgets *overdrawn // nil until it would pass one

	Paid     wire.JSON // the arguments with which it was charged, and never started
	Started  bool      // there is an intent, and no result yet
	before   beforeIntent
	Child    *State      // of the subagent behind it
	Outcome  *wire.Entry // what the tool gave, as the hooks have left it so far
	Hooked   int         // how many have answered on it
	HooksDue int         // and how many must
	Result   *wire.Entry
	author   author
}

// Path is empty for the run itself. A subagent's has "/STEP.CALL" for each call that led there.
func (s *State) Path() string { return s.path }

func (s *State) Paused() bool          { return s.paused }
func (s *State) Ended() bool           { return s.ended }
func (s *State) Steps() int            { return s.steps }
func (s *State) Totals() Totals        { return s.totals }
func (s *State) Repairs() int          { return s.repairs }
func (s *State) Output() string        { return s.output }
func (s *State) FinishReason() string  { return s.finishReason }
func (s *State) Model() string         { return s.model }
func (s *State) Failure() *fault.Error { return s.failure }

// Tokens gives what counts against the token limit.
func (s *State) Tokens() int64 {
	return s.totals.Usage.InputTokens + s.totals.Usage.OutputTokens + s.totals.Estimated
}

// Answered reports whether the last turn has no calls, and so is the answer.
func (s *State) Answered() bool { return s.answered }

// Recall gives the recalled memory, or nil if memory has not been asked.
func (s *State) Recall() *record.Recall { return s.recall }

// Seen gives how many messages of its parent's conversation a subagent sees.
func (s *State) Seen() int { return s.seen }

// Added gives the prompt, and what has joined the history since.
func (s *State) Added() []*wire.Entry { return slices.Clip(s.added) }

// Summary gives the run's last summary, if any, and whether no turn carries it yet.
func (s *State) Summary() (summary *wire.Summary, isNew bool) { return s.summary, s.newSummary }

// ContextLimit gives the budget after an overflow, or 0, and whether no turn carries it yet.
func (s *State) ContextLimit() (tokens int, isNew bool) { return s.contextLimit, s.overflows > 0 }

// OpenCalls gives how many calls the last turn has, or 0 once all have their results.
func (s *State) OpenCalls() int {
	if s.unfinished == 0 {
		return 0
	}
	return len(s.calls)
}

// Call gives a call of the last turn by its number.
func (s *State) Call(number int) Call { return s.calls[number-1] }

// Holds reports whether a call of the last turn has an Outcome.
func (s *State) Holds(number int) bool { return s.calls[number-1].Outcome != nil }

// ToolName gives the tool that a call of the last turn names.
func (s *State) ToolName(number int) string { return s.calls[number-1].Name }

// Walk visits every call without a result, those of subagents too.
func (s *State) Walk(visit func(owner *State, c Call)) {
	for _, c := range s.calls[:s.OpenCalls()] {
		if c.Result == nil {
			if visit(s, c); c.Child != nil {
				c.Child.Walk(visit)
			}
		}
	}
}

// AppendPlace appends "/STEP.CALL".
func AppendPlace(dst []byte, place record.Call) []byte {
	dst = strconv.AppendInt(append(dst, '/'), int64(place.Step), 10)
	return strconv.AppendInt(append(dst, '.'), int64(place.Number), 10)
}

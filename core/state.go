package core

import (
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// state is what the records of a run, or of one subagent's run, add up to. Only apply changes it, and apply needs
// no agent: so a live run, a resumed one and an operator's command all agree on it.
type state struct {
	started  bool
	recalled bool
	recall   *wire.Entry
	added    []*wire.Entry // the prompt, and what has joined the history since

	steps int
	// These include what subagents spent.
	usage      wire.Usage
	estimated  int64
	modelCalls int
	toolCalls  int

	cleared      bool // the policies have allowed the next model call
	calls        []call
	unsettled    int // calls without a result
	summary      *wire.Summary
	newSummary   bool // no turn carries it yet
	contextLimit int  // the budget after an overflow
	overflows    int  // since the last turn

	answered bool
	output   string
	finish   string
	repairs  int

	failure *fault.Error
	ended   bool
}

// call is one tool call of the open turn.
type call struct {
	wire.ToolCall
	step, number int

	effect       Effect // empty until decided
	rule, reason string
	counted      bool
	pending      string // the id under which it awaits a verdict
	unknown      bool   // it awaits one because a crash cut it off
	verdict      *Verdict
	verdictDepth int       // of the subagent whose own approver gave it
	edits        int       // that stand
	unedited     wire.JSON // the arguments before the last edit
	voided       string    // why that edit does not stand
	approved     bool      // for these arguments and one attempt
	started      bool      // there is an intent, and no result yet
	child        *machine
	result       *wire.Entry

	progress
}

func (c *call) appendPlace(dst []byte) []byte {
	dst = strconv.AppendInt(append(dst, '/'), int64(c.step), 10)
	return strconv.AppendInt(append(dst, '.'), int64(c.number), 10)
}

// apply adds a record to the state. It trusts the record; restore checks a stored one first.
func (m *machine) apply(r *journal.Record) {
	if r.Call > 0 {
		m.applyToCall(&m.calls[r.Call-1], r)
		return
	}
	switch r.Kind {
	case journal.Start:
		m.started, m.added = true, append(m.added, r.Message)
	case journal.Recall:
		m.recalled, m.recall = true, r.Message
	case journal.Decision:
		m.cleared = Effect(r.Effect) == Allow
	case journal.Spent:
		m.spend(r, 0)
	case journal.Overflow:
		m.cleared, m.contextLimit = false, r.MaxTokens
		m.overflows++
	case journal.Summary:
		m.spend(r, 1)
		m.cleared, m.summary, m.newSummary = false, &wire.Summary{Covers: r.History, Text: r.Text}, true
	case journal.Answer:
		m.spend(r, 1)
		m.cleared, m.newSummary, m.overflows = false, false, 0
		m.steps++
		if !r.Dropped {
			m.openTurn(r.Message, r.FinishReason)
		}
	case journal.Repair:
		m.repairs++
		if m.output = r.Text; r.Message != nil {
			m.answered, m.added = false, append(m.added, r.Message)
		}
	case journal.Resume:
		m.forgetDecisions()
	case journal.End:
		m.end(r)
	}
}

func (m *machine) spend(r *journal.Record, modelCalls int) {
	for ; m != nil; m = m.parent {
		m.usage = m.usage.Plus(r.Usage)
		m.estimated += r.Estimated
		m.modelCalls += modelCalls
	}
}

func (m *machine) openTurn(turn *wire.Entry, finish string) {
	m.added, m.finish = append(m.added, turn), finish
	if len(turn.ToolCalls) == 0 {
		m.answered, m.output = true, turn.Message.Text()
		return
	}
	m.unsettled = len(turn.ToolCalls)
	if m.lent { // a task that was given up may still point into the old calls
		m.calls, m.lent = nil, false
	}
	m.calls = slices.Grow(m.calls[:0], m.unsettled)
	for i, wish := range turn.ToolCalls {
		m.calls = append(m.calls, call{ToolCall: wish, step: m.steps, number: i + 1})
	}
}

func (m *machine) applyToCall(c *call, r *journal.Record) {
	switch r.Kind {
	case journal.Decision:
		c.Arguments, c.effect, c.rule, c.reason = r.Arguments, Effect(r.Effect), r.Rule, r.Reason
		if c.effect == Allow {
			c.pending = ""
		}
		if c.effect != Deny && !c.counted {
			m.count(c)
		}
	case journal.Request:
		c.pending, c.unknown, c.approved = r.PendingID, r.Unknown, false
		if c.voided = r.Text; c.voided != "" {
			c.Arguments, c.verdict = r.Arguments, nil
			c.edits--
		}
	case journal.Approval:
		c.verdict = &Verdict{Decision: r.Decision, Arguments: r.Arguments, Result: r.Result, By: r.By, Reason: r.Reason}
		c.pending, c.unknown, c.verdictDepth = "", false, r.Depth
		switch r.Decision {
		case Approve:
			c.approved = true
		case Edit:
			c.unedited, c.Arguments, c.approved, c.effect = c.Arguments, r.Arguments, true, ""
			c.edits++
		case Retry:
			c.approved, c.started, c.child = true, false, nil
		}
	case journal.Intent:
		c.started, c.approved, c.verdict, c.pending, c.unknown = true, false, nil, "", false
	case journal.Result:
		if m.failure == nil {
			m.failure = r.Error
		}
		m.settle(c, r.Message)
	}
}

// count sets a call against the limits of the machine and its ancestors.
func (m *machine) count(c *call) {
	for c.counted = true; m != nil; m = m.parent {
		m.toolCalls++
	}
}

// settle gives a call its result. With the last one, the results join the history in call order.
func (m *machine) settle(c *call, result *wire.Entry) {
	c.result, c.started, c.pending, c.child = result, false, "", nil
	if m.unsettled--; m.unsettled == 0 {
		for i := range m.calls {
			m.added = append(m.added, m.calls[i].result)
		}
	}
}

// open gives the calls of a turn that is not over.
func (m *machine) open() []call {
	if m.unsettled == 0 {
		return nil
	}
	return m.calls
}

// walk visits every open call, those of subagents too.
func (m *machine) walk(visit func(m *machine, c *call)) {
	calls := m.open()
	for i := range calls {
		if c := &calls[i]; c.result == nil {
			if visit(m, c); c.child != nil {
				c.child.walk(visit)
			}
		}
	}
}

// forgetDecisions makes the policies of a resumed run decide anew on all that has not run.
func (m *machine) forgetDecisions() {
	m.cleared = false
	m.walk(func(_ *machine, c *call) {
		if c.effect = ""; c.child != nil {
			c.child.cleared = false
		}
	})
}

// end closes the history: every call gets a result, and streamed text that was cut off is kept. A prompt that got
// no turn is not.
func (m *machine) end(r *journal.Record) {
	calls := m.open()
	for i := range calls {
		if c := &calls[i]; c.result == nil {
			why := "the call did not run"
			if c.started {
				why = "the outcome of the call is unknown"
			}
			m.settle(c, errorResult(c.ID, why+": the run ended with "+r.Error.Code))
		}
	}
	if r.Message != nil {
		m.added = append(m.added, r.Message)
	}
	if r.Error != nil && m.steps == 0 && r.Message == nil {
		m.added = nil // a prompt that was refused or denied would be so again in every later run
	}
	m.ended, m.output, m.failure = true, r.Text, r.Error
}

// restore applies stored records to the machine of a run that has none yet.
func (m *machine) restore(records []journal.Record) error {
	for i := range records {
		r := &records[i]
		owner := m.at(r.Path, r.Kind == journal.Start)
		if owner == nil || !owner.expects(r) {
			return fault.New(fault.JournalCorrupt, "record %d (%s) does not follow from those before it", i+1, r.Kind)
		}
		owner.apply(r)
		owner.streamed = len(owner.added)
	}
	return nil
}

// at finds the machine at a path. With create, it makes the last one on the way.
func (m *machine) at(path string, create bool) *machine {
	if path == m.path {
		return m
	}
	rest, _ := strings.CutPrefix(path, m.path+"/"+strconv.Itoa(m.steps)+".")
	digits, _, _ := strings.Cut(rest, "/")
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 || number > len(m.open()) || !m.calls[number-1].started {
		return nil
	}
	c := &m.calls[number-1]
	if c.child == nil && create {
		c.child = m.newChild(c)
	}
	if c.child == nil || !strings.HasPrefix(path, c.child.path) {
		return nil
	}
	return c.child.at(path, create)
}

// expects reports whether apply can take the record now.
func (m *machine) expects(r *journal.Record) bool {
	if m.ended || m.started == (r.Kind == journal.Start) || r.Call < 0 {
		return false
	}
	if r.Call > 0 {
		if r.Step != m.steps || r.Call > len(m.open()) || m.calls[r.Call-1].result != nil {
			return false
		}
		switch r.Kind {
		case journal.Decision, journal.Request, journal.Approval, journal.Intent:
			return true
		}
		return r.Kind == journal.Result && r.Message != nil
	}
	switch r.Kind {
	case journal.Start:
		return r.Message != nil
	case journal.Answer:
		return r.Message != nil && m.unsettled == 0 && !m.answered
	case journal.Repair:
		return m.answered
	case journal.End:
		return r.Error != nil && r.Message == nil || m.unsettled == 0
	case journal.Recall, journal.Decision, journal.Spent, journal.Overflow, journal.Summary, journal.Pause, journal.Resume:
		return true
	}
	return false
}

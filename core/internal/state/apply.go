package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Apply adds a record to the state of the run, or of its subagent at path. It trusts the record; Restore checks a
// stored one first.
func (s *State) Apply(path string, r record.Record) {
	if path != s.path {
		s = s.at(path, true)
	}
	switch r := r.(type) {
	case *record.Start:
		s.started, s.added = true, append(make([]*wire.Entry, 0, 4), r.Prompt)
		if r.Hooks > 0 {
			s.hooks().due[port.OnPrompt] = r.Hooks
		}
		if s.parent != nil {
			s.tracked = tracked{labels: s.parent.Labels(), basis: s.parent.Basis(), sheds: r.Sheds}
			s.seen = r.History
		}
	case *record.Labels:
		s.takeLabels(r)
	case *record.Hook:
		s.takeHook(r)
	case *record.Recall:
		s.recall = new(*r)
		s.label(r.Labels)
	case *record.Spent:
		s.spend(&r.Usage, 0, 0)
	case *record.Overflow:
		s.contextLimit = r.MaxTokens
		s.overflows++
	case *record.Summary:
		s.spend(&r.Usage, r.Estimated, 1)
		s.summary, s.newSummary = new(r.Summary), true
	case *record.Answer:
		s.spend(&r.Usage, r.Estimated, 1)
		if s.steps, s.newSummary, s.overflows, s.model = s.steps+1, false, 0, r.Model; !r.Dropped {
			s.openTurn(r.Turn, r.FinishReason)
		}
		if r.Held && s.answered {
			s.holdBack()
			s.hooked.due[port.OnOutput] = r.Hooks
		}
	case *record.Repair:
		if s.hooked != nil {
			s.hooked.answers[port.OnOutput], s.hooked.answers[port.OnValidate] = 0, 0
		}
		if s.repairs, s.output = s.repairs+1, r.Text; r.Request != nil {
			s.sendBack(r.Request)
		}
	case *record.Decision:
		if r.Number > 0 {
			s.decide(&s.calls[r.Number-1], r)
		}
	case *record.Request:
		c := &s.calls[r.Number-1]
		if c.PendingID, c.Unknown, c.Approved, c.Voided, c.budgets = r.PendingID, r.Unknown, false, r.Voided, c.budgets.told(); r.Voided != "" {
			c.Arguments, c.Verdict, c.Edits = r.Arguments, nil, c.Edits-1
		}
	case *record.Approval:
		s.calls[r.Number-1].takeVerdict(new(*r))
	case *record.Intent:
		if s.calls[r.Number-1].takeIntent(r); r.Labels != nil {
			s.label(r.Labels)
		}
	case *record.Outcome:
		c := &s.calls[r.Number-1]
		c.Outcome, c.Child, c.HooksDue = r.Message, nil, r.Hooks
	case *record.Result:
		if len(r.Facts) > 0 {
			s.root().tracked.facts = append(s.Facts(), r.Facts...)
		}
		s.failure = cmp.Or(s.failure, r.Fatal)
		s.finishCall(&s.calls[r.Number-1], s.keepFinal(&s.calls[r.Number-1], r))
	case *record.Final:
		s.takeFinal(r)
	case *record.Sent:
		s.takeSent(r)
	case *record.Interim:
		s.takeInterim(r)
	case *record.Joined:
		s.takeJoined(r)
	case *record.Pause:
		s.paused = true
	case *record.Resume: // the policies of the new process decide anew on all that has not run
		s.paused = false
		s.forgetSecrets()
		s.Walk(func(owner *State, c Call) {
			if owner.calls[c.Place.Number-1].Decision.Effect = ""; c.Child != nil {
				c.Child.forgetSecrets()
			}
		})
	case *record.End:
		s.end(r)
	}
}

func (s *State) spend(usage *wire.Usage, estimated int64, modelCalls int) {
	for ; s != nil; s = s.parent {
		s.totals.Usage.Add(usage)
		s.totals.Estimated += estimated
		s.totals.ModelCalls += modelCalls
	}
}

func (s *State) openTurn(turn *wire.Entry, finishReason string) {
	s.answerJoined()
	s.added, s.finishReason, s.unfinished = append(s.added, turn), finishReason, len(turn.ToolCalls)
	if s.unfinished == 0 {
		s.answered, s.output = true, turn.Text()
		return
	}
	s.calls = slices.Grow(s.calls[:0], s.unfinished)[:s.unfinished]
	clear(s.calls)
	for i := range turn.ToolCalls {
		s.calls[i].ToolCall, s.calls[i].Place = turn.ToolCalls[i], record.Call{Step: s.steps, Number: i + 1}
	}
}

func (s *State) decide(c *Call, r *record.Decision) {
	if c.Decision, c.Arguments = r.Decision, r.Arguments; r.Effect == port.Allow {
		c.PendingID = ""
	}
	if r.Sums != nil || c.budgets != nil {
		c.takeSums(r.Sums)
	}
	if r.Effect != port.Deny && !c.Counted {
		for c.Counted = true; s != nil; s = s.parent {
			s.totals.ToolCalls++
		}
	}
}

// beforeIntent is what a call goes back to if its intent is withdrawn.
type beforeIntent struct {
	verdict                 *record.Approval
	started, approved, paid bool
}

func (c *Call) takeIntent(r *record.Intent) {
	paid := len(r.Charges) > 0
	switch {
	case !r.Dropped:
		c.before = beforeIntent{c.Verdict, c.Started, c.Approved, paid || c.Paid == r.Arguments}
		c.Started, c.Approved, c.Verdict, c.PendingID, c.Unknown, c.Paid = true, false, nil, "", false, ""
		return
	case r.Withdraws():
		c.Verdict, c.Started, c.Approved, paid = c.before.verdict, c.before.started, c.before.approved, c.before.paid
	}
	if paid {
		c.Paid = r.Arguments
	}
}

func (c *Call) takeVerdict(v *record.Approval) {
	c.Verdict, c.PendingID, c.Unknown = v, "", false
	switch v.Decision {
	case port.Approve:
		c.Approved = true
	case port.Edit:
		c.Unedited, c.Arguments, c.Edits = c.Arguments, v.Arguments, c.Edits+1
		c.Approved, c.Decision.Effect = true, ""
	case port.Retry:
		c.Approved, c.Started, c.Child = true, false, nil
	}
}

// finishCall gives a call its result. With the last one, the results join the history in call order.
func (s *State) finishCall(c *Call, result *wire.Entry) {
	c.Result, c.Started, c.PendingID, c.Child, c.Outcome = result, false, "", nil, nil
	if s.unfinished--; s.unfinished == 0 {
		for i := range s.calls {
			s.added = append(s.added, s.calls[i].Result)
		}
	}
}

// end closes the history: every call gets a result, and streamed text that was cut off is kept.
func (s *State) end(r *record.End) {
	if r.Error == nil && s.unfinished > 0 { // a single model call leaves its calls to its caller
		s.unfinished, s.added = 0, s.added[:len(s.added)-1]
	}
	for i := range s.OpenCalls() {
		if c := &s.calls[i]; c.Outcome != nil {
			s.finishCall(c, Withheld(c.ID, r.Error))
		} else if c.Result == nil {
			s.finishCall(c, NoResult(c.ID, c.Started, r.Error))
		}
	}
	if s.dropFinal(r.Error); r.Error == nil && s.parent != nil {
		s.noteAuthor()
	}
	if r.Message != nil && r.Error == nil {
		s.added[len(s.added)-1] = r.Message
	} else if r.Message != nil {
		s.added = append(s.added, r.Message)
		s.answerJoined()
	}
	s.dropJoined()
	// What ended this run must not end every later one: a prompt that was refused, denied or too costly, or results
	// that a content filter refused. The journal keeps them.
	if usage := s.totals.Usage; r.Error != nil && len(s.added) == 1 && (s.steps == 0 || usage.InputTokens > usage.OutputTokens) {
		s.added = nil
	}
	for i := len(s.added) - 1; r.Error != nil && r.Error.Code == fault.ModelRefusal && i >= 0 && s.added[i].Role == wire.Tool; i-- {
		s.added[i] = port.ResultMessage(s.added[i].ToolID, port.ErrorResult("the call ended, but the model's server refused to read its result"))
	}
	s.withholdBlockedStep(r.Error)
	s.leavePolicyState()
	s.ended, s.output, s.failure = true, r.Output, r.Error
}

// NoResult gives the message for a call that the end of its run overtook.
func NoResult(callID string, started bool, end *fault.Error) *wire.Entry {
	why := "the call did not run"
	if started {
		why = "the outcome of the call is unknown"
	}
	return port.ResultMessage(callID, port.ErrorResult(why+": the run ended with "+end.Code))
}

// at finds the state at a path, or gives nil. With create, it makes the last one on the way.
func (s *State) at(path string, create bool) *State {
	if path == s.path {
		return s
	}
	rest, _ := strings.CutPrefix(path, s.path+"/"+strconv.Itoa(s.steps)+".")
	digits, _, _ := strings.Cut(rest, "/")
	number, err := strconv.Atoi(digits)
	if err != nil || number < 1 || number > s.OpenCalls() || !s.calls[number-1].Started {
		return nil
	}
	c := &s.calls[number-1]
	if c.Child == nil && create {
		c.Child = &State{parent: s, path: string(AppendPlace([]byte(s.path), c.Place))}
	}
	if c.Child == nil || !strings.HasPrefix(path, c.Child.path) {
		return nil
	}
	return c.Child.at(path, create)
}

// Restore applies stored records, each only if it follows from those before it.
func (s *State) Restore(records []journal.Record) error {
	for i := range records {
		r := &records[i]
		if owner := s.at(r.Path, r.Kind == journal.Start); owner == nil || !owner.expects(r) {
			return fault.New(fault.JournalCorrupt, "record %d (%s) does not follow from those before it", i+1, r.Kind)
		}
		s.Apply(r.Path, record.Read(r))
	}
	return nil
}

func (s *State) expects(r *journal.Record) bool {
	if s.ended || s.started == (r.Kind == journal.Start) {
		return false
	}
	onCall := r.Call > 0 && r.Step == s.steps && r.Call <= s.OpenCalls() && s.calls[r.Call-1].Result == nil
	switch r.Kind {
	case journal.Decision:
		effect := port.Effect(r.Effect)
		return (onCall || r.Call == 0) && (effect == port.Allow || effect == port.Ask || effect == port.Deny)
	case journal.Overflow:
		return r.MaxTokens >= 0
	case journal.Request, journal.Approval, journal.Intent:
		return onCall
	case journal.Result, journal.Outcome:
		return onCall && r.Message != nil && (r.Kind == journal.Result && !r.Final || jsontext.Trim(r.Message.Content) != "")
	case journal.Hook:
		hook, known := record.Read(r).(*record.Hook)
		return known && (hook.Verdict != port.Block || r.Error != nil) && s.expectsHook(hook, onCall) &&
			(r.Sent == 0 || hook.Point == port.OnPrompt && s.expectsSent(r))
	case journal.Start:
		return r.Message != nil
	case journal.Answer:
		return r.Message != nil && s.unfinished == 0 && !s.answered && s.final == nil
	case journal.Final:
		return r.Message != nil && len(r.Message.ToolCalls) == 0 && s.unfinished == 0 && s.final != nil
	case journal.Sent, journal.Interim, journal.Joined:
		return s.expectsSent(r)
	case journal.Repair:
		return s.answered
	case journal.End:
		return r.Error != nil && r.Message == nil || s.unfinished == 0
	}
	return record.Read(r) != nil
}

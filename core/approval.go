package core

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Approver decides on a call that needs approval.
type Approver interface {
	Approve(ctx context.Context, pending *Pending) (Verdict, error)
}

// Kinds of Pending.
const (
	PendingApproval = "approval"
	PendingUnknown  = "outcome_unknown" // the call started, and a crash cut it off
)

// Pending is a call that awaits a verdict.
type Pending struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Name      string    `json:"name"`
	Arguments wire.JSON `json:"arguments"`
	Rule      string    `json:"rule,omitempty"`
	Reason    string    `json:"reason,omitempty"`

	RunID   string          `json:"-"`
	Session wire.SessionRef `json:"-"`
}

// AppendJSON appends the pending call.
func (p Pending) AppendJSON(dst []byte) []byte {
	return wire.Open(dst).String("id", p.ID).String("kind", p.Kind).String("name", p.Name).
		Raw("arguments", p.Arguments).Text("rule", p.Rule).Text("reason", p.Reason).Close()
}

// The decisions of a Verdict.
const (
	Approve = "approve"
	Edit    = "edit" // run with other arguments, which pass the schema and the policies again
	Reject  = "reject"
	Respond = "respond" // give a result in the tool's place
	Retry   = "retry"   // run again a call whose outcome is unknown
)

// Verdict is a person's decision on a pending call.
type Verdict struct {
	Decision  string
	Arguments wire.JSON // Edit
	Result    wire.JSON // Respond
	By        string
	Reason    string
}

func readVerdict(r *wire.Reader, text string) (v Verdict) {
	if text[0] == '"' {
		return Verdict{Decision: r.String("a decision", text)}
	}
	seen := map[string]bool{}
	for key, value := range jsontext.Members(r.Object("a decision", text)) {
		if seen[key] {
			r.Fail("a decision has the key %q twice", key)
		}
		switch seen[key] = true; key {
		case "decision":
			v.Decision = r.String(key, value)
		case "arguments":
			if r.Is(key, value, '{', "an object") {
				v.Arguments = wire.JSON(value)
			}
		case "result":
			v.Result = wire.JSON(value)
		case "by":
			v.By = r.String(key, value)
		case "reason":
			v.Reason = r.String(key, value)
		default:
			r.Unknown("a decision", key)
		}
	}
	return v
}

// ReadVerdict reads one decision.
func ReadVerdict(text string, limits jsontext.Limits) (Verdict, error) {
	return wire.Parse(text, limits, fault.InterruptDecisionInvalid, readVerdict)
}

// ReadVerdicts reads decisions by pending id.
func ReadVerdicts(text string, limits jsontext.Limits) (map[string]Verdict, error) {
	return wire.Parse(text, limits, fault.InterruptDecisionInvalid, func(r *wire.Reader, text string) map[string]Verdict {
		verdicts := map[string]Verdict{}
		for id, value := range jsontext.Members(r.Object("the decisions", text)) {
			if _, twice := verdicts[id]; twice {
				r.Fail("there are two decisions on %.80q", id)
			}
			verdicts[id] = readVerdict(r, value)
		}
		return verdicts
	})
}

func (v *Verdict) rejection(name string) *fault.Error {
	err := fault.New(fault.ApprovalDenied, "the call of tool %q was rejected", name)
	if v.Reason != "" {
		err.Message += ": " + v.Reason
	}
	return err
}

// repeats reports whether the verdict is the one that a record has.
func (v *Verdict) repeats(r *journal.Record) bool {
	return v.Decision == r.Decision && sameJSON(v.Arguments, r.Arguments) && sameJSON(cmp.Or(v.Result, "null"), cmp.Or(r.Result, "null"))
}

func invalidEdit(name, problem string) *fault.Error {
	return fault.New(fault.InterruptDecisionInvalid, "the edited arguments do not fit tool %q: %s", name, problem)
}

// approval checks that a verdict fits a pending call, and gives its record.
func (m *machine) approval(c *call, v Verdict) (*journal.Record, *fault.Error) {
	invalid := func(format string, args ...any) (*journal.Record, *fault.Error) {
		return nil, fault.New(fault.InterruptDecisionInvalid, format, args...)
	}
	switch v.Decision {
	case Reject, Respond:
	case Approve, Edit:
		if c.unknown {
			return invalid("the outcome of tool %q is unknown: the decision is respond, reject or retry", c.Name)
		}
	case Retry:
		if !c.unknown {
			return invalid("tool %q has not run, so there is nothing to retry", c.Name)
		}
	default:
		return invalid("a decision is approve, edit, reject, respond or retry, not %.80q", v.Decision)
	}
	if (v.Arguments != "") != (v.Decision == Edit) {
		return invalid("arguments go with the decision edit, which needs them")
	}
	if v.Result == "null" && v.Decision != Respond {
		v.Result = ""
	}
	if (v.Result != "") != (v.Decision == Respond) {
		return invalid("a result goes with the decision respond, which needs one")
	}
	if err := m.e.root.plan.JSON.Check(string(cmp.Or(v.Result, "null"))); err != nil {
		return nil, fault.Wrap(err, fault.InterruptDecisionInvalid, "the result")
	}
	if v.Decision == Edit {
		var err *fault.Error
		if v.Arguments, err = objectOf(v.Arguments, m.e.root.plan.JSON); err != nil {
			return nil, invalidEdit(c.Name, err.Message)
		}
		if t := m.knownTool(c.Name); t != nil {
			var problem string
			if v.Arguments, problem = m.readArguments(t, v.Arguments); problem != "" {
				return nil, invalidEdit(c.Name, problem)
			}
		}
	}
	return &journal.Record{
		Kind: journal.Approval, Step: c.step, Call: c.number, Name: c.Name, PendingID: c.pending,
		Decision: v.Decision, By: v.By, Reason: v.Reason, Arguments: v.Arguments, Result: v.Result,
	}, nil
}

// askAgain voids an edit that does not fit its tool, which whoever recorded it could not know. The call waits again,
// as it was before the edit.
func (m *machine) askAgain(c *call, problem string) {
	m.record(&journal.Record{
		Kind: journal.Request, Step: c.step, Call: c.number, PendingID: m.plan.NewID(), Name: c.Name, Arguments: c.unedited,
		Rule: c.rule, Reason: c.reason, Text: invalidEdit(c.Name, problem).Message,
	})
	if m.wants(eventInterrupt) {
		m.emit(eventInterrupt, callData(c).JSON())
	}
}

// knownTool finds a tool if the machine has its tools yet.
func (m *machine) knownTool(name string) *tool {
	if m.tools == nil {
		return nil
	}
	return m.tools.find(name)
}

func (m *machine) approvalAnswered(t *Task, a *Answer) {
	if a.Err != nil {
		m.failBy(t.ID, within(a.Err, fault.Approver, "the approver failed"))
		return
	}
	if a.Verdict == nil {
		a.Verdict = &Verdict{}
	}
	record, err := m.approval(t.call, *a.Verdict)
	if err != nil {
		m.fail(err)
		return
	}
	record.Depth = a.depth
	m.record(record)
}

func (m *machine) pendingOf(c *call) Pending {
	p := Pending{
		ID: c.pending, Kind: PendingApproval, Name: c.Name, Arguments: c.Arguments, Rule: c.rule, Reason: cmp.Or(c.voided, c.reason),
		RunID: m.id, Session: m.session,
	}
	if c.unknown {
		p.Kind, p.Rule, p.Reason = PendingUnknown, "", "outcome unknown: the call started, and no result was recorded"
	}
	return p
}

// allPending gives the calls that await a verdict, those of subagents too.
func (m *machine) allPending() (pending []Pending) {
	m.walk(func(m *machine, c *call) {
		if c.pending != "" {
			pending = append(pending, m.pendingOf(c))
		}
	})
	return pending
}

package core

import (
	"strconv"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// ruleRequiresApproval names the decision that a tool itself asks for.
const ruleRequiresApproval = "requiresApproval"

// progress is how far a call has come in this process.
type progress struct {
	tool       *tool
	checked    bool   // its arguments satisfy the schema
	announced  bool   // tool.call was raised
	askedAbove bool   // by the policy of a parent, for which the approver cannot answer
	askedAt    int    // the depth of the agent whose rule asks
	overdue    bool   // its machine is a subagent that passed its caller's timeout
	reported   string // a failure that the model is told of, in full
	refusal    *fault.Error
	limitedBy  *machine    // whose call limit refused it
	timer      *time.Timer // for a subagent: its caller's timeout
}

// passage is what happened to a call at the gates.
type passage int

const (
	moved   passage = iota // a move was made; ask again
	cleared                // it may run
	settled                // it has its result
	parked                 // it awaits a verdict that only a resume can bring
	refused                // it ends the run, with call.refusal
)

// gate takes a call one move further through selection, schema, policy, call limit and approval.
func (m *machine) gate(c *call) passage {
	switch {
	case c.result != nil:
		return settled
	case c.refusal != nil:
		return refused
	case c.verdict != nil && c.verdict.Decision == Respond:
		m.conclusion(c, ToolResult{Content: c.verdict.Result}.entry(c.ID), nil)
		return moved
	case c.verdict != nil && c.verdict.Decision == Reject:
		return m.refuse(c, c.verdict.rejection(c.Name))
	}
	if c.tool == nil {
		c.tool = m.findTool(c)
	}
	if c.started && c.tool != nil && c.tool.child != nil {
		return cleared // a subagent goes on from its own records
	}
	if c.started && (c.tool == nil || !c.tool.Idempotent) {
		return m.seekVerdict(c, true)
	}
	if !c.checked {
		return m.checkCall(c)
	}
	switch c.effect {
	case "":
		return m.decideCall(c)
	case Deny:
		return m.refuse(c, denial("tool "+strconv.Quote(c.Name), Decision{Rule: c.rule, Reason: c.reason}))
	case Ask:
		if !c.approved || m.outranked(c) {
			return m.seekVerdict(c, false)
		}
	}
	return cleared
}

// outranked reports whether a subagent's own approver gave a verdict that is now for someone above it to give.
func (m *machine) outranked(c *call) bool {
	return c.verdictDepth > 0 && (c.verdictDepth > c.askedAt || m.e.replay == nil && m.approver != nil && m.approverDepth < c.verdictDepth)
}

func (m *machine) findTool(c *call) *tool {
	found := m.tools.find(c.Name)
	if found == nil && m.e.replay != nil {
		return m.e.replay.standIn(m, c)
	}
	return found
}

func (m *machine) checkCall(c *call) passage {
	if err := limit.Check(m.terms.selection, c.Name); err != nil {
		return m.refuse(c, fault.From(err, fault.ToolNotSelected))
	}
	if c.tool == nil {
		return m.refuse(c, fault.New(fault.ToolNotFound, "there is no tool named %.200q", c.Name))
	}
	problem := c.Invalid
	if problem == "" {
		c.Arguments, problem = m.readArguments(c.tool, c.Arguments)
	}
	switch {
	case problem == "":
		c.checked = true
	case c.verdict != nil && c.verdict.Decision == Edit:
		m.askAgain(c, problem)
	default:
		m.withhold(c, errorResult(c.ID, "invalid arguments: "+problem), nil)
	}
	return moved
}

// readArguments gives arguments as the rules and the tool get them, or says what is wrong with them.
func (m *machine) readArguments(t *tool, arguments wire.JSON) (read wire.JSON, problem string) {
	if marker := m.view.Marker(arguments); marker != "" {
		return arguments, marker + " stands for a value that is hidden from you, and no tool can be given it. The call did not run"
	}
	_, violations, err := t.schema.Arguments(string(arguments))
	if err != nil {
		return arguments, fault.From(err, fault.JSONInvalid).Message
	}
	if len(violations) == 0 {
		return arguments, ""
	}
	if coerced, ok := t.schema.Coerce(string(arguments)); ok && m.view.Marker(wire.JSON(coerced)) == "" {
		return wire.JSON(coerced), ""
	}
	return arguments, schema.Describe(violations)
}

func (m *machine) decideCall(c *call) passage {
	outcome, decided := m.consult(c, "")
	if !decided {
		return moved
	}
	decision := outcome.decision
	c.askedAbove = decision.Effect == Ask && outcome.by <= m.above
	c.askedAt = m.depth
	for a := m.parent; a != nil && decision.Effect == Ask && outcome.by <= len(a.policies); a = a.parent {
		c.askedAt = a.depth
	}
	byTool := decision.Effect == Allow && c.tool.RequiresApproval
	if byTool {
		decision = Decision{Effect: Ask, Rule: ruleRequiresApproval}
	}
	for a := m; a != nil && decision.Effect != Deny && !c.counted; a = a.parent {
		if err := limit.Tool(a.toolCalls, a.terms.toolCallLimit); err != nil {
			c.refusal, c.limitedBy = fault.From(err, fault.ToolCallLimit), a
			return refused
		}
	}
	m.decide(c, c.Name, decision, byTool)
	return moved
}

// refuse keeps a call from running: the model is told, or the run is to end.
func (m *machine) refuse(c *call, why *fault.Error) passage {
	if m.plan.ReportToolErrors {
		m.withhold(c, errorResult(c.ID, why.Message), nil)
		return moved
	}
	c.refusal = why
	return refused
}

// withhold gives a result to a call that the gates stopped.
func (m *machine) withhold(c *call, result *wire.Entry, fatal *fault.Error) {
	if m.e.replay != nil {
		m.e.replay.withheld(m, c, result)
	}
	m.conclusion(c, result, fatal)
}

// seekVerdict asks the approver about a call, or parks it.
func (m *machine) seekVerdict(c *call, unknown bool) passage {
	switch {
	case c.pending == "":
		record := journal.Record{
			Kind: journal.Request, Step: c.step, Call: c.number, PendingID: m.plan.NewID(), Unknown: unknown,
			Name: c.Name, Arguments: c.Arguments, Rule: c.rule, Reason: c.reason,
		}
		m.record(&record)
		if m.wants(eventInterrupt) {
			m.emit(eventInterrupt, callData(c).JSON())
		}
	case m.e.replay.decided(m, c), m.e.replay == nil && m.approver != nil && !c.askedAbove:
		t, pending := m.ask(TaskApproval, m.approver), m.pendingOf(c)
		t.call, t.pending = c, &pending
	case m.e.log != nil || m.e.replay != nil:
		return parked
	default:
		c.refusal = fault.New(fault.InterruptUnhandled, "tool %q needs approval, but there is no approver, and no store to wait in", c.Name)
		return refused
	}
	return moved
}

func callData(c *call) wire.Object {
	return wire.Open(make([]byte, 0, len(c.Name)+len(c.Arguments)+32)).String("name", c.Name).Raw("arguments", c.Arguments)
}

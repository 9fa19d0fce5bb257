package machine

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// policyRound is one action on its way round the policies.
type policyRound struct {
	action   port.Action
	next     int
	decision port.Decision  // the strictest so far
	by       int            // which policy gave it, from 1; 0 if none had a say
	final    *port.Decision // the arbiter's
}

// consult asks the next policy about a call, or with number 0 about a model call. It reports true once all have
// answered.
func (l *loop) consult(number int, name string, arguments wire.JSON) bool {
	r := &l.round
	for r.next < len(l.policies) && r.decision.Effect != port.Deny {
		policy := l.policies[r.next]
		if r.next++; number > 0 || !policy.ToolsOnly {
			r.action = port.Action{
				Type: actionType(number), Name: name, Arguments: arguments, Session: l.Session, RunID: l.RunID, Attributes: l.m.config.Attributes,
			}
			l.ask(Effect{Kind: AskPolicy, Port: policy.Port, Call: number, Data: &r.action, Blocks: policy.Instant})
			return false
		}
	}
	r.decision.Effect = cmp.Or(r.decision.Effect, port.Allow)
	return true
}

func actionType(number int) string {
	if number == 0 {
		return port.ActionGenerate
	}
	return port.ActionInvoke
}

// policyAnswered takes one policy's answer. The strictest wins, and among equals the first.
func (l *loop) policyAnswered(in *Input) {
	r := &l.round
	if in.Err != nil {
		// It fails the agent that it belongs to, whatever that agent does about the failures of subagents.
		failure := fault.Wrap(in.Err, fault.Policy, "the policy failed")
		for a := l; a != nil && r.next <= len(a.policies); a = a.parent {
			a.fail(failure, in.Task)
		}
		return
	}
	answer := *in.Data.(*port.Decision)
	if answer.Effect != port.Allow && answer.Effect != port.Ask {
		answer.Effect = port.Deny
	}
	if r.by == 0 || answer.Effect != port.Allow && answer.Effect != r.decision.Effect {
		r.decision, r.by = answer, r.next
	}
}

// arbitrated reports whether a decision is final, and otherwise asks the arbiter.
func (l *loop) arbitrated(d *record.Decision) bool {
	if l.round.final != nil {
		d.Decision = *l.round.final
	} else if l.m.config.Arbitrated {
		l.ask(Effect{Kind: Arbitrate, Call: d.Number, Data: *d, Blocks: true})
	}
	return !l.busy
}

// decide records a decision, which ends the round.
func (l *loop) decide(d *record.Decision) {
	l.round.next, l.round.by, l.round.decision, l.round.final = 0, 0, port.Decision{}, nil
	if commit(l, d); l.wants(eventDecision) {
		l.emit(eventDecision, wire.Open(nil).String("action", actionType(d.Number)).String("name", d.Name).Raw("arguments", d.Arguments).
			String("effect", string(d.Effect)).Text("rule", d.Rule).Text("reason", d.Reason).JSON())
	}
}

// allowModel reports whether the policies have nothing to say about a model call. Otherwise it moves towards their
// decision.
func (l *loop) allowModel(model *Model) bool {
	if !l.consult(0, model.PolicyName(), "") {
		return false
	}
	if l.round.by == 0 {
		l.round.next, l.round.decision.Effect = 0, ""
		return true
	}
	d := record.Decision{Call: record.Call{Step: l.State.Steps() + 1}, Decision: l.round.decision, Name: model.PolicyName()}
	if d.Effect == port.Ask {
		d.Effect, d.Reason = port.Deny, "only a tool call can wait for approval"
	}
	if l.arbitrated(&d) {
		l.decide(&d)
		if l.model.allowed = d.Effect == port.Allow; !l.model.allowed {
			l.fail(denial("the model call", d.Decision), 0)
		}
	}
	return false
}

// decideCall moves a call towards the policies' decision, and counts it against the limits.
func (l *loop) decideCall(c *state.Call, p *progress) passage {
	arguments := cmp.Or(p.arguments, c.Arguments)
	if !l.consult(c.Place.Number, c.Name, arguments) {
		return moved
	}
	d := record.Decision{Call: c.Place, Decision: l.round.decision, Name: c.Name, Arguments: arguments}
	p.askedAbove = 0
	for a := l.parent; a != nil && d.Effect == port.Ask && l.round.by <= len(a.policies); a = a.parent {
		p.askedAbove++
	}
	if d.Effect == port.Allow && p.tool.RequiresApproval {
		d.Decision, d.ByTool = port.Decision{Effect: port.Ask, Rule: "requiresApproval"}, true
	}
	for a := l; a != nil && d.Effect != port.Deny && !c.Counted; a = a.parent {
		if err := limit.Tool(a.State.Totals().ToolCalls, a.Agent.Settings.ToolCallLimit); err != nil {
			l.round, p.refusal, p.limitedBy = policyRound{}, fault.From(err, fault.ToolCallLimit), a
			return refused
		}
	}
	if l.arbitrated(&d) {
		p.arguments = ""
		if l.decide(&d); d.Effect == port.Allow && len(l.m.events) == 0 { // a sink may yet stop the run
			return passed
		}
	}
	return moved
}

func denial(what string, d port.Decision) *fault.Error {
	message := "the policy denied " + what
	if d.Rule != "" {
		message += " by " + d.Rule
	}
	if d.Reason != "" {
		message += ": " + d.Reason
	}
	return &fault.Error{Code: fault.PolicyDenied, Message: message}
}

package machine

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// policyRound is one action on its way round the policies.
type policyRound struct {
	action   port.Action
	next     int
	decision port.Decision    // the strictest so far
	by       int              // which policy gave it, from 1; 0 if none had a say
	final    *record.Decision // the arbiter's

	tracked port.Tracked // what all have said; its Claims are not used
	claims  []Claim
	sums    []wire.Amount // of the claims; nil until they are read
}

func (l *loop) newAction(kind, name string) port.Action {
	return port.Action{
		Type: kind, Name: name, Session: l.Session, RunID: l.RunID, Attributes: l.m.config.Attributes,
		Agent: l.name, Labels: l.State.Labels(), Facts: l.m.facts,
	}
}

func (l *loop) toolAction(c *state.Call, p *progress, arguments wire.JSON) port.Action {
	action := l.newAction(port.ActionInvoke, c.Name)
	if action.Arguments = arguments; p.tool != nil {
		action.Risk = p.tool.Risk
	}
	return action
}

// consult asks the next policy about the round's action: a call, or with number 0 a model call. It reports true once
// all have answered.
func (l *loop) consult(number int) bool {
	r := l.round
	for r.next < len(l.Policies) && r.decision.Effect != port.Deny {
		policy := &l.Policies[r.next]
		if r.next++; number > 0 || !policy.ToolsOnly {
			l.ask(Effect{Kind: AskPolicy, Port: policy.Port, Call: number, Data: &r.action, Blocks: policy.Instant})
			return false
		}
	}
	r.decision.Effect = cmp.Or(r.decision.Effect, port.Allow)
	return true
}

// endRound readies the round for the next action.
func (l *loop) endRound() {
	if l.round != nil {
		*l.round = policyRound{}
	}
}

func actionType(number int) string {
	if number == 0 {
		return port.ActionGenerate
	}
	return port.ActionInvoke
}

// policyAnswered takes one policy's answer. The strictest wins, and among equals the first.
func (l *loop) policyAnswered(in *Input) {
	r := l.round
	if in.Err != nil && l.failure != nil { // its question was taken back, which is no failure of the policy
		return
	}
	if in.Err != nil {
		// It fails the agent that it belongs to, whatever that agent does about the failures of subagents.
		failure := fault.Wrap(in.Err, fault.Policy, "the policy failed")
		for a := l; a != nil && r.next <= len(a.Policies); a = a.parent {
			a.fail(failure, in.Task)
		}
		return
	}
	answer := *in.Data.(*port.Decision)
	if answer.Tracked != nil {
		r.track(answer.Tracked, l.Policies[r.next-1].Ledger)
		answer.Tracked = nil
	}
	if answer.Effect != port.Allow && answer.Effect != port.Ask {
		answer.Effect = port.Deny
	}
	if r.by == 0 || answer.Effect != port.Allow && answer.Effect != r.decision.Effect {
		r.decision, r.by = answer, r.next
	}
}

// track adds what one policy says. A budget that a subagent has in common with an ancestor is claimed once.
func (r *policyRound) track(t *port.Tracked, ledger any) {
	if all := &r.tracked; r.next == 1 {
		*all = *t
	} else {
		all.Labels, all.Found = wire.Union(all.Labels, t.Labels), slices.Concat(all.Found, t.Found)
		all.Feeds, all.Reads = slices.Concat(all.Feeds, t.Feeds), slices.Concat(all.Reads, t.Reads)
	}
	for _, claim := range t.Claims {
		if !slices.ContainsFunc(r.claims, func(c Claim) bool { return c.Budget == claim.Budget }) {
			r.claims = append(r.claims, Claim{Claim: claim, Ledger: ledger, by: r.next})
		}
	}
}

// arbitrated reports whether a decision is final, and otherwise asks the arbiter.
func (l *loop) arbitrated(d *record.Decision) bool {
	if l.round.final != nil {
		*d = *l.round.final
	} else if l.m.config.Arbitrated {
		l.ask(Effect{Kind: Arbitrate, Call: d.Number, Data: *d, Blocks: true})
	}
	return !l.busy
}

// decide records a decision, which ends the round.
func (l *loop) decide(d *record.Decision) {
	l.endRound()
	if commit(l, d); l.wants(eventDecision) {
		o := wire.Open(nil).String("action", actionType(d.Number)).String("name", d.Name).Raw("arguments", d.Arguments).
			String("effect", string(d.Effect)).Text("rule", d.Rule).Text("reason", d.Reason).Text("hint", d.Hint).Strings("labels", d.Labels)
		l.emit(eventDecision, wire.Items(wire.Items(o, "facts", d.Facts, wire.Fact.AppendJSON), "sums", d.Sums, journal.Sum.AppendJSON).JSON())
	}
}

// allowModel reports whether the policies have nothing to say about a model call. Otherwise it moves towards their
// decision.
func (l *loop) allowModel(model *Model) bool {
	r := l.round
	if r.next == 0 {
		r.action = l.newAction(port.ActionGenerate, model.PolicyName())
		r.action.Model = model.ID
	}
	if !l.consult(0) {
		return false
	}
	if r.by == 0 {
		l.endRound()
		return true
	}
	d := record.Decision{
		Call: record.Call{Step: l.State.Steps() + 1}, Decision: r.decision, Name: model.PolicyName(), Model: model.ID,
		Labels: r.action.Labels, Facts: r.tracked.Found,
	}
	if d.Effect == port.Ask {
		d.Effect, d.Reason = port.Deny, "only a tool call can wait for approval"
	}
	if l.weigh(&d, model) && l.arbitrated(&d) {
		l.model.claims, l.model.allowed = r.claims, d.Effect == port.Allow
		if l.decide(&d); !l.model.allowed {
			l.giveWay(denial("the model call", d.Decision))
		}
	}
	return false
}

// judgeCall moves a call towards what the policies and the budgets say, and reports passed once d has it.
func (l *loop) judgeCall(c *state.Call, p *progress, d *record.Decision) passage {
	r := l.round
	if r.next == 0 {
		l.turn.release(p)
		r.action = l.toolAction(c, p, d.Arguments)
		r.action.Labels = wire.Union(r.action.Labels, l.turn.expected)
	}
	if l.m.facts != nil && !p.stale && l.awaitsFact(c, p) {
		l.endRound()
		return waits
	}
	if !l.consult(c.Place.Number) {
		return moved
	}
	d.Decision, d.Risk, d.Labels, d.Facts = r.decision, r.action.Risk, r.action.Labels, r.tracked.Found
	if c.Started || c.Paid == d.Arguments { // it was charged the first time
		r.claims = nil
	}
	if !l.weigh(d, nil) {
		return moved
	}
	p.askedAbove = 0
	for a := l.parent; a != nil && d.Effect == port.Ask && r.by <= len(a.Policies); a = a.parent {
		p.askedAbove++
	}
	return passed
}

// decideCall moves a call towards its decision, and counts it against the limits.
func (l *loop) decideCall(c *state.Call, p *progress) passage {
	d := record.Decision{Call: c.Place, Decision: port.Decision{Effect: port.Allow}, Name: c.Name, Arguments: cmp.Or(p.arguments, c.Arguments)}
	if l.round != nil {
		if passage := l.judgeCall(c, p, &d); passage != passed {
			return passage
		}
	}
	if d.Effect == port.Allow && p.tool.RequiresApproval {
		d.Decision, d.ByTool = port.Decision{Effect: port.Ask, Rule: "requiresApproval"}, true
	}
	for a := l; a != nil && d.Effect != port.Deny && !c.Counted; a = a.parent {
		if err := limit.Tool(a.State.Totals().ToolCalls, a.Agent.Settings.ToolCallLimit); err != nil {
			l.endRound()
			p.refusal, p.limitedBy = fault.From(err, fault.ToolCallLimit), a
			return refused
		}
	}
	if l.round != nil && !l.arbitrated(&d) {
		return moved
	}
	if p.arguments, p.stale, p.decided = "", false, true; l.round != nil && d.Effect != port.Deny {
		l.turn.admit(p, l.round, &d)
	}
	if l.decide(&d); d.Effect == port.Allow && len(l.m.events) == 0 { // a sink may yet stop the run
		return passed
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

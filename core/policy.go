package core

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// poll is one question on its way round the policies.
type poll struct {
	next     int
	decision Decision // the strictest so far
	by       int      // which policy gave it, from 1; 0 if none had a say
}

func (m *machine) action(c *call, model string) Action {
	a := Action{Type: ActionGenerate, Name: model, Session: m.session, RunID: m.id, Attributes: m.e.options.Attributes}
	if c != nil {
		a.Type, a.Name, a.Arguments = ActionInvoke, c.Name, c.Arguments
	}
	return a
}

// consult asks each policy about a call, or with c nil about a model. It reports false while an answer is out or
// after a policy has failed.
func (m *machine) consult(c *call, model string) (outcome poll, decided bool) {
	p := &m.poll
	for p.next < len(m.policies) && p.decision.Effect != Deny {
		policy := m.policies[p.next]
		p.next++
		if _, toolsOnly := policy.(ToolPolicy); toolsOnly && c == nil {
			continue
		}
		if !isInstant(policy) {
			t := m.ask(TaskPolicy, policy)
			t.call, t.name = c, model
			return poll{}, false
		}
		m.e.question = m.action(c, model)
		answer, err := check(context.Background(), policy, &m.e.question)
		if m.hear(0, answer, err); err != nil {
			return poll{}, false
		}
	}
	outcome, *p = *p, poll{}
	outcome.decision.Effect = cmp.Or(outcome.decision.Effect, Allow)
	return outcome, true
}

func check(ctx context.Context, policy Policy, action *Action) (decision Decision, err error) {
	defer fault.Recover(&err)
	return policy.Check(ctx, action)
}

// hear takes one policy's answer. The strictest wins, and among equals the first.
func (m *machine) hear(task uint64, answer Decision, err error) {
	if err != nil {
		// It fails the agent that it belongs to, whatever that agent does about the failures of subagents.
		failure := fault.Wrap(err, fault.Policy, "the policy failed")
		for a := m; a != nil && m.poll.next <= len(a.policies); a = a.parent {
			a.failBy(task, failure)
		}
		return
	}
	if answer.Effect != Allow && answer.Effect != Ask {
		answer.Effect = Deny
	}
	if p := &m.poll; p.by == 0 || answer.Effect != Allow && answer.Effect != p.decision.Effect {
		p.decision, p.by = answer, p.next
	}
}

// permitModel reports whether the policies have nothing to say about a model call. Otherwise it moves towards
// their decision.
func (m *machine) permitModel(model Model) bool {
	name := nameOf(model)
	outcome, decided := m.consult(nil, name)
	if outcome.by == 0 {
		return decided
	}
	decision := outcome.decision
	if decision.Effect == Ask {
		decision.Effect, decision.Reason = Deny, "only a tool call can wait for approval"
	}
	m.decide(nil, name, decision, false)
	if !m.cleared {
		m.fail(denial("the model call", decision))
	}
	return false
}

// decide records the decision on a call, or with c nil on a model call.
func (m *machine) decide(c *call, name string, d Decision, byTool bool) {
	record := journal.Record{Kind: journal.Decision, Step: m.steps + 1, Name: name, Effect: string(d.Effect), Rule: d.Rule, Reason: d.Reason, ByTool: byTool}
	action := ActionGenerate
	if c != nil {
		record.Step, record.Call, record.Arguments, action = c.step, c.number, c.Arguments, ActionInvoke
	}
	if m.e.replay != nil {
		m.e.replay.compare(m, &record)
	}
	m.record(&record)
	if m.wants(eventDecision) {
		m.emit(eventDecision, wire.Open(nil).String("action", action).String("name", name).Raw("arguments", record.Arguments).
			String("effect", record.Effect).Text("rule", d.Rule).Text("reason", d.Reason).JSON())
	}
}

func denial(what string, d Decision) *fault.Error {
	message := "the policy denied " + what
	if d.Rule != "" {
		message += " by " + d.Rule
	}
	if d.Reason != "" {
		message += ": " + d.Reason
	}
	return &fault.Error{Code: fault.PolicyDenied, Message: message}
}

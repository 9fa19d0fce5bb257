// Package rules is the policy that a config describes: rules, labels, facts and budgets. Expressions come from a
// Compiler, such as the cel subpackage's, so that a build can have rules by name without linking a language.
package rules

import (
	"cmp"
	"context"
	"fmt"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

// DefaultCostLimit bounds one evaluation of one expression, in units of about one operation.
const DefaultCostLimit = 1_000_000

// Config is the "policy" object of an agent's config.
type Config struct {
	Rules     []Rule            `json:"rules,omitempty"`
	Labels    []Label           `json:"labels,omitempty"`
	RunLabels []string          `json:"runLabels,omitempty"` // that come from a run's options or from another agent
	Facts     map[string]Fact   `json:"facts,omitempty"`
	Budgets   map[string]Budget `json:"budgets,omitempty"`
	Grants    []paths.Grant     `json:"grants,omitempty"`
	CostLimit uint64            `json:"costLimit,omitempty"` // 0 for DefaultCostLimit

	// Compile makes the expressions. Without it, a part that has one is FEATURE_UNAVAILABLE.
	Compile Compiler `json:"-"`
	// Providers, unless nil, are all that a model can have, so that a pattern for another is a mistake.
	Providers []string `json:"-"`
}

// Rule gives an effect to the calls that it matches.
type Rule struct {
	Name   string      `json:"name,omitempty"`
	Effect core.Effect `json:"effect"`
	Tool   string      `json:"tool,omitempty"`  // with the wildcards * and ?; "" for every tool
	Model  string      `json:"model,omitempty"` // likewise, for "provider:name"; the rule is then on model calls
	When   string      `json:"when,omitempty"`
	Reason string      `json:"reason,omitempty"`
	Hint   string      `json:"hint,omitempty"`
}

type rule struct {
	selector
	decision core.Decision
}

type policy struct {
	rules   []rule
	labels  []label
	facts   []fact
	budgets []budget

	tracking core.Tracking
	readers  []selector // whose expressions read facts
	instant  bool
	onModels bool
}

// toolPolicy is a policy that says nothing of models, and so is not asked about them.
type toolPolicy struct{ *policy }

func (toolPolicy) ToolsOnly() {}

// New compiles a policy. A bad part is AGENT_INVALID_OPTIONS, and the message points at it.
// Without a list of rules every call is allowed; an empty list allows no tool.
func New(config Config) (core.Tracker, error) {
	grants, err := paths.New(config.Grants)
	if err != nil {
		return nil, fault.Wrap(err, fault.InvalidOptions, "policy")
	}
	if config.Rules == nil {
		if len(config.Grants) > 0 {
			return nil, fault.New(fault.InvalidOptions, "policy: grants stop nothing until a rule's condition calls granted()")
		}
		config.Rules = []Rule{{Effect: core.Allow}}
	}
	b := builder{Config: &config, grants: grants, policy: &policy{instant: true}}
	b.policy.tracking = core.Tracking{Budgets: map[string]string{}, ReadsLabels: map[string]string{}, ReadsFacts: map[string]string{}}
	b.addRules()
	b.addLabels()
	b.addFacts()
	b.addBudgets()
	switch {
	case b.err != nil:
		return nil, b.err
	case b.policy.onModels:
		return b.policy, nil
	}
	return toolPolicy{b.policy}, nil
}

func (b *builder) addRules() {
	names := make(map[string]bool, len(b.Rules))
	for i, given := range b.Rules {
		if b.place = fmt.Sprintf("rules[%d]", i); given.Name == "" {
			given.Name = b.place
		} else {
			b.place += fmt.Sprintf(" (%q)", given.Name)
		}
		if _, isBudget := b.Budgets[given.Name]; names[given.Name] || isBudget {
			b.fail("another rule or a budget has this name")
		}
		names[given.Name] = true
		decision := core.Decision{Effect: given.Effect, Rule: given.Name, Reason: given.Reason, Hint: given.Hint}
		b.checkDecision(decision, given.Model)
		b.policy.rules = append(b.policy.rules, rule{b.selector(given.Tool, given.Model, given.When, Condition), decision})
	}
}

func (b *builder) checkDecision(d core.Decision, model string) {
	switch {
	case d.Effect != core.Allow && d.Effect != core.Ask && d.Effect != core.Deny:
		b.fail("effect %q is not allow, ask or deny", d.Effect)
	case model != "" && d.Effect == core.Ask:
		b.fail("only a tool call can wait for approval")
	case d.Hint != "" && (model != "" || d.Effect == core.Allow):
		b.fail("a hint is told to a model whose tool call is refused, which this never does")
	}
}

// Instant reports whether no expression reads the file system.
func (p *policy) Instant() bool { return p.instant }

// Tracking gives what the policy defines and reads.
func (p *policy) Tracking() *core.Tracking { return &p.tracking }

// Check gives the first of the strictest rules that match, with what the call does to labels, facts and budgets.
func (p *policy) Check(_ context.Context, action *core.Action) (core.Decision, error) {
	if len(p.labels)+len(p.facts)+len(p.budgets)+len(p.readers) == 0 {
		return p.judge(Input{Action: action}), nil
	}
	tracked := new(core.Tracked)
	in := Input{Action: action, Found: &tracked.Found}
	decision := p.judge(in)
	tracked.Labels, tracked.Feeds, tracked.Reads = p.labelsOf(in), p.feeds(action), p.reads(action)
	if refusal := p.claim(in, tracked); refusal != nil && decision.Effect != core.Deny {
		decision = *refusal
	}
	decision.Tracked = tracked
	return decision, nil
}

// judge denies a tool call that no rule matches, and any call when a rule cannot be evaluated, whatever its effect.
func (p *policy) judge(in Input) core.Decision {
	var decision core.Decision
	for i := range p.rules {
		r := &p.rules[i]
		matches, err := r.matches(in)
		switch {
		case err != nil:
			return core.Decision{Effect: core.Deny, Rule: r.decision.Rule, Reason: fmt.Sprintf("the rule cannot be evaluated: %.300s", err), Hint: r.decision.Hint}
		case !matches:
		case r.decision.Effect == core.Deny:
			return r.decision
		case decision.Effect != core.Ask && decision.Effect != r.decision.Effect:
			decision = r.decision
		}
	}
	if in.Type != core.ActionInvoke {
		return cmp.Or(decision, core.Decision{Effect: core.Allow})
	}
	return cmp.Or(decision, core.Decision{Effect: core.Deny, Reason: "no rule matches"})
}

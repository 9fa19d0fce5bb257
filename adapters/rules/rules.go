// Package rules is the policy that a config's rules describe. Conditions come from a Compiler, such as
// the cel subpackage's, so that a build can have rules by name without linking an expression language.
package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/match"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

// DefaultCostLimit bounds one evaluation of one condition, in units of about one operation.
const DefaultCostLimit = 1_000_000

// Config is the "policy" object of an agent's config.
type Config struct {
	Rules     []Rule        `json:"rules,omitempty"`
	Grants    []paths.Grant `json:"grants,omitempty"`
	CostLimit uint64        `json:"costLimit,omitempty"` // 0 for DefaultCostLimit

	// Compile makes the conditions. Without it, a rule that has one is FEATURE_UNAVAILABLE.
	Compile Compiler `json:"-"`
}

// Rule gives an effect to the calls that match its tool pattern and its condition.
type Rule struct {
	Name   string      `json:"name,omitempty"`
	Effect core.Effect `json:"effect"`
	Tool   string      `json:"tool,omitempty"` // with the wildcards * and ?; "" for every tool
	When   string      `json:"when,omitempty"`
	Reason string      `json:"reason,omitempty"`
}

// Compiler makes a condition from its source.
type Compiler func(source string, grants *paths.Checker, costLimit uint64) (Condition, error)

// Condition is a compiled "when". It is safe for concurrent use.
type Condition interface {
	core.Instant
	// Holds evaluates the condition for an action whose arguments and attributes are checked JSON.
	Holds(action *core.Action) (bool, error)
}

type rule struct {
	decision  core.Decision
	place     string // for messages
	tool      string
	when      string
	condition Condition // nil for none
}

type policy struct {
	rules   []rule
	instant bool
}

// New compiles the rules. A bad one is AGENT_INVALID_OPTIONS, and the message points at it.
// Without a list of rules every call is allowed; an empty list allows none.
func New(config Config) (core.ToolPolicy, error) {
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
	compiled := &policy{instant: true}
	names := make(map[string]bool, len(config.Rules))
	for i, given := range config.Rules {
		place := fmt.Sprintf("rules[%d]", i)
		if given.Name == "" {
			given.Name = place
		} else {
			place += fmt.Sprintf(" (%q)", given.Name)
		}
		if names[given.Name] {
			return nil, fault.New(fault.InvalidOptions, "policy: %s: another rule has this name", place)
		}
		names[given.Name] = true

		one, err := config.compile(given, grants)
		if err != nil {
			return nil, fault.Within(err, fault.InvalidOptions, "policy: %s", place)
		}
		one.place = place
		compiled.rules = append(compiled.rules, one)
		compiled.instant = compiled.instant && (one.condition == nil || one.condition.Instant())
	}
	return compiled, nil
}

func (c *Config) compile(given Rule, grants *paths.Checker) (rule, error) {
	decision := core.Decision{Effect: given.Effect, Rule: given.Name, Reason: given.Reason}
	one := rule{decision: decision, tool: cmp.Or(given.Tool, "*"), when: given.When}
	if given.Effect != core.Allow && given.Effect != core.Ask && given.Effect != core.Deny {
		return one, fmt.Errorf("effect %q is not allow, ask or deny", given.Effect)
	}
	// A pattern written as a list or a regular expression would match nothing, and deny nothing.
	if strings.ContainsAny(given.Tool, `[]{}()|,^$\ `) {
		return one, fmt.Errorf("tool %q is not a name with the wildcards * and ?", given.Tool)
	}
	if given.When == "" {
		return one, nil
	}
	if c.Compile == nil {
		return one, fault.New(fault.Unavailable, "this build leaves out conditions (when)")
	}
	var err error
	one.condition, err = c.Compile(given.When, grants, cmp.Or(c.CostLimit, DefaultCostLimit))
	return one, err
}

// ToolsOnly marks the policy as one that is not asked about models.
func (*policy) ToolsOnly() {}

// Instant reports whether no condition reads the file system.
func (p *policy) Instant() bool { return p.instant }

// Check gives the first of the strictest rules that match. It denies when none does, and when a rule
// cannot be evaluated, whatever that rule's effect.
func (p *policy) Check(_ context.Context, action *core.Action) (core.Decision, error) {
	if action.Type != core.ActionInvoke {
		return core.Decision{Effect: core.Allow}, nil
	}
	decision := core.Decision{Effect: core.Deny, Reason: "no rule matches"}
	for i := range p.rules {
		r := &p.rules[i]
		matches, err := r.matches(action)
		switch {
		case err != nil:
			reason := fmt.Sprintf("the rule cannot be evaluated: %.300s", err)
			return core.Decision{Effect: core.Deny, Rule: r.decision.Rule, Reason: reason}, nil
		case !matches:
		case r.decision.Effect == core.Deny:
			return r.decision, nil
		case decision.Effect != core.Ask && decision.Effect != r.decision.Effect:
			decision = r.decision
		}
	}
	return decision, nil
}

// stepsPerByte bounds a match: a name comes from the model or a server, and several stars could backtrack for long.
const stepsPerByte = 100

// names reports whether the rule's tool matches a name.
func (r *rule) names(name string) bool {
	named, _ := match.MatchLimit(name, r.tool, stepsPerByte)
	return named
}

func (r *rule) matches(action *core.Action) (bool, error) {
	named, gaveUp := match.MatchLimit(action.Name, r.tool, stepsPerByte)
	if gaveUp {
		return false, errors.New("the tool's name takes too long to match")
	}
	if !named || r.condition == nil {
		return named, nil
	}
	return r.condition.Holds(action)
}

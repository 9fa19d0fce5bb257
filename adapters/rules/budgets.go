package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Budget bounds a sum over the calls that it matches.
type Budget struct {
	Tool     string      `json:"tool,omitempty"`
	Model    string      `json:"model,omitempty"`
	When     string      `json:"when,omitempty"`
	Add      wire.JSON   `json:"add,omitempty"` // a number, or a string with an expression, "cost" or "tokens"; 1 by default
	By       string      `json:"by,omitempty"`  // an expression; each of its values has a sum of its own
	Per      string      `json:"per,omitempty"`
	WindowMs int64       `json:"windowMs,omitempty"`
	Max      wire.Amount `json:"max"`
	Effect   core.Effect `json:"effect,omitempty"`
	Reason   string      `json:"reason,omitempty"`
	Hint     string      `json:"hint,omitempty"`
}

type budget struct {
	selector
	claim   core.Claim // as far as it is the same for all calls
	add, by Expression // either may be nil
}

func (b *builder) addBudgets() {
	for _, name := range slices.Sorted(maps.Keys(b.Budgets)) {
		given := b.Budgets[name]
		b.place = fmt.Sprintf("budgets[%q]", name)
		one := budget{selector: b.selector(given.Tool, given.Model, given.When, Condition)}
		c := &one.claim
		c.Budget, c.Per, c.Window, c.Max = name, cmp.Or(given.Per, core.PerRun), core.Milliseconds(given.WindowMs), given.Max
		c.Over = core.Decision{Effect: cmp.Or(given.Effect, core.Deny), Rule: name, Reason: given.Reason, Hint: given.Hint}
		switch b.checkDecision(c.Over, given.Model); {
		case c.Over.Effect == core.Allow:
			b.fail("a budget's effect is ask or deny")
		case c.Per != core.PerRun && c.Per != core.PerSession && c.Per != core.PerTenant:
			b.fail("per is run, session or tenant, not %q", c.Per)
		case c.Max == "" || c.Max.Compare("0") < 0:
			b.fail("max must be a number that is not negative")
		}
		if c.Per != core.PerRun {
			b.policy.tracking.Lasting = name
		}
		b.readAdd(&one, cmp.Or(given.Add, "1"))
		one.by = b.expression(&one.selector, given.By, Use{})
		b.policy.budgets, b.policy.tracking.Budgets[name] = append(b.policy.budgets, one), fmt.Sprintf("%#v", given)
	}
}

func (b *builder) readAdd(one *budget, add wire.JSON) {
	source := string(add)
	if source[0] == '"' {
		source = strings.TrimSpace(jsontext.Unquote(source))
	}
	amount, isNumber := wire.ParseAmount(jsontext.Quote(source))
	switch {
	case isNumber && amount.Compare("0") < 0, source == "":
		b.fail("add must not be negative or empty")
	case isNumber:
		one.claim.Amount = amount
	case source != core.UnitCost && source != core.UnitTokens:
		one.add = b.expression(&one.selector, source, Use{Amount: true})
	case one.onModels:
		one.claim.Unit = source
	default:
		b.fail(`only a model's calls have %s: give "model": "*"`, source)
	}
}

// CostBudget gives the name of a budget on a model's cost, or "".
func (p *policy) CostBudget(model string) string {
	for i := range p.budgets {
		if named, _ := p.budgets[i].named(&core.Action{Type: core.ActionGenerate, Model: model}); named && p.budgets[i].claim.Unit == core.UnitCost {
			return p.budgets[i].claim.Budget
		}
	}
	return ""
}

// claim adds what a call would take of each budget. It gives a denial if that cannot be told.
func (p *policy) claim(in Input, tracked *core.Tracked) *core.Decision {
	for i := range p.budgets {
		b := &p.budgets[i]
		claim := b.claim
		matches, err := b.matches(in)
		if matches {
			err = b.measure(in, &claim)
		}
		if err != nil {
			return &core.Decision{Effect: core.Deny, Rule: claim.Budget, Reason: fmt.Sprintf("the budget cannot count the call: %.300s", err), Hint: claim.Over.Hint}
		}
		if matches {
			tracked.Claims = append(tracked.Claims, claim)
		}
	}
	return nil
}

func (b *budget) measure(in Input, claim *core.Claim) (err error) {
	if b.by != nil {
		if claim.Key, err = only(b.by, in); err != nil {
			return fmt.Errorf("by: %w", err)
		}
	}
	if b.add == nil {
		return nil
	}
	claim.Amount, err = b.add.Amount(in)
	if err == nil && claim.Amount.Compare("0") < 0 {
		err = errors.New("the amount is negative")
	}
	return err
}

func only(e Expression, in Input) (wire.JSON, error) {
	values, err := e.Values(in)
	if err != nil || len(values) != 1 {
		return "", cmp.Or(err, errors.New("it must give one string, number or boolean"))
	}
	return values[0], nil
}

package schema

import (
	"errors"
	"math/big"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// validator is a schema as the library compiled it, wired to a meter. It serves one call at a time.
type validator struct {
	root         *node
	nodes        []*node           // all but true, false and {}
	inPlace      map[*node][]*node // the subschemas that apply to the same value
	declared     map[*node]keyNames
	standalone   map[string]*node // by location; empty if what one means depends on the way to it
	fast         *fastSchema
	instructions int // of all patterns
	meter        meter
}

func (v *validator) validate(value any, exactCase bool) []Violation {
	var found []finding
	if tree, ok := errors.AsType[*jsonschema.ValidationError](v.root.Validate(value)); ok {
		found = findings(nil, tree)
	}
	if exactCase {
		v.meter.spent = 0
		found = v.appendMiscased(found, []*node{v.root}, value, nil)
	}
	return report(found, value, maxViolations, true)
}

// instrument makes each subschema pay before it does its work. The hook is the format check,
// which the library runs ahead of everything that recurses.
func (v *validator) instrument() {
	tracksEvaluated := false
	for _, n := range v.nodes {
		tracksEvaluated = tracksEvaluated || n.UnevaluatedProperties != nil || n.UnevaluatedItems != nil
	}
	for _, n := range v.nodes {
		price := v.priceOf(n, tracksEvaluated)
		equalities := takeEqualities(n, &v.meter)
		n.Format = &jsonschema.Format{Validate: func(value any) error {
			price.pay(&v.meter, value)
			return equalities.check(value)
		}}
		if n.PropertyNames != nil {
			n.Extensions = append(n.Extensions, propertyNames{n.PropertyNames})
			n.PropertyNames = nil
		}
	}
}

// price is the visits that a subschema makes, and the steps of its own keywords.
type price struct {
	visits, perMember, perElement int
	objectSteps, numberSteps      int
}

func (v *validator) priceOf(n *node, tracksEvaluated bool) price {
	p := price{visits: len(v.inPlace[n]), perMember: 1 + len(n.PatternProperties), perElement: 1}
	if n.PropertyNames != nil {
		p.perMember++
	}
	if n.Contains != nil {
		p.perElement++
	}
	if tracksEvaluated {
		// The library lists the members or elements anew for each subschema.
		p.perMember += p.visits / 4
		p.perElement += p.visits / 4
	}
	for _, name := range demandedKeys(n) {
		p.objectSteps += 1 + len(name)/bytesPerStep
	}
	for _, bound := range []*big.Rat{n.Minimum, n.Maximum, n.ExclusiveMinimum, n.ExclusiveMaximum, n.MultipleOf} {
		if bound != nil {
			const bitsPerDigit = 3
			p.numberSteps += (bound.Num().BitLen() + bound.Denom().BitLen()) / bitsPerDigit / digitsPerStep
		}
	}
	return p
}

func (p price) pay(m *meter, value any) {
	m.visit(p.visits)
	switch value := value.(type) {
	case map[string]any:
		m.visit(len(value) * p.perMember)
		m.spend(p.objectSteps)
		for key := range value {
			m.spend(len(key) / bytesPerStep)
		}
	case []any:
		m.visit(len(value) * p.perElement)
	case string:
		m.spend(len(value) / bytesPerStep)
	default:
		m.spend(p.numberSteps)
	}
}

// propertyNames stands in for the library's keyword, whose errors share their path with later ones and so go astray.
type propertyNames struct{ names *node }

func (p propertyNames) Validate(ctx *jsonschema.ValidatorContext, value any) {
	object, _ := value.(map[string]any)
	for key := range object {
		if ctx.Validate(p.names, key, []string{key}) != nil {
			ctx.AddError(&kind.PropertyNames{Property: key})
		}
	}
}

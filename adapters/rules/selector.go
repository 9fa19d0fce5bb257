package rules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/match"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Use says what an expression must give, and whether it may read the call's result.
type Use struct{ Condition, Amount, Result bool }

// Condition is the use of a "when" that is evaluated before the call.
var Condition = Use{Condition: true}

// Compiler makes an expression from its source.
type Compiler func(source string, use Use, grants *paths.Checker, costLimit uint64) (Expression, error)

// Expression is a compiled one. It is safe for concurrent use.
type Expression interface {
	core.Instant
	// Reads gives the labels and the facts that it names.
	Reads() (labels, facts []string)
	// Holds evaluates a condition.
	Holds(in Input) (bool, error)
	// Amount evaluates a number.
	Amount(in Input) (wire.Amount, error)
	// Values gives a string, a number or a boolean as wire.Scalar would, each item of a list of those, or none for null.
	Values(in Input) ([]wire.JSON, error)
}

// Input is what an expression reads. Its arguments, attributes and result are checked JSON.
type Input struct {
	*core.Action
	Result wire.JSON
	Found  *[]wire.Fact // unless nil, it gets the values of facts that are read
}

// selector picks out calls: of tools or of models, by name and by a condition.
type selector struct {
	place     string // for messages
	pattern   string
	onModels  bool
	when      string
	condition Expression // nil for none
	facts     []string   // that it reads, among the policy's readers
}

// stepsPerByte bounds a match: a name comes from the model or a server, and several stars could backtrack for long.
const stepsPerByte = 100

// names reports whether the selector is on tools, and its pattern matches a name.
func (s *selector) names(tool string) bool {
	named, _ := match.MatchLimit(tool, s.pattern, stepsPerByte)
	return named && !s.onModels
}

// named reports whether the selector's pattern matches an action.
func (s *selector) named(action *core.Action) (bool, error) {
	name := action.Name
	if s.onModels != (action.Type == core.ActionGenerate) {
		return false, nil
	} else if s.onModels {
		name = action.Model
	}
	named, gaveUp := match.MatchLimit(name, s.pattern, stepsPerByte)
	if gaveUp {
		return false, errors.New("the name takes too long to match")
	}
	return named, nil
}

func (s *selector) matches(in Input) (bool, error) {
	if named, err := s.named(in.Action); !named || s.condition == nil {
		return named, err
	}
	return s.condition.Holds(in)
}

// builder compiles a policy, and keeps the first mistake.
type builder struct {
	*Config
	grants *paths.Checker
	policy *policy
	place  string // of the part in hand
	err    error
}

func (b *builder) fail(format string, args ...any) { b.failWith(fmt.Errorf(format, args...)) }

func (b *builder) failWith(err error) {
	if b.err == nil {
		b.err = fault.Within(err, fault.InvalidOptions, "policy: %s", b.place)
	}
}

func (b *builder) selector(tool, model, when string, use Use) selector {
	s := selector{place: b.place, pattern: cmp.Or(tool, model, "*"), onModels: model != "", when: when}
	switch {
	case tool != "" && model != "":
		b.fail("give tool or model, not both")
	case strings.ContainsAny(tool, `[]{}()|,^$\ `): // a list or a regular expression would match nothing, and deny nothing
		b.fail("tool %q is not a name with the wildcards * and ?", tool)
	case strings.ContainsAny(model, `[]{}()|,^$`) || model != "" && !b.mayMatchModel(model):
		b.fail(`model %q is not "provider:name" with the wildcards * and ?, where the provider is one of: %s`, model, strings.Join(b.Providers, ", "))
	}
	b.policy.onModels = b.policy.onModels || s.onModels
	s.condition = b.expression(&s, when, use)
	return s
}

// mayMatchModel reports whether the start of a pattern fits some provider.
func (b *builder) mayMatchModel(pattern string) bool {
	start, _, _ := strings.Cut(pattern, "*")
	start, _, whole := strings.Cut(start, ":")
	if !whole && !strings.Contains(pattern, "*") {
		return false
	} else if !whole {
		start += "*"
	}
	for _, provider := range b.Providers {
		if match.Match(provider, start) {
			return true
		}
	}
	return b.Providers == nil
}

// expression compiles one for the calls that a selector names, or gives nil for no source.
func (b *builder) expression(of *selector, source string, use Use) Expression {
	if source == "" || b.err != nil {
		return nil
	}
	if b.Compile == nil {
		b.failWith(fault.New(fault.Unavailable, "this build leaves out conditions (when) and other expressions"))
		return nil
	}
	e, err := b.Compile(source, use, b.grants, cmp.Or(b.CostLimit, DefaultCostLimit))
	if err != nil {
		b.failWith(err)
		return nil
	}
	p := b.policy
	p.instant = p.instant && e.Instant()
	labels, facts := e.Reads()
	for _, label := range labels {
		p.tracking.ReadsLabels[label] = b.place
	}
	for _, fact := range facts {
		p.tracking.ReadsFacts[fact] = b.place
	}
	if facts != nil {
		p.readers = append(p.readers, selector{pattern: of.pattern, onModels: of.onModels, facts: facts})
	}
	return e
}

// instantly refuses an expression that reads files, in a part that is evaluated where nothing may wait.
func (b *builder) instantly(e Expression) Expression {
	if e != nil && !e.Instant() {
		b.fail("only rules and budgets can call granted()")
	}
	return e
}

package schema

import (
	"regexp"
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/libpraxo/libpraxo/core/fault"
)

const (
	maxPatternBytes = 64 << 10
	maxInstructions = 1_000_000 // of all the patterns in a schema

	// instructionsPerStep is how many of a pattern's instructions, each run on one byte, make a step of work.
	instructionsPerStep = 100
)

// pattern is a regular expression that pays for its matches.
type pattern struct {
	written      string
	regexp       *regexp.Regexp
	instructions int
	meter        *meter
}

func (p *pattern) String() string { return p.written }

func (p *pattern) MatchString(s string) bool {
	p.meter.spend(len(s) * p.instructions / instructionsPerStep)
	return p.regexp.MatchString(s)
}

// patternSet compiles the patterns of one schema. It keeps the first failure, whose code the library would lose.
type patternSet struct {
	dialect      Dialect
	meter        *meter
	compiled     map[string]*pattern
	instructions int
	err          error
}

func (set *patternSet) compile(written string) (jsonschema.Regexp, error) {
	if set.err == nil && set.compiled[written] == nil {
		set.err = set.add(written)
	}
	if set.err != nil {
		return nil, set.err
	}
	return set.compiled[written], nil
}

func (set *patternSet) add(written string) error {
	if len(written) > maxPatternBytes {
		return fault.New(fault.JSONCapacity, "a schema's pattern may have at most %d bytes", maxPatternBytes)
	}
	expression := written
	if set.dialect == Standard {
		expression = fromECMA(written)
	}
	unsupported := func(err error) error {
		return fault.New(fault.SchemaPattern, "the pattern %s is malformed, or needs look-around, a back-reference or a count above 1000: %s",
			quote(written), quote(err.Error()))
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return unsupported(err)
	}
	p := &pattern{written: written, instructions: instructionsOf(tree), meter: set.meter}
	if set.instructions += p.instructions; set.instructions > maxInstructions {
		return fault.New(fault.JSONCapacity, "a schema's patterns may compile to at most %d instructions", maxInstructions)
	}
	if p.regexp, err = regexp.Compile(expression); err != nil {
		return unsupported(err)
	}
	set.compiled[written] = p
	return nil
}

// instructionsOf estimates the size of an expression's program without building it.
func instructionsOf(tree *syntax.Regexp) int {
	count := 1
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		count += instructionsOf(sub)
	}
	return count * max(1, tree.Min, tree.Max)
}

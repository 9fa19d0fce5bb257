package schema

import (
	"regexp/syntax"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/regex"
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
	matcher      interface{ MatchString(string) bool }
	instructions int
	meter        *meter
}

func (p *pattern) String() string { return p.written }

func (p *pattern) MatchString(s string) bool {
	p.meter.spend((len(s) + 1) * p.instructions / instructionsPerStep)
	return p.matcher.MatchString(s)
}

// patternSet compiles the patterns of one schema. It keeps the first failure, whose code the library would lose.
type patternSet struct {
	dialect      Dialect
	meter        *meter
	compiled     map[string]*pattern
	instructions int
	err          error
}

func newPatternSet(d Dialect, m *meter) *patternSet {
	return &patternSet{dialect: d, meter: m, compiled: map[string]*pattern{}}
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
	expression, beyond := written, "look-around, a back-reference"
	if set.dialect == Standard {
		expression, beyond = fromECMA(written), "a back-reference"
	}
	unsupported := func(err error) error {
		return fault.New(fault.SchemaPattern, "the pattern %s is malformed, or needs %s or a count above 1000: %s",
			quote(written), beyond, quote(err.Error()))
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return unsupported(err)
	}
	p := &pattern{written: written, instructions: instructionsOf(tree), meter: set.meter}
	assertions := 0
	if set.dialect == Standard {
		assertions = assertionsIn(tree)
		p.instructions += assertions * scanInstructions
	}
	if set.instructions += p.instructions + regex.ClassSize(tree); set.instructions > maxInstructions {
		return fault.New(fault.JSONCapacity, "a schema's patterns may compile to at most %d instructions", maxInstructions)
	}
	if assertions == 0 {
		p.matcher, err = regex.Compile(expression, tree)
	} else {
		scans := &lookaround{}
		p.matcher, err = scans, scans.add(tree, "")
	}
	if err != nil {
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

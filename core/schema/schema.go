// Package schema validates JSON against a JSON Schema, with a bound on the work and without loading any file or URL.
package schema

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/cache"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Dialect says how a schema is read. The zero value means Standard.
type Dialect string

const (
	// Standard is JSON Schema 2020-12, or the draft that $schema names.
	Standard Dialect = "standard"
	// Contract is the subset of PRAXO-CORE, which ignores other keywords and bounds of 0.
	Contract Dialect = "contract"
)

// numberCeiling holds whatever the limits say of digits and exponents: exact arithmetic on longer numbers is too slow.
const numberCeiling = 10_000

// recent has schemas by their size: the bytes of the text, the instructions of the patterns, and entryOverhead.
var recent = cache.Cache[source, *Schema]{Capacity: 512 << 10}

const entryOverhead = 256

// Schema is a compiled schema, safe for concurrent use. A nil *Schema accepts any value.
type Schema struct {
	source

	// A plain schema is built when it first validates, since most of an agent's tools are never called.
	once     sync.Once
	fast     *fastSchema
	buildErr error

	// A validator serves one call at a time. The first is kept for good, and concurrent calls compile spares.
	first  atomic.Pointer[validator]
	spares sync.Pool
}

// source is all that a compiled schema depends on.
type source struct {
	text    string
	dialect Dialect
	limits  jsontext.Limits
}

// Compile reads a schema. The limits apply to it and to all that it validates. It fails with SCHEMA_INVALID,
// SCHEMA_PATTERN_UNSUPPORTED or JSON_CAPACITY.
func Compile(text string, d Dialect, l jsontext.Limits) (_ *Schema, err error) {
	defer fault.Recover(&err)
	if d == "" {
		d = Standard
	}
	if d != Standard && d != Contract {
		return nil, fault.New(fault.InvalidArgument, "unknown schema dialect %q: use %q or %q", d, Standard, Contract)
	}
	l = l.WithDefaults()
	l.Digits, l.Exponent = min(l.Digits, numberCeiling), min(l.Exponent, numberCeiling)
	if s := recent.Get(source{text, d, l}); s != nil {
		return s, nil
	}
	s := &Schema{source: source{strings.Clone(text), Dialect(strings.Clone(string(d))), l}}
	document, err := s.parse()
	if err != nil {
		return nil, err
	}
	patterns := newPatternSet(d, nil)
	plain := isPlain(document, patterns)
	instructions := patterns.instructions
	if !plain {
		if err := s.build(); err != nil {
			return nil, err
		}
		instructions = s.first.Load().instructions
	}
	recent.Put(s.source, s, len(text)+instructions+entryOverhead)
	return s, nil
}

func (s *Schema) build() error {
	s.once.Do(func() {
		defer fault.Recover(&s.buildErr)
		var v *validator
		if v, s.buildErr = s.compile(); v != nil {
			s.fast = v.fast
			s.first.Store(v)
		}
	})
	return s.buildErr
}

// Source gives the text and the dialect that the schema was compiled from.
func (s *Schema) Source() (string, Dialect) { return s.text, s.dialect }

// Validate gives the ways in which text breaks the schema, ordered by path. An error means that
// it could not be validated: the text is not JSON, or is past a limit.
func (s *Schema) Validate(text string) ([]Violation, error) {
	_, violations, err := s.Check(text)
	return violations, err
}

// Check is Validate that also gives the text that was validated: of duplicate keys, only the last is left.
func (s *Schema) Check(text string) (canonical string, v []Violation, err error) {
	if canonical, err = s.canonical(text); err == nil {
		v, err = s.check(canonical, false)
	}
	return canonical, v, err
}

// Arguments is Check for a tool's arguments. They must be an object, with no undeclared key that differs
// from a declared one only in case.
func (s *Schema) Arguments(text string) (canonical string, v []Violation, err error) {
	if canonical, err = s.canonical(text); err == nil {
		v, err = s.CanonicalArguments(canonical)
	}
	return canonical, v, err
}

// CanonicalArguments is Arguments for a text that jsontext has made canonical already.
func (s *Schema) CanonicalArguments(canonical string) ([]Violation, error) {
	if !strings.HasPrefix(jsontext.Trim(canonical), "{") {
		return []Violation{{Path: "$", Message: "the arguments must be a JSON object"}}, nil
	}
	return s.check(canonical, true)
}

func (s *Schema) canonical(text string) (string, error) {
	if s == nil {
		return jsontext.Limits{}.Canonical(text)
	}
	return s.limits.Canonical(text)
}

func (s *Schema) check(canonical string, exactCase bool) ([]Violation, error) {
	if s == nil || s.acceptsQuickly(canonical) {
		return nil, nil
	}
	return s.checkFully(canonical, exactCase)
}

func (s *Schema) checkFully(text string, exactCase bool) (violations []Violation, err error) {
	err = s.metered(text, func(v *validator, value any, _ string) { violations = v.validate(value, exactCase) })
	return violations, err
}

// metered parses text, and runs work on it with a validator that no other call uses meanwhile.
// It fails if the work is past the limit.
func (s *Schema) metered(text string, work func(v *validator, value any, canonical string)) (err error) {
	defer fault.Recover(&err)
	value, text, err := s.limits.Parse(text)
	if err = cmp.Or(err, s.build()); err != nil {
		return err
	}
	v := s.first.Swap(nil)
	if v == nil {
		v, _ = s.spares.Get().(*validator)
	}
	if v == nil {
		if v, err = s.compile(); err != nil {
			return err
		}
	}
	defer s.giveBack(v)
	defer v.meter.stop(&err)
	v.meter.start(value, len(text), len(v.nodes)+v.instructions/instructionsPerStep+1)
	work(v, value, text)
	return nil
}

func (s *Schema) giveBack(v *validator) {
	if !s.first.CompareAndSwap(nil, v) {
		s.spares.Put(v)
	}
}

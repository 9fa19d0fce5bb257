package schema

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

const (
	// maxShortcutDepth keeps the shortcut linear: it reads a value once for each level around it.
	maxShortcutDepth = 16

	// exactDigits is the length up to which a float holds every integer.
	exactDigits = 15

	// maxTieBytes is the longest number that the shortcut compares exactly, since no meter counts that work.
	maxTieBytes = 32
)

// shortcut accepts plainly valid text without building its value. It never rejects: false means "ask the library".
type shortcut struct {
	limits *jsontext.Limits
	values int
	left   []part // to the library. The text is accepted only if they all are
}

// part is a piece of the text, with the location of its subschema.
type part struct{ location, raw string }

// acceptsQuickly reports whether checked text is valid, and gives the library only the parts that need it.
func (s *Schema) acceptsQuickly(text string) (accepted bool) {
	if s.build() != nil {
		return false
	}
	quick := shortcut{limits: &s.limits}
	if accepted = quick.accepts(s.fast, jsontext.Trim(text), 0); !accepted || len(quick.left) == 0 {
		return accepted
	}
	raws := make([]string, len(quick.left))
	for i, p := range quick.left {
		raws[i] = p.raw
	}
	err := s.metered("["+strings.Join(raws, ",")+"]", func(v *validator, values any, _ string) {
		for i, value := range values.([]any) {
			n := v.standalone[quick.left[i].location]
			if accepted = n != nil && n.Validate(value) == nil && v.appendMiscased(nil, []*node{n}, value, nil) == nil; !accepted {
				return
			}
		}
	})
	return accepted && err == nil
}

// accepts takes checked text without outer space or duplicate keys.
func (c *shortcut) accepts(s *fastSchema, raw string, depth int) bool {
	if s != nil && s.anyOf != nil {
		left := len(c.left)
		for _, branch := range s.anyOf {
			if c.accepts(branch, raw, depth) {
				return true
			}
			c.left = c.left[:left]
		}
		return false
	}
	if s == nil {
		s = &anyValue
	} else if s.hard != "" {
		c.left = append(c.left, part{s.hard, raw})
		limitsOnly := anyValue
		limitsOnly.kinds = s.kinds // so that a null goes on to its own branch
		return depth > 0 && c.accepts(&limitsOnly, raw, depth)
	}
	if c.values++; c.values > min(c.limits.Values, c.limits.Work) || depth > maxShortcutDepth {
		return false
	}
	switch raw[0] {
	case '{':
		return s.kinds&objectKind != 0 && c.acceptsObject(s, raw, depth+1)
	case '[':
		return s.kinds&arrayKind != 0 && c.acceptsArray(s, raw, depth+1)
	case '"':
		return s.kinds&stringKind != 0 && s.acceptsString(raw)
	case 't', 'f':
		return s.kinds&booleanKind != 0
	case 'n':
		return s.kinds&nullKind != 0
	}
	return c.acceptsNumber(s, raw)
}

// anyValue leaves only the limits to check.
var anyValue = fastSchema{kinds: allKinds, maxItems: math.MaxInt, maxLength: math.MaxInt}

func (c *shortcut) acceptsObject(s *fastSchema, raw string, depth int) bool {
	required := 0
	for key, value := range jsontext.Members(raw) {
		p, declared := s.property(key)
		if !declared {
			if len(s.folded) > 0 && s.folded[fold(key)] != "" {
				return false
			}
			p.fast = s.additional
		}
		if !c.accepts(p.fast, value, depth) {
			return false
		}
		if p.required {
			required++
		}
	}
	return required == s.required
}

func (s *fastSchema) property(key string) (property, bool) {
	for _, p := range s.properties {
		if p.name == key {
			return p, true
		}
	}
	p, declared := s.byName[key]
	return p, declared
}

func (c *shortcut) acceptsArray(s *fastSchema, raw string, depth int) bool {
	count := 0
	for element := range jsontext.Elements(raw) {
		if !c.accepts(s.items, element, depth) {
			return false
		}
		count++
	}
	return s.minItems <= count && count <= s.maxItems
}

func (s *fastSchema) acceptsString(raw string) bool {
	if s.strings != nil && !s.strings[jsontext.Unquote(raw)] {
		return false
	}
	if s.minLength == 0 && s.maxLength >= len(raw) {
		return true
	}
	length := utf8.RuneCountInString(jsontext.Unquote(raw))
	return s.minLength <= length && length <= s.maxLength
}

func (c *shortcut) acceptsNumber(s *fastSchema, raw string) bool {
	is := numberKind | integerKind
	for i := range len(raw) {
		switch raw[i] {
		case '.':
			is = numberKind
		case 'e', 'E':
			is = numberKind
			if e, err := strconv.Atoi(raw[i+1:]); err != nil || e > c.limits.Exponent || e < -c.limits.Exponent {
				return false
			}
		}
	}
	if s.kinds&is == 0 || len(raw) > c.limits.Digits {
		return false
	}
	if s.bounds == nil {
		return true
	}
	rounded, err := strconv.ParseFloat(raw, 64)
	for i := range s.bounds {
		if !s.bounds[i].accepts(raw, rounded, is&integerKind != 0) {
			return false
		}
	}
	return err == nil
}

func (b *bound) accepts(raw string, rounded float64, isInteger bool) bool {
	// Rounding keeps order, so floats that differ decide the comparison. Equal ones do only if both are exact.
	order := cmp.Compare(rounded, b.rounded)
	if order == 0 && (!isInteger || len(raw) > exactDigits || !b.exact) {
		if len(raw) > maxTieBytes || strings.ContainsAny(raw, "eE") {
			return false
		}
		number, _ := new(big.Rat).SetString(raw) // it is a JSON number
		order = number.Cmp(b.limit)
	}
	return order == b.sign || order == 0 && b.inclusive
}

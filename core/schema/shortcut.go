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
	// refused stands in place of an offset. No value ends there.
	refused = 0

	// exactDigits is the length up to which a float holds every integer.
	exactDigits = 15

	// maxTieBytes is the longest number that the shortcut compares exactly, since no meter counts that work.
	maxTieBytes = 32
)

// shortcut accepts plainly valid text without building its value. What it refuses, the library judges.
type shortcut struct {
	text   string // checked, and without outer space or duplicate keys
	limits *jsontext.Limits
	values int    // that may still be read
	left   []part // to the library. The text is accepted only if they all are
}

// part is a piece of the text, with the location of its subschema.
type part struct{ location, raw string }

// acceptsQuickly reports whether checked text is valid, and gives the library only the parts that need it.
func (s *Schema) acceptsQuickly(text string) (accepted bool) {
	if s.build() != nil {
		return false
	}
	quick := shortcut{text: jsontext.Trim(text), limits: &s.limits, values: min(s.limits.Values, s.limits.Work)}
	if accepted = quick.value(s.fast, 0) != refused; !accepted || len(quick.left) == 0 {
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

// value gives the offset after the value that starts at i, or refused. So each byte is read once, however deep it is.
func (c *shortcut) value(s *fastSchema, i int) (end int) {
	switch {
	case s == nil:
		s = &anyValue
	case s.anyOf != nil:
		left := len(c.left)
		for _, branch := range s.anyOf {
			if end = c.value(branch, i); end != refused {
				break
			}
			c.left = c.left[:left]
		}
		return end
	case s.hard != "":
		return c.leave(s, i)
	}
	if c.values--; c.values < 0 {
		return refused
	}
	var accepted bool
	switch first := c.text[i]; {
	case first == '{' && s.kinds&objectKind != 0:
		return c.object(s, i)
	case first == '[' && s.kinds&arrayKind != 0:
		return c.array(s, i)
	case first == '{' || first == '[':
	case first == '"':
		end = jsontext.ValueEnd(c.text, i)
		accepted = s.kinds&stringKind != 0 && s.acceptsString(c.text[i:end])
	case first == 'n':
		end, accepted = i+len("null"), s.kinds&nullKind != 0
	case first == 't' || first == 'f':
		end, accepted = jsontext.ValueEnd(c.text, i), s.kinds&booleanKind != 0
	default:
		end = jsontext.ValueEnd(c.text, i)
		accepted = c.acceptsNumber(s, c.text[i:end])
	}
	if !accepted || s.literals != nil && c.text[i] != '"' && !s.literals[c.text[i:end]] {
		return refused
	}
	return end
}

// leave checks only the limits on a value, and leaves the rest to the library.
func (c *shortcut) leave(s *fastSchema, i int) (end int) {
	limitsOnly := anyValue
	limitsOnly.kinds = s.kinds // so that a null goes on to its own branch
	if i > 0 {                 // the whole text would only be validated twice
		end = c.value(&limitsOnly, i)
	}
	if end != refused {
		c.left = append(c.left, part{s.hard, c.text[i:end]})
	}
	return end
}

// anyValue leaves only the limits to check.
var anyValue = fastSchema{kinds: allKinds, maxItems: math.MaxInt, maxLength: math.MaxInt}

func (c *shortcut) object(s *fastSchema, i int) (end int) {
	required := 0
	for i = jsontext.SkipSeparator(c.text, i+1); c.text[i] != '}'; i = jsontext.SkipSeparator(c.text, end) {
		key, start := jsontext.KeyAt(c.text, i)
		p, declared := s.property(key)
		if !declared {
			if len(s.folded) > 0 && s.folded[fold(key)] != "" {
				return refused
			}
			p.fast = s.additional
		}
		if end = c.value(p.fast, start); end == refused {
			return refused
		}
		if p.required {
			required++
		}
	}
	if required != s.required {
		return refused
	}
	return i + 1
}

func (s *fastSchema) property(key string) (property, bool) {
	for i := range s.properties {
		if s.properties[i].name == key {
			return s.properties[i], true
		}
	}
	p, declared := s.byName[key]
	return p, declared
}

func (c *shortcut) array(s *fastSchema, i int) (end int) {
	count := 0
	for i = jsontext.SkipSeparator(c.text, i+1); c.text[i] != ']'; i = jsontext.SkipSeparator(c.text, end) {
		if end = c.value(s.items, i); end == refused {
			return refused
		}
		count++
	}
	if count < s.minItems || count > s.maxItems {
		return refused
	}
	return i + 1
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

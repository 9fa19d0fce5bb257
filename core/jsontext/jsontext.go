// Package jsontext checks, walks and writes JSON as text, so that NULs and exact numbers survive.
// It is strict: bad UTF-8, lone surrogates and trailing data are errors.
package jsontext

const (
	defaultBytes    = 64 << 20
	defaultDepth    = 256
	defaultValues   = 1_000_000
	defaultDigits   = 400
	defaultExponent = 400
	defaultWork     = 5_000_000

	// depthCeiling holds whatever Limits.Depth says: a stack overflow cannot be recovered from.
	depthCeiling = 10_000
)

// Limits bounds what a JSON text may cost. A field that is not positive has its default.
type Limits struct {
	Bytes    int `json:"bytes"`    // length of the text
	Depth    int `json:"depth"`    // nesting of arrays and objects
	Values   int `json:"values"`   // values in all; Parse only
	Digits   int `json:"digits"`   // digits of a number; Parse only
	Exponent int `json:"exponent"` // size of a number's exponent; Parse only
	Work     int `json:"work"`     // steps of one schema validation
}

// WithDefaults gives the limits that are in force.
func (l Limits) WithDefaults() Limits {
	return Limits{
		Bytes:    l.MaxBytes(),
		Depth:    l.maxDepth(),
		Values:   positiveOr(l.Values, defaultValues),
		Digits:   positiveOr(l.Digits, defaultDigits),
		Exponent: positiveOr(l.Exponent, defaultExponent),
		Work:     positiveOr(l.Work, defaultWork),
	}
}

// MaxBytes gives the length of the longest text allowed.
func (l Limits) MaxBytes() int { return positiveOr(l.Bytes, defaultBytes) }

func (l *Limits) maxDepth() int { return min(positiveOr(l.Depth, defaultDepth), depthCeiling) }

func positiveOr(n, fallback int) int {
	if n > 0 {
		return n
	}
	return fallback
}

// Check is Limits.Check under the default limits.
func Check(text string) error { return Limits{}.Check(text) }

// Check fails with JSON_INVALID unless text is one JSON value, and with JSON_CAPACITY past a limit.
func (l Limits) Check(text string) error {
	s := scanner{text: text, limits: l}
	s.document()
	return s.err
}

// Canonical checks text and gives it back without any member whose key comes again in the same object,
// so that every reader sees the same value. Without such a member it is the same string.
func (l Limits) Canonical(text string) (string, error) {
	s := scanner{text: text, limits: l, dedupe: true}
	if s.document(); s.err != nil {
		return "", s.err
	}
	return without(text, s.overridden), nil
}

// Parse is Canonical that also builds the value, of map[string]any, []any, json.Number, string, bool and nil.
func (l Limits) Parse(text string) (value any, canonical string, err error) {
	s := scanner{text: text, limits: l.WithDefaults(), dedupe: true, build: true}
	if value = s.document(); s.err != nil {
		return nil, "", s.err
	}
	return value, without(text, s.overridden), nil
}

// Compact checks text and removes the space between its tokens.
func Compact(text string) (string, error) {
	if err := Check(text); err != nil {
		return "", err
	}
	var out []byte
	kept := 0
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c == '"':
			i = stringEnd(text, i)
		case isSpace(c):
			if out == nil {
				out = make([]byte, 0, len(text))
			}
			out = append(out, text[kept:i]...)
			i = skipSpace(text, i)
			kept = i
		default:
			i++
		}
	}
	if out == nil {
		return text, nil
	}
	return string(append(out, text[kept:]...)), nil
}

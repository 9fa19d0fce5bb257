package pii

import (
	"math"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Whoever took a text in has bounded it, perhaps above the defaults.
var unbounded = jsontext.Limits{Bytes: math.MaxInt, Depth: math.MaxInt}

// JSON redacts a JSON text: its strings and keys at any depth, decoded first so that an escape hides
// nothing, and the numbers that are card numbers or match one of the user's patterns in full.
// A redacted key that would repeat another gets a suffix such as #2, so no member is lost.
// All other bytes stay, and when nothing matches it gives the same string.
func (r *Redactor) JSON(text string) (string, error) {
	if err := unbounded.Check(text); err != nil {
		return "", err
	}
	if !r.mayMatch(text) {
		return text, nil
	}
	var edits []edit
	anyKey := false
	for start, end := nextToken(text, 0); start < len(text); start, end = nextToken(text, end) {
		if value, changed := r.token(text[start:end]); changed {
			edits = append(edits, edit{start, end, value})
			anyKey = anyKey || isKey(text, end)
		}
	}
	if edits == nil {
		return text, nil
	}
	if anyKey {
		separateKeys(text, edits)
	}
	out := make([]byte, 0, len(text)+len(edits)*len(`"[REDACTED:credit_card]"`))
	copied := 0
	for _, e := range edits {
		out = jsontext.AppendString(append(out, text[copied:e.start]...), e.value)
		copied = e.end
	}
	return string(append(out, text[copied:]...)), nil
}

// edit replaces the token text[start:end] with a string.
type edit struct {
	start, end int
	value      string
}

// mayMatch tells without decoding whether any rule could match inside some JSON.
func (r *Redactor) mayMatch(raw string) bool {
	return r.extra != nil || hasAnchor(raw) || strings.Contains(raw, `\u`)
}

// token gives the string that replaces a token, if any does.
func (r *Redactor) token(raw string) (value string, changed bool) {
	switch {
	case raw[0] == '"' && r.mayMatch(raw):
		plain := jsontext.Unquote(raw)
		value = r.Text(plain)
		return value, value != plain
	case isDigit(raw[0]) || raw[0] == '-':
		return r.number(strings.TrimPrefix(raw, "-"))
	}
	return "", false
}

// number leaves the phone and ssn rules out, or every Unix time would go.
func (r *Redactor) number(literal string) (marker string, changed bool) {
	for i := range r.extra {
		if r.extra[i].pattern.matchesAll(literal) {
			return r.extra[i].marker, true
		}
	}
	const cardDigits = 16
	if r.builtIn != nil && len(literal) >= cardDigits {
		digits := literal
		if !allDigits(literal) {
			// A program that keeps numbers as floats writes 4111111111111111.0 or 4.111111111111111e15.
			if f, err := strconv.ParseFloat(literal, 64); err == nil && f >= 1e15 && f == math.Trunc(f) {
				digits = strconv.FormatFloat(f, 'f', 0, 64)
			}
		}
		for _, card := range r.builtIn {
			if card.marker == cardMarker && len(digits) == cardDigits && card.pattern.FindString(digits) == digits {
				return cardMarker, true
			}
		}
	}
	return "", false
}

// separateKeys changes edits so that no redacted key equals another key of its object.
func separateKeys(text string, edits []edit) {
	var kept []string  // the untouched keys of the objects that are open
	var redacted []int // their redacted keys, as places in edits
	var opened [][2]int
	next := 0
	for start, end := nextToken(text, 0); start < len(text); start, end = nextToken(text, end) {
		switch {
		case next < len(edits) && edits[next].start == start:
			if isKey(text, end) {
				redacted = append(redacted, next)
			}
			next++
		case text[start] == '"' && isKey(text, end):
			kept = append(kept, text[start:end])
		case text[start] == '{':
			opened = append(opened, [2]int{len(kept), len(redacted)})
		case text[start] == '}':
			own := opened[len(opened)-1]
			if len(redacted) > own[1] {
				numberKeys(kept[own[0]:], redacted[own[1]:], edits)
			}
			kept, redacted, opened = kept[:own[0]], redacted[:own[1]], opened[:len(opened)-1]
		}
	}
}

// numberKeys makes the redacted keys of one object distinct.
func numberKeys(kept []string, redacted []int, edits []edit) {
	uses := make(map[string]int, len(kept)+len(redacted))
	for _, raw := range kept {
		uses[jsontext.Unquote(raw)] = 1
	}
	for _, i := range redacted {
		base := edits[i].value
		for uses[edits[i].value] > 0 {
			uses[base]++
			edits[i].value = base + "#" + strconv.Itoa(uses[base])
		}
		uses[edits[i].value] = 1
	}
}

// nextToken finds the next string, number or brace in valid JSON. start is len(text) when there is none.
// A flat scan keeps the cost linear at any depth.
func nextToken(text string, from int) (start, end int) {
	for start = from; start < len(text); start++ {
		switch c := text[start]; {
		case c == '{' || c == '}':
			return start, start + 1
		case c == '"':
			for end = start + 1; text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
			return start, end + 1
		case c == '-' || isDigit(c):
			for end = start + 1; end < len(text) && (isDigit(text[end]) || strings.IndexByte(".eE+-", text[end]) >= 0); {
				end++
			}
			return start, end
		}
	}
	return start, start
}

// isKey reports whether the token that ends at end is an object's key.
func isKey(text string, end int) bool {
	return strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":")
}

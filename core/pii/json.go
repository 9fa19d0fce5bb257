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
// nothing, and the numbers that are card numbers, are named by their key, or match one of the user's patterns in full.
// A redacted key that would repeat another gets a suffix such as #2, so no member is lost.
// All other bytes stay, and when nothing matches it gives the same string.
func (r *Redactor) JSON(text string) (string, error) {
	if err := unbounded.Check(text); err != nil {
		return "", err
	}
	var edits []edit
	anyKey := false
	scan := jsonScan{Redactor: r}
	outer := make([]kind, 1, 32) // the label of each object that is open
	for start, end := nextToken(text, 0); start < len(text); start, end = nextToken(text, end) {
		value, changed := "", false
		switch raw := text[start:end]; {
		case raw == "{":
			outer = append(outer, scan.label)
		case raw == "}":
			scan.label, outer = outer[len(outer)-1], outer[:len(outer)-1]
		case raw[0] != '"':
			value, changed = scan.number(strings.TrimPrefix(raw, "-"))
		case isKey(text, end):
			key := jsontext.Unquote(raw)
			scan.label = labelOfKey(key, outer[len(outer)-1])
			value = r.Text(key)
			changed = value != key
			anyKey = anyKey || changed
		default:
			value, changed = scan.text(jsontext.Unquote(raw))
		}
		if changed {
			edits = append(edits, edit{start, end, value})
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

// jsonScan redacts the tokens of one JSON text, in order.
type jsonScan struct {
	*Redactor
	label kind // what the nearest key says of the values under it
	inKey bool // a private key has begun in an earlier string, as in a list of a file's lines
}

// text gives the string that replaces a string, if any does.
func (j *jsonScan) text(plain string) (value string, changed bool) {
	if j.inKey = j.inKey && (isKeyLine(plain) || len(plain) < shortestKeyLine); j.inKey && isKeyLine(plain) {
		j.inKey = !strings.Contains(plain, pemEnd)
		return credential.marker(), true
	}
	value = j.labelled(plain, j.label)
	if value == plain {
		return "", false
	}
	j.inKey = j.inKey || (j.wanted.has(credential) && strings.Contains(plain, pemLabel) && !strings.Contains(plain, pemEnd))
	return value, true
}

// number gives the marker that replaces a number, if any does. Only a key makes it a phone number, or every count
// of ten digits would go.
func (j *jsonScan) number(literal string) (marker string, changed bool) {
	for i := range j.extra {
		if j.extra[i].matchesAll(literal) {
			return j.extra[i].marker, true
		}
	}
	digits, found := wholeDigits(literal), none
	switch {
	case j.contract:
		if len(digits) == 16 {
			found = card
		}
	case isNamed(j.label, digits):
		found = j.label
	case j.label != identifier && isCard(digits):
		found = card
	}
	if !j.wanted.has(found) {
		return "", false
	}
	return found.marker(), true
}

// wholeDigits gives the digits of a whole number, or "". A program that keeps numbers as floats writes
// 4111111111111111.0 or 4.111111111111111e15.
func wholeDigits(literal string) string {
	if digits := strings.TrimSuffix(literal, ".0"); allDigits(digits) {
		return digits
	}
	if f, err := strconv.ParseFloat(literal, 64); err == nil && f >= 1e12 && f < 1e19 && f == math.Trunc(f) {
		return strconv.FormatFloat(f, 'f', 0, 64)
	}
	return ""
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
			return start, jsontext.ValueEnd(text, start)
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

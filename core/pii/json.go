package pii

import (
	"math"
	"slices"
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
	scan := jsonScan{Redactor: r}
	open := make([]object, 0, 16)
	keys := make([]key, 0, 32) // of the objects that are open
	for start, end := nextToken(text, 0); start < len(text); start, end = nextToken(text, end) {
		redacted := ""
		switch raw := text[start:end]; {
		case raw == "{":
			open = append(open, object{scan.label, len(keys)})
		case raw == "}":
			closed := open[len(open)-1]
			separateKeys(keys[closed.firstKey:], edits)
			scan.label, keys, open = closed.label, keys[:closed.firstKey], open[:len(open)-1]
		case raw[0] != '"':
			redacted = scan.number(strings.TrimPrefix(raw, "-"))
		case strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":"):
			k := key{jsontext.Unquote(raw), unedited}
			scan.label = labelOfKey(k.name, open[len(open)-1].label)
			if name := r.Text(k.name); name != k.name {
				redacted, k.edit = name, len(edits)
			}
			keys = append(keys, k)
		default:
			redacted = scan.text(jsontext.Unquote(raw))
		}
		if redacted != "" {
			edits = append(edits, edit{start, end, redacted})
		}
	}
	if edits == nil {
		return text, nil
	}
	out := make([]byte, 0, len(text)+len(edits)*len(`"[REDACTED:credit_card]"`))
	copied := 0
	for _, e := range edits {
		out = jsontext.AppendString(append(out, text[copied:e.start]...), e.value)
		copied = e.end
	}
	return string(append(out, text[copied:]...)), nil
}

// object is one that the scan is in.
type object struct {
	label    kind
	firstKey int
}

type key struct {
	name string
	edit int // the index of the edit that redacts it
}

const unedited = -1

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

// text gives the string that replaces a string, or "".
func (j *jsonScan) text(plain string) string {
	if j.inKey = j.inKey && (isKeyLine(plain) || len(plain) < shortestKeyLine); j.inKey && isKeyLine(plain) {
		j.inKey = !strings.Contains(plain, pemEnd)
		return j.unique.of(ruleNames[credential], plain)
	}
	value := j.labelled(plain, j.label)
	if value == plain {
		return ""
	}
	j.inKey = j.inKey || (j.wanted.has(credential) && strings.Contains(plain, pemLabel) && !strings.Contains(plain, pemEnd))
	return value
}

// number gives the marker that replaces a number, or "". Only a key makes it a phone number, or every count
// of ten digits would go.
func (j *jsonScan) number(literal string) string {
	for i := range j.extra {
		if j.extra[i].matchesAll(literal) {
			return j.unique.of(j.extra[i].name, literal)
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
		return ""
	}
	return j.unique.of(ruleNames[found], digits)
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

// separateKeys changes edits so that no redacted key of an object equals another of its keys.
func separateKeys(keys []key, edits []edit) {
	if !slices.ContainsFunc(keys, func(k key) bool { return k.edit != unedited }) {
		return
	}
	uses := make(map[string]int, len(keys))
	for _, k := range keys {
		if k.edit == unedited {
			uses[k.name] = 1
		}
	}
	for _, k := range keys {
		if k.edit != unedited {
			name := &edits[k.edit].value
			for base := *name; uses[*name] > 0; *name = base + "#" + strconv.Itoa(uses[base]) {
				uses[base]++
			}
			uses[*name] = 1
		}
	}
}

// nextToken finds the next string, number or brace in valid JSON. start is len(text) when there is none.
// A flat scan keeps the cost linear at any depth.
func nextToken(text string, from int) (start, end int) {
	for start = from; start < len(text); start++ {
		switch c := text[start]; {
		case c == '{' || c == '}':
			return start, start + 1
		case c == '"' || c == '-' || isDigit(c):
			return start, jsontext.ValueEnd(text, start)
		}
	}
	return start, start
}

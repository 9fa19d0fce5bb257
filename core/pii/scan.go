package pii

import (
	"cmp"
	"slices"
	"strings"
)

// scan is one text under the built-in rules. Each rule reads the whole of it, and where findings overlap all of them
// go, so that no rule can break up what another would find. A rule jumps from one anchor (an @, a digit, a long word)
// to the next and does bounded work there, which keeps prose fast and any text linear.
type scan struct {
	text   string // folded to ASCII
	label  kind   // of the whole text
	wanted kinds
	cells  []finding // of a table's named columns, in order
	logins []int     // the @ of each URL that has one, in order
	found  []finding
}

type finding struct {
	start, end int
	kind       kind
}

const shortestFinding = len("pwd=x")

func redact(text string, label kind, wanted kinds, markers *unique) string {
	if len(text) < shortestFinding && label != credential {
		return text
	}
	folded, shifts := fold(text)
	s := scan{text: folded, label: label, wanted: wanted}
	s.named(0, len(folded), label)
	s.table()
	s.credentials()
	s.emails("@")
	s.emails("%40")
	s.numbers()
	if s.found == nil {
		return text
	}
	slices.SortStableFunc(s.found, func(a, b finding) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	out.Grow(len(text) + len("[REDACTED:credit_card]"))
	copied := 0
	for found := s.found; len(found) > 0; {
		first := found[0]
		start, end := shifts.original(first.start, true), shifts.original(first.end, false)
		for found = found[1:]; len(found) > 0 && shifts.original(found[0].start, true) < end; found = found[1:] {
			end = max(end, shifts.original(found[0].end, false))
		}
		out.WriteString(text[copied:start])
		out.WriteString(markers.of(ruleNames[first.kind], text[start:end]))
		copied = end
	}
	out.WriteString(text[copied:])
	return out.String()
}

func (s *scan) add(start, end int, k kind) {
	if s.wanted.has(k) {
		s.found = append(s.found, finding{start, end, k})
	}
}

// at gives a byte of the text, or 0 outside it.
func (s *scan) at(i int) byte {
	if uint(i) < uint(len(s.text)) {
		return s.text[i]
	}
	return 0
}

// next gives the place of anchor at or after from, or -1.
func (s *scan) next(anchor string, from int) int {
	if offset := strings.Index(s.text[from:], anchor); offset >= 0 {
		return from + offset
	}
	return -1
}

// over moves forward over the bytes that belong.
func (s *scan) over(at int, belongs func(byte) bool) int {
	for at < len(s.text) && belongs(s.text[at]) {
		at++
	}
	return at
}

// startsWord reports whether no letter or digit comes right before at. Those of an escape such as \n or %20 do not count.
func (s *scan) startsWord(at int) bool {
	c := s.at(at - 1)
	return !isAlphanumeric(c) || (s.at(at-2) == '\\' && isAnyOf(c, "nrt")) || (s.at(at-3) == '%' && isHex(s.at(at-2)) && isHex(c))
}

func isAnyOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
func isDigit(c byte) bool             { return c-'0' < 10 }
func isUpper(c byte) bool             { return c-'A' < 26 }
func isLower(c byte) bool             { return c-'a' < 26 }
func isLetter(c byte) bool            { return isLower(c | 0x20) }
func isAlphanumeric(c byte) bool      { return isLetter(c) || isDigit(c) }
func isHex(c byte) bool               { return isDigit(c) || (c|0x20)-'a' < 6 }
func isBlank(c byte) bool             { return c == ' ' || c == '\t' }

// isWord is what \b takes for part of a word.
func isWord(c byte) bool { return isAlphanumeric(c) || c == '_' }

func allDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return true
}

func count(text string, belongs func(byte) bool) (n int) {
	for i := range len(text) {
		if belongs(text[i]) {
			n++
		}
	}
	return n
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

package pii

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// contractRule is one of the contract's four rules, which ignore labels and check digits.
type contractRule struct {
	pattern *regexp.Regexp
	kind    kind
	// window finds where the pattern is worth running. Only the pattern decides what matches.
	window finder
}

var contractRules = sync.OnceValue(func() []contractRule {
	return []contractRule{
		{regexp.MustCompile(`[\p{Latin}0-9._%+-]+@[\p{Latin}0-9.-]+\.[A-Za-z]{2,}`), email, aroundAt},
		{regexp.MustCompile(`\b\d{3}-\d{2}-\d{4}\b`), ssn, digitGroups("-", "", 3, 2)},
		{regexp.MustCompile(`\b\d{4}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}\b`), card, digitGroups(" -", "", 4, 4, 4)},
		{regexp.MustCompile(`(?:\+1[ .-]?(?:\(\d{3}\)|\d{3})|\(\d{3}\)|\b\d{3})[ .-]?\d{3}[ .-]?\d{4}\b`), phone,
			digitGroups(" .-)", "+1 .-(", 3, 3)},
	}
})

// redactByContract applies the wanted rules in order, each to what the one before has left.
func redactByContract(text string, wanted kinds) string {
	if hasAnchor(text) {
		for _, rule := range contractRules() {
			if wanted.has(rule.kind) {
				text = replace(text, rule.matches(text), func(string) string { return marker(ruleNames[rule.kind]) })
			}
		}
	}
	return text
}

// matches equals finding every match of the pattern in the whole text.
func (r *contractRule) matches(text string) (found []span) {
	floor := 0
	for start, end, next := r.window(text, 0, 0); next >= 0; start, end, next = r.window(text, floor, next) {
		if match := r.pattern.FindStringIndex(text[start:end]); match != nil {
			floor = start + match[1]
			found = append(found, span{start + match[0], floor})
		}
	}
	return found
}

// replace puts its marker in place of each match.
func replace(text string, matches []span, markerOf func(value string) string) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + len("[REDACTED:credit_card]"))
	copied := 0
	for _, match := range matches {
		out.WriteString(text[copied:match.start])
		out.WriteString(markerOf(text[match.start:match.end]))
		copied = match.end
	}
	out.WriteString(text[copied:])
	return out.String()
}

// A finder gives the next stretch of text that may hold one match, looking for its anchor at or after from
// and reaching back no further than floor. next is where to look afterwards, or -1 when there is no window.
// Go's regexp takes tens of nanoseconds a byte, and a finder about one.
type finder func(text string, floor, from int) (start, end, next int)

// tail is the number of digits with which every numeric rule ends.
const tail = 4

// hasAnchor reports whether text has what every rule of the contract needs: an @, or four digits in a row.
func hasAnchor(text string) bool {
	return strings.IndexByte(text, '@') >= 0 || endOfDigits(text, 0) >= 0
}

// aroundAt finds an @ with whatever could belong to an address on both sides.
func aroundAt(text string, floor, from int) (start, end, next int) {
	for {
		offset := strings.IndexByte(text[from:], '@')
		if offset < 0 {
			return 0, 0, -1
		}
		at := from + offset
		from = at + 1
		for start = at; start > floor && inAddress(text[start-1]); {
			start--
		}
		for end = from; end < len(text) && inAddress(text[end]); {
			end++
		}
		if start < at && strings.IndexByte(text[from:end], '.') >= 0 {
			return start, end, from
		}
	}
}

// digitGroups makes a finder for groups of digits of the given sizes and then the tail, at word boundaries.
// The bytes in between may part the groups, and those in before may lead up to the first.
func digitGroups(between, before string, sizes ...int) finder {
	const longestGap, longestLead = len(") "), len("+1 (")
	return func(text string, floor, from int) (start, end, next int) {
	candidates:
		for end = endOfDigits(text, from); end >= 0; end = endOfDigits(text, end) {
			if insideWord(text, end) {
				continue
			}
			start = end - tail
			for i := len(sizes) - 1; i >= 0; i-- {
				size := sizes[i]
				start = backOver(text, between, start, max(floor, start-longestGap))
				if start-size < floor || !allDigits(text[start-size:start]) {
					continue candidates
				}
				start -= size
			}
			first := start
			start = backOver(text, before, start, max(floor, start-longestLead))
			// A window that began inside a word would show the pattern a boundary that is not there.
			for start <= first && insideWord(text, start) {
				start++
			}
			if start <= first {
				return start, end, end
			}
		}
		return 0, 0, -1
	}
}

// endOfDigits gives the end of the first run of at least tail digits at or after from, or -1.
// Such a run cannot hide between two probes that lie tail bytes apart.
func endOfDigits(text string, from int) int {
	for probe := from + tail - 1; probe < len(text); probe += tail {
		if !isDigit(text[probe]) {
			continue
		}
		for probe+1 < len(text) && isDigit(text[probe+1]) {
			probe++
		}
		if allDigits(text[probe+1-tail : probe]) {
			return probe + 1
		}
	}
	return -1
}

// backOver moves at backward over bytes of set, as far as floor.
func backOver(text, set string, at, floor int) int {
	for at > floor && strings.IndexByte(set, text[at-1]) >= 0 {
		at--
	}
	return at
}

func insideWord(text string, at int) bool {
	return at > 0 && at < len(text) && isWord(text[at]) && isWord(text[at-1])
}

func inAddress(c byte) bool {
	return isWord(c) || c == '.' || c == '-' || c == '+' || c == '%' || c >= utf8.RuneSelf
}

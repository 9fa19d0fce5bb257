package pii

import (
	"regexp"
	"strings"
	"sync"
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
				text = rule.replaceInWindows(text)
			}
		}
	}
	return text
}

// replaceInWindows equals replacing every match of the pattern in the whole text.
func (r *contractRule) replaceInWindows(text string) string {
	from := 0
	return replaceEach(text, r.kind.marker(), func(floor int) (int, int) {
		for {
			start, end, next := r.window(text, floor, from)
			if from = next; next < 0 {
				return 0, -1
			}
			if match := r.pattern.FindStringIndex(text[start:end]); match != nil {
				return start + match[0], start + match[1]
			}
		}
	})
}

// replaceEach puts marker in place of each match that next finds from the end of the one before, until it gives an end of -1.
func replaceEach(text, marker string, next func(from int) (start, end int)) string {
	start, end := next(0)
	if end < 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + len(marker))
	copied := 0
	for ; end >= 0; start, end = next(end) {
		out.WriteString(text[copied:start])
		out.WriteString(marker)
		copied = end
	}
	out.WriteString(text[copied:])
	return out.String()
}

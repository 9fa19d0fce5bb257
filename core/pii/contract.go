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
				text = replace(text, rule.matches(text), rule.kind.marker())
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

// replace puts marker in place of each match.
func replace(text string, matches []span, marker string) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + len(marker))
	copied := 0
	for _, match := range matches {
		out.WriteString(text[copied:match.start])
		out.WriteString(marker)
		copied = match.end
	}
	out.WriteString(text[copied:])
	return out.String()
}

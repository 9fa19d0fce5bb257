package pii

import (
	"regexp"
	"strings"
	"sync"
)

// contractRule is one of the contract's four rules, which go by shape alone.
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
	var out strings.Builder
	copied := 0
	for from := 0; ; {
		start, end, next := r.window(text, copied, from)
		if next < 0 {
			break
		}
		from = next
		match := r.pattern.FindStringIndex(text[start:end])
		if match == nil {
			continue
		}
		if copied == 0 {
			out.Grow(len(text) + len(r.kind.marker()))
		}
		out.WriteString(text[copied : start+match[0]])
		out.WriteString(r.kind.marker())
		copied = start + match[1]
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

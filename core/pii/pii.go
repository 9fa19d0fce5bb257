// Package pii replaces personal data in text and in JSON with [REDACTED:<rule>].
package pii

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/libpraxo/libpraxo/core/fault"
)

// Pattern is a user's own rule: a name and an RE2 pattern.
type Pattern struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern"`
}

// Redactor applies rules in order, each to what the one before has left. It is safe for concurrent use.
type Redactor struct {
	builtIn  []rule
	extra    []extraRule
	names    []string // of all the rules
	contract bool

	markersOnce sync.Once
	markers     *regexp.Regexp
}

type extraRule struct {
	pattern *program
	marker  string
}

type rule struct {
	pattern *regexp.Regexp
	marker  string
	// window finds where a built-in pattern is worth running. Only the pattern decides what matches.
	window finder
}

const cardMarker = "[REDACTED:credit_card]"

var builtIn = sync.OnceValue(func() *Redactor {
	return &Redactor{names: []string{"email", "ssn", "credit_card", "phone"}, builtIn: []rule{
		{regexp.MustCompile(`[\p{Latin}0-9._%+-]+@[\p{Latin}0-9.-]+\.[A-Za-z]{2,}`), marker("email"), aroundAt},
		{regexp.MustCompile(`\b\d{3}-\d{2}-\d{4}\b`), marker("ssn"), digitGroups("-", "", 3, 2)},
		{regexp.MustCompile(`\b\d{4}[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}\b`), cardMarker, digitGroups(" -", "", 4, 4, 4)},
		{regexp.MustCompile(`(?:\+1[ .-]?(?:\(\d{3}\)|\d{3})|\(\d{3}\)|\b\d{3})[ .-]?\d{3}[ .-]?\d{4}\b`), marker("phone"),
			digitGroups(" .-)", "+1 .-(", 3, 3)},
	}}
})

// Default gives the redactor with the built-in rules.
func Default() *Redactor { return builtIn() }

// Contract gives the redactor with the contract's four rules: email, ssn, credit_card and phone.
func Contract() *Redactor { return &Redactor{builtIn: Default().builtIn, contract: true} }

// New makes a redactor from extra and then, if wanted, the four built-in rules. In the other order, digits
// that look like a phone number would break up a longer secret and let the rest of it through.
// A bad pattern is AGENT_INVALID_OPTIONS.
func New(builtIn bool, extra []Pattern) (*Redactor, error) {
	redactor := &Redactor{}
	if builtIn {
		redactor.builtIn, redactor.names = Default().builtIn, slices.Clone(Default().names)
	}
	for i, given := range extra {
		if given.Name == "" {
			return nil, fault.New(fault.InvalidOptions, "redaction pattern %d has no name", i)
		}
		pattern, err := compile(given.Pattern)
		if err != nil {
			return nil, fault.Wrap(err, fault.InvalidOptions, "redaction pattern %q", given.Name)
		}
		if pattern.matchesAll("") {
			return nil, fault.New(fault.InvalidOptions, "redaction pattern %q matches the empty text", given.Name)
		}
		redactor.extra = append(redactor.extra, extraRule{pattern, marker(given.Name)})
		redactor.names = append(redactor.names, given.Name)
	}
	return redactor, nil
}

// Only gives a redactor like r that has, of the built-in rules, just the named ones.
func (r *Redactor) Only(names []string) *Redactor {
	kept := slices.DeleteFunc(slices.Clone(r.names), func(name string) bool {
		return slices.Contains(Default().names, name) && !slices.Contains(names, name)
	})
	return &Redactor{names: kept, contract: r.contract, extra: r.extra, builtIn: slices.DeleteFunc(slices.Clone(r.builtIn), func(candidate rule) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return marker(name) == candidate.marker })
	})}
}

// Text redacts plain text. When nothing matches it gives the same string and allocates nothing.
func (r *Redactor) Text(text string) string {
	for _, extra := range r.extra {
		text = extra.pattern.replace(text, extra.marker)
	}
	if hasAnchor(text) {
		for i := range r.builtIn {
			text = r.builtIn[i].replaceInWindows(text)
		}
	}
	return text
}

// replaceInWindows equals replacing every match of the pattern in the whole text.
func (r *rule) replaceInWindows(text string) string {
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
			out.Grow(len(text) + len(r.marker))
		}
		out.WriteString(text[copied : start+match[0]])
		out.WriteString(r.marker)
		copied = start + match[1]
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// Package pii replaces personal data and credentials in text and in JSON with [REDACTED:<rule>].
package pii

import (
	"regexp"
	"slices"
	"sync"

	"github.com/libpraxo/libpraxo/core/fault"
)

// Pattern is a user's own rule: a name and an RE2 pattern.
type Pattern struct {
	Name    string `json:"name"`
	Pattern string `json:"pattern"`
}

// Redactor applies a user's patterns in order, and then built-in rules. It is safe for concurrent use.
type Redactor struct {
	extra    []customRule
	wanted   kinds
	contract bool    // the built-in rules are the contract's
	unique   *unique // nil if the values of a rule share one marker

	markersOnce sync.Once
	markers     *regexp.Regexp
}

// customRule is a user's pattern, compiled.
type customRule struct {
	*program
	name string
}

// kind is what a value is: that of a built-in rule, or one that only a label gives.
type kind uint8

const (
	none kind = iota
	email
	ssn
	card
	phone
	iban
	credential
	identifier // an order number, a time or the like, which stays
	token      // a credential if it looks random
	filler     // a word such as "number", which leaves it to the word before
)

var ruleNames = [...]string{email: "email", ssn: "ssn", card: "credit_card", phone: "phone", iban: "iban", credential: "credential"}

type kinds uint16

const (
	contractKinds kinds = 1<<email | 1<<ssn | 1<<card | 1<<phone
	allKinds            = contractKinds | 1<<iban | 1<<credential
)

func (set kinds) has(k kind) bool { return set&(1<<k) != 0 }

var (
	standard   = Redactor{wanted: allKinds}
	byContract = Redactor{wanted: contractKinds, contract: true}
)

// Default gives the redactor with all the built-in rules.
func Default() *Redactor { return &standard }

// Contract gives the redactor with the contract's four rules: email, ssn, credit_card and phone, by pattern alone.
func Contract() *Redactor { return &byContract }

// New makes a redactor from extra and then, if wanted, the built-in rules. In the other order, digits
// that look like a phone number would break up a longer secret and let the rest of it through.
// A bad pattern is AGENT_INVALID_OPTIONS.
func New(builtIn bool, extra []Pattern) (*Redactor, error) {
	redactor := &Redactor{}
	if builtIn {
		redactor.wanted = allKinds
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
		redactor.extra = append(redactor.extra, customRule{pattern, given.Name})
	}
	return redactor, nil
}

// Only gives a redactor like r that has, of the built-in rules, just the named ones.
func (r *Redactor) Only(names []string) *Redactor {
	var named kinds
	for k, name := range ruleNames {
		if slices.Contains(names, name) {
			named |= 1 << k
		}
	}
	return &Redactor{extra: r.extra, wanted: r.wanted & named, contract: r.contract}
}

// In gives a redactor like r with the built-in rules of a dialect: "standard", which "" also means, or "contract".
func (r *Redactor) In(dialect string) (*Redactor, error) {
	switch dialect {
	case "", "standard":
		return r, nil
	case "contract":
		return &Redactor{extra: r.extra, wanted: r.wanted & contractKinds, contract: true}, nil
	}
	return nil, fault.New(fault.InvalidOptions, "the dialect must be standard or contract, not %.40q", dialect)
}

// Text redacts plain text. When nothing matches it gives the same string.
func (r *Redactor) Text(text string) string { return r.labelled(text, none) }

// labelled redacts a text that has a label from its key.
func (r *Redactor) labelled(text string, label kind) string {
	for i := range r.extra {
		text = r.extra[i].replace(text, r.extra[i].name, r.unique)
	}
	switch {
	case r.wanted == 0:
		return text
	case r.contract:
		return redactByContract(text, r.wanted)
	}
	return redact(text, label, r.wanted, r.unique)
}

package rules

import (
	"slices"
	"strings"
	"unicode"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// CheckTools fails with AGENT_INVALID_OPTIONS when an ask or deny rule matches none of the names and is a near miss of
// one, which it then fails to protect. A rule for a tool that is plainly absent is no error, so policies can be shared.
func (p *policy) CheckTools(names []string) error {
	if slices.Contains(names, core.AnyTool) {
		return nil
	}
	var spelled [][]spelling
	for i := range p.rules {
		r := &p.rules[i]
		if r.decision.Effect == core.Allow || slices.ContainsFunc(names, r.names) {
			continue
		}
		for _, name := range names[len(spelled):] {
			spelled = append(spelled, spellings(name))
		}
		if meant, found := p.meantBy(r, names, spelled); found {
			return fault.New(fault.InvalidOptions, "policy: %s: tool %q matches no tool, so this %s rule protects nothing; did you mean %q?",
				r.place, r.tool, r.decision.Effect, meant)
		}
	}
	return nil
}

// meantBy gives the unprotected tool that r was probably written for. Whole names are tried before parts of names.
func (p *policy) meantBy(r *rule, names []string, spelled [][]spelling) (meant string, found bool) {
	patterns := intentions(r.tool)
	for _, cut := range []bool{false, true} {
		for i, name := range names {
			for _, form := range spelled[i] {
				near := func(pattern spelling) bool { return (pattern.cut || form.cut) == cut && pattern.resembles(form) }
				if slices.ContainsFunc(patterns, near) && !p.protects(name, r) {
					return name, true
				}
			}
		}
	}
	return "", false
}

// intentions gives the spellings of a rule's tool, also as a list and as a regular expression. New has refused
// those that use commas, brackets or anchors.
func intentions(tool string) []spelling {
	if len(tool) > maxSpelledBytes {
		return nil
	}
	texts := strings.FieldsFunc(tool, func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
	texts = append(texts, tool, strings.NewReplacer(".+", "*", "?", "").Replace(tool))
	var all []spelling
	for _, text := range slices.Compact(texts) {
		all = append(all, spellings(text)...)
	}
	return all
}

// protects reports whether a rule already does for the named tool all that the stray one would.
func (p *policy) protects(name string, stray *rule) bool {
	return slices.ContainsFunc(p.rules, func(r rule) bool {
		asStrict := r.decision.Effect == core.Deny || r.decision.Effect == stray.decision.Effect
		return asStrict && (r.when == "" || r.when == stray.when) && r.names(name)
	})
}

package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// CheckTools fails with AGENT_INVALID_OPTIONS when an ask or deny rule, a label, a fact or a budget matches none of the
// names and is a near miss of one, which it then fails to govern. One for a tool that is plainly absent is no error, so
// policies can be shared.
func (p *policy) CheckTools(names []string) error {
	search := search{names: names, key: "policy"}
	for i := range p.rules {
		if r := &p.rules[i]; r.decision.Effect != core.Allow {
			search.check(&r.selector, string(r.decision.Effect)+" rule protects nothing", func(name string) bool { return p.protects(name, r) })
		}
	}
	for _, stray := range p.labels {
		search.check(&stray.selector, "label is never added", func(name string) bool {
			added := p.Labels(&core.Action{Name: name})
			return len(wire.Union(added, stray.add)) == len(added)
		})
	}
	for _, stray := range p.facts {
		search.check(&stray.selector, "fact stays empty", func(name string) bool { return p.feeds(&core.Action{Name: name}) != nil })
	}
	for _, stray := range p.budgets {
		search.check(&stray.selector, "budget counts nothing", func(name string) bool {
			return slices.ContainsFunc(p.budgets, func(b budget) bool { return b.pattern != "*" && b.names(name) })
		})
	}
	return search.err
}

// CheckModels fails when a deny rule or a budget matches none of the models, but would if case and separators did not
// count, or if the provider openai were openai-responses.
func (p *policy) CheckModels(models []string) error {
	var selectors []*selector
	for i := range p.rules {
		if p.rules[i].decision.Effect == core.Deny {
			selectors = append(selectors, &p.rules[i].selector)
		}
	}
	for i := range p.budgets {
		selectors = append(selectors, &p.budgets[i].selector)
	}
	plain := strings.NewReplacer("-", "", "_", "", ".", "", " ", "")
	for _, s := range selectors {
		if !s.onModels || slices.ContainsFunc(models, func(model string) bool { return covers(s.pattern, model) }) {
			continue
		}
		for _, model := range models {
			for _, form := range []string{model, strings.Replace(model, "openai-responses:", "openai:", 1)} {
				if covers(plain.Replace(strings.ToLower(s.pattern)), plain.Replace(strings.ToLower(form))) {
					return fault.New(fault.InvalidOptions, "policy: %s: model %q matches no model; did you mean %q?", s.place, s.pattern, model)
				}
			}
		}
	}
	return nil
}

// Restored is the patterns of the tools that get values for markers.
type Restored []string

// CheckTools fails as a policy's does.
func (patterns Restored) CheckTools(names []string) error {
	search, selectors := search{names: names, key: "pii"}, make([]selector, len(patterns))
	for i, pattern := range patterns {
		selectors[i] = selector{place: fmt.Sprintf("restore[%d]", i), pattern: pattern}
	}
	for i := range selectors {
		search.check(&selectors[i], "restores nothing", func(name string) bool {
			return slices.ContainsFunc(selectors, func(s selector) bool { return s.names(name) })
		})
	}
	return search.err
}

// search looks for near misses among tools' names, and keeps the first.
type search struct {
	key     string // of the config
	names   []string
	spelled [][]spelling
	err     error
}

// check looks at one selector. covered reports whether a tool has what the selector would give it.
func (n *search) check(s *selector, what string, covered func(name string) bool) {
	if n.err != nil || s.onModels || slices.Contains(n.names, core.AnyTool) || slices.ContainsFunc(n.names, s.names) {
		return
	}
	for _, name := range n.names[len(n.spelled):] {
		n.spelled = append(n.spelled, spellings(name))
	}
	if meant, found := meantBy(s.pattern, n.names, n.spelled, covered); found {
		n.err = fault.New(fault.InvalidOptions, "%s: %s: tool %q matches no tool, so this %s; did you mean %q?", n.key, s.place, s.pattern, what, meant)
	}
}

// meantBy gives the tool, not covered yet, that a pattern was probably written for. Whole names are tried before parts.
func meantBy(tool string, names []string, spelled [][]spelling, covered func(name string) bool) (meant string, found bool) {
	patterns := intentions(tool)
	for _, cut := range []bool{false, true} {
		for i, name := range names {
			for _, form := range spelled[i] {
				near := func(pattern spelling) bool { return (pattern.cut || form.cut) == cut && pattern.resembles(form) }
				if slices.ContainsFunc(patterns, near) && !covered(name) {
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

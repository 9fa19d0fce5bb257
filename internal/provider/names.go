package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

const longestName = 64

// names maps the names of a list of tools onto those that every provider accepts, and back.
// A nil names is that of no tools.
type names struct {
	changed  map[string]string // by our name
	declared map[string]string // our name, by the provider's
}

func namesOf(tools *wire.Tools) *names {
	return wire.Memoize(&tools.Memo, namesKey{}, func() *names { return newNames(tools.Specs) })
}

// WithAliases gives the tools, followed by those that a server is sent under another name, with that name.
func WithAliases(tools *wire.Tools) []wire.ToolSpec {
	specs, changed := slices.Clip(tools.Specs), namesOf(tools).changed
	for _, spec := range tools.Specs {
		if spec.Name = changed[spec.Name]; spec.Name != "" {
			specs = append(specs, spec)
		}
	}
	return specs
}

// Unalias gives our name for one among WithAliases.
func Unalias(tools *wire.Tools, name string) string {
	return cmp.Or(namesOf(tools).declared[name], name)
}

func newNames(specs []wire.ToolSpec) *names {
	n := &names{changed: map[string]string{}, declared: make(map[string]string, len(specs))}
	for _, spec := range specs {
		if portable(spec.Name) {
			n.declared[spec.Name] = spec.Name
		}
	}
	for _, spec := range specs {
		if portable(spec.Name) {
			continue
		}
		alias := aliasOf(spec.Name)
		for n.declared[alias] != "" {
			alias = aliasOf(alias)
		}
		n.changed[spec.Name], n.declared[alias] = alias, spec.Name
	}
	return n
}

// outward gives the provider's name for a tool, also for one that is no longer on the list.
func (n *names) outward(name string) string {
	if portable(name) {
		return name
	}
	if n != nil && n.changed[name] != "" {
		return n.changed[name]
	}
	return aliasOf(name)
}

// inward gives our name for one that a model wrote, and whether a tool has it.
func (n *names) inward(name string) (string, bool) {
	if n == nil {
		return name, false
	}
	// Servers for gpt-oss can leave Harmony's markup around a name.
	bare, _, _ := strings.Cut(name, "<|")
	if ours, ok := n.declared[strings.TrimPrefix(strings.TrimSpace(bare), "functions.")]; ok {
		return ours, true
	}
	return name, false
}

func portable(name string) bool {
	return len(name) <= longestName && IsWord(name) && name[0] != '-' && (name[0] < '0' || name[0] > '9')
}

// aliasOf keeps what it can of a name, and adds a hash so that a.b and a/b stay apart on any list.
func aliasOf(name string) string {
	stem := strings.Map(func(c rune) rune {
		if isWordCharacter(c) {
			return c
		}
		return '_'
	}, name)
	if stem == "" || !portable(stem[:1]) {
		stem = "_" + stem
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "_" + hex.EncodeToString(sum[:4])
	return stem[:min(len(stem), longestName-len(suffix))] + suffix
}

// IsWord reports whether text is one or more ASCII letters, digits, underscores and hyphens.
func IsWord(text string) bool {
	for _, c := range text {
		if !isWordCharacter(c) {
			return false
		}
	}
	return text != ""
}

func isWordCharacter(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
)

// keyNames is the keys that a subschema declares. Many decoders ignore case, so a tool
// could read an unchecked "Amount" in place of the "amount" that was validated.
type keyNames struct {
	exact  map[string]bool
	folded map[string]string // to a declared spelling
}

func declaredKeys(n *node) keyNames {
	names := keyNames{exact: map[string]bool{}, folded: map[string]string{}}
	for _, name := range slices.AppendSeq(demandedKeys(n), maps.Keys(n.Properties)) {
		folded := fold(name)
		names.exact[name], names.folded[folded] = true, max(name, names.folded[folded])
	}
	return names
}

// demandedKeys gives the keys that n requires, and those that its requirements depend on.
func demandedKeys(n *node) []string {
	names := slices.AppendSeq(slices.Clone(n.Required), maps.Keys(n.DependentSchemas))
	for name, required := range n.DependentRequired {
		names = append(append(names, name), required...)
	}
	for name, dependency := range n.Dependencies {
		required, _ := dependency.([]string)
		names = append(append(names, name), required...)
	}
	return names
}

// fold is Unicode's full case folding. Going through upper case also joins ı and İ with i, as some decoders do.
func fold(key string) string {
	if utf8.RuneCountInString(key) == len(key) && utf8.ValidString(key) { // ASCII
		return strings.ToLower(key)
	}
	return cases.Fold().String(strings.ToLower(strings.ToUpper(key)))
}

// appendMiscased appends a finding for each key within value that is declared only in another case.
// It follows every subschema that may apply, whether or not the value satisfies it.
func (v *validator) appendMiscased(found []finding, nodes []*node, value any, path []string) []finding {
	if !isContainer(value) {
		return found
	}
	if nodes = v.applying(nodes); len(nodes) == 0 {
		return found
	}
	var inner []*node
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			v.meter.visit(1)
			v.meter.spend(len(nodes) * (1 + len(key)/bytesPerStep))
			if name := v.otherSpelling(nodes, key); name != "" {
				found = append(found, finding{parent: slices.Clone(path), key: &key, message: "unknown key: write it as " + quote(name)})
			}
			if inner = inner[:0]; isContainer(member) {
				for _, n := range nodes {
					v.meter.spend(len(n.PatternProperties))
					inner = appendMemberNodes(inner, n, key)
				}
				found = v.appendMiscased(found, inner, member, append(path, key))
			}
		}
	case []any:
		for i, element := range value {
			if inner = inner[:0]; isContainer(element) {
				v.meter.spend(len(nodes))
				for _, n := range nodes {
					inner = appendElementNodes(inner, n, i)
				}
				found = v.appendMiscased(found, inner, element, append(path, strconv.Itoa(i)))
			}
		}
	}
	return found
}

// applying gives the nodes and all that they apply to the same value, each once.
func (v *validator) applying(nodes []*node) []*node {
	var all []*node
	seen := map[*node]bool{nil: true}
	add := func(more []*node) {
		for _, n := range more {
			if !seen[n] {
				seen[n] = true
				all = append(all, n)
			}
		}
	}
	add(nodes)
	for i := 0; i < len(all); i++ {
		next := v.inPlace[all[i]]
		v.meter.spend(len(next))
		add(next)
	}
	return all
}

// otherSpelling gives the declared form of a key that none of the nodes declares as it is written, or "".
func (v *validator) otherSpelling(nodes []*node, key string) (name string) {
	if slices.ContainsFunc(nodes, func(n *node) bool { return v.keysOf(n).exact[key] }) {
		return ""
	}
	folded := fold(key)
	for _, n := range nodes {
		name = max(name, v.keysOf(n).folded[folded])
	}
	return name
}

func (v *validator) keysOf(n *node) keyNames {
	names, ok := v.declared[n]
	if !ok {
		names = declaredKeys(n)
		v.declared[n] = names
	}
	return names
}

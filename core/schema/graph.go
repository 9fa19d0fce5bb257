package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
)

// maxChain bounds the subschemas that lead to one another on the same value, and with that the validator's stack.
const maxChain = 64

// link finds for each subschema those that apply to the same value, and refuses a chain of them that is endless or too long.
func (v *validator) link() error {
	// A dynamic reference may end at any anchor of its name. It leads to a stand-in, which leads to them all.
	anchors := map[string]*node{}
	v.inPlace = make(map[*node][]*node, len(v.nodes))
	for _, n := range v.nodes {
		name := n.DynamicAnchor
		if name == "" && !n.RecursiveAnchor {
			continue
		}
		if anchors[name] == nil {
			anchors[name] = &node{Location: n.Location}
		}
		v.inPlace[anchors[name]] = append(v.inPlace[anchors[name]], n)
	}
	for _, n := range v.nodes {
		next := slices.Concat(n.AllOf, n.AnyOf, n.OneOf, []*node{n.Ref, n.RecursiveRef, n.Not, n.If, n.Then, n.Else})
		next = slices.AppendSeq(next, maps.Values(n.DependentSchemas))
		for _, dependency := range n.Dependencies {
			next = append(next, asNode(dependency))
		}
		if n.RecursiveRef != nil && n.RecursiveRef.RecursiveAnchor {
			next = append(next, anchors[""])
		}
		if ref := n.DynamicRef; ref != nil {
			next = append(next, ref.Ref)
			if ref.Anchor != "" && ref.Anchor == ref.Ref.DynamicAnchor {
				next = append(next, anchors[ref.Anchor])
			}
		}
		v.inPlace[n] = withoutNil(next)
	}
	lengths := map[*node]int{}
	for _, n := range v.nodes {
		if err := v.measureChain(n, lengths); err != nil {
			return err
		}
	}
	return nil
}

// measureChain records the length of the longest chain from n. It is 0 while that is being measured.
func (v *validator) measureChain(n *node, lengths map[*node]int) error {
	if length, seen := lengths[n]; seen {
		if length == 0 {
			return fault.New(fault.SchemaInvalid, "invalid schema: %s refers to itself without end", quote(strings.TrimPrefix(n.Location, location)))
		}
		return nil
	}
	lengths[n] = 0
	longest := 0
	for _, next := range v.inPlace[n] {
		if err := v.measureChain(next, lengths); err != nil {
			return err
		}
		longest = max(longest, lengths[next])
	}
	if lengths[n] = longest + 1; longest >= maxChain {
		return fault.New(fault.JSONCapacity, "a schema may chain at most %d references and combinations on one value", maxChain)
	}
	return nil
}

// appendMemberNodes appends the subschemas of n that may apply to the member with this key. Some are nil.
func appendMemberNodes(nodes []*node, n *node, key string) []*node {
	before := len(nodes)
	if property, ok := n.Properties[key]; ok {
		nodes = append(nodes, property)
	}
	for pattern, property := range n.PatternProperties {
		if pattern.MatchString(key) {
			nodes = append(nodes, property)
		}
	}
	if len(nodes) > before {
		return nodes
	}
	return append(nodes, asNode(n.AdditionalProperties), n.UnevaluatedProperties)
}

// appendElementNodes appends the subschemas of n that may apply to the element at this index. Some are nil.
func appendElementNodes(nodes []*node, n *node, index int) []*node {
	prefix := n.PrefixItems
	if tuple, ok := n.Items.([]*node); ok {
		prefix = tuple
	}
	if index < len(prefix) {
		return append(nodes, n.Contains, prefix[index])
	}
	return append(nodes, n.Contains, n.Items2020, asNode(n.Items), asNode(n.AdditionalItems), n.UnevaluatedItems)
}

// asNode gives the subschema in a keyword that may also hold something else, or nil.
func asNode(keyword any) *node {
	n, _ := keyword.(*node)
	return n
}

func withoutNil(nodes []*node) []*node {
	return slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
}

package schema

import "slices"

// alternatives appends each set of subschemas that applies to a container once a branch of every anyOf and oneOf
// is chosen. The chosen subschemas are expanded already, and the pending ones not yet.
func (c *coercion) alternatives(found [][]*node, chosen, pending []*node, container any) [][]*node {
	c.meter.spend(1 + len(chosen) + len(pending))
	if len(pending) == 0 {
		return append(found, slices.Clone(chosen))
	}
	n, rest := pending[0], pending[1:]
	if slices.Contains(chosen, n) {
		return c.alternatives(found, chosen, rest, container)
	}
	kind := arrayKind
	if _, ok := container.(map[string]any); ok {
		kind = objectKind
	}
	if kindsOf(n)&kind == 0 {
		return found
	}
	rest = append(c.implied(n, container), rest...)
	for _, first := range branchesOrNil(n.AnyOf) {
		for _, second := range branchesOrNil(n.OneOf) {
			found = c.alternatives(found, append(chosen, n), withoutNil(append([]*node{first, second}, rest...)), container)
		}
	}
	return found
}

func branchesOrNil(branches []*node) []*node {
	if len(branches) == 0 {
		return []*node{nil}
	}
	return branches
}

// implied gives the subschemas that apply to a container whenever n does. Some are nil.
func (c *coercion) implied(n *node, container any) []*node {
	nodes := append([]*node{n.Ref, n.RecursiveRef}, n.AllOf...)
	if n.DynamicRef != nil {
		nodes = append(nodes, n.DynamicRef.Ref)
	}
	switch {
	case n.If == nil:
	case c.fits([]*node{n.If}, container):
		nodes = append(nodes, n.Then)
	default:
		nodes = append(nodes, n.Else)
	}
	return nodes
}

// memberNodes gives the subschemas that surely apply to the member with this key.
func (c *coercion) memberNodes(alternative []*node, key string) (nodes []*node) {
	for _, n := range alternative {
		c.meter.spend(len(n.PatternProperties))
		nodes = append(nodes, slices.DeleteFunc(appendMemberNodes(nil, n, key), func(sub *node) bool {
			return sub == nil || sub == n.UnevaluatedProperties
		})...)
	}
	return nodes
}

// elementNodes gives the subschemas that surely apply to the element at this index.
func elementNodes(alternative []*node, index int) (nodes []*node) {
	for _, n := range alternative {
		nodes = append(nodes, slices.DeleteFunc(appendElementNodes(nil, n, index), func(sub *node) bool {
			return sub == nil || sub == n.Contains || sub == n.UnevaluatedItems
		})...)
	}
	return nodes
}

// declares reports whether key is a property, and not an entry of a map, whose key is data.
func declares(alternative []*node, key string) bool {
	return slices.ContainsFunc(alternative, func(n *node) bool { return n.Properties[key] != nil })
}

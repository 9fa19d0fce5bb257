package jsontext

import (
	"cmp"
	"slices"
	"strings"
)

// span is a range of offsets in a text.
type span struct{ start, end int }

// keySet holds the keys of one object. An ordinary object's fit on the stack.
type keySet struct {
	count  int
	keys   [32]string
	starts [32]int

	// A larger object goes on here.
	index      map[string]int
	moreStarts []int
}

// add notes a member that starts at the offset, and gives the earlier member that it overrides, comma included.
func (k *keySet) add(key string, start int) (earlier span, found bool) {
	n := k.count
	k.count++
	if n < len(k.keys) {
		k.keys[n], k.starts[n] = key, start
		for i := n - 1; i >= 0; i-- {
			if k.keys[i] == key {
				return span{k.starts[i], k.starts[i+1]}, true
			}
		}
		return span{}, false
	}
	if k.index == nil {
		k.index = make(map[string]int, 2*n)
		for i := range n {
			k.index[k.keys[i]] = i
		}
		k.moreStarts = append(k.moreStarts, k.starts[:]...)
	}
	k.moreStarts = append(k.moreStarts, start)
	i, found := k.index[key]
	k.index[key] = n
	return span{k.moreStarts[i], k.moreStarts[i+1]}, found
}

// without gives text less the spans, which are disjoint or nested.
func without(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	kept := 0
	for _, cut := range spans {
		if cut.start >= kept {
			out.WriteString(text[kept:cut.start])
			kept = cut.end
		}
	}
	out.WriteString(text[kept:])
	return out.String()
}

package jsontext

import (
	"cmp"
	"slices"
	"strings"
)

// span is a range of offsets in a text.
type span struct{ start, end int }

// member is an object's key, and the offset where it starts.
type member struct {
	key   string
	start int
}

// keyIndex gives the last member with each key. It stays nil for an object that is quicker to search.
type keyIndex map[string]int

// repeated gives the member whose key the last one repeats. It must be called for each member in turn.
func (index *keyIndex) repeated(members []member) (n int, found bool) {
	const mostSearched = 32
	last := len(members) - 1
	if last < mostSearched {
		for n = last - 1; n >= 0 && members[n].key != members[last].key; {
			n--
		}
		return n, n >= 0
	}
	if *index == nil {
		*index = make(keyIndex, 2*last)
		for n, earlier := range members[:last] {
			(*index)[earlier.key] = n
		}
	}
	n, found = (*index)[members[last].key]
	(*index)[members[last].key] = last
	return n, found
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

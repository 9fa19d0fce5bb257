package pii

import (
	"cmp"
	"slices"
	"strings"
)

// fewValues are searched for one by one, which is faster than an index of them.
const fewValues = 32

// Hider gives a function that hides each distinct value behind the marker of the same index, as Hide would one after another.
func Hider(values, markers []string) func(text string) string {
	// A value that holds a marker may appear only once another value is hidden.
	if len(values) <= fewValues || slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, markerStart) }) {
		return func(text string) string {
			for i, value := range values {
				text = Hide(text, value, markers[i])
			}
			return text
		}
	}
	index := formIndex{ranks: map[string][]int{}, lengths: map[string][]int{}, head: shortValue}
	seen := map[string]bool{}
	for i, value := range values {
		if seen[value] {
			continue
		}
		seen[value] = true
		for _, form := range formsOf(value) {
			index.ranks[form], index.head = append(index.ranks[form], len(index.markers)), min(index.head, len(form))
			index.markers = append(index.markers, markers[i])
		}
	}
	for form := range index.ranks {
		if head := form[:index.head]; !slices.Contains(index.lengths[head], len(form)) {
			index.lengths[head] = append(index.lengths[head], len(form))
		}
	}
	return index.hide
}

// formIndex finds the forms of many values in one pass over a text.
type formIndex struct {
	ranks   map[string][]int // of a form, in the order of hiding. Values may share one
	markers []string         // by rank
	lengths map[string][]int // of the forms that begin with the same head
	head    int              // bytes
}

func (x *formIndex) hide(text string) string {
	type occurrence struct{ rank, start, end int }
	var found []occurrence
	for at := 0; at+x.head <= len(text); at++ {
		for _, length := range x.lengths[text[at:at+x.head]] {
			if end := at + length; end <= len(text) {
				for _, rank := range x.ranks[text[at:end]] {
					found = append(found, occurrence{rank, at, end})
				}
			}
		}
	}
	if found == nil {
		return text
	}
	slices.SortFunc(found, func(a, b occurrence) int { return cmp.Or(a.rank-b.rank, a.start-b.start) })
	s, hidden := scan{text: text}, make([]int32, len(text)+1) // for each byte, 1 + the rank of the form that hides it
	var matches []span
	for _, o := range found {
		// The marker of an earlier form ends a word.
		marked := func(at int) bool { return hidden[at] != 0 && int(hidden[at]) <= o.rank }
		whole := (s.startsWord(o.start) || marked(max(o.start-1, 0))) && (!isAlphanumeric(s.at(o.end)) || marked(o.end))
		if o.end-o.start < shortValue && !whole || slices.Max(hidden[o.start:o.end]) != 0 || inMarker(text, o.start) {
			continue
		}
		for at := o.start; at < o.end; at++ {
			hidden[at] = int32(o.rank + 1)
		}
		matches = append(matches, span{o.start, o.end})
	}
	slices.SortFunc(matches, func(a, b span) int { return a.start - b.start })
	next := -1
	return replace(text, matches, func(string) string {
		next++
		return x.markers[hidden[matches[next].start]-1]
	})
}

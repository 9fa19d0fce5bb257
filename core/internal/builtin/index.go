package builtin

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The ranking is BM25F, with its usual constants.
const (
	saturation    = 1.2  // k1
	lengthPenalty = 0.75 // b

	// What a term counts for, by where a tool has it.
	inName, inDescription, inParameters = 2.0, 1.0, 0.3
	// What a match counts for that is not the query's own word.
	byKindred, byPrefix, byStopWord = 0.6, 0.5, 0.2

	shortestPrefix = 4
	longestQuery   = 1024 // bytes
)

// index ranks a list of tools. It never changes.
type index struct {
	specs    []wire.ToolSpec
	postings map[string][]posting
	terms    []string // sorted
	kindred  map[string][]string
}

// posting is how often a tool has a term, weighted by field and length.
type posting struct {
	tool      int
	frequency float64
}

func newIndex(specs []wire.ToolSpec) *index {
	x, stems := &index{specs: specs, postings: map[string][]posting{}, kindred: map[string][]string{}}, stemmer{}
	weights := [...]float64{inName, inDescription, inParameters}
	fields, total := make([][len(weights)][]string, len(specs)), [len(weights)]int{}
	for i, spec := range specs {
		for f, text := range [...]string{spec.Name, spec.Description, parameterText(spec.Parameters)} {
			fields[i][f] = stems.terms(text)
			total[f] += len(fields[i][f])
		}
	}
	for i := range fields {
		for f, terms := range fields[i] {
			for _, term := range terms {
				list := x.postings[term]
				if len(list) == 0 || list[len(list)-1].tool != i {
					list = append(list, posting{tool: i})
					x.postings[term] = list
				}
				list[len(list)-1].frequency += weights[f] / (1 - lengthPenalty + lengthPenalty*float64(len(terms)*len(specs))/float64(total[f]))
			}
		}
	}
	x.terms = slices.Sorted(maps.Keys(x.postings))
	for line := range strings.Lines(kindred) {
		group := stems.terms(line)
		for _, term := range group {
			x.kindred[term] = append(x.kindred[term], group...)
		}
	}
	return x
}

// parameterText gives the names, descriptions and choices of a schema's own properties.
func parameterText(schema wire.JSON) string {
	var text strings.Builder
	for key, properties := range members(jsontext.Trim(string(schema))) {
		if key != "properties" {
			continue
		}
		for name, property := range members(properties) {
			text.WriteString(name + " ")
			for key, value := range members(property) {
				if key == "description" && value[0] == '"' {
					text.WriteString(jsontext.Unquote(value) + " ")
				} else if key == "enum" {
					text.WriteString(value)
				}
			}
		}
	}
	return text.String()
}

// members gives none of a value that is no object, such as the schema true.
func members(value string) func(yield func(key, value string) bool) {
	if !strings.HasPrefix(value, "{") {
		value = "{}"
	}
	return jsontext.Members(value)
}

// best gives the names of the selected tools that match a query best. Those that it names come first, and equals
// keep their order.
func (x *index) best(query string, selection []string, count int) (names []string) {
	query = compact.Cut(query, longestQuery)
	scores, asked := make([]float64, len(x.specs)), stemmer{}.terms(query)
	for _, term := range slices.Compact(slices.Sorted(slices.Values(asked))) {
		for tool, score := range x.match(term) {
			scores[tool] += score
		}
	}
	words := strings.FieldsFunc(query, func(c rune) bool { return strings.ContainsRune(" \t\n,:;\"'`()", c) })
	var matches []int
	for i, spec := range x.specs {
		// A name that is one plain word, such as "search", is meant only if nothing else is asked for.
		if spec.Name == strings.TrimSpace(query) || slices.Contains(words, spec.Name) && len(stemmer{}.terms(spec.Name)) > 1 {
			scores[i] = math.Inf(1)
		}
		if scores[i] > 0 {
			matches = append(matches, i)
		}
	}
	matches = limit.Select(selection, matches, func(i int) string { return x.specs[i].Name })
	slices.SortStableFunc(matches, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for _, i := range matches[:min(len(matches), count)] {
		names = append(names, x.specs[i].Name)
	}
	return names
}

// match gives what one term of a query adds to each tool's score: the best of the term and its stand-ins.
func (x *index) match(term string) map[int]float64 {
	scores := map[int]float64{}
	try := func(term string, weight float64) {
		list := x.postings[term]
		rarity := math.Log(1 + (float64(len(x.specs)-len(list))+0.5)/(float64(len(list))+0.5))
		for _, p := range list {
			scores[p.tool] = max(scores[p.tool], weight*rarity*p.frequency/(p.frequency+saturation))
		}
	}
	if english.IsStopWord(term) { // it still tells turn_on from turn_off
		try(term, byStopWord)
		return scores
	}
	try(term, 1)
	for _, other := range x.kindred[term] {
		try(other, byKindred)
	}
	// People shorten words, as in "repo", and so do the names of tools.
	for end := shortestPrefix; end < len(term); end++ {
		try(term[:end], byPrefix)
	}
	for i, _ := slices.BinarySearch(x.terms, term); len(term) >= shortestPrefix && i < len(x.terms) && strings.HasPrefix(x.terms[i], term); i++ {
		try(x.terms[i], byPrefix)
	}
	return scores
}

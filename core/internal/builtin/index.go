package builtin

import (
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	saturation    = 1.2 // BM25's k1
	lengthPenalty = 0.4 // its b. A description is seldom long for being wordy

	// What a term counts for, by where a tool has it.
	inName, inDescription, inParameters = 1.5, 1.0, 0.3
)

// index has the terms of a list of tools, weighted for BM25F. It never changes.
type index struct {
	specs    []wire.ToolSpec
	postings map[string][]posting
	initials map[string][]posting // of two words that follow each other in a name
	terms    []string             // sorted
	kindred  map[string][]string
}

// posting is how often a tool has a term, weighted by field and length.
type posting struct {
	tool      int
	frequency float64
}

func newIndex(specs []wire.ToolSpec) *index {
	x, stems := &index{specs: specs, postings: map[string][]posting{}, initials: map[string][]posting{}, kindred: map[string][]string{}}, stemmer{}
	weights := [...]float64{inName, inDescription, inParameters}
	fields, total := make([][len(weights)][]string, len(specs)), [len(weights)]int{}
	for i, spec := range specs {
		for f, text := range [...]string{spec.Name, spec.Description, parameterText(spec.Parameters)} {
			fields[i][f] = stems.terms(text)
			total[f] += len(fields[i][f])
		}
	}
	for i := range fields {
		for name := fields[i][0]; len(name) > 1; name = name[1:] {
			key := name[0][:1] + name[1][:1]
			x.initials[key] = append(x.initials[key], posting{i, inName})
		}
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
	for key, properties := range jsontext.Members(string(schema)) {
		if key != "properties" {
			continue
		}
		for name, property := range jsontext.Members(properties) {
			text.WriteString(name + " ")
			for key, value := range jsontext.Members(property) {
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

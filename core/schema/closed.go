package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// FreeText gives the place in a schema where a value could carry text of its writer's choice, or "" if the schema
// takes nothing but booleans, nulls, listed values and bounded numbers, in closed objects and bounded arrays. What it
// cannot tell to be so counts as free.
func (s *Schema) FreeText() string {
	source, dialect := s.Source()
	if dialect == Contract {
		return "$"
	}
	return (&freeSearch{root: jsontext.Trim(source), references: map[string]bool{}}).in(jsontext.Trim(source), "$")
}

type freeSearch struct {
	root       string
	references map[string]bool // whether each is closed; one that is being followed is not
}

func (f *freeSearch) in(schema, place string) string {
	if schema == "false" {
		return ""
	}
	if !strings.HasPrefix(schema, "{") {
		return place
	}
	k := maps.Collect(jsontext.Members(schema))
	switch {
	case k["$id"] != "" && schema != f.root: // its references would lead elsewhere
		return place
	case k["$ref"] != "":
		return f.follow(jsontext.Unquote(k["$ref"]), place)
	case k["enum"] != "" || k["const"] != "":
		return ""
	case k["allOf"] != "" && slices.ContainsFunc(slices.Collect(jsontext.Elements(k["allOf"])), func(part string) bool { return f.in(part, place) == "" }):
		return ""
	case k["anyOf"] != "":
		return f.inEach(k["anyOf"], place)
	case k["oneOf"] != "":
		return f.inEach(k["oneOf"], place)
	case !strings.HasPrefix(k["type"], "["):
		return f.inType(k["type"], k, place)
	}
	for name := range jsontext.Elements(k["type"]) {
		if free := f.inType(name, k, place); free != "" {
			return free
		}
	}
	return ""
}

func (f *freeSearch) inEach(list, place string) string {
	for schema := range jsontext.Elements(list) {
		if free := f.in(schema, place); free != "" {
			return free
		}
	}
	return ""
}

func (f *freeSearch) inType(name string, k map[string]string, place string) string {
	switch {
	case name == `"boolean"` || name == `"null"`:
		return ""
	case name == `"integer"` || name == `"number"`:
		if k["minimum"]+k["exclusiveMinimum"] != "" && k["maximum"]+k["exclusiveMaximum"] != "" {
			return ""
		}
	case name == `"array"` && (k["maxItems"] != "" || k["items"] == "false"):
		if k["prefixItems"] != "" && f.inEach(k["prefixItems"], place) != "" {
			return place + "[]"
		}
		return f.in(k["items"], place+"[]")
	case name == `"object"` && k["additionalProperties"] == "false" && k["patternProperties"] == "":
		for key, schema := range jsontext.Members(k["properties"]) {
			if free := f.in(schema, place+"."+key); free != "" {
				return free
			}
		}
		return ""
	}
	return place
}

func (f *freeSearch) follow(reference, place string) string {
	if closed, seen := f.references[reference]; closed {
		return ""
	} else if seen || !strings.HasPrefix(reference, "#/") {
		return place
	}
	f.references[reference] = false
	schema := f.root
	for name := range strings.SplitSeq(reference[2:], "/") {
		if !strings.HasPrefix(schema, "{") {
			return place
		}
		schema = maps.Collect(jsontext.Members(schema))[name]
	}
	free := f.in(schema, place)
	f.references[reference] = free == ""
	return free
}

package provider

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// toolSchema gives a schema that every provider accepts and that allows all that the given one does.
// Arguments are validated against the original, so what is left out here is still enforced.
func toolSchema(schema string) string {
	root := ParseObject(schema)
	if slices.ContainsFunc(root, func(m Member) bool { return slices.Contains(rootCombiners(), m.Key) }) {
		merged := flattener{refs: NewRefs(schema), choices: map[string][]string{}, seen: map[[2]string]bool{}}
		merged.add(Value(schema), true, 1)
		for i, property := range merged.properties {
			if choices := merged.choices[property.Key]; len(choices) > 1 {
				merged.properties[i].Value = `{"anyOf":` + Array(choices) + "}"
			}
		}
		root.Delete(rootCombiners()...)
		root.Delete("required", "additionalProperties", "unevaluatedProperties")
		root.Set("properties", merged.properties.String())
		root.SetTexts("required", merged.required)
	}
	root.Delete("$schema", "enum", "const", "not")
	root.Set("type", `"object"`)
	root.Set("properties", cmp.Or(root.Get("properties"), "{}"))
	return root.String()
}

func rootCombiners() []string { return []string{"allOf", "anyOf", "oneOf", "$ref"} }

// flattener gathers the properties of all the branches of a schema's root.
type flattener struct {
	refs       *Refs
	properties Object              // in the order in which they were met
	choices    map[string][]string // each property's schemas
	required   []string
	seen       map[[2]string]bool // the references, choices and required names met so far
}

// first reports whether this is the first time that a thing of some kind is met.
func (f *flattener) first(kind, thing string) bool {
	met := f.seen[[2]string{kind, thing}]
	f.seen[[2]string{kind, thing}] = true
	return !met
}

// add takes a branch, which is certain if every valid value matches it.
func (f *flattener) add(schema Value, certain bool, depth int) {
	if depth > DeepestSchema {
		return
	}
	for key, value := range schema.Members() {
		switch key {
		case "properties":
			for name, property := range value.Members() {
				if f.choices[name] == nil {
					f.properties = append(f.properties, Member{name, string(property)})
				}
				if f.first("choice for "+name, string(property)) {
					f.choices[name] = append(f.choices[name], string(property))
				}
			}
		case "required":
			for name := range value.Elements() {
				if certain && f.first(key, name.Text()) {
					f.required = append(f.required, name.Text())
				}
			}
		case "$ref":
			if f.first(key, value.Text()) {
				f.add(f.refs.Find(value.Text()), certain, depth+1)
			}
		case "allOf", "anyOf", "oneOf":
			for branch := range value.Elements() {
				f.add(branch, certain && key == "allOf", depth+1)
			}
		}
	}
}

// compatible fills in the "items" of each array that lacks them. For a server that cannot compile patterns, it moves
// each into its description, where the model still reads it.
func (r *Request) compatible(schema string) string {
	if Value(schema).IsArray() {
		var branches []string
		for branch := range jsontext.Elements(schema) {
			branches = append(branches, r.compatible(branch))
		}
		return Array(branches)
	}
	if !Value(schema).IsObject() || !r.Quirks.Detected.noPatterns && !strings.Contains(schema, `"array"`) {
		return schema
	}
	node := ParseObject(schema)
	for i, m := range node {
		switch m.Key {
		case "items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains", "propertyNames":
			node[i].Value = r.compatible(m.Value)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			named := ParseObject(m.Value)
			for j := range named {
				named[j].Value = r.compatible(named[j].Value)
			}
			node[i].Value = named.String()
		}
	}
	if strings.Contains(node.Get("type"), `"array"`) && node.Get("items") == "" {
		node.Set("items", "{}")
	}
	if pattern := node.Get("pattern"); pattern != "" && r.Quirks.Detected.noPatterns {
		node.Delete("pattern")
		node.SetText("description", strings.TrimSpace(Value(node.Get("description")).Text()+" Must match the pattern "+Value(pattern).Text()))
	}
	return node.String()
}

// FormatSchema gives the schema of the request's Format for a server to enforce, or "" if it has none.
func (r *Request) FormatSchema() string {
	root := ParseObject(string(r.Format.Schema))
	if root == nil {
		return ""
	}
	root.Delete("$schema")
	return r.compatible(root.String())
}

// DeepestSchema is how many branches and references deep a translation looks.
const DeepestSchema = 32

// Refs finds the targets of a schema's references to itself.
type Refs struct {
	root    Value
	members map[string]map[string]Value // of each object that a reference has passed through, by its pointer
}

// NewRefs makes the Refs of a schema.
func NewRefs(schema string) *Refs {
	return &Refs{Value(schema), map[string]map[string]Value{}}
}

// Find gives the target of a reference such as #/$defs/name, or nothing.
func (r *Refs) Find(ref string) Value {
	ref, err := url.PathUnescape(ref)
	steps := strings.Split(ref, "/")
	if err != nil || steps[0] != "#" || len(steps) > DeepestSchema {
		return ""
	}
	found, pointer := r.root, ""
	for _, step := range steps[1:] {
		if r.members[pointer] == nil {
			r.members[pointer] = maps.Collect(found.Members())
		}
		found = r.members[pointer][strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		pointer += "/" + step
	}
	return found
}

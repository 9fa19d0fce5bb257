package schema

import (
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Coerce gives the one lossless reading of arguments that passes Arguments, if there is exactly one. A string that
// does not fit is read as the JSON that it holds, and a null that does not fit an optional property is left out.
// A number is never read as a string: 2134 may have been "02134", and 1.1 may have been "1.10".
func (s *Schema) Coerce(arguments string) (coerced string, ok bool) {
	if s == nil {
		return "", false
	}
	var found reading
	err := s.metered(arguments, func(v *validator, value any, text string) {
		// Arguments are an object even where the schema does not say so.
		var object jsonschema.Types
		object.Add("object")
		c := coercion{meter: &v.meter, limits: s.limits}
		found = c.read([]*node{v.root, {Types: &object}}, reading{value, jsontext.Trim(text), 1}, 0)
	})
	if err != nil || found.count != 1 {
		return "", false
	}
	coerced, violations, err := s.Arguments(found.text)
	if err != nil || len(violations) > 0 {
		return "", false
	}
	return coerced, true
}

// reading is one way to take a value. The text keeps the order of keys and the digits of numbers.
type reading struct {
	value any
	text  string
	count int // of the ways found: 0, 1, or several, of which this is the first
}

const several = 2

// coercion looks for the readings of one value, and pays for that as a validation does.
type coercion struct {
	meter  *meter
	limits jsontext.Limits
}

// read gives the reading of a value under all of the nodes. A container is validated only to choose between
// alternatives, so that nesting does not multiply the work; the caller validates the whole.
func (c *coercion) read(nodes []*node, given reading, depth int) reading {
	if len(nodes) == 0 {
		return given
	}
	if depth > c.limits.Depth {
		return reading{}
	}
	c.meter.spend(1 + len(given.text)/bytesPerStep)
	if !isContainer(given.value) {
		if c.fits(nodes, given.value) {
			return given
		}
		return c.readQuoted(nodes, given, depth)
	}
	alternatives := c.alternatives(nil, nil, nodes, given.value)
	if len(alternatives) == 1 {
		return c.readParts(alternatives[0], given, depth)
	}
	if c.fits(nodes, given.value) {
		return given
	}
	var found reading
	for _, alternative := range alternatives {
		switch r := c.readParts(alternative, given, depth); {
		case r.count == 0 || !c.fits(alternative, r.value) || !c.fits(nodes, r.value):
		case found.count == 0:
			found = r
		case r.count == several || r.text != found.text:
			found.count = several
		}
	}
	return found
}

func (c *coercion) fits(nodes []*node, value any) bool {
	c.meter.visit(len(nodes))
	return !slices.ContainsFunc(nodes, func(n *node) bool { return n.Validate(value) != nil })
}

// readQuoted reads a string as the JSON that it holds.
func (c *coercion) readQuoted(nodes []*node, given reading, depth int) reading {
	text, isString := given.value.(string)
	if !isString {
		return reading{}
	}
	text = jsontext.Trim(text)
	if lower := strings.ToLower(text[:min(len(text), len("false")+1)]); lower == "true" || lower == "false" {
		text = lower
	}
	c.meter.spend(len(text) / encodedBytesPerStep)
	value, canonical, err := c.limits.Parse(text)
	if err != nil || canonical != text { // a key that comes twice would lose a value
		return reading{}
	}
	c.meter.weight = max(c.meter.weight, 1+surcharge(value, 0))
	return c.read(nodes, reading{value, text, 1}, depth+1)
}

// readParts reads each member or element under one alternative.
func (c *coercion) readParts(alternative []*node, given reading, depth int) reading {
	c.meter.spend(len(given.text) / bytesPerStep)
	if object, ok := given.value.(map[string]any); ok {
		return c.readMembers(alternative, object, given.text, depth+1)
	}
	array, _ := given.value.([]any)
	return c.readElements(alternative, array, given.text, depth+1)
}

func (c *coercion) readMembers(alternative []*node, object map[string]any, text string, depth int) reading {
	c.meter.spend(len(object) * len(alternative))
	object = maps.Clone(object)
	var members []string
	count, changed := 1, false
	for key, raw := range jsontext.Members(text) {
		r := c.read(c.memberNodes(alternative, key), reading{object[key], raw, 1}, depth)
		switch {
		case r.count > 0:
			object[key], count, changed = r.value, max(count, r.count), changed || r.text != raw
			members = append(members, jsontext.Quote(key)+":"+r.text)
		case raw == "null" && declares(alternative, key): // if it is required, validation misses it later
			delete(object, key)
			changed = true
		default:
			return reading{}
		}
	}
	if changed {
		text = "{" + strings.Join(members, ",") + "}"
	}
	return reading{object, text, count}
}

func (c *coercion) readElements(alternative []*node, array []any, text string, depth int) reading {
	c.meter.spend(len(array) * len(alternative))
	array = slices.Clone(array)
	var elements []string
	count, changed := 1, false
	for raw := range jsontext.Elements(text) {
		i := len(elements)
		r := c.read(elementNodes(alternative, i), reading{array[i], raw, 1}, depth)
		if r.count == 0 {
			return reading{}
		}
		array[i], count, changed = r.value, max(count, r.count), changed || r.text != raw
		elements = append(elements, r.text)
	}
	if changed {
		text = "[" + strings.Join(elements, ",") + "]"
	}
	return reading{array, text, count}
}

package provider

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Subset is the part of JSON Schema that a vendor can hold a model to.
type Subset int

// The subsets.
const (
	AnySchema     Subset = iota // Gemini's
	ClosedObjects               // Anthropic's: no maps, no recursion, no bounds
	AllRequired                 // OpenAI's: closed objects with no optional property, and some bounds
)

// longestSchema bounds the bytes that a translation reads, with references followed.
const longestSchema = 1 << 20

// closeSchema translates a schema into a subset. A constraint that has no place there goes in the description, and
// the core validates the value. It fails where the subset would rule out values that the schema is there to allow,
// as with a map. mayBeEmpty says that a root without properties is no map.
func closeSchema(schema string, subset Subset, mayBeEmpty bool) (string, *shape, bool) {
	c := closer{subset: subset, mayBeEmpty: mayBeEmpty, refs: NewRefs(schema)}
	closed, shaped := c.close(Value(jsontext.Trim(schema)), 0)
	if c.failed {
		return "", nil, false
	}
	return closed.String(), shaped, true
}

type closer struct {
	subset     Subset
	mayBeEmpty bool
	refs       *Refs
	read       int
	failed     bool
}

func (c *closer) close(schema Value, depth int) (Object, *shape) {
	c.read += len(schema)
	if c.failed = c.failed || !schema.IsObject() || depth > DeepestSchema || c.read > longestSchema; c.failed {
		return nil, &shape{}
	}
	if schema.Get("$ref") != "" {
		return c.follow(schema, depth)
	}
	var closed, unenforced Object
	s := &shape{types: string(schema.Get("type"))}
	for key, value := range jsontext.Members(string(schema)) {
		switch key {
		case "type", "required", "title", "description":
			closed.Set(key, value)
		case "const":
			closed.Set(key, value)
			s.literals = []string{value}
		case "enum":
			closed.Set(key, value)
			s.literals = slices.Collect(jsontext.Elements(value))
		case "properties":
			closed.Set(key, c.closeProperties(schema, s, depth))
		case "items":
			var items Object
			items, s.items = c.close(Value(value), depth+1)
			closed.Set(key, items.String())
		case "anyOf", "oneOf":
			c.failed = c.failed || s.branches != nil
			closed.Set("anyOf", c.closeBranches(Value(value), s, depth))
		case "additionalProperties":
			c.failed = c.failed || value != "false"
		case "allOf", "patternProperties", "prefixItems", "if", "dependentSchemas", "$dynamicRef":
			c.failed = true
		case "$schema", "$id", "$defs", "definitions", "$comment":
		default:
			if c.subset == AllRequired && openAIEnforces(key, Value(value)) {
				closed.Set(key, value)
			} else {
				unenforced = append(unenforced, Member{key, value})
			}
		}
	}
	if c.finish(&closed, s, depth == 0 && c.mayBeEmpty); c.subset == AllRequired {
		requireAll(&closed, s)
	}
	mention(&closed, unenforced)
	return closed, s
}

// follow puts the target of a reference in its place.
func (c *closer) follow(schema Value, depth int) (Object, *shape) {
	siblings := ParseObject(string(schema))
	siblings.Delete("$ref", "$defs", "definitions", "$schema", "title", "description", "default")
	c.failed = len(siblings) > 0
	target, s := c.close(c.refs.Find(schema.Get("$ref").Text()), depth+1)
	target.Take(schema, "description")
	var unenforced Object
	unenforced.Take(schema, "default")
	mention(&target, unenforced)
	return target, s
}

func (c *closer) closeBranches(branches Value, s *shape, depth int) string {
	var texts []string
	for branch := range branches.Elements() {
		closed, shaped := c.close(branch, depth+1)
		texts, s.branches = append(texts, closed.String()), append(s.branches, shaped)
	}
	return Array(texts)
}

// closeProperties lets a null stand for an optional property where all must be written. If the property has both a
// null of its own and another default, the null keeps its meaning, and the model can write the default.
func (c *closer) closeProperties(schema Value, s *shape, depth int) string {
	required := map[string]bool{}
	for name := range schema.Get("required").Elements() {
		required[name.Text()] = true
	}
	properties := ParseObject(string(schema.Get("properties")))
	s.properties = make(map[string]*shape, len(properties))
	for i, property := range properties {
		closed, shaped := c.close(Value(property.Value), depth+1)
		if c.subset == AllRequired && !required[property.Key] {
			shaped.omissible = !shaped.takesNull() || Value(property.Value).Get("default") == ""
			if !shaped.takesNull() {
				closed = orNull(closed)
			}
		}
		properties[i].Value, s.properties[property.Key] = closed.String(), shaped
		delete(required, property.Key)
	}
	c.failed = c.failed || len(required) > 0
	return properties.String()
}

func orNull(closed Object) Object {
	const null = `{"type":"null"}`
	if branches := closed.Get("anyOf"); len(branches) > len("[]") {
		closed.Set("anyOf", branches[:len(branches)-1]+","+null+"]")
		return closed
	}
	description := closed.Get("description")
	closed.Delete("description")
	union := Object{{"anyOf", "[" + closed.String() + "," + null + "]"}}
	union.Set("description", description)
	return union
}

// finish checks that a node says what it is, and closes it if it is an object.
func (c *closer) finish(closed *Object, s *shape, mayBeEmpty bool) {
	switch {
	case closed.Get("anyOf") != "":
		c.failed = c.failed || s.types+closed.Get("properties")+closed.Get("required")+closed.Get("items") != ""
	case s.types == "" && s.literals == nil:
		c.failed = true
	case strings.Contains(s.types, `"object"`):
		c.failed = c.failed || len(s.properties) == 0 && !mayBeEmpty
		closed.Set("additionalProperties", "false")
	}
	c.failed = c.failed || strings.Contains(s.types, `"array"`) && s.items == nil ||
		slices.ContainsFunc(s.literals, func(literal string) bool { return Value(literal).IsObject() || Value(literal).IsArray() })
}

// requireAll lists every property as required, and names the type of literals, as OpenAI demands.
func requireAll(closed *Object, s *shape) {
	if s.properties != nil {
		var names []string
		for name := range jsontext.Members(closed.Get("properties")) {
			names = append(names, jsontext.Quote(name))
		}
		closed.Set("required", Array(names))
	}
	if s.types != "" || s.literals == nil {
		return
	}
	var types []string
	for _, literal := range s.literals {
		if kind := typeOf(literal); !slices.Contains(types, kind) {
			types = append(types, kind)
		}
	}
	if closed.Set("type", types[0]); len(types) > 1 {
		closed.Set("type", Array(types))
	}
}

func openAIEnforces(keyword string, value Value) bool {
	switch keyword {
	case "pattern", "multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems":
		return true
	case "format":
		return slices.Contains([]string{"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}, value.Text())
	}
	return false
}

// mention tells the model of the keywords that the server will not enforce.
func mention(closed *Object, unenforced Object) {
	if unenforced != nil {
		closed.SetText("description", strings.TrimSpace(Value(closed.Get("description")).Text()+" "+unenforced.String()))
	}
}

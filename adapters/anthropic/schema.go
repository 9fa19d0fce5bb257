package anthropic

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// longestSchema bounds the bytes that a translation reads, with references followed.
const longestSchema = 1 << 20

// closedSchema translates a schema into the subset that Anthropic enforces: closed objects, no recursion, no
// bounds. A constraint that has no place there goes in the description, and the core validates the answer.
// It fails where the subset would rule out answers that the schema is there to allow, as with a map.
func closedSchema(schema string) (string, bool) {
	c := closer{refs: provider.NewRefs(schema)}
	closed := c.close(provider.Value(jsontext.Trim(schema)), 0)
	return closed, !c.failed
}

type closer struct {
	refs   *provider.Refs
	read   int
	failed bool
}

func (c *closer) close(schema provider.Value, depth int) string {
	c.read += len(schema)
	if c.failed = c.failed || !schema.IsObject() || depth > provider.DeepestSchema || c.read > longestSchema; c.failed {
		return ""
	}
	if ref := schema.Get("$ref"); ref != "" {
		siblings := provider.ParseObject(string(schema))
		siblings.Delete("$ref", "$defs", "definitions", "$schema", "title", "description", "default")
		c.failed = len(siblings) > 0
		target := provider.ParseObject(c.close(c.refs.Find(ref.Text()), depth+1))
		target.Set("description", string(schema.Get("description")))
		return target.String()
	}
	var closed, unenforced provider.Object
	for key, value := range jsontext.Members(string(schema)) {
		switch key {
		case "type", "required", "title", "description":
			closed.Set(key, value)
		case "const":
			closed.Set(key, value)
			c.failed = c.failed || isContainer(provider.Value(value))
		case "enum":
			closed.Set(key, value)
			c.failed = c.failed || slices.ContainsFunc(slices.Collect(provider.Value(value).Elements()), isContainer)
		case "properties":
			properties := provider.ParseObject(value)
			for i, property := range properties {
				properties[i].Value = c.close(provider.Value(property.Value), depth+1)
			}
			closed.Set(key, properties.String())
		case "items":
			closed.Set(key, c.close(provider.Value(value), depth+1))
		case "anyOf", "oneOf":
			var branches []string
			for branch := range provider.Value(value).Elements() {
				branches = append(branches, c.close(branch, depth+1))
			}
			closed.Set("anyOf", provider.Array(branches))
		case "additionalProperties":
			c.failed = c.failed || value != "false"
		case "allOf", "patternProperties", "prefixItems", "if", "dependentSchemas", "$dynamicRef":
			c.failed = true
		case "$schema", "$id", "$defs", "definitions", "$comment":
		default:
			unenforced = append(unenforced, provider.Member{Key: key, Value: value})
		}
	}
	return c.finish(closed, unenforced)
}

// finish checks that a node says what it is, closes it if it is an object, and describes the constraints that the server will not enforce.
func (c *closer) finish(closed, unenforced provider.Object) string {
	kind := closed.Get("type")
	switch {
	case closed.Get("anyOf") != "":
		c.failed = c.failed || kind+closed.Get("properties")+closed.Get("required")+closed.Get("items") != ""
	case kind+closed.Get("enum")+closed.Get("const") == "":
		c.failed = true
	case strings.Contains(kind, `"object"`):
		c.failed = c.failed || len(closed.Get("properties")) <= len("{}")
		closed.Set("additionalProperties", "false")
	}
	c.failed = c.failed || strings.Contains(kind, `"array"`) && closed.Get("items") == ""
	if unenforced != nil {
		closed.SetText("description", strings.TrimSpace(jsontext.Unquote(closed.Get("description"))+" "+unenforced.String()))
	}
	return closed.String()
}

func isContainer(value provider.Value) bool { return value.IsObject() || value.IsArray() }

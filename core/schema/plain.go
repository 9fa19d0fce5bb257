package schema

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// maxPlainChain keeps two chains, joined by a reference, below maxChain.
const maxPlainChain = maxChain/2 - 2

// plainCheck recognises a schema that is sure to compile, in a small part of the time that compiling takes. It knows
// the keywords that generators write, in the forms that both 2020-12 and draft 7 allow. Like the shortcut it never
// rejects: false means "ask the library".
type plainCheck struct {
	root     map[string]any
	patterns *patternSet
}

// position is where a subschema stands among those that apply to the same value.
type position struct {
	chain        int
	inDefinition bool // so that a reference could lead back to it
}

func isPlain(document any, patterns *patternSet) bool {
	root, _ := document.(map[string]any)
	c := plainCheck{root, patterns}
	for keyword, value := range root {
		var plain bool
		switch keyword {
		case "$schema":
			plain = value == "https://json-schema.org/draft/2020-12/schema" || value == "http://json-schema.org/draft-07/schema#"
		case "$defs", "definitions":
			plain = c.members(value, position{inDefinition: true})
		default:
			plain = c.keyword(keyword, value, position{})
		}
		if !plain {
			return false
		}
	}
	return root != nil
}

func (c plainCheck) schema(schema any, at position) bool {
	keywords, ok := schema.(map[string]any)
	for keyword, value := range keywords {
		if !c.keyword(keyword, value, at) {
			return false
		}
	}
	return (ok || is[bool](schema)) && at.chain < maxPlainChain
}

func (c plainCheck) keyword(keyword string, value any, at position) bool {
	switch keyword {
	case "type":
		name, _ := value.(string)
		return isTypeName(name) || isSet(value, 1, isTypeName)
	case "title", "description", "$comment", "format":
		return is[string](value)
	case "default", "const", "example", "nullable", "discriminator":
		return true
	case "examples":
		return is[[]any](value)
	case "enum":
		return isEnum(value)
	case "required":
		return isSet(value, 0, nil)
	case "uniqueItems", "deprecated", "readOnly", "writeOnly":
		return is[bool](value)
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		return is[json.Number](value)
	case "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		number, _ := value.(json.Number)
		_, err := strconv.ParseUint(string(number), 10, 64)
		return err == nil
	case "multipleOf":
		number, _ := value.(json.Number)
		factor, _ := number.Float64()
		return factor > 0
	case "pattern":
		written, ok := value.(string)
		_, err := c.patterns.compile(written)
		return ok && err == nil
	case "properties":
		return c.members(value, position{})
	case "items", "additionalProperties", "propertyNames":
		return c.schema(value, position{})
	case "prefixItems":
		return c.elements(value, position{})
	case "anyOf", "oneOf", "allOf":
		return c.elements(value, position{at.chain + 1, at.inDefinition})
	case "$ref":
		reference, _ := value.(string)
		return !at.inDefinition && c.isDefinition(reference)
	}
	return strings.HasPrefix(keyword, "x-")
}

func (c plainCheck) members(value any, at position) bool {
	schemas, ok := value.(map[string]any)
	for _, schema := range schemas {
		if !c.schema(schema, at) {
			return false
		}
	}
	return ok
}

func (c plainCheck) elements(value any, at position) bool {
	schemas, _ := value.([]any)
	return len(schemas) > 0 && !slices.ContainsFunc(schemas, func(schema any) bool { return !c.schema(schema, at) })
}

// isDefinition reports whether a reference names one of the root's definitions, with no character that needs an escape.
func (c plainCheck) isDefinition(reference string) bool {
	pointer, local := strings.CutPrefix(reference, "#/")
	keyword, name, _ := strings.Cut(pointer, "/")
	definitions, _ := c.root[keyword].(map[string]any)
	return local && (keyword == "$defs" || keyword == "definitions") && definitions[name] != nil && name != "" &&
		strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.") == ""
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func isTypeName(name string) bool { return slices.Contains(typeNames, name) }

// isEnum reports whether value lists distinct scalars, as draft 7 demands. Two spellings can be one number, so it takes
// only the shortest of an integer, and no string beside it.
func isEnum(value any) bool {
	list, _ := value.([]any)
	seen := map[any]bool{}
	for _, item := range list {
		if number, ok := item.(json.Number); ok && (number == "-0" || strings.ContainsAny(string(number), ".eE")) || isContainer(item) || seen[item] {
			return false
		}
		seen[item] = true
	}
	return len(list) > 0 && (!slices.ContainsFunc(list, is[string]) || !slices.ContainsFunc(list, is[json.Number]))
}

// isSet reports whether value lists at least so many distinct strings, each allowed if that is not nil.
func isSet(value any, least int, allowed func(string) bool) bool {
	list, ok := value.([]any)
	seen := map[string]bool{}
	for _, item := range list {
		name, isString := item.(string)
		if !isString || seen[name] || allowed != nil && !allowed(name) {
			return false
		}
		seen[name] = true
	}
	return ok && len(list) >= least
}

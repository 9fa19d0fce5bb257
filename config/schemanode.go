package config

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/spec"
)

// A schemaNode is one node of a schema in spec/, read when a value first reaches it. A general validator would
// compile the whole schema at every start, see no repeated key, and quote values, which may be secrets.
type schemaNode struct {
	types       []string // empty for any
	properties  map[string]lazySchema
	others      lazySchema // of the members of a map; nil if there are properties, or the object is free
	items       lazySchema
	anyOf       []lazySchema // no two take the same type
	required    []string
	enum        []string
	nonNegative bool // minimum: 0
	nonEmpty    bool // minLength: 1
}

type lazySchema func() *schemaNode

var (
	configSchema  = lazily(spec.Config)
	optionsSchema = lazily(spec.Options)
)

func lazily(schema string) lazySchema {
	return sync.OnceValue(func() *schemaNode { return readSchema(schema) })
}

// readSchema reads the keywords that our schemas use. A test holds them to these.
func readSchema(schema string) *schemaNode {
	s := &schemaNode{}
	for keyword, value := range jsontext.Members(schema) {
		switch keyword {
		case "$ref":
			return readSchema(referent(jsontext.Unquote(value)))
		case "type":
			s.types = words(value)
		case "properties":
			s.properties = map[string]lazySchema{}
			for name, property := range jsontext.Members(value) {
				s.properties[name] = lazily(property)
			}
		case "additionalProperties":
			if value != "false" {
				s.others = lazily(value)
			}
		case "items":
			s.items = lazily(value)
		case "anyOf":
			for choice := range jsontext.Elements(value) {
				s.anyOf = append(s.anyOf, lazily(choice))
				s.types = append(s.types, s.anyOf[len(s.anyOf)-1]().types...)
			}
		case "required":
			s.required = words(value)
		case "enum":
			s.enum = words(value)
		case "minimum":
			s.nonNegative = true
		case "minLength":
			s.nonEmpty = true
		}
	}
	return s
}

// referent gives the schema that a reference names. All of them lead into the config's.
func referent(reference string) string {
	schema := spec.Config
	for _, name := range strings.Split(reference, "/")[1:] {
		schema = member(schema, name)
	}
	return schema
}

// member gives the raw value of a checked object's key, or "".
func member(object, name string) string { return gjson.Get(object, gjson.Escape(name)).Raw }

// words reads a string, or an array of them.
func words(value string) (list []string) {
	if value[0] == '"' {
		return []string{jsontext.Unquote(value)}
	}
	for element := range jsontext.Elements(value) {
		list = append(list, jsontext.Unquote(element))
	}
	return list
}

// takes reports whether a raw value has one of the node's types.
func (s *schemaNode) takes(value string) bool {
	kind := "number"
	switch value[0] {
	case '{':
		kind = "object"
	case '[':
		kind = "array"
	case '"':
		kind = "string"
	case 't', 'f':
		kind = "boolean"
	case 'n':
		kind = "null"
	default:
		if slices.Contains(s.types, "integer") {
			_, err := strconv.ParseInt(value, 10, 64)
			return err == nil
		}
		if _, err := strconv.ParseFloat(value, 64); err != nil {
			kind = "" // too large
		}
	}
	return len(s.types) == 0 || slices.Contains(s.types, kind)
}

package toolcall

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// types is a set of JSON Schema types.
type types uint8

const (
	stringType types = 1 << iota
	integerType
	fractionType // a number that is no integer
	booleanType
	nullType
	arrayType
	objectType

	anyType = objectType<<1 - 1
)

// typeNames is in the order of the types.
var typeNames = []any{"string", "integer", "number", "boolean", "null", "array", "object"}

// maxSchemas bounds how many subschemas are read for one parameter, since references may form a cycle.
const maxSchemas = 256

// typed gives raw text as a JSON value of an allowed type. Text that fits none stays a string, for validation to judge.
func typed(text string, allowed types) wire.JSON {
	if allowed&^stringType != 0 {
		word := strings.TrimSpace(text)
		if strings.EqualFold(word, "true") || strings.EqualFold(word, "false") || strings.EqualFold(word, "null") {
			word = strings.ToLower(word)
		}
		value, ok := wholeLiteral(word, jsonSyntax)
		// Where a string would do as well, "+49" and "(1)" are more likely strings than Python.
		if !ok && (allowed&stringType == 0 || word == "None" || strings.HasPrefix(word, "[") || strings.HasPrefix(word, "{")) {
			value, ok = wholeLiteral(word, pythonSyntax)
		}
		if ok && typeOf(string(value))&allowed&^stringType != 0 {
			return value
		}
	}
	return wire.JSON(jsontext.Quote(text))
}

func typeOf(value string) types {
	switch value[0] {
	case '"':
		return stringType
	case '{':
		return objectType
	case '[':
		return arrayType
	case 't', 'f':
		return booleanType
	case 'n':
		return nullType
	}
	digits, power, _ := strings.Cut(strings.ToLower(value), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	exponent, _ := strconv.Atoi(power) // 0 if absent
	if len(strings.TrimRight(fraction, "0")) > exponent {
		return fractionType
	}
	return integerType
}

// schema gives a tool's parsed schema, or nil.
func (s *scanner) schema(tool string) any {
	spec := s.tool(tool)
	if spec == nil {
		return nil
	}
	schema, parsed := s.schemas[tool]
	if !parsed {
		if s.schemas == nil {
			s.schemas = map[string]any{}
		}
		schema, _, _ = jsontext.Limits{}.Parse(string(spec.Parameters)) // a bad schema types nothing
		s.schemas[tool] = schema
	}
	return schema
}

// property gives the schema of a tool's parameter, or nil.
func (s *scanner) property(tool, key string) any {
	root := s.schema(tool)
	return (&schemaWalk{root: root}).property(root, key)
}

// typesOf gives the types that a parameter may have. One that the schema does not know is a string.
func (s *scanner) typesOf(tool, key string) types {
	w := schemaWalk{root: s.schema(tool)}
	if schema := s.property(tool, key); schema != nil {
		return w.types(schema)
	}
	if extra, described := member(w.root, "additionalProperties").(map[string]any); described {
		return w.types(extra)
	}
	return stringType
}

// schemaWalk follows a schema's combinators and local references.
type schemaWalk struct {
	root    any
	visited int
}

func (w *schemaWalk) property(schema any, key string) any {
	if w.visited++; schema == nil || w.visited > maxSchemas {
		return nil
	}
	if found := member(member(schema, "properties"), key); found != nil {
		return found
	}
	for _, keyword := range [...]string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range elements(member(schema, keyword)) {
			if found := w.property(branch, key); found != nil {
				return found
			}
		}
	}
	return w.property(w.target(schema), key)
}

func (w *schemaWalk) types(schema any) types {
	if w.visited++; w.visited > maxSchemas {
		return stringType
	}
	allowed := anyType
	narrow := func(keyword string, each func(any) types) {
		if options := elements(member(schema, keyword)); len(options) > 0 {
			var union types
			for _, option := range options {
				union |= each(option)
			}
			allowed &= union
		}
	}
	narrow("type", namedType)
	narrow("enum", valueType)
	narrow("const", func(any) types { return valueType(member(schema, "const")) })
	narrow("anyOf", w.types)
	narrow("oneOf", w.types)
	for _, branch := range elements(member(schema, "allOf")) {
		allowed &= w.types(branch)
	}
	if target := w.target(schema); target != nil {
		allowed &= w.types(target)
	}
	if member(schema, "nullable") == true {
		allowed |= nullType
	}
	return allowed
}

// target gives what a schema's $ref points to within the same document, or nil.
func (w *schemaWalk) target(schema any) any {
	ref, _ := member(schema, "$ref").(string)
	pointer, local := strings.CutPrefix(ref, "#")
	if !local {
		return nil
	}
	target := w.root
	for _, token := range strings.Split(pointer, "/")[1:] {
		target = member(target, strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
	}
	return target
}

// namedType gives the types that a name in a schema allows. An unknown one is a string.
func namedType(name any) types {
	if name == "number" {
		return integerType | fractionType
	}
	return 1 << max(0, slices.Index(typeNames, name))
}

func valueType(value any) types {
	switch value := value.(type) {
	case json.Number:
		return typeOf(string(value))
	case bool:
		return booleanType
	case nil:
		return nullType
	case []any:
		return arrayType
	case map[string]any:
		return objectType
	}
	return stringType
}

func member(object any, key string) any {
	members, _ := object.(map[string]any)
	return members[key]
}

// elements gives an array's elements. Any other value but nil counts as an array of one.
func elements(value any) []any {
	if array, ok := value.([]any); ok || value == nil {
		return array
	}
	return []any{value}
}

package provider

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// shape is what must be known of a closed schema to read a value that was written to it.
type shape struct {
	types      string   // the JSON of "type", if there is one
	literals   []string // of "enum" or "const"
	properties map[string]*shape
	items      *shape
	branches   []*shape
	// omissible says of a property that a null stands for its absence.
	omissible bool
}

func (s *shape) takesNull() bool {
	switch {
	case s.branches != nil:
		return slices.ContainsFunc(s.branches, (*shape).takesNull)
	case s.literals != nil && !slices.Contains(s.literals, "null"):
		return false
	}
	return s.types == "" || strings.Contains(s.types, `"null"`)
}

// restore gives a checked JSON text without the nulls that stand for absent properties. A nil shape has none.
func (s *shape) restore(text string) string {
	if s == nil || !strings.Contains(text, "null") {
		return text
	}
	if restored, _ := s.read(jsontext.Trim(text)); len(restored) < len(jsontext.Trim(text)) {
		return restored
	}
	return text
}

// read is restore that also reports whether the value fits, by which the branch of a union is found.
// What does not fit is left for validation to refuse.
func (s *shape) read(value string) (restored string, fits bool) {
	for _, branch := range s.branches {
		if restored, fits = branch.read(value); fits {
			return restored, true
		}
	}
	switch {
	case s.branches != nil:
		return value, false
	case s.literals != nil:
		return value, (s.types == "" || s.hasTypeOf(value)) && slices.ContainsFunc(s.literals, func(literal string) bool {
			equal, _ := jsontext.Equal(literal, value) // both have been checked
			return equal
		})
	case Value(value).IsObject() && s.properties != nil:
		return s.readObject(value)
	case Value(value).IsArray() && s.items != nil:
		return s.readArray(value)
	}
	return value, s.hasTypeOf(value)
}

func (s *shape) hasTypeOf(value string) bool {
	kind := typeOf(value)
	return strings.Contains(s.types, kind) || kind == `"number"` && strings.Contains(s.types, `"integer"`)
}

func (s *shape) readObject(value string) (string, bool) {
	members := ParseObject(value)
	kept, fits := members[:0], len(members) == len(s.properties)
	for _, member := range members {
		property, fit := s.properties[member.Key], false
		if property != nil && property.omissible && member.Value == "null" {
			continue
		} else if property != nil {
			member.Value, fit = property.read(member.Value)
		}
		kept, fits = append(kept, member), fits && fit
	}
	return kept.String(), fits
}

func (s *shape) readArray(value string) (string, bool) {
	var elements []string
	fits := true
	for element := range jsontext.Elements(value) {
		element, fit := s.items.read(element)
		elements, fits = append(elements, element), fits && fit
	}
	return Array(elements), fits
}

// typeOf gives the name of a value's type, as JSON.
func typeOf(value string) string {
	switch value[0] {
	case '{':
		return `"object"`
	case '[':
		return `"array"`
	case '"':
		return `"string"`
	case 't', 'f':
		return `"boolean"`
	case 'n':
		return `"null"`
	}
	return `"number"`
}

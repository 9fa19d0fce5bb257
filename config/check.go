package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// validate checks that text satisfies this schema. what names the whole text in a message.
func (s *schemaNode) validate(what, text string, limits jsontext.Limits) error {
	if err := limits.Check(text); err != nil {
		return fault.Wrap(err, fault.Code(err), "%s", what)
	}
	if m := s.check(jsontext.Trim(text), limits); m != nil {
		return m.in(what)
	}
	return nil
}

// decode fills a struct from validated text, where goccy's blindness to case and repeats can do no harm.
func decode(text string, into any) error {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return invalid("a value does not fit its setting") // goccy's message may quote the text
	}
	return nil
}

// check gives the first mistake in a raw value. It never quotes a value.
func (s *schemaNode) check(value string, limits jsontext.Limits) *Mistake {
	if !s.takes(value) {
		return mistake("must be %s", describeTypes(s.types))
	}
	for _, choice := range s.anyOf {
		if choice().takes(value) {
			return choice().check(value, limits)
		}
	}
	switch {
	case value[0] == '{':
		return s.checkObject(value, limits)
	case s.items != nil:
		i := 0
		for element := range jsontext.Elements(value) {
			if m := s.items().check(element, limits); m != nil {
				return m.under(i)
			}
			i++
		}
	case s.enum != nil && !slices.Contains(s.enum, jsontext.Unquote(value)):
		return mistake("must be one of: %s", strings.Join(s.enum, ", "))
	case s.nonEmpty && value == `""`:
		return mistake("may not be empty")
	case s.nonNegative && value[0] == '-' && value != "-0":
		return mistake("may not be negative")
	}
	return nil
}

func (s *schemaNode) checkObject(object string, limits jsontext.Limits) *Mistake {
	if s.properties == nil && s.others == nil {
		if len(s.types) == 0 {
			return nil // not ours to judge: a scripted call's arguments, or another client's setting
		}
		if canonical, _ := limits.Canonical(object); canonical != object {
			return mistake("has the same key twice in one object")
		}
		return nil
	}
	seen := map[string]bool{}
	for key, value := range jsontext.Members(object) {
		inner := s.others
		if inner == nil {
			inner = s.properties[key]
		}
		switch {
		case inner == nil && s.hasInModel(key):
			return mistake("is a setting of the model, and belongs beside its provider and name").under(key)
		case inner == nil:
			return unknownKey(key, s.nearest(key))
		case seen[key]:
			return mistake("is given twice").under(key)
		}
		seen[key] = true
		if m := inner().check(value, limits); m != nil {
			return m.under(key)
		}
	}
	for _, key := range s.required {
		if !seen[key] {
			return mistake("needs the key %q", key)
		}
	}
	return nil
}

// hasInModel reports whether key is one of the settings of this object's model.
func (s *schemaNode) hasInModel(key string) bool {
	model := s.properties["model"]
	return model != nil && model().has(key)
}

func (s *schemaNode) has(key string) bool {
	return s.properties[key] != nil || slices.ContainsFunc(s.anyOf, func(choice lazySchema) bool { return choice().has(key) })
}

// nearest gives the property that is spelled most like key, whatever its case and separators.
func (s *schemaNode) nearest(key string) string {
	plain := strings.NewReplacer("_", "", "-", "")
	key = plain.Replace(strings.ToLower(key[:min(len(key), longestShownKey)]))
	// The vendors' names for a model's settings are spelled like other keys of ours.
	if ours := map[string]string{"model": "name", "maxtokens": "maxOutputTokens"}[key]; s.has(ours) && s.has("provider") {
		return ours
	}
	distance := func(name string) int {
		name = plain.Replace(strings.ToLower(name))
		edits := levenshtein.ComputeDistance(key, name)
		if strings.Contains(name, key) { // "system" is nearer to systemPrompt than to store
			return min(2*edits, 3)
		}
		return 2 * edits
	}
	return slices.MinFunc(slices.Sorted(maps.Keys(s.properties)), func(a, b string) int { return distance(a) - distance(b) })
}

func describeTypes(types []string) string {
	names := map[string]string{
		"object": "an object", "array": "an array", "string": "a string", "boolean": "true or false",
		"integer": "an integer of 64 bits, without quotes, point or exponent", "number": "a number of 64 bits", "null": "null",
	}
	described := make([]string, len(types))
	for i, kind := range types {
		described[i] = names[kind]
	}
	return strings.Join(described, ", or ")
}

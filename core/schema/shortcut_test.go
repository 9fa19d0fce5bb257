package schema

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// shortcutIsSound fails if the shortcut accepts what the library does not, and reports whether it accepted.
func shortcutIsSound(t *testing.T, s *Schema, text string) bool {
	t.Helper()
	text, err := s.limits.Canonical(text)
	if err != nil || !s.acceptsQuickly(text) {
		return false
	}
	if v, err := s.checkFully(text, true); err != nil || len(v) > 0 {
		t.Fatalf("under %s the shortcut accepts %s, but: %v, %v", s.text, text, v, err)
	}
	return true
}

type generator struct{ *rand.Rand }

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g generator) list(most int, item func() string) string {
	items := make([]string, g.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, ",")
}

func (g generator) key() string { return g.pick(`"a"`, `"A"`, `"\u0061"`, `"b"`, `"k"`, `"\u212a"`) }

func (g generator) number() string {
	return g.pick("0", "-0", "1", "-1", "2", "1.0", "1.5", "1e0", "0.1", "0.10000000000000000001", "0.99999999999999999999",
		"1.00000000000000000001", "9007199254740992", "9007199254740993", "1e400", "-1e400", "1e-400", "-1e-400")
}

func (g generator) value(depth int) string {
	switch n := g.IntN(4 + 2*depth); {
	case n < 2:
		return g.number()
	case n < 4:
		return g.pick(`""`, `"é"`, `"\u00e9"`, `"ab"`, `"abc"`, "true", "null", "1e401")
	case n == 4:
		return "[" + g.list(3, func() string { return g.value(depth - 1) }) + "]"
	}
	return "{" + g.list(3, func() string { return g.key() + ": " + g.value(depth-1) }) + "}"
}

func (g generator) schema(depth int) string {
	if depth < 0 {
		return g.pick("true", "false", "{}", `{"type":"null"}`, `{"$ref":"#"}`)
	}
	sub := func() string { return g.schema(depth - 1) }
	return "{" + g.list(3, func() string {
		switch g.IntN(10) {
		case 0:
			return `"type":` + g.pick(`"object"`, `"array"`, `"integer"`, `"number"`, `"string"`, `["string","null"]`, `"boolean"`)
		case 1, 2:
			return `"properties":{` + g.list(3, func() string { return g.key() + ":" + sub() }) + "}"
		case 3:
			return `"required":[` + g.list(2, g.key) + "]"
		case 4:
			return g.pick(`"items":`, `"additionalProperties":`, `"items":`, `"additionalProperties":`, `"not":`) + sub()
		case 5:
			return g.pick(`"minimum":`, `"maximum":`, `"exclusiveMinimum":`, `"exclusiveMaximum":`) + g.number()
		case 6:
			return g.pick(`"minLength":`, `"maxLength":`, `"minItems":`, `"maxItems":`) + fmt.Sprint(g.IntN(3))
		case 7:
			return g.pick(`"enum":["é",1,null]`, `"const":"ab"`, `"const":true`, `"enum":[1.0,{},"null"]`, `"enum":[]`, `"uniqueItems":true`, `"pattern":"b$"`)
		case 8:
			return g.pick(`"anyOf":[`, `"anyOf":[`, `"prefixItems":[`, `"items":[`) + sub() + "," + sub() + "]"
		}
		return `"$schema":"http://json-schema.org/draft-07/schema#"`
	}) + "}"
}

func TestShortcutAcceptsOnlyWhatTheLibraryDoes(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	accepted := 0
	for range 2500 {
		s, err := Compile(g.schema(2), Standard, jsontext.Limits{Values: 12})
		for i := 0; err == nil && i < 30; i++ {
			if shortcutIsSound(t, s, g.value(g.IntN(4))) {
				accepted++
			}
		}
	}
	if accepted < 10_000 {
		t.Errorf("the shortcut accepted only %d values", accepted)
	}
}

func TestAHardKeywordLeavesTheRestToTheShortcut(t *testing.T) {
	s, err := Compile(`{"properties": {"n": {"type": "integer"}, "e": {"enum": [1, null]}, "set": {"uniqueItems": true, "items": {"properties": {"id": {}}}},
		"zip": {"anyOf": [{"type": "string", "pattern": "^\\d+$"}, {"type": "null"}]}}}`, Standard, jsontext.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		`{"n": 1, "zip": "12", "set": [{"id": 1}, 2]}`: true, `{"zip": null}`: true, `{"e": 1}`: true,
		`{"e": null}`: true, `{"e": 2}`: false, `{"e": "1"}`: false,
		`{"zip": "1x", "set": []}`: false, `{"zip": "1", "set": [1, 1.0]}`: false, `{"set": [{"ID": 1}]}`: false, `{"n": "1", "zip": "1"}`: false,
	} {
		if shortcutIsSound(t, s, text) != valid {
			t.Errorf("%s: the shortcut does not say %t", text, valid)
		}
	}
}

func FuzzSchemaAndValue(f *testing.F) {
	g := generator{rand.New(rand.NewPCG(3, 4))}
	for range 20 {
		f.Add(g.schema(2), g.value(2))
	}
	f.Add(`{"pattern":"^[\\s\\cA-\\u0041]\\ud83d\\ude00[^]\\p{sc=Greek}.$"}`, `"x"`)
	f.Fuzz(func(t *testing.T, text, value string) {
		s, err := Compile(text, Standard, jsontext.Limits{})
		if err == nil {
			if err := s.build(); err != nil {
				t.Fatalf("it was taken, but: %v", err)
			}
			shortcutIsSound(t, s, value)
			_, _, err = s.Arguments(value)
		}
		if err != nil && strings.HasPrefix(err.Error(), "INTERNAL") {
			t.Fatal(err)
		}
	})
}

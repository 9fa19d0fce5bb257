package structured_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/structured"
)

func begun(schema string) *structured.Partial {
	p := new(structured.Partial)
	p.Begin(schema, jsontext.Limits{})
	return p
}

func TestPartialShowsOnlyWhatIsSure(t *testing.T) {
	const object, list = `{"type":"object"}`, `{"type":"array"}`
	for _, c := range []struct{ schema, text, want string }{
		{object, `Here it is`, `null`},
		{object, `{"na`, `{}`},
		{object, `{"name": `, `{}`},
		{object, `{"name": "Zo`, `{"name":"Zo"}`},
		{object, `{"name": "a\ud83d`, `{"name":"a"}`},
		{object, `{"name": "a\ud83d\ude00\`, `{"name":"a\ud83d\ude00"}`},
		{object, `{"a": [1, 2`, `{"a":[1]}`},
		{object, `{"a": [1, -2.5e3 , tru`, `{"a":[1,-2.5e3]}`},
		{object, "See [1] and {name}:\n```json\n{\"a\": {\"b\": null,", `{"a":{"b":null}}`},
		{object, `<think>{"a": 1}</think>{"b": "`, `{"b":""}`},
		{object, `{"a": 1} and not {"a": 2}`, `{"a":1}`},
		{object, `{"a": 1, oops, "b": {"c": 2}}`, `{"a":1}`},
		{object, "{\"a\": \"x\ny\"}", `{"a":"x"}`},
		{object, `{"a": "x", "n": ` + strings.Repeat("9", 500) + `}`, `{"a":"x"}`},
		{list, `As [1] says: ["a", "b`, `["a","b"]`},
		{list, `[1] is all.`, `[1]`},
		{list, `["a", ` + strings.Repeat("[", 1000), `["a",` + strings.Repeat("[", 255) + strings.Repeat("]", 256)},
		{`{"type":"string"}`, `Write {"a": 1}`, `null`},
	} {
		whole, bytewise := begun(c.schema), begun(c.schema)
		whole.Write([]byte(c.text))
		for i := range len(c.text) {
			bytewise.Write([]byte{c.text[i]})
			bytewise.JSON()
		}
		if whole.JSON() != c.want || bytewise.JSON() != c.want {
			t.Errorf("%.80s: got %.80s, and byte by byte %.80s, want %.80s", c.text, whole.JSON(), bytewise.JSON(), c.want)
		}
	}
}

// grown is what a binding does with a growth.
func grown(t *testing.T, old any, growth string, levels int) any {
	value := decoded(t, growth)
	if levels == 0 {
		return value
	}
	switch value := value.(type) {
	case []any:
		items := old.([]any)
		if last := len(items) - 1; levels > 1 {
			items, value[0] = items[:last], grown(t, items[last], slices.Collect(jsontext.Elements(growth))[0], levels-1)
		}
		return append(items, value...)
	case map[string]any:
		members := old.(map[string]any)
		for key, first := range jsontext.Members(growth) {
			if levels > 1 {
				value[key] = grown(t, members[key], first, levels-1)
			}
			break
		}
		maps.Copy(members, value)
		return members
	}
	return old.(string) + value.(string)
}

func decoded(t *testing.T, text string) (value any) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func randomJSON(random *rand.Rand, depth int) string {
	var parts []string
	kind := random.IntN(2)
	if depth > 0 && random.IntN(5) < depth+1 {
		return []string{`1`, `-20.5`, `true`, `null`, `""`, `",a\"\n"`, `"żó\ud83d\ude00]"`}[random.IntN(7)]
	}
	for range random.IntN(5) {
		key := []string{`"a": `, `"\u0061":`, `"b":`, `"" :`, `",c":`}[random.IntN(5)]
		parts = append(parts, key[:kind*len(key)]+randomJSON(random, depth+1))
	}
	return "[{"[kind:kind+1] + strings.Join(parts, ", ") + "]}"[kind:kind+1]
}

func TestGrowthsAddUpToTheValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var p structured.Partial
	var value any
	for range 2000 {
		text := randomJSON(random, 0)
		p.Begin(`{}`, jsontext.Limits{})
		for rest := []rune(text); len(rest) > 0; {
			n := min(1+random.IntN(9), len(rest))
			p.Write([]byte(string(rest[:n])))
			rest = rest[n:]
			if growth, levels := p.Growth(); growth != "" {
				value = grown(t, value, growth, levels)
			}
			if !reflect.DeepEqual(value, decoded(t, p.JSON())) {
				t.Fatalf("%s: the growths give %v, and the whole is %s", text, value, p.JSON())
			}
		}
		if !reflect.DeepEqual(value, decoded(t, text)) {
			t.Fatalf("%s ends as %v", text, value)
		}
	}
}

func TestGrowthsAreAsLongAsWhatIsNew(t *testing.T) {
	text := `{"rows": [` + strings.Repeat(`{"name": "some words", "n": 12}, `, 5000) + `{}]}`
	p, total := begun(`{"type":"object"}`), 0
	for piece := range slices.Chunk([]byte(text), 4) {
		p.Write(piece)
		growth, _ := p.Growth()
		total += len(growth)
	}
	if total > 8*len(text) {
		t.Errorf("%d bytes of answer gave %d of growths", len(text), total)
	}
}

package provider

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
)

// A closed schema is one that the vendor takes, and what a model writes to it is read as a value of the original.
func FuzzStrict(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"type":"integer"},"b":{"$ref":"#/$defs/b"}},"required":["b"],"$defs":{"b":{"enum":["x",null]}}}`, `{"a":null,"b":null}`)
	f.Add(`{"type":"array","items":{"anyOf":[{"type":"object","properties":{"a":{"const":1}}},{"type":["string","null"]}]}}`, `[{"a":null},"s",null]`)
	f.Add(`{"type":"object","properties":{"a":{"type":"array","items":{"type":"number","minimum":2}}}}`, `{"a":[3]}`)
	f.Add(`{"anyOf":[{"type":"object","properties":{"a":{"type":"integer","enum":[1,null]}},"required":["a"]},{"type":"object","properties":{"a":{"type":"string"}}}]}`, `{"a":null}`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 { // bytes changed at random seldom make a schema and a value that fit
		text := randomSchema(random, 3)
		if closed, _, ok := closeSchema(text, AllRequired, true); ok {
			f.Add(text, writtenTo(random, Value(closed)))
		}
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		original, err := schema.Compile(text, schema.Standard, jsontext.Limits{})
		if err != nil || jsontext.Check(value) != nil {
			return
		}
		for _, subset := range []Subset{ClosedObjects, AllRequired} {
			closedText, shaped, ok := closeSchema(text, subset, true)
			if !ok {
				continue
			}
			closed, err := schema.Compile(closedText, schema.Standard, jsontext.Limits{})
			if err != nil {
				t.Fatalf("%s: %v", closedText, err)
			}
			checkClosed(t, Value(closedText), subset)
			restored := value
			if subset == AllRequired {
				restored = shaped.restore(value)
			}
			if jsontext.Check(restored) != nil {
				t.Fatalf("%s is restored as %s", value, restored)
			}
			// The server does not enforce what has gone into a description, or that only one branch fits.
			if found, err := closed.Validate(value); err != nil || len(found) > 0 || strings.Contains(closedText, "description") || strings.Contains(text, "oneOf") {
				continue
			}
			if found, _ := original.Validate(restored); len(found) > 0 {
				t.Fatalf("%s fits %s, and is restored as %s: %v", value, closedText, restored, found)
			}
		}
	})
}

func randomSchema(random *rand.Rand, depth int) string {
	pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	if depth == 0 || random.IntN(4) == 0 {
		return pick(`{"type":"integer"}`, `{"type":"number"}`, `{"type":"null"}`, `{"type":["string","null"]}`, `{"enum":[1,null]}`, `{"const":"s"}`,
			`{"type":"integer","enum":[1,null]}`, `{"type":["integer","null"],"enum":[1]}`)
	}
	a, b := randomSchema(random, depth-1), randomSchema(random, depth-1)
	return pick(`{"type":"array","items":`+a+`}`, `{"anyOf":[`+a+`,`+b+`]}`,
		`{"type":`+pick(`"object"`, `["object","null"]`)+`,"properties":{"a":`+a+pick("", `,"b":`+b)+`}`+pick("", `,"required":["a"]`)+`}`)
}

// writtenTo gives what a model may write to a closed schema.
func writtenTo(random *rand.Rand, node Value) string {
	pick := func(list Value) Value {
		if all := slices.Collect(list.Elements()); list.IsArray() {
			return all[random.IntN(len(all))]
		}
		return list
	}
	switch kind := pick(node.Get("type")).Text(); {
	case node.Get("anyOf") != "":
		return writtenTo(random, pick(node.Get("anyOf")))
	case node.Get("enum")+node.Get("const") != "":
		return string(pick(node.Get("enum") + node.Get("const")))
	case kind == "array":
		return "[" + writtenTo(random, node.Get("items")) + "]"
	case kind == "object":
		members := ParseObject(string(node.Get("properties")))
		for i := range members {
			members[i].Value = writtenTo(random, Value(members[i].Value))
		}
		return members.String()
	default:
		return map[string]string{"integer": "1", "number": "1.5", "string": `"s"`, "null": "null"}[kind]
	}
}

func checkClosed(t *testing.T, node Value, subset Subset) {
	properties := ParseObject(string(node.Get("properties")))
	required := len(slices.Collect(node.Get("required").Elements()))
	if strings.Contains(string(node.Get("type")), `"object"`) && node.Get("additionalProperties") != "false" ||
		node.Get("$ref") != "" || subset == AllRequired && required < len(properties) {
		t.Fatalf("%s is not in the subset", node)
	}
	for _, property := range properties {
		checkClosed(t, Value(property.Value), subset)
	}
	for branch := range node.Get("anyOf").Elements() {
		checkClosed(t, branch, subset)
	}
	if items := node.Get("items"); items != "" {
		checkClosed(t, items, subset)
	}
}

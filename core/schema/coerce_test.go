package schema_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
)

const (
	integer = `{"type":"integer"}`
	pets    = `{"oneOf":[{"properties":{"kind":{"const":"cat"},"n":{"type":"integer"}}},{"properties":{"kind":{"const":"dog"},"n":{"type":"boolean"}}}]}`
	crossed = `{"anyOf":[{"properties":{"a":{"type":"integer"},"b":{"type":"string"}}},{"properties":{"a":{"type":"string"},"b":{"type":"integer"}}}]}`
	chain   = `{"type":"object","properties":{"n":{"type":"integer"},"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]}}}`
)

func TestCoerce(t *testing.T) {
	for _, c := range []struct{ schema, given, want string }{
		{integer, `"40"`, `40`},
		{integer, `" -9007199254740993\n"`, `-9007199254740993`},
		{integer, `"\"40\""`, `40`},
		{`{"type":"number"}`, `"0.10"`, `0.10`},
		{`{"items":{"type":"boolean"}}`, `["true","True","FALSE",false]`, `[true,true,false,false]`},
		{`{"enum":[1,"2"]}`, `"1"`, `1`},
		{`{"const":[1]}`, `"[1]"`, `[1]`},
		{`{"anyOf":[{"const":"auto"},` + integer + `]}`, `"5"`, `5`},
		{`{"type":["integer","null"]}`, `"null"`, `null`},
		{`{"type":"array","items":` + twoIntegers + `}`, `"[\"{\\\"b\\\":\\\"1\\\",\\\"a\\\":2}\"]"`, `[{"b":1,"a":2}]`},
		{`{"prefixItems":[{"type":["string","integer"]},{"type":"boolean"}],"items":` + integer + `}`, `["1","true","2"]`, `["1",true,2]`},
		{`{"patternProperties":{"^s":{"type":"string"}},"additionalProperties":` + integer + `}`, `{"s":"1","n":"1"}`, `{"s":"1","n":1}`},
		{`{"allOf":[{"properties":{"a":{"minimum":1}}},` + twoIntegers + `],"unevaluatedProperties":false}`, `{"a":"1","b":2}`, `{"a":1,"b":2}`},
		{`{"contains":{"const":1},"items":` + integer + `}`, `["2","1"]`, `[2,1]`},
		{`{"if":{"required":["on"]},"then":` + twoIntegers + `}`, `{"on":1,"a":"1","b":2}`, `{"on":1,"a":1,"b":2}`},
		{`{"properties":{"a":` + integer + `,"b":{"type":["null","integer"]}}}`, `{"a":null,"b":null,"c":null}`, `{"b":null,"c":null}`},
		{`{"items":` + pets + `}`, `[{"kind":"cat","n":"9"},{"kind":"dog","n":"true"},{"kind":"dog","n":null}]`,
			`[{"kind":"cat","n":9},{"kind":"dog","n":true},{"kind":"dog"}]`},
		{`{"anyOf":[` + twoIntegers + `,{"required":["a"],"properties":{"a":` + integer + `}}]}`, `{"a":"1","b":2}`, `{"a":1,"b":2}`},
		{`{"items":` + crossed + `}`, `[{"a":1,"b":"2"},{"a":"x","b":"2"}]`, `[{"a":1,"b":"2"},{"a":"x","b":2}]`},

		{crossed, `{"a":"1","b":"2"}`, ""},
		{`{"anyOf":[{"items":` + crossed + `},{"items":{"additionalProperties":` + integer + `,"required":["c"]}}]}`, `[{"a":"1","b":"2"}]`, ""},
		{`{"type":"integer","maximum":5}`, `"6"`, ""},
		{`{"type":"string"}`, `2134`, ""},
		{`{"type":"boolean"}`, `"1"`, ""},
		{`{"type":"array"}`, `"a"`, ""},
		{`{"enum":["none","all",null]}`, `"None"`, ""},
		{`{"items":` + integer + `}`, `[1,null]`, ""},
		{`{"additionalProperties":` + integer + `}`, `{"a":null}`, ""},
		{`{"additionalProperties":false}`, `{"a":null}`, ""},
		{twoIntegers, `{"a":null,"b":1}`, ""},
		{twoIntegers, `"{\"a\":1,\"b\":2,\"a\":3}"`, ""},
		{twoIntegers, `{"a":"1","b":2,"A":3}`, ""},
	} {
		s := compile(t, `{"properties":{"v":`+c.schema+`}}`, "")
		got, ok := s.Coerce(`{"v":` + c.given + `}`)
		if ok != (c.want != "") || ok && got != `{"v":`+c.want+`}` {
			t.Errorf("%s under %s: got %s, %v", c.given, c.schema, got, ok)
		}
	}
}

func TestCoerceGuessesNoNumber(t *testing.T) {
	s := compile(t, `{"properties":{"v":{"type":"number"}}}`, "")
	for _, text := range []string{"007", "1,5", "", " ", "1e999999", "+1", ".5", "1.", "0x10", "1_000", "NaN", "Infinity", "4 0", "40%", "٤٠", "true", "null", "[1]"} {
		if got, ok := s.Coerce(`{"v":` + jsontext.Quote(text) + `}`); ok {
			t.Errorf("%q is read as %s", text, got)
		}
	}
}

func TestCoerceTheWholeArguments(t *testing.T) {
	if got, _ := compile(t, `{"properties":{"a":`+integer+`}}`, "").Coerce(` "{\"a\":\"1\"}"`); got != `{"a":1}` {
		t.Errorf("got %s", got)
	}
	for _, text := range []string{``, `{"a":`, `[]`, `null`, `"[]"`} {
		if got, ok := compile(t, `true`, "").Coerce(text); ok {
			t.Errorf("%s is read as %s", text, got)
		}
	}
	if _, ok := (*schema.Schema)(nil).Coerce(`"{}"`); ok {
		t.Error("a nil schema has a reading")
	}
}

func TestCoerceWithinTheWork(t *testing.T) {
	list := compile(t, `{"properties":{"l":{"type":"array","items":`+twoIntegers+`}}}`, "")
	if got, _ := list.Coerce(`{"l":` + jsontext.Quote(`[`+series(20_000, `{"a":"@","b":1}`)+`]`) + `}`); got != `{"l":[`+series(20_000, `{"a":@,"b":1}`)+`]}` {
		t.Errorf("a long list gives %.50s", got)
	}
	if got, _ := compile(t, chain, "").Coerce(nest(`{"n":"1","next":`, "null", "}", 200)); got != nest(`{"n":1,"next":`, "null", "}", 200) {
		t.Errorf("a deep chain gives %.50s", got)
	}
	for text, value := range map[string]string{
		chain: nest(`{"next":`, jsontext.Quote(nest(`{"next":`, "null", "}", 200)), "}", 200),
		`{"properties":{"n":` + integer + `},"allOf":[` + series(60, `{"anyOf":[{},{}]}`) + `]}`:                  `{"n":"1"}`,
		`{"type":"object","anyOf":[{"additionalProperties":{"$ref":"#"}},{"additionalProperties":{"$ref":"#"}}]}`: nest(`{"a":`, `"{}"`, "}", 60),
	} {
		if got, ok := compile(t, text, "").Coerce(value); ok {
			t.Errorf("%.50s gives %.50s", text, got)
		}
	}
}

// sample makes a schema, a value that fits it, and that value as a careless model would send it.
func sample(r *rand.Rand, depth int) (text, value, sent string) {
	switch choice := r.IntN(3 + min(depth, 1)*4); choice {
	case 0:
		value = jsontext.Quote([]string{"1", "true", "null", "[1]", `"a"`, ""}[r.IntN(6)])
		return `{"type":"string"}`, value, value
	case 1:
		text, value = integer, fmt.Sprint(r.Int64())
		sent = value
	case 2:
		text, value = `{"enum":[true,false]}`, fmt.Sprint(r.IntN(2) == 0)
		sent = value
	case 3:
		text, value, sent = sample(r, depth-1)
		return `{"` + []string{"anyOf", "oneOf"}[r.IntN(2)] + `":[{"type":"array","maxItems":0},{"allOf":[` + text + `]}]}`, value, sent
	case 4:
		text, value, sent = sample(r, depth-1)
		text, value, sent = `{"type":"array","minItems":1,"items":`+text+`}`, "["+value+","+value+"]", "["+sent+","+value+"]"
	default:
		first, a, sentA := sample(r, depth-1)
		second, b, sentB := sample(r, depth-1)
		text = `{"type":"object","required":["z"],"properties":{"z":` + first + `,"left":` + integer + `},"additionalProperties":` + second + `}`
		value, sent = `{"z":`+a+`,"b":`+b+`}`, `{"z":`+sentA+strings.Repeat(`,"left":null`, r.IntN(2))+`,"b":`+sentB+`}`
	}
	for range r.IntN(3) {
		sent = jsontext.Quote(sent)
	}
	return text, value, sent
}

func TestCoerceRestoresWhatWasMeant(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 1))
	for range 500 {
		text, value, sent := sample(r, 4)
		s, want := compile(t, `{"properties":{"v":`+text+`}}`, ""), `{"v":`+value+`}`
		for _, given := range []string{`{"v":` + sent + `}`, want} {
			if got, _ := s.Coerce(given); got != want {
				t.Fatalf("%s under %s: got %s", given, text, got)
			}
		}
	}
}

func BenchmarkCoerce(b *testing.B) {
	s := compile(b, `{"properties":{"l":{"items":`+twoIntegers+`}}}`, "")
	for _, count := range []int{1, 1000, 100_000} {
		value := `{"l":[` + series(count, `{"a":"@","b":1}`) + `]}`
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, ok := s.Coerce(value); !ok {
					b.Fatal("no reading")
				}
			}
		})
	}
}

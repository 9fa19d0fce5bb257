package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

const twoIntegers = `{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"integer"}},"required":["a","b"]}`

func compile(t testing.TB, text string, d schema.Dialect) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(text, d, jsontext.Limits{})
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return s
}

// series joins the format applied to 0 … n-1 with commas.
func series(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("@", fmt.Sprint(i), "^", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(items, ",")
}

func nest(open, middle, end string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
}

func TestViolations(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{twoIntegers, `{"b":1.5}`, "$.a: is required\n$.b: must be integer, not number"},
		{twoIntegers, `{"a":1.0,"b":2,"B":"only arguments mind case"}`, ""},
		{`{"items":{"maximum":9007199254740992}}`, `[0,0,9007199254740993,0,0,0,0,0,0,0,1e20]`,
			"$[2]: must be at most 9007199254740992\n$[10]: must be at most 9007199254740992"},
		{`{"properties":{"0":{"additionalProperties":false}}}`, `{"0":{"x":1,"\u001b":2}}`, `$.0["\x1b"]: is not allowed` + "\n$.0.x: is not allowed"},
		{`{"items":{"propertyNames":{"maxLength":1}}}`, `[{"ab":1},{"c":1}]`, "$[0].ab: is not an allowed name"},
		{`{"enum":["a",1,{"b":2}]}`, `"c"`, `$: must be one of ["a", 1, {"b":2}]`},
		{`{"uniqueItems":true}`, `[1,{"a":1},{"a":1.0}]`, "$: items must be unique, but 1 and 2 are equal"},
		{`{"anyOf":[{"type":"null"},` + twoIntegers + `]}`, `{"a":1}`, "$.b: is required"},
		{`{"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{}`, "$: must match one of the alternatives ($.a: is required; or $.b: is required)"},
		{`{"minimum":0}`, `-5`, "$: must be at least 0"},
		{`{"maxLength":18446744073709551615,"format":"email"}`, `"a"`, ""},
		{`{"minLength":18446744073709551616,"const":"b"}`, `"a"`, `$: must be "b"`},
	} {
		if v, err := compile(t, c.schema, "").Validate(c.value); err != nil || schema.Describe(v) != c.want {
			t.Errorf("%s on %s: %v\n%s", c.schema, c.value, err, schema.Describe(v))
		}
	}
}

func TestViolationsAreBoundedAndStable(t *testing.T) {
	s := compile(t, `{"additionalProperties":{"enum":[`+series(1000, `"choice @"`)+`]}}`, "")
	value := `{` + series(500, `"@`+strings.Repeat("é", 500)+`":1`) + `}`
	first, _ := s.Validate(value)
	second, _ := s.Validate(value)
	if len(first) != 100 || fmt.Sprint(first) != fmt.Sprint(second) || len(first[0].Path) > 250 || len(first[0].Message) > 1000 {
		t.Errorf("%d violations, the first %v", len(first), first[0])
	}
	if lines := strings.Count(schema.Describe(first), "\n") + 1; lines != 21 {
		t.Errorf("described in %d lines", lines)
	}
}

func TestContractDialect(t *testing.T) {
	s := compile(t, `{"$ref":"nowhere","required":["n","n"],"additionalProperties":false,"properties":{
		"n":{"type":"number","minimum":0.0,"maximum":10,"anyOf":[false],"enum":[]},
		"list":{"items":{"minLength":2,"maxLength":0,"pattern":"^\\pL+\\z"}}}}`, schema.Contract)
	for value, want := range map[string]string{
		`{"n":-5,"extra":1,"list":["éé"]}`: "",
		`{"n":11}`:                         "$.n",
		`{"list":["ab","é","a1"]}`:         "$.list[1] $.list[2] $.n",
	} {
		violations, err := s.Validate(value)
		var paths []string
		for _, v := range violations {
			paths = append(paths, v.Path)
		}
		if err != nil || strings.Join(paths, " ") != want {
			t.Errorf("%s: %v, %v", value, violations, err)
		}
	}
}

func TestArguments(t *testing.T) {
	const order = `{"$defs":{"line":{"properties":{"sku":{},"maß":{}}}},"allOf":[{"properties":{"id":{}}},{"properties":{"ID":{}}}],
		"anyOf":[true,{"required":["note"]}],"properties":{"lines":{"items":{"$ref":"#/$defs/line"}},"free":{}}}`
	for _, c := range []struct{ schema, value, want string }{
		{twoIntegers, `{"a":1,"b":2,"c":3}`, ""},
		{twoIntegers, `{"a":1,"b":2,"\u0041":3}`, `$.A: unknown key: write it as "a"`},
		{`true`, ` [1]`, "$: the arguments must be a JSON object"},
		{order, `{"id":1,"ID":2,"free":{"Id":1},"SKU":1}`, ""},
		{order, `{"ıd":1}`, `$.ıd: unknown key: write it as "id"`},
		{order, `{"Note":1}`, `$.Note: unknown key: write it as "note"`},
		{order, `{"lines":[{"MASS":1},{"ſ\u212au":1}]}`, `$.lines[0].MASS: unknown key: write it as "maß"` + "\n$.lines[1].ſ\u212au: unknown key: write it as \"sku\""},
		{`{"$dynamicAnchor":"t","properties":{"a":{},"next":{"$dynamicRef":"#t"}}}`, `{"next":{"A":1}}`, `$.next.A: unknown key: write it as "a"`},
	} {
		if canonical, v, err := compile(t, c.schema, "").Arguments(c.value); err != nil || canonical != c.value || schema.Describe(v) != c.want {
			t.Errorf("%s: %s, %v\n%s", c.value, canonical, err, schema.Describe(v))
		}
	}
	for _, s := range []*schema.Schema{nil, compile(t, twoIntegers, "")} {
		if canonical, v, err := s.Arguments(`{"a":"x","b":1,"a":2}`); canonical != `{"b":1,"a":2}` || v != nil || err != nil {
			t.Errorf("a duplicate key gives %s, %v, %v", canonical, v, err)
		}
		if _, v, _ := s.Arguments(`null`); len(v) != 1 {
			t.Errorf("null gives %v", v)
		}
		if _, _, err := s.Arguments(``); fault.Code(err) != fault.JSONInvalid {
			t.Errorf("no text gives %v", err)
		}
	}
}

func TestECMAPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, match, other string }{
		{`^\p{Letter}+$`, "éx", "é1"}, {`^\p{Script=Greek}\P{gc=Nd}$`, "αx", "α1"}, {`^\cC\cj$`, "\x03\n", `\cC`},
		{`^\s[\s]$`, "\u00a0\ufeff", " x"}, {`^\S[\S]$`, "é\u200b", "a\u2003"}, {`^[^\s]$`, "a", "\v"},
		{`^\u00e9\u{1F600}\ud83d\ude00$`, "é😀😀", "é"}, {`^[\u0041-\u0043\b]+$`, "AC\b", "b"},
		{`^.[.]\.$`, "é..", "\r.."}, {`^[^]$`, "\n", ""}, {`^a[]?$`, "a", "a]"}, {`^\\s$`, `\s`, `\ `},
		{`^\d$`, "1", "1\n"}, {`(?s)^.$`, "\n", ""}, {`^[[:alpha:].]$`, ".", "1"},
	} {
		s := compile(t, `{"pattern":`+jsontext.Quote(c.pattern)+`}`, "")
		match, _ := s.Validate(jsontext.Quote(c.match))
		other, _ := s.Validate(jsontext.Quote(c.other))
		if len(match) != 0 || len(other) != 1 {
			t.Errorf("%s: %v, %v", c.pattern, match, other)
		}
	}
}

func TestBadSchemas(t *testing.T) {
	file := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ schema, code, cause string }{
		{`{"type":`, fault.SchemaInvalid, "line 1"},
		{`7`, fault.SchemaInvalid, "not number"},
		{`{"properties":{"a":{"type":"int"}}}`, fault.SchemaInvalid, "$.properties.a.type"},
		{`{"$ref":` + jsontext.Quote("file://"+filepath.ToSlash(file)) + `}`, fault.SchemaInvalid, "other.json"},
		{`{"$ref":"#/definitions/a","definitions":{"a":{"type":"int"}}}`, fault.SchemaInvalid, "$.definitions.a.type"},
		{`{"$ref":"#/own/a","own":{"a":{"minimum":"1"}}}`, fault.SchemaInvalid, "/own/a $.minimum"},
		{`{"$ref":"other.json"}`, fault.SchemaInvalid, `"other.json"`},
		{`{"$ref":"#/$defs/gone"}`, fault.SchemaInvalid, "#/$defs/gone"},
		{`{"$schema":"urn:mine"}`, fault.SchemaInvalid, "urn:mine"},
		{`{"not":{"$ref":"#"}}`, fault.SchemaInvalid, "without end"},
		{`{"pattern":"(?=a"}`, fault.SchemaPattern, "(?=a"},
		{`{"patternProperties":{"(a)\\1":{}}}`, fault.SchemaPattern, "(a)"},
		{`{"maximum":1e1000000000}`, fault.JSONCapacity, "exponent"},
		{`{"allOf":[` + series(30_000, "true") + `]}`, fault.JSONCapacity, "at most"},
		{`{"properties":{"` + strings.Repeat("k", 1<<20) + `":{"allOf":[` + series(9, "{}") + `]}}}`, fault.JSONCapacity, "paths"},
		{`{"pattern":"` + strings.Repeat("a{1000}", 2000) + `"}`, fault.JSONCapacity, "instructions"},
		{`{"anyOf":[` + series(100, `{"pattern":"@`+strings.Repeat(`\\p{L}`, 100)+`"}`) + `]}`, fault.JSONCapacity, "instructions"},
		{`{"$ref":"#/$defs/0","$defs":{` + series(100, `"@":{"$ref":"#/$defs/^"}`) + `,"100":{}}}`, fault.JSONCapacity, "chain"},
	} {
		if _, err := schema.Compile(c.schema, "", jsontext.Limits{}); fault.Code(err) != c.code || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.100s: %v", c.schema, err)
		}
	}
	if _, err := schema.Compile(`{}`, "loose", jsontext.Limits{}); fault.Code(err) != fault.InvalidArgument {
		t.Errorf("an unknown dialect gives %v", err)
	}
}

func TestAWideClassIsKeptOnceHoweverOftenItRepeats(t *testing.T) {
	before := testenv.LiveBytes()
	s := compile(t, `{"anyOf":[`+series(20, `{"pattern":"\\A\\p{L}{1,400}@$"}`)+`]}`, schema.Standard)
	for text, valid := range map[string]bool{`"Zoë7"`: true, `" Zoë7"`: false, `"Zoë7 "`: false} {
		if violations, err := s.Validate(text); err != nil || (len(violations) == 0) != valid {
			t.Errorf("%s: %v, %v", text, violations, err)
		}
	}
	kept := testenv.LiveBytes() - before
	if text, _ := s.Source(); kept > 8<<20 {
		t.Errorf("a schema of %d bytes keeps %d MiB", len(text), kept>>20)
	}
}

func TestWorkIsBounded(t *testing.T) {
	const doubling = `{"type":"array","anyOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}]}`
	for name, c := range map[string]struct {
		schema, value string
		limits        jsontext.Limits
	}{
		"recursive anyOf": {schema: doubling, value: nest("[", "1", "]", 40)},
		"deepest nesting": {doubling, nest("[", "1", "]", 9000), jsontext.Limits{Depth: 1 << 30}},
		"doubling refs":   {schema: `{"$ref":"#/$defs/0","$defs":{` + series(30, `"@":{"allOf":[{"$ref":"#/$defs/^"},{"$ref":"#/$defs/^"}]}`) + `,"30":{}}}`, value: `1`},
		"huge exponent":   {schema: `{"multipleOf":3}`, value: `1e1000000000`},
		"raised exponent": {`{"maximum":3}`, `1e1000000000`, jsontext.Limits{Exponent: 1 << 40}},
		"slow pattern":    {schema: `{"pattern":"(a|aa){1,1000}b"}`, value: `"` + strings.Repeat("a", 1<<20) + `"`},
		"low work":        {`{"items":{"type":"integer"}}`, `[` + series(100, "@") + `]`, jsontext.Limits{Work: 50}},
		"many values":     {`true`, `[1,2,3]`, jsontext.Limits{Values: 3}},
		"many digits":     {`true`, `1234`, jsontext.Limits{Digits: 3}},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := schema.Compile(c.schema, "", c.limits)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := s.Validate(c.value); fault.Code(err) != fault.JSONCapacity {
				t.Errorf("got %v", err)
			}
			if _, err := s.Validate(`true`); err != nil && name != "doubling refs" {
				t.Errorf("the next value gives %v", err)
			}
		})
	}
}

func TestLargeValuesFitTheWork(t *testing.T) {
	// These strings all have one hash in the library's uniqueItems.
	colliding := make([]string, 1<<14)
	for i := range colliding {
		colliding[i] = `["` + strings.NewReplacer("0", `\u0004`, "1", `","`).Replace(fmt.Sprintf("%014b", i)) + `"]`
	}
	for text, value := range map[string]string{
		`{"uniqueItems":true}`:                             `[` + strings.Join(colliding, ",") + `]`,
		`{"items":{"enum":[` + series(20_000, "@") + `]}}`: `[` + series(20_000, "@") + `]`,
		`{"items":{"$ref":"#/$defs/a"},"$defs":{"a":{"properties":{"s":{"pattern":"^x"}}}}}`: `[` + series(50_000, `{"s":"x@"}`) + `]`,
	} {
		if v, err := compile(t, text, "").Validate(value); v != nil || err != nil {
			t.Errorf("%.50s: %v, %v", text, v, err)
		}
	}
}

func TestSharedBetweenThreads(t *testing.T) {
	const text = `{"additionalProperties":{"pattern":"^a"}}`
	s := compile(t, text, "")
	if s != compile(t, text, schema.Standard) || s == compile(t, text, schema.Contract) {
		t.Error("the cache does not go by text and dialect")
	}
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for range 200 {
				if _, v, err := s.Arguments(fmt.Sprintf(`{"k%d":"b"}`, i)); err != nil || len(v) != 1 || v[0].Path != fmt.Sprint("$.k", i) {
					t.Errorf("got %v, %v", v, err)
				}
			}
		})
	}
	group.Wait()
}

func TestPlainArgumentsAllocateNothing(t *testing.T) {
	s := compile(t, `{"$defs":{"p":`+twoIntegers+`},"additionalProperties":false,"properties":{"points":{"items":{"$ref":"#/$defs/p"}},
		"unit":{"anyOf":[{"enum":["m","ft"]},{"type":"null"}],"default":null},"n":{"minimum":0,"description":"A count."}}}`, "")
	allocations := testing.AllocsPerRun(10, func() {
		if _, v, err := s.Arguments(`{"points":[{"a":1,"b":2}],"unit":"ft","n":0}`); v != nil || err != nil {
			t.Fatal(v, err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkArguments(b *testing.B) {
	for name, c := range map[string][2]string{
		"plain":   {twoIntegers, `{"a":3,"b":1}`},
		"library": {`{"allOf":[` + twoIntegers + `]}`, `{"a":3,"b":1}`},
		"array":   {`{"$defs":{"p":` + twoIntegers + `},"properties":{"l":{"items":{"$ref":"#/$defs/p"}}}}`, `{"l":[` + series(10_000, `{"a":@,"b":1}`) + `]}`},
	} {
		s := compile(b, c[0], "")
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, v, err := s.Arguments(c[1]); v != nil || err != nil {
					b.Fatal(v, err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	b.ReportAllocs()
	for work := 1; b.Loop(); work++ { // a new limit misses the cache
		if _, err := schema.Compile(twoIntegers, "", jsontext.Limits{Work: work}); err != nil {
			b.Fatal(err)
		}
	}
}

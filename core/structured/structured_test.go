package structured_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/think"
)

const named = `{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`

func compile(t testing.TB, text string) *schema.Schema {
	t.Helper()
	s, err := schema.Compile(text, schema.Standard, jsontext.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// answers maps an answer, with ~ for a backtick, to its JSON.
var answers = map[string]string{
	" 42\n":                                     `42`,
	`"see [1]"`:                                 `"see [1]"`,
	"~~~json\n{\"a\":1}\n~~~":                   `{"a":1}`,
	"As [1] says: ~~~\r\ntrue~~~\nBye":          `true`,
	"~~~json {\"a\":1}~~~":                      `{"a":1}`,
	"~~~sh\nls\n~~~\n~~~~JSON\n7\n~~~~":         `7`,
	"~~~json\n7":                                `7`,
	"~~~json\n{\"a\":\"~~~1~~~\"}\n~~~":         `{"a":"~~~1~~~"}`,
	`By [1] it is {"a":"}\"]"}. See [2].`:       `{"a":"}\"]"}`,
	`In [0, 1) :-[ or {x} [see {"a":[1]}]`:      `{"a":[1]}`,
	`A 5" nail: [true, null, -1e3] then.`:       `[true, null, -1e3]`,
	"":                                          "",
	`<think>Say {"a":"draft"}?</think> {"a":1}`: `{"a":1}`,
	"~~~json\n[1,2]\n~~~\nNo.\n</think>\n[3]":   `[3]`,
	"<think>\nHm.\n</think>\n42":                `42`,
	`{"a":"x.</think> [1]"}`:                    `{"a":"x.</think> [1]"}`,
	`<think>Say {"a":1}`:                        "",
	"I count 3 of them.":                        "",
	`Cut off: {"a":{"b":1},"c":`:                "",
	`[1, 2, {"b":1}`:                            "",
	`{"a":{"b":1},}`:                            "",
	`{a: {"b":1}}`:                              "",
	"{ // note\n\"a\": [1]}":                    "",
}

func TestExtract(t *testing.T) {
	for answer, want := range answers {
		answer, want = strings.ReplaceAll(answer, "~", "`"), strings.ReplaceAll(want, "~", "`")
		if got, err := structured.Extract(answer); got != want || (fault.Code(err) == fault.JSONInvalid) != (want == "") {
			t.Errorf("Extract(%q) = %q, %v", answer, got, err)
		}
	}
}

func TestExtractNamesTheDepth(t *testing.T) {
	deep := strings.Repeat("[", 257) + strings.Repeat("]", 257)
	for _, answer := range []string{deep, "```json\n" + deep + "\n```", `Unlike {"a":1}, it is ` + deep} {
		if got, err := structured.Extract(answer); fault.Code(err) != fault.JSONCapacity || !strings.Contains(err.Error(), "256") {
			t.Errorf("Extract(%.30q) = %q, %v", answer, got, err)
		}
	}
}

func TestCheck(t *testing.T) {
	const integers = `{"type":"array","items":{"type":"integer"}}`
	for _, c := range []struct{ schema, answer, json, violations string }{
		{named, `From [1, 2, 3, 4, 5, 6] and {"question":"who is it?"}: {"name":"x"}`, `{"name":"x"}`, ""},
		{named, strings.Repeat("[1] ", 100) + `{"name":1,"name":"x"}`, `{"name":"x"}`, ""},
		{named, `See [1]: {"name":1}`, `{"name":1}`, "$.name: must be string, not number"},
		{named, `{"inner":{"name":"x"}}`, `{"inner":{"name":"x"}}`, "$.name: is required"},
		{named, `See [1]: {"name":"x",}`, "", `$: invalid JSON at line 1, column 13: expected a key in double quotes, found "}"`},
		{named, `Sorry.`, "", "$: the answer holds no JSON"},
		{integers, `By [1]: [2,"3"]`, `[2,"3"]`, "$[1]: must be integer, not string"},
		{integers, `For {"n":1} it is [2]`, `[2]`, ""},
		{`{"type":"number"}`, "4.50\n", `4.50`, ""},
	} {
		json, violations, err := structured.Check(compile(t, c.schema), c.answer)
		if err != nil || json != c.json || schema.Describe(violations) != c.violations {
			t.Errorf("Check(%q) = %q, %v, %v", c.answer, json, violations, err)
		}
	}
	if _, _, err := structured.Check(nil, strings.Repeat("[", 1_000_000)); fault.Code(err) != fault.JSONCapacity {
		t.Errorf("deep nesting gives %v", err)
	}
}

func TestApply(t *testing.T) {
	const good = `Here: {"name":"x"}`
	for _, c := range []struct {
		answers    []string // the first, then each repair's
		maxRepairs int
		code       string
	}{
		{[]string{good}, 2, ""},
		{[]string{"no", "{}", good}, 2, ""},
		{[]string{"no"}, 0, fault.StructuredOutput},
		{[]string{"no", "{}"}, 1, fault.StructuredOutput},
		{[]string{"no", ""}, 5, fault.StructuredOutput},
	} {
		calls := 0
		got, err := structured.Apply(compile(t, named), c.answers[0], c.maxRepairs, func(previous string, v []schema.Violation, attempt int) (string, error) {
			if calls++; attempt != calls || previous != c.answers[calls-1] || len(v) != 1 {
				t.Errorf("repair %d got %q, %v, %d", calls, previous, v, attempt)
			}
			return c.answers[calls], nil
		})
		if fault.Code(err) != c.code || (got == good) != (c.code == "") || calls != len(c.answers)-1 {
			t.Errorf("%q: got %q, %v after %d repairs", c.answers, got, err, calls)
		}
	}
	if _, err := structured.Apply(nil, "no", 3, nil); fault.Code(err) != fault.StructuredOutput {
		t.Errorf("without a repairer: %v", err)
	}
	for cause, code := range map[error]string{errors.New("broken"): fault.StructuredOutput, fault.New(fault.Cancelled, "stop"): fault.Cancelled} {
		_, err := structured.Apply(nil, "no", 3, func(string, []schema.Violation, int) (string, error) { return "", cause })
		if fault.Code(err) != code || !errors.Is(err, cause) {
			t.Errorf("a repair that fails with %v gives %v", cause, err)
		}
	}
}

func FuzzExtract(f *testing.F) {
	for answer := range answers {
		f.Add(strings.ReplaceAll(answer, "~", "`"))
	}
	anything, orText := compile(f, `{}`), compile(f, namedOrText)
	f.Fuzz(func(t *testing.T, answer string) {
		json, err := structured.Extract(answer)
		ok := err == nil
		_, said := think.Split(answer)
		if ok && (jsontext.Check(json) != nil || !strings.Contains(answer, json) && !strings.Contains(said, json)) {
			t.Errorf("Extract(%q) = %q", answer, json)
		}
		if _, violations, err := structured.Check(anything, answer); err == nil && ok != (len(violations) == 0) {
			t.Errorf("%q: Extract says %v, Check %v", answer, ok, violations)
		}
		if json, violations, err := structured.Check(orText, answer); err == nil && violations == nil && jsontext.Check(json) != nil {
			t.Errorf("Check(%q) = %q", answer, json)
		}
	})
}

func BenchmarkExtractHostile(b *testing.B) {
	for _, unit := range []string{"[1] ", "[x", "{a ", "```\n", `["`} {
		text := "x" + strings.Repeat(unit, 1<<20/len(unit))
		b.Run(strings.TrimSpace(unit), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, _ = structured.Extract(text)
			}
		})
	}
}

package structured_test

import (
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
)

const namedOrText = `{"anyOf":[{"$ref":"#/$defs/n"},{"type":"string"}],"$defs":{"n":` + named + `}}`

func TestPlainText(t *testing.T) {
	const (
		asText, repaired = "(the text)", "(a repair)"

		optional = `{"anyOf":[{"type":"object","properties":{"name":{}}},{"type":"string"}]}`
		numbers  = `{"type":["array","integer","string"],"items":{"type":"integer"}}`
	)
	for _, c := range []struct{ schema, answer, want string }{
		{namedOrText, "Who is it?\nTell me.", asText},
		{namedOrText, `42`, asText},
		{namedOrText, `null`, asText},
		{namedOrText, `"Ann" or "Anne"?`, asText},
		{namedOrText, `Write {name} or {}, as in [1].`, asText},
		{namedOrText, `[1] says no.`, asText},
		{namedOrText, `[Ann](https://example.com/ann)`, asText},
		{namedOrText, `Do you want something like {"name": ...}?`, asText},
		{namedOrText, "Set this:\n~~~json\n{\"debug\":true}\n~~~", asText},
		{namedOrText, "Type:\n~~~\n\"yes\"\n~~~", asText},
		{namedOrText, "~~~py\ndef f(name: str): pass\n~~~", asText},
		{namedOrText, `"Who?"`, `"Who?"`},
		{namedOrText, "<think>{\"name\":\"x\"}?</think>\nWho?", `"Who?"`},
		{namedOrText, `{"name":"x"}`, `{"name":"x"}`},
		{namedOrText, `I made {"name":"x"} for you.`, `{"name":"x"}`},
		{namedOrText, "Done.\n~~~json\n{\"name\":\"x\"}\n~~~\nBye.", `{"name":"x"}`},
		{namedOrText, `{"name":1}`, repaired},
		{namedOrText, `{"nmae":"x"}`, repaired},
		{namedOrText, `{"name":"x`, repaired},
		{namedOrText, `[{"name":"x"}]`, repaired},
		{namedOrText, `Here: {'name': 'x'}`, repaired},
		{namedOrText, "Done.\n~~~json\n{name: \"x\",}\n~~~", repaired},
		{namedOrText, "~~~json\n{\"nmae\":\"x\"}\n~~~", repaired},
		{namedOrText, " ", repaired},
		{namedOrText, "<think>Hm", repaired},
		{optional, `Use {} or {"debug":true}.`, asText},
		{optional, `{}`, `{}`},
		{numbers, `42`, `42`},
		{numbers, `I count 42.`, asText},
		{numbers, `Sources: [1]`, asText},
		{numbers, `The range [1, 2] is closed.`, asText},
		{numbers, `They are: [1, 2].`, `[1, 2]`},
		{numbers, `[1, "2"]`, repaired},
		{`{"type":"string"}`, `{"a":1}`, asText},
		{`{"type":"string","maxLength":3}`, `Too long`, repaired},
		{`{"type":"string","format":"date"}`, `Soon`, repaired},
		{`{"type":"array","items":{"type":"string"}}`, `Words`, repaired},
		{`{}`, `Words`, repaired},
	} {
		answer := strings.ReplaceAll(c.answer, "~", "`")
		got, violations, err := structured.Check(compile(t, c.schema), answer)
		if len(violations) > 0 {
			got = repaired
		} else if got == jsontext.Quote(answer) {
			got = asText
		}
		if err != nil || got != c.want {
			t.Errorf("%q gives %s, %v; want %s", answer, got, err, c.want)
		}
	}
}

func TestTheContractTakesNoPlainTextAndKnowsNoThinking(t *testing.T) {
	for source, want := range map[string]string{`{"type":"string"}`: "", named: `{"name":"draft"}`} {
		s, err := schema.Compile(source, schema.Contract, jsontext.Limits{})
		if err != nil {
			t.Fatal(err)
		}
		got, violations, err := structured.Check(s, `<think>{"name":"draft"}</think> No.`)
		if err != nil || (violations == nil) != (want != "") || want != "" && got != want {
			t.Errorf("%s gives %q, %v, %v", source, got, violations, err)
		}
	}
}

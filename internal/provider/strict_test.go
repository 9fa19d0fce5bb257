package provider_test

import (
	"context"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

const search = `{"type":"object","required":["query"],"properties":{
	"query":{"type":"string","minLength":1,"pattern":"^a"},
	"limit":{"type":"integer","default":10,"maximum":50},
	"cap":{"type":["integer","null"],"default":5},
	"note":{"anyOf":[{"type":"string"},{"type":"null"}]},
	"pets":{"type":"array","items":{"oneOf":[{"$ref":"#/$defs/cat"},{"$ref":"#/$defs/dog"}]}}},
	"$defs":{"cat":{"type":"object","required":["kind"],"properties":{"kind":{"const":"cat"},"age":{"type":"integer"}}},
	"dog":{"type":"object","required":["kind","age"],"properties":{"kind":{"const":"dog"},"age":{"type":["integer","null"]}}}}}`

func withSchemas(schemas ...string) *wire.Request {
	request := &wire.Request{Messages: wire.Entries(user("hi")), Tools: toolsNamed([]string{"a", "b", "c"}[:len(schemas)]...)}
	for i, schema := range schemas {
		request.Tools.Specs[i].Parameters = wire.JSON(schema)
	}
	return request
}

func TestStrictToolsInEachVendorsForm(t *testing.T) {
	strict, request := provider.Config{Strict: true}, withSchemas(search, `{"type":"object","properties":{}}`, `{"type":"object"}`)
	for name, tool := range map[string]string{"openai": ".function.", "openai-responses": "."} {
		schema := "tools.0" + tool + "parameters."
		wantJSON(t, sent(t, name, strict, request), "tools.0"+tool+"strict", "true",
			schema+"required", `["query","limit","cap","note","pets"]`, schema+"additionalProperties", "false",
			schema+"properties.query", `{"type":"string","pattern":"^a","description":"{\"minLength\":1}"}`,
			schema+"properties.limit", `{"anyOf":[{"type":"integer","maximum":50},{"type":"null"}],"description":"{\"default\":10}"}`,
			schema+"properties.note", `{"anyOf":[{"type":"string"},{"type":"null"}]}`,
			schema+"properties.pets.anyOf.0.items.anyOf.0.properties.kind", `{"const":"cat","type":"string"}`,
			"tools.1"+tool+"parameters", `{"type":"object","properties":{},"required":[],"additionalProperties":false}`,
			"tools.2"+tool+"parameters", `{"type":"object","properties":{}}`)
	}
	wantJSON(t, sent(t, "anthropic", strict, request), "tools.#.strict", "[true,true]", "tools.0.input_schema.required", `["query"]`,
		"tools.0.input_schema.properties.limit", `{"type":"integer","description":"{\"default\":10,\"maximum\":50}"}`)
	wantJSON(t, sent(t, "gemini", strict, request), "toolConfig.functionCallingConfig", `{"mode":"VALIDATED"}`,
		"tools.0.functionDeclarations.0.parametersJsonSchema", search)
	wantJSON(t, sent(t, "openai", provider.Config{}, request), "tools.#.function.strict", "[]")
}

func TestANullThatStandsForAbsenceIsTakenOut(t *testing.T) {
	for written, want := range map[string]string{
		`{"query":"a","limit":null,"cap":null,"note":null,"pets":null}`:                                             `{"query":"a","cap":null}`,
		`{"query":"null","limit":3,"cap":5,"note":"","pets":[{"kind":"cat","age":null},{"kind":"dog","age":null}]}`: `{"query":"null","limit":3,"cap":5,"note":"","pets":[{"kind":"cat"},{"kind":"dog","age":null}]}`,
		`{"query": null, "other": null, "pets": [1e400, {"age": null}]}`:                                            `{"query": null, "other": null, "pets": [1e400, {"age": null}]}`,
	} {
		quoted := jsontext.Quote(written)
		s := serve(t, ok(`{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"a","arguments":`+quoted+`}}]},"finish_reason":"tool_calls"}]}`),
			ok(events(delta(`"content":`+quoted), finish("stop"), "[DONE]")))
		model := s.model(t, "openai", provider.Config{Strict: true})
		wantJSON(t, string(generate(t, model, withSchemas(search)).Message.ToolCalls[0].Arguments), "@this", want)

		var stream recorder
		response, err := model.Generate(context.Background(), &wire.Request{Messages: wire.Entries(user("hi")), ResponseFormat: &wire.ResponseFormat{Schema: search}}, &stream)
		if err != nil || stream.text.String() != response.Message.Content || stream.warnings != nil {
			t.Fatalf("%v, after %q and %q", err, stream.text.String(), stream.warnings)
		}
		wantJSON(t, response.Message.Content, "@this", want)
		wantJSON(t, s.last().body, "response_format.json_schema.strict", "true", "response_format.json_schema.schema.required.#", "5")
	}
}

func warningsOf(t *testing.T, name string, cfg provider.Config, request *wire.Request) string {
	t.Helper()
	var stream recorder
	if _, err := serve(t, ok(answers[name])).model(t, name, cfg).Generate(context.Background(), request, &stream); err != nil {
		t.Fatal(err)
	}
	return strings.Join(stream.warnings, "\n")
}

func TestWhatCannotBeStrictIsReported(t *testing.T) {
	const tree = `{"type":"object","properties":{"next":{"$ref":"#"}}}`
	request := withSchemas(tree, search, `{"properties":{"m":{"type":"object","additionalProperties":{"type":"string"}}}}`)
	request.ResponseFormat = &wire.ResponseFormat{Schema: tree}
	for _, name := range []string{"openai", "openai-responses", "anthropic"} {
		cfg := provider.Config{Strict: true, Quirks: provider.Quirks{StructuredOutput: "native"}}
		if got := warningsOf(t, name, cfg, request); !strings.Contains(got, ": a, c\n") || !strings.Contains(got, "the output's schema") {
			t.Errorf("%s warned %q", name, got)
		}
	}
}

func TestARefusalOfStrictModeHoldsForThoseSchemas(t *testing.T) {
	for name, message := range map[string]string{
		"openai":    "Invalid schema for function 'a': 11 levels of nesting exceeds limit of 10.",
		"anthropic": "Too many strict tools (21).",
		"gemini":    "Invalid value at 'tool_config.function_calling_config.mode', VALIDATED",
	} {
		s := serve(t, status(400, `{"error":{"message":"`+message+`"}}`), ok(answers[name]))
		model := s.model(t, name, provider.Config{Strict: true})
		for i, schema := range []string{search, search, `{"properties":{}}`} {
			generate(t, model, withSchemas(schema))
			if strict := provider.Mentions(s.last().body, `"strict":true`, "VALIDATED"); strict != (i == 2) || s.count() != i+2 {
				t.Errorf("%s, call %d: request %d is %s", name, i, s.count(), s.last().body)
			}
		}
	}
}

package provider_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func offeredSchema(t *testing.T, name string, schema wire.JSON) string {
	t.Helper()
	request := chat(user("hi"))
	request.Tools.Specs[0].Parameters = schema
	return gjson.Get(sent(t, name, provider.Config{}, request), map[string]string{
		"openai": "tools.0.function.parameters", "openai-responses": "tools.0.parameters",
		"anthropic": "tools.0.input_schema", "gemini": "tools.0.functionDeclarations.0.parametersJsonSchema",
	}[name]).Raw
}

func formatted(schema wire.JSON, tools *wire.Tools) *wire.Request {
	return &wire.Request{Messages: wire.Entries(system("Be brief."), user("hi")), Tools: tools, ResponseFormat: &wire.ResponseFormat{Schema: schema}}
}

func TestSchemaGemini(t *testing.T) {
	const rest = `"type":"object","additionalProperties":false,"properties":{"z":{"const":1},"$schema":{"type":["string","null"]}}}`
	if got := offeredSchema(t, "gemini", `{"$schema":"http://json-schema.org/draft-07/schema#",`+rest); got != "{"+rest {
		t.Errorf("got %s", got)
	}
}

func TestSchemaRoot(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		wantJSON(t, offeredSchema(t, name, `{"required":["k"],"not":{"required":["x"]},"enum":[{}],"allOf":[{"$ref":"#/$defs/n"}],
			"oneOf":[{"properties":{"k":{"const":1},"a":{"type":"string"}},"required":["a"]},{"properties":{"k":{"const":2}}}],
			"$defs":{"n":{"properties":{"n":{}},"required":["n"],"anyOf":[{"$ref":"#"}]}}}`),
			"@keys", `["$defs","properties","required","type"]`, "type", `"object"`, "required", `["k","n"]`,
			"properties", `{"n":{},"k":{"anyOf":[{"const":1},{"const":2}]},"a":{"type":"string"}}`)
	})
}

func TestSchemaOpenAI(t *testing.T) {
	for _, name := range []string{"openai", "openai-responses"} {
		wantJSON(t, offeredSchema(t, name, `{"type":"object"}`), "@this", noInput)
		wantJSON(t, offeredSchema(t, name, `{"properties":{"type":{"anyOf":[{"type":["array","null"]}]},"b":{"type":"array","items":{"type":"array"},"default":{"type":"array"}}}}`),
			"properties", `{"type":{"anyOf":[{"type":["array","null"],"items":{}}]},"b":{"type":"array","items":{"type":"array","items":{}},"default":{"type":"array"}}}`)
	}
	wantJSON(t, sent(t, "openai", provider.Config{}, chat(user("hi"))), "tools.0.function.strict", "")
}

func TestStructuredOutputIsNativeWhereItCanBe(t *testing.T) {
	for _, c := range []struct {
		name   string
		cfg    provider.Config
		schema wire.JSON
		tools  *wire.Tools
		native bool
	}{
		{"openai", provider.Config{}, sumSchema, nil, true},
		{"openai", provider.Config{}, sumSchema, toolsNamed("add"), false},
		{"openai", provider.Config{BaseURL: "http://api.openai.com/v1"}, `{"type":"array","items":{}}`, nil, false},
		{"openai", provider.Config{BaseURL: "http://api.openai.com/v1"}, sumSchema, toolsNamed("add"), true},
		{"openai", provider.Config{BaseURL: "http://api.deepseek.com"}, sumSchema, nil, false},
		{"gemini", provider.Config{Name: "gemini-2.5-pro"}, sumSchema, toolsNamed("add"), false},
		{"gemini", provider.Config{Name: "gemini-3-pro"}, sumSchema, toolsNamed("add"), true},
		{"anthropic", provider.Config{BaseURL: "http://api.anthropic.com"}, sumSchema, toolsNamed("add"), true},
		{"anthropic", provider.Config{}, `{"type":"object","additionalProperties":{"type":"integer"}}`, nil, false},
		{"anthropic", provider.Config{}, `{"type":"object","properties":{"next":{"$ref":"#"}}}`, nil, false},
	} {
		body := sent(t, c.name, c.cfg, formatted(c.schema, c.tools))
		native := provider.Mentions(body, `"json_schema"`, `"responseJsonSchema"`)
		if asked := strings.Contains(body, `Be brief.\n\nGive your final answer as JSON`); native != c.native || asked == native {
			t.Errorf("%+v: got %s", c, body)
		}
	}
	wantJSON(t, sent(t, "openai", provider.Config{}, formatted("", nil)), "response_format", `{"type":"json_object"}`)
	wantJSON(t, sent(t, "anthropic", provider.Config{}, formatted(`{"type":"object","$defs":{"n":{"type":"integer","minimum":0}},
		"properties":{"a":{"$ref":"#/$defs/n"},"b":{"oneOf":[{"enum":["x"]},{"type":"null"}]}}}`, nil)),
		"output_config.format.schema", `{"type":"object","additionalProperties":false,
		"properties":{"a":{"type":"integer","description":"{\"minimum\":0}"},"b":{"anyOf":[{"enum":["x"]},{"type":"null"}]}}}`)
}

// Any JSON, as a tool's schema or an answer's, gives a request that is JSON.
func FuzzSchema(f *testing.F) {
	for _, seed := range []string{sumSchema, "true", `{"$ref":"#"}`, `{"anyOf":[{"$ref":"#/a~1b"}],"a/b":{"properties":{"x":{"type":"array"}}}}`,
		`{"type":"object","properties":{"a":7,"b":{"$ref":"#/c"}},"items":[]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		if jsontext.Check(schema) != nil {
			return
		}
		for _, name := range []string{"openai", "anthropic"} {
			request := formatted(wire.JSON(schema), &wire.Tools{Specs: []wire.ToolSpec{{Name: "add", Parameters: wire.JSON(schema)}}})
			sent(t, name, provider.Config{Quirks: provider.Quirks{StructuredOutput: "native"}}, request)
		}
	})
}

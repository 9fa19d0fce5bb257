package provider_test

// These tests mock what llama.cpp's server does with a small model.

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func completion(message, reason string, input, output int) string {
	return fmt.Sprintf(`{"choices":[{"message":{%s},"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
		message, reason, input, output)
}

func TestAFullContextIsNotAnOutputLimit(t *testing.T) {
	for _, c := range []struct {
		reason        string
		limit         int64
		input, output int
		full          bool
	}{
		{"length", 0, 495, 17, true},
		{"length", 20, 495, 17, true},
		{"length", 0, 31_983, 17, true},
		{"length", 500, 3333, 17, true},
		{"stop", 0, 495, 17, false},
		{"length", 17, 495, 17, false},
		{"length", 20, 400, 17, false},
		{"length", 0, 400, 17, false},
		{"length", 0, 3840, 256, false},
		{"length", 64_000, 9000, 8191, false},
		{"length", 0, 30, 4066, false},
		{"length", 500, 0, 0, false},
	} {
		s := serve(t, ok(completion(`"content":"Once"`, c.reason, c.input, c.output)))
		response := generate(t, s.model(t, "openai", provider.Config{MaxOutputTokens: c.limit}), chat(user("hi")))
		if response.Truncated != c.full || response.FinishReason != c.reason {
			t.Errorf("%+v gave %+v", c, response)
		}
	}
	for _, message := range []string{`"content":""`, `"tool_calls":[{"function":{"name":"add","arguments":"{\"a"}}]`} {
		model := serve(t, ok(completion(message, "length", 495, 17))).model(t, "openai", provider.Config{})
		_, err := model.Generate(context.Background(), chat(user("hi")), nil)
		wantCode(t, err, fault.ModelContextOverflow, "end of the context")
	}
}

func TestWhereAFormatIsAskedFor(t *testing.T) {
	const list = `{"type":"array","items":{"type":"string"}}`
	for _, c := range []struct {
		provider         string
		quirks           provider.Quirks
		schema           wire.JSON
		native, inPrompt bool
	}{
		{"openai", provider.Quirks{}, sumSchema, true, false},
		{"openai", provider.Quirks{}, list, true, true},
		{"openai", provider.Quirks{Like: "openai"}, list, false, true},
		{"openai", provider.Quirks{}, `{"type":"integer"}`, false, true},
		{"openai-responses", provider.Quirks{}, sumSchema, true, true},
		{"openai-responses", provider.Quirks{Like: "openai"}, sumSchema, true, false},
		{"anthropic", provider.Quirks{}, sumSchema, true, true},
		{"anthropic", provider.Quirks{Like: "anthropic"}, sumSchema, true, false},
		{"anthropic", provider.Quirks{StructuredOutput: "native"}, sumSchema, true, false},
	} {
		body := sent(t, c.provider, provider.Config{Quirks: c.quirks}, formatted(c.schema, nil))
		if strings.Contains(body, `"json_schema"`) != c.native || strings.Contains(body, "must match this JSON Schema") != c.inPrompt {
			t.Errorf("%+v: %s", c, body)
		}
	}
	s := serve(t, status(400, "Bad request."), ok(answers["openai"]))
	generate(t, s.model(t, "openai", provider.Config{}), formatted(list, nil))
	wantJSON(t, s.last().body, "response_format", "")
}

func TestAFormatThatTakesPlainTextIsNotEnforced(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		request := formatted(sumSchema, nil)
		request.ResponseFormat.OrText = true
		body := sent(t, name, provider.Config{Quirks: provider.Quirks{StructuredOutput: "native"}}, request)
		wantJSON(t, body, "[response_format,text,output_config,generationConfig]", "[]")
		if !strings.Contains(body, "as plain text") || !strings.Contains(body, strings.Trim(jsontext.Quote(sumSchema), `"`)) {
			t.Errorf("sent %s", body)
		}
	})
}

func TestARefusedPatternMovesToTheDescription(t *testing.T) {
	const schema = `{"type":"object","properties":{"pattern":{"type":"string","description":"A name.","pattern":"(?=.*\\d).+"}}}`
	const want = `{"type":"string","description":"A name. Must match the pattern (?=.*\\d).+"}`
	withTool := chat(user("hi"))
	withTool.Tools.Specs[0].Parameters = schema
	const unanchored = `JSON schema conversion failed:\nPattern must start with '^' and end with '$'`
	for _, c := range []struct {
		request       *wire.Request
		status        int
		message, path string
	}{
		{withTool, 400, unanchored, "tools.0.function.parameters"},
		{formatted(schema, nil), 400, unanchored, "response_format.json_schema.schema"},
		{formatted(schema, nil), 500, "Failed to parse input at pos 41: Sure", "response_format.json_schema.schema"},
	} {
		s := serve(t, status(c.status, `{"error":{"message":"`+c.message+`"}}`), ok(answers["openai"]))
		model := s.model(t, "openai", provider.Config{})
		for range 2 {
			generate(t, model, c.request)
			wantJSON(t, s.last().body, c.path+".properties.pattern", want)
		}
		if s.count() != 3 || !gjson.Get(s.requests[0].body, c.path+".properties.pattern.pattern").Exists() {
			t.Errorf("%d requests, the first being %s", s.count(), s.requests[0].body)
		}
	}
}

func TestACallLeftInTheTextGivesAWarning(t *testing.T) {
	const call = `{"name": "add", "arguments": {"a": 1}}`
	for text, warns := range map[string]bool{
		"<tool_call>" + call + "</tool_call>":                       true,
		"[TOOL_CALLS][" + call + "]":                                true,
		"[" + call + "]":                                            false,
		"Write `<tool_call>" + call + "</tool_call>`.":              false,
		`<tool_call>{"name": "other", "arguments": {}}</tool_call>`: false,
	} {
		for _, on := range []bool{false, true} {
			s := serve(t, ok(completion(`"content":`+jsontext.Quote(text), "stop", 9, 9)))
			var stream recorder
			_, err := s.model(t, "openai", provider.Config{TextToolCalls: on}).Generate(context.Background(), chat(user("hi")), &stream)
			if err != nil || strings.Contains(fmt.Sprint(stream.warnings), "textToolCalls") != (warns && !on) {
				t.Errorf("%s with textToolCalls %v: %v, %q", text, on, err, stream.warnings)
			}
		}
	}
}

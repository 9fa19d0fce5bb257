package provider_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/adapters/responses"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func badRequest(message string) http.HandlerFunc {
	return status(400, `{"error":{"message":`+jsontext.Quote(message)+"}}")
}

func effort(word string) provider.Config {
	return provider.Config{Reasoning: provider.Reasoning{Effort: word}}
}

// A quirk is detected from one error and kept. The same error again is a failure, not a loop.
func TestQuirksAreDetectedFromErrors(t *testing.T) {
	limited := provider.Config{MaxOutputTokens: 9}
	for _, c := range []struct {
		provider              string
		cfg                   provider.Config
		errorText, path, want string
	}{
		{"openai", limited, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "max_completion_tokens", "9"},
		{"openai", provider.Config{MaxOutputTokens: 9, Quirks: provider.Quirks{Like: "azure"}}, "extra_forbidden: max_completion_tokens", "max_tokens", "9"},
		{"openai", provider.Config{Seed: new(int64(7))}, `{"type":"extra_forbidden","loc":["body","seed"]}`, "random_seed", "7"},
		{"openai", provider.Config{Stream: new(true)}, "Unrecognized request argument supplied: stream_options", "stream_options", ""},
		{"openai", limited, "The `reasoning_content` in the thinking mode must be passed back to the API.", "messages.#.reasoning_content", `["",""]`},
		{"openai", provider.Config{Quirks: provider.Quirks{Like: "azure"}}, "Missing reasoning_content field", "messages.1.reasoning_content", `""`},
		{"openai", limited, "Unexpected role 'user' after role 'tool'", "messages.3.role", `"assistant"`},
		{"openai", limited, "System message must be at the beginning.", "messages.3.role", `"user"`},
		{"openai", limited, "Only user, assistant and tool roles are supported, got system.", "messages.3.role", `"user"`},
		{"openai", limited, "Tool call id was a but must be a-z, A-Z, 0-9, with a length of 9.", `messages.#(tool_call_id%"?????????")#.role`, `["tool"]`},
		{"openai", limited, "messages.1.content.0.tool_use.id: String should match pattern", `messages.#(tool_call_id%"?????????")#.role`, `["tool"]`},
		{"openai", limited, "Invalid 'messages[1].tool_calls[0].id': string too long.", `messages.#(tool_call_id%"?????????")#.role`, `["tool"]`},
		{"openai", limited, "The content block is missing a `thought_signature`.", "messages.1.tool_calls.0.extra_content.google.@keys", `["thought_signature"]`},
		{"openai", limited, "Function tools with reasoning_effort are not supported for m in /v1/chat/completions.", "reasoning_effort", `"none"`},
		{"openai", provider.Config{Cache: &provider.Cache{TTL: "24h"}}, "prompt_cache_retention is not supported on this model", "prompt_cache_retention", ""},
		{"gemini", effort("none"), "Thinking level MINIMAL is not supported for this model.", "generationConfig.thinkingConfig", `{"thinkingLevel":"LOW"}`},
		{"openai-responses", limited, "Encrypted content is not supported with this model.", "include", ""},
		{"anthropic", provider.Config{}, "max_tokens: 16384 > 8192, which is the maximum allowed number of output tokens for m", "max_tokens", "8192"},
		{"anthropic", effort("low"), "adaptive thinking is not supported on this model", "[thinking,max_tokens,output_config]", `[{"type":"enabled","budget_tokens":1024},17408]`},
		{"anthropic", effort("none"), `"thinking.type.disabled" is not supported for this model. Use "thinking.type.between_tools"`, "thinking.type", `"between_tools"`},
	} {
		s := serve(t, badRequest(c.errorText), ok(answers[c.provider]), ok(answers[c.provider]), badRequest(c.errorText))
		model := s.model(t, c.provider, c.cfg)
		id := "functions." + strings.Repeat("long", 10) + ":0"
		request := chat(user("hi"), calling(id), result(id, "1"), system("Recalled."), wire.Message{Role: wire.Assistant, Content: "So?"}, user("Go."))
		for range 2 {
			generate(t, model, request)
			wantJSON(t, s.last().body, c.path, c.want)
		}
		_, err := model.Generate(context.Background(), request, nil)
		if wantCode(t, err, fault.Model, c.errorText); s.count() != 4 {
			t.Errorf("%s: %d requests", c.errorText, s.count())
		}
	}
}

func TestReasoningIsNotTurnedOffInSilence(t *testing.T) {
	refusal := badRequest("Function tools with reasoning_effort are not supported for m. Use /v1/responses or set reasoning_effort to 'none'.")
	s := serve(t, refusal, ok(answers["openai"]))
	model := s.model(t, "openai", provider.Config{})
	var stream recorder
	if _, err := model.Generate(context.Background(), chat(user("hi")), &stream); err != nil || len(stream.warnings) != 1 {
		t.Errorf("got %v and the warnings %q", err, stream.warnings)
	}
	other := chat(user("hi"))
	other.Model = "another"
	for _, request := range []*wire.Request{{Messages: wire.Entries(user("no tools"))}, other} {
		generate(t, model, request)
		wantJSON(t, s.last().body, "reasoning_effort", "")
	}
	_, err := serve(t, refusal, ok(answers["openai"])).model(t, "openai", effort("high")).Generate(context.Background(), chat(user("hi")), nil)
	wantCode(t, err, fault.Model, "/v1/responses")
}

func TestARefusedFormatGoesInThePrompt(t *testing.T) {
	for _, c := range []struct{ provider, errorText, field string }{
		{"openai", "This response_format type is unavailable now", "response_format"},
		{"openai-responses", "Invalid parameter: 'text.format' of type 'json_schema' is not supported with this model.", "text"},
		{"anthropic", "'m' does not support output format.", "output_config"},
		{"anthropic", "Schemas contains too many optional parameters (25)", "output_config"},
		{"anthropic", "Schemas contains too many parameters with union types", "output_config"},
		{"gemini", "Function calling with a response mime type: 'application/json' is unsupported", "generationConfig"},
	} {
		request := &wire.Request{Messages: wire.Entries(user("hi")), ResponseFormat: &wire.ResponseFormat{Schema: sumSchema}}
		s := serve(t, badRequest(c.errorText), ok(answers[c.provider]))
		generate(t, s.model(t, c.provider, provider.Config{}), request)
		if wantJSON(t, s.last().body, c.field, ""); !strings.Contains(s.last().body, "must match this JSON Schema") {
			t.Errorf("no schema in %s", s.last().body)
		}
		insisting := provider.Config{Quirks: provider.Quirks{StructuredOutput: "native"}}
		_, err := serve(t, badRequest(c.errorText), ok(answers[c.provider])).model(t, c.provider, insisting).Generate(context.Background(), request, nil)
		wantCode(t, err, fault.Model, c.errorText)
	}
}

func TestARefusedFormatIsRememberedAlone(t *testing.T) {
	s := serve(t, badRequest("Invalid schema for response_format"), ok(answers["openai"]))
	model := s.model(t, "openai", provider.Config{})
	for _, schema := range []wire.JSON{sumSchema, `{"type":"object"}`, sumSchema} {
		generate(t, model, &wire.Request{Messages: wire.Entries(user("hi")), ResponseFormat: &wire.ResponseFormat{Schema: schema}})
		if native := gjson.Get(s.last().body, "response_format").Exists(); native != (schema != sumSchema) {
			t.Errorf("sent %s", s.last().body)
		}
	}
	if s.count() != 4 {
		t.Errorf("%d requests", s.count())
	}
}

func TestAQuirkThatDidNotHelpIsForgotten(t *testing.T) {
	refusal := badRequest("unknown value in: tell me of stream_options")
	s := serve(t, refusal, refusal, ok(answers["openai"]))
	model := s.model(t, "openai", provider.Config{Stream: new(true)})
	_, err := model.Generate(context.Background(), chat(user("tell me of stream_options")), nil)
	wantCode(t, err, fault.Model, "unknown value")
	generate(t, model, chat(user("hi")))
	wantJSON(t, s.last().body, "stream_options.include_usage", "true")
}

func TestToolsWithReasoningGoThroughResponses(t *testing.T) {
	refusal := badRequest("Function tools with reasoning_effort are not supported for m.")
	cfg := effort("high")
	cfg.ToolsProtocol = responses.Protocol()
	s := serve(t, refusal, ok(thoughtful["openai-responses"][0]), ok(answers["openai-responses"]), ok(answers["openai"]))
	model := s.model(t, "openai", cfg)
	generate(t, model, chat(user("hi"), generate(t, model, chat(user("hi"))).Message, result("c1", "5")))
	if wantJSON(t, s.last().body, "reasoning.effort", `"high"`); s.last().URL.Path != "/responses" || !strings.Contains(s.last().body, "SEAL") {
		t.Errorf("%s got %s", s.last().URL, s.last().body)
	}
	if generate(t, model, &wire.Request{Messages: wire.Entries(user("no tools"))}); s.last().URL.Path != "/chat/completions" {
		t.Errorf("went to %s", s.last().URL)
	}

	s = serve(t, refusal, status(404, "No such route."), ok(answers["openai"]))
	generate(t, s.model(t, "openai", provider.Config{ToolsProtocol: cfg.ToolsProtocol}), chat(user("hi")))
	wantJSON(t, s.last().body, "reasoning_effort", `"none"`)
}

func TestThinkingGivesWayToADemandedCall(t *testing.T) {
	refusal := badRequest("Thinking mode does not support this tool_choice")
	for _, name := range []string{"openai", "anthropic"} {
		cfg := effort("high")
		cfg.ToolChoice = "required"
		s := serve(t, refusal, ok(answers[name]))
		generate(t, s.model(t, name, cfg), chat(user("hi")))
		wantJSON(t, s.last().body, "thinking.type", `"disabled"`)

		s = serve(t, refusal, refusal, ok(answers[name]))
		var stream recorder
		_, err := s.model(t, name, cfg).Generate(context.Background(), chat(user("hi")), &stream)
		if err != nil || len(stream.warnings) != 1 || !strings.Contains(s.last().body, `"auto"`) || strings.Contains(s.last().body, "disabled") {
			t.Errorf("%v, %q, %s", err, stream.warnings, s.last().body)
		}
	}
}

// A session that moves to another account has signatures that the same address cannot read.
func TestASessionOutlivesItsSignatures(t *testing.T) {
	for name, message := range map[string]string{
		"openai":           "Provider returned error: Corrupted thought signature.",
		"openai-responses": "The encrypted content for item rs1 could not be verified.",
		"anthropic":        "messages.1.content.0: Invalid `signature` in `thinking` block",
		"gemini":           "Thought signature is not valid.",
	} {
		s := serve(t, ok(thoughtful[name][0]), badRequest(message), ok(answers[name]))
		model := s.model(t, name, provider.Config{})
		request := chat(user("hi"), generate(t, model, chat(user("hi"))).Message, result("c1", "5"))
		for _, signed := range []bool{false, true} { // other conversations keep theirs
			generate(t, model, request)
			if body := s.last().body; strings.Contains(body, "SEAL") != signed || !strings.Contains(body, "ing.") {
				t.Errorf("%s, signed %v: %s", name, signed, body)
			}
		}
	}
}

// The server has the rule of Mistral's chat templates, in which calls and results do not count as turns.
func TestRolesAlternateWhereTheyMust(t *testing.T) {
	var s *server
	s = serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply, turns := ok(answers["openai"]), 0
		for i, m := range gjson.Get(s.last().body, "messages").Array() {
			role := m.Get("role").Str
			if role == "tool" || m.Get("tool_calls").Exists() || role == "system" && i == 0 {
				continue
			}
			if role != []string{"user", "assistant"}[turns%2] || m.Get("content").Raw == `""` {
				reply = status(500, `{"error":{"message":"After the optional system message, conversation roles must alternate"}}`)
			}
			turns++
		}
		reply(w, r)
	})
	said := wire.Message{Role: wire.Assistant, Content: "So."}
	for _, history := range [][]wire.Message{
		{system("a"), system("b"), user("failed"), user("again")},
		{user("hi"), calling("a"), result("a", "cancelled"), user("again")},
		{system("Summary."), calling("a"), result("a", "1"), said, system("Recalled."), user("next")},
		{said, said, user("hi"), {Role: wire.Assistant}, user("next")},
	} {
		generate(t, s.model(t, "openai", provider.Config{}), chat(history...))
	}
}

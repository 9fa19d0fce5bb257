package provider_test

import (
	"context"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/adapters/textcalls"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func saying(name, text string) string {
	return strings.Replace(answers[name], `"ok"`, jsontext.Quote(text), 1)
}

func TestAnEmptyTurnWithAReasonIsAnAnswer(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		declined := chat(user("hi"))
		declined.ToolChoice = "none"
		history := []wire.Message{user("hi"), calling("a"), result("a", "1")}
		model := serve(t, ok(saying(name, ""))).model(t, name, provider.Config{})
		generate(t, model, declined)
		empty := generate(t, model, chat(history...)).Message
		after := sent(t, name, provider.Config{}, chat(append(history, empty, user("Thanks."))...))
		if want := sent(t, name, provider.Config{}, chat(append(history, user("Thanks."))...)); after != want {
			t.Errorf("the empty turn went back: %s", after)
		}
		_, err := serve(t, ok("{}")).model(t, name, provider.Config{}).Generate(context.Background(), chat(history...), nil)
		wantCode(t, err, fault.ModelStream, "no text")
	})
	s := serve(t, ok(`{"content":[{"type":"thinking","thinking":"r","signature":"SEAL"}],"stop_reason":"stop_sequence"}`))
	model := s.model(t, "anthropic", provider.Config{})
	generate(t, model, chat(user("hi"), generate(t, model, chat(user("hi"))).Message, user("And?")))
	wantJSON(t, s.last().body, "messages.#.role", `["user"]`)
}

func TestADraftedCallNeverCounts(t *testing.T) {
	const draft, call = `<tool_call>{"name":"add","arguments":{"a":1}}</tool_call>`, `<tool_call>{"name":"add","arguments":{"a":2}}</tool_call>`
	eachProvider(t, func(t *testing.T, name string) {
		for _, text := range []string{"<thought>" + draft + "</thought>" + call, draft + "\n</think>\n" + call} {
			model := textcalls.Wrap(serve(t, ok(saying(name, text))).model(t, name, provider.Config{}))
			response, err := model.Generate(context.Background(), chat(user("hi")), &recorder{})
			if m := response.Message; err != nil || m.Reasoning != draft || m.Content != "" || len(m.ToolCalls) != 1 || m.ToolCalls[0].Arguments != `{"a":2}` {
				t.Errorf("got %+v, %v", m, err)
			}
		}
	})
}

func TestACallInTextMayHaveTheNameThatTheModelWasShown(t *testing.T) {
	request := chat(user("hi"))
	request.Tools = &wire.Tools{Specs: []wire.ToolSpec{{Name: "fs.read", Parameters: `{"properties":{"zip":{"type":"string"}}}`}}}
	shown := gjson.Get(sent(t, "openai", provider.Config{}, request), "tools.0.function.name").Str
	for _, form := range []string{`{"name":"NAME","arguments":{"zip":"2134"}}`, `<invoke name="NAME"><parameter name="zip">2134</parameter></invoke>`} {
		for _, name := range []string{shown, "fs.read"} {
			s := serve(t, ok(events(delta(`"content":`+jsontext.Quote(strings.Replace(form, "NAME", name, 1))), finish("stop"))))
			var stream recorder
			response, err := textcalls.Wrap(s.model(t, "openai", provider.Config{})).Generate(context.Background(), request, &stream)
			if calls := response.Message.ToolCalls; err != nil || len(calls) != 1 || calls[0].Name != "fs.read" || calls[0].Arguments != `{"zip":"2134"}` || stream.text.Len() > 0 {
				t.Errorf("%s in %s gave %+v, %v", name, form, response.Message, err)
			}
		}
	}
}

func TestClaudesTagsAreText(t *testing.T) {
	const text = "<thinking>As asked.</thinking>Hi."
	model := serve(t, ok(withMember(saying("anthropic", text), `"model":"claude-3-opus"`))).model(t, "anthropic", provider.Config{})
	if got := generate(t, model, chat(user("hi"))).Message.Content; got != text {
		t.Errorf("got %q", got)
	}
}

func TestACallCutByTheLimitIsNotRetriedAtOpenRouter(t *testing.T) {
	s := serve(t, ok(`{"choices":[{"finish_reason":"tool_calls","native_finish_reason":"max_output_tokens",
		"message":{"tool_calls":[{"id":"a","function":{"name":"add","arguments":"{\"a\":"}}]}}]}`))
	_, err := s.model(t, "openai", provider.Config{MaxRetries: new(2)}).Generate(context.Background(), chat(user("hi")), nil)
	if wantCode(t, err, fault.ModelStream, "token limit"); s.count() != 1 {
		t.Errorf("%d requests", s.count())
	}
}

func TestWhatWasSignedGoesBack(t *testing.T) {
	message := func(id, text string) string {
		return `{"type":"message","id":"` + id + `","content":[{"type":"output_text","text":"` + text + `"}]}`
	}
	sealed := func(seal string) string { return `{"type":"reasoning","id":"r","encrypted_content":"` + seal + `"}` }
	item := func(stage, index, item string) string {
		return `{"type":"response.output_item.` + stage + `","output_index":` + index + `,"item":` + item + "}"
	}
	completed := `{"type":"response.completed","response":{"output":[` + sealed("AGAIN") + "," + message("m", "a") + "]}}"
	for _, c := range []struct{ provider, reply, path, want string }{
		{"openai", `{"choices":[{"message":{"content":"a","extra_content":{"google":{"thought_signature":"SEAL"}}}}]}`,
			"messages.1.extra_content.google.thought_signature", `"SEAL"`},
		{"openai-responses", events(item("added", "0", `{"type":"reasoning","id":"r"}`), item("done", "1", message("m", "a")), item("done", "0", sealed("SEAL")), completed),
			"[input.1.encrypted_content,input.2.id]", `["SEAL","m"]`},
		{"openai-responses", `{"output":[` + message("m", "a") + "," + sealed("SEAL") + "]}", "[input.1.encrypted_content,input.2.id]", `["SEAL","m"]`},
		{"openai-responses", `{"output":[` + sealed("SEAL") + "," + message("m", "a") + "," + message("n", "b") + "]}", "input.#.content.0.text", `["a","b"]`},
	} {
		s := serve(t, ok(c.reply))
		model := s.model(t, c.provider, provider.Config{})
		generate(t, model, chat(user("hi"), exported(t, generate(t, model, chat(user("hi"))).Message), user("And?")))
		wantJSON(t, s.last().body, c.path, c.want)
	}
}

func TestSettingsTakeEachVendorsForm(t *testing.T) {
	none, deepSeek := provider.Reasoning{Effort: "none"}, provider.Quirks{Like: "deepseek"}
	for _, c := range []struct {
		provider   string
		cfg        provider.Config
		path, want string
	}{
		{"openai", provider.Config{Reasoning: none, Quirks: deepSeek}, "[thinking.type,reasoning_effort]", `["disabled"]`},
		{"openai", provider.Config{ToolChoice: "required", Quirks: deepSeek}, "[thinking.type,tool_choice]", `["disabled","required"]`},
		{"anthropic", provider.Config{ToolChoice: "required", Reasoning: provider.Reasoning{BudgetTokens: 2000}}, "[thinking,tool_choice.type]", `["any"]`},
		{"gemini", provider.Config{Name: "gemini-3-flash", Reasoning: none}, "generationConfig.thinkingConfig", `{"thinkingLevel":"MINIMAL"}`},
		{"gemini", provider.Config{Name: "gemini-3.1-pro", Reasoning: none}, "generationConfig.thinkingConfig", `{"thinkingLevel":"LOW"}`},
		{"gemini", provider.Config{Name: "gemini-2.5-flash", Reasoning: none}, "generationConfig.thinkingConfig", `{"thinkingBudget":0}`},
		{"openai", provider.Config{Name: "anthropic/claude-sonnet", Cache: &provider.Cache{TTL: "1h"}}, "messages.#.content.0.cache_control.ttl", `["1h","1h"]`},
		{"openai", provider.Config{Name: "openai/gpt", Cache: &provider.Cache{}, Quirks: provider.Quirks{Like: "openrouter"}}, "messages.#.content", `["Be brief.","hi"]`},
		{"openai-responses", provider.Config{Cache: &provider.Cache{TTL: "30m"}}, "[prompt_cache_options.ttl,prompt_cache_retention]", `["30m"]`},
	} {
		wantJSON(t, sent(t, c.provider, c.cfg, chat(system("Be brief."), user("hi"))), c.path, c.want)
	}
}

func TestAFormatIsEnforcedBesideToolsThatMayNotBeCalled(t *testing.T) {
	request := chat(user("hi"))
	request.ToolChoice, request.ResponseFormat = "none", &wire.ResponseFormat{Schema: sumSchema}
	wantJSON(t, sent(t, "openai", provider.Config{}, request), "response_format.type", `"json_schema"`)
}

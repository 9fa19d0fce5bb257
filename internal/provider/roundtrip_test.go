package provider_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// replay gives the request that follows a reply, after the turn has been exported and imported.
func replay(t *testing.T, name string, cfg provider.Config, reply string) string {
	t.Helper()
	s := serve(t, ok(reply), ok(answers[name]))
	turn := exported(t, generate(t, s.model(t, name, cfg), chat(user("hi"))).Message)
	history := []wire.Message{user("hi"), turn}
	for _, call := range turn.ToolCalls {
		history = append(history, result(call.ID, "5"))
	}
	generate(t, s.model(t, name, cfg), chat(history...))
	return s.last().body
}

func TestRtThinkingBlocks(t *testing.T) {
	wantJSON(t, replay(t, "anthropic", provider.Config{}, thoughtful["anthropic"][1]), "messages.1.content",
		`[{"type":"thinking","thinking":"Think <hard>.","signature":"SEAL"},{"type":"text","text":"Add"},{"type":"redacted_thinking","data":"HIDDEN"},
		{"type":"text","text":"ing."},{"type":"tool_use","id":"c1","name":"add","input":{"a":9007199254740993}}]`)

	budget := provider.Config{Reasoning: provider.Reasoning{BudgetTokens: 1024}}
	wantJSON(t, replay(t, "anthropic", budget, thoughtful["anthropic"][1]), "thinking", `{"type":"enabled","budget_tokens":1024}`, "max_tokens", "17408")
	wantJSON(t, sent(t, "anthropic", budget, chat(user("hi"), calling("a"), result("a", "1"))), "thinking", "")
}

func TestRtThinkingPrefix(t *testing.T) {
	s := serve(t, ok(thoughtful["anthropic"][0]))
	model := s.model(t, "anthropic", provider.Config{Cache: &provider.Cache{}})
	step := func(history []wire.Message) []wire.Message {
		return append(slices.Clone(history), generate(t, model, chat(history...)).Message, result("c1", "5"))
	}
	wantSigned := func(why string, request *wire.Request, want int) {
		t.Helper()
		generate(t, model, request)
		if body := s.last().body; strings.Count(body, "SEAL") != want || strings.Count(body, "HIDDEN") != want {
			t.Errorf("%s: want %d turns with thinking in %s", why, want, body)
		}
	}
	history := step(step([]wire.Message{system("Be brief."), user("hi")}))
	edited := func(i int, message wire.Message) []wire.Message {
		return slices.Replace(slices.Clone(history), i, i+1, message)
	}
	wantSigned("unchanged", chat(history...), 2)
	wantSigned("exported", chat(edited(2, exported(t, history[2]))...), 2)
	wantSigned("new system prompt", chat(edited(0, system("Be long."))...), 0)
	wantSigned("edited result", chat(edited(3, result("c1", "6"))...), 1)
	wantSigned("trimmed", chat(slices.Delete(slices.Clone(history), 2, 4)...), 0)
	wantSigned("new tools", &wire.Request{Messages: wire.Entries(history...), Tools: toolsNamed("add", "now")}, 0)
	wantSigned("thinking made after an edit", chat(step(edited(0, system("Be long.")))...), 1)
}

func TestRtThoughtSignature(t *testing.T) {
	wantJSON(t, replay(t, "gemini", provider.Config{}, thoughtful["gemini"][1]),
		"contents.1.parts", `[{"text":"Add"},{"text":"ing.","thoughtSignature":"TEXT"},
		{"functionCall":{"id":"c1","name":"add","args":{"a":9007199254740993}},"thoughtSignature":"SEAL"}]`,
		"contents.2.parts", `[{"functionResponse":{"id":"c1","name":"add","response":{"output":5}}}]`)
	wantJSON(t, replay(t, "gemini", provider.Config{},
		`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"add"},"thoughtSignature":"SEAL"},{"functionCall":{"name":"add"}}]}}]}`),
		"contents.1.parts", `[{"functionCall":{"name":"add","args":{}},"thoughtSignature":"SEAL"},{"functionCall":{"name":"add","args":{}}}]`)

	const last = `{"text":"","thoughtSignature":"SEAL"}`
	wantJSON(t, replay(t, "gemini", provider.Config{}, `{"candidates":[{"content":{"parts":[{"text":"t"},`+last+`,{"thoughtSignature":"BARE"}]}}]}`),
		"contents.1.parts", `[{"text":"t"},`+last+`,{"thoughtSignature":"BARE"}]`)

	foreign := chat(user("hi"), calling("a", "b"), result("a", "1"), result("b", "2"))
	wantJSON(t, sent(t, "gemini", provider.Config{}, foreign), "contents.1.parts.#.thoughtSignature", `["skip_thought_signature_validator"]`)
	google := provider.Config{BaseURL: "http://generativelanguage.googleapis.com/v1beta/openai"}
	const signatures = "messages.1.tool_calls.#.extra_content.google.thought_signature"
	wantJSON(t, sent(t, "openai", google, foreign), signatures, `["skip_thought_signature_validator"]`)
	signed := piece(`"extra_content":{"google":{"thought_signature":"SEAL"}},`, "add", "{}")
	wantJSON(t, replay(t, "openai", google, events(signed, finish("stop"))), signatures, `["SEAL"]`)
}

func TestRtReasoningContent(t *testing.T) {
	for _, c := range []struct{ base, quirk, came, goes string }{
		{"", "", "reasoning_content", "reasoning_content"},
		{"", "", "reasoning", "reasoning"},
		{"", "reasoning", "reasoning_content", "reasoning"},
		{"http://api.deepseek.com", "", "reasoning_content", "reasoning_content"},
		{"http://api.groq.com/openai/v1", "", "reasoning", ""},
		{"http://api.mistral.ai/v1", "", "reasoning_content", ""},
	} {
		cfg := provider.Config{BaseURL: c.base, Quirks: provider.Quirks{ReasoningField: c.quirk}}
		body := replay(t, "openai", cfg, events(delta(`"`+c.came+`":"r"`), piece("", "add", "{}"), finish("stop")))
		want := map[string]string{c.goes: `"r"`}
		wantJSON(t, body, "messages.1.reasoning", want["reasoning"], "messages.1.reasoning_content", want["reasoning_content"])
	}
	wantJSON(t, sent(t, "openai", provider.Config{BaseURL: "http://api.deepseek.com"}, chat(user("hi"), calling("a"), result("a", "1"))),
		"messages.1.reasoning_content", `""`)
	const parts = `[{"type":"thinking","thinking":[{"type":"text","text":"r"}]},{"type":"text","text":"t"}]`
	wantJSON(t, replay(t, "openai", provider.Config{BaseURL: "http://api.mistral.ai/v1"}, events(delta(`"content":`+parts), finish("stop"))),
		"messages.1.content", parts)
}

func TestRtReasoningDetails(t *testing.T) {
	wantJSON(t, replay(t, "openai", provider.Config{}, thoughtful["openai"][1]),
		"messages.1.reasoning_details", `[{"type":"reasoning.text","index":0,"text":"Think <hard>.","signature":"SEAL"}]`)
	const one, two = `{"type":"reasoning.encrypted","index":0,"id":"a","data":"ONE"}`, `{"type":"reasoning.encrypted","index":0,"id":"b","data":"TWO"}`
	reply := events(delta(`"reasoning_details":[`+one+"]"), delta(`"content":"t","reasoning_details":[`+two+"]"), finish("stop"))
	wantJSON(t, replay(t, "openai", provider.Config{}, reply), "messages.1.reasoning_details", "["+one+","+two+"]")
}

func TestRtReasoningItems(t *testing.T) {
	wantJSON(t, replay(t, "openai-responses", provider.Config{}, thoughtful["openai-responses"][1]), "input",
		`[{"role":"user","content":"hi"},{"type":"reasoning","id":"rs1","encrypted_content":"SEAL","summary":[{"type":"summary_text","text":"Think <hard>."}]},
		{"type":"message","id":"m1","role":"assistant","status":"completed","phase":"commentary","content":[{"type":"output_text","text":"Adding.","annotations":[]}]},
		{"type":"function_call","id":"fc1","call_id":"c1","name":"add","arguments":"{\n    \"a\": 9007199254740993\n   }"},
		{"type":"function_call_output","call_id":"c1","output":"5"}]`)
}

func TestReasoningGoesOnlyToItsOrigin(t *testing.T) {
	eachProvider(t, func(t *testing.T, maker string) {
		s := serve(t, ok(thoughtful[maker][0]))
		model := s.model(t, maker, provider.Config{})
		turn := generate(t, model, chat(user("hi"))).Message
		request := chat(user("hi"), turn, result("c1", "5"))
		check := func(where, body string, want bool) {
			t.Helper()
			if strings.Contains(body, "SEAL") != want || !want && provider.Mentions(body, "Think", "HIDDEN", "TEXT") || !strings.Contains(body, "ing.") {
				t.Errorf("%s got %s", where, body)
			}
		}
		generate(t, model, request)
		check("its origin", s.last().body, true)
		for _, other := range providers {
			check(other+" elsewhere", sent(t, other, provider.Config{}, request), false)
		}
		request.Model = "another"
		generate(t, model, request)
		check("another model", s.last().body, false)

		turn.Content, turn.ToolCalls = "[REDACTED] ing.", []wire.ToolCall{add("c1", `{"a":"[REDACTED]"}`)}
		generate(t, model, chat(user("hi"), turn, result("c1", "5")))
		check("a redacted turn", s.last().body, true)
		if provider.Mentions(s.last().body, "Add", "9007199254740993") || strings.Count(s.last().body, "[REDACTED]") != 2 {
			t.Errorf("redaction did not hold: %s", s.last().body)
		}

		for _, data := range []wire.JSON{"", "{", "7", `{"parts":[{"kind":"text","bytes":-1},{"kind":"call","extra":3},{"kind":"call"},{"kind":"opaque"}]}`} {
			turn.Provider = &wire.ProviderData{Origin: turn.Provider.Origin, Data: data}
			generate(t, model, chat(user("hi"), turn, result("c1", "5")))
			if body := s.last().body; !gjson.Valid(body) || strings.Count(body, "[REDACTED]") != 2 {
				t.Errorf("the data %s gave %s", data, body)
			}
		}
	})
}

func TestRedactedReasoningHasNoUnsignedCopy(t *testing.T) {
	for _, c := range []struct{ provider, reply, kept string }{
		{"openai", `{"choices":[{"message":{"content":"t","reasoning_content":"SECRET"}}]}`, "[REDACTED]"},
		{"openai", `{"choices":[{"message":{"content":"t","reasoning_details":[{"type":"reasoning.text","text":"SECRET"},
			{"type":"reasoning.summary","summary":"SECRET"},{"type":"reasoning.encrypted","data":"SEAL"}]}}]}`, "SEAL"},
		{"openai-responses", `{"output":[{"type":"reasoning","id":"a","content":[{"text":"SECRET"}]},
			{"type":"reasoning","id":"b","summary":[{"text":"SECRET"}],"encrypted_content":"SEAL"},{"type":"message","content":[{"text":"t"}]}]}`, "SEAL"},
		{"anthropic", `{"content":[{"type":"thinking","thinking":"SECRET"},{"type":"thinking","thinking":"r","signature":"SEAL"},{"type":"text","text":"t"}]}`, "SEAL"},
	} {
		s := serve(t, ok(c.reply))
		model := s.model(t, c.provider, provider.Config{})
		turn := exported(t, generate(t, model, chat(user("hi"))).Message)
		if generate(t, model, chat(user("hi"), turn, user("more"))); !strings.Contains(s.last().body, "SECRET") {
			t.Errorf("the reasoning did not go back in %s", s.last().body)
		}
		turn.Reasoning = strings.ReplaceAll(turn.Reasoning, "SECRET", "[REDACTED]")
		generate(t, model, chat(user("hi"), turn, user("more")))
		if body := s.last().body; strings.Contains(body, "SECRET") || !strings.Contains(body, c.kept) || !gjson.Valid(body) {
			t.Errorf("redaction did not hold: %s", body)
		}
	}
}

func TestRtTokenLimitField(t *testing.T) {
	for base, field := range map[string]string{
		"": "max_tokens", "http://api.mistral.ai/v1": "max_tokens",
		"http://api.openai.com/v1": "max_completion_tokens", "http://mine.openai.azure.com/openai/v1": "max_completion_tokens",
	} {
		request := &wire.Request{Messages: wire.Entries(user("hi"))}
		wantJSON(t, sent(t, "openai", provider.Config{BaseURL: base, MaxOutputTokens: 9}, request), "@keys", `["model","`+field+`","messages"]`)
	}
}

func TestNameLimits(t *testing.T) {
	offered := func(names ...string) []gjson.Result {
		request := &wire.Request{Messages: wire.Entries(user("hi")), Tools: toolsNamed(names...)}
		return gjson.Get(sent(t, "openai", provider.Config{}, request), "tools.#.function.name").Array()
	}
	long := strings.Repeat("x", 127)
	names := []string{"fs.read", "fs/read", "fs_read", offered("fs.read")[0].Str, "1st", "-a", "größe", long + "a", long + "b"}
	seen := map[string]bool{}
	for i, alias := range offered(names...) {
		if !regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`).MatchString(alias.Str) || seen[alias.Str] || i == 2 && alias.Str != "fs_read" {
			t.Errorf("%s became %s", names[i], alias)
		}
		seen[alias.Str] = true
		s := serve(t, ok(events(piece(`"id":"a",`, alias.Str, "{}"), finish("stop"))))
		model := s.model(t, "openai", provider.Config{})
		request := &wire.Request{Messages: wire.Entries(user("hi")), Tools: toolsNamed(names...)}
		turn := generate(t, model, request).Message
		if turn.ToolCalls[0].Name != names[i] {
			t.Errorf("%s came back as %s", names[i], turn.ToolCalls[0].Name)
		}
		request.Messages = append(request.Messages, wire.Entries(turn, result("a", "1"))...)
		generate(t, model, request)
		wantJSON(t, s.last().body, "messages.1.tool_calls.0.function.name", alias.Raw)
	}
}

func TestNameTokenLeak(t *testing.T) {
	for written, want := range map[string]string{"add<|channel|>commentary": "add", "functions.add": "add", "sub<|channel|>": "sub<|channel|>"} {
		model := serve(t, ok(events(piece("", written, "{}"), finish("stop")))).model(t, "openai", provider.Config{})
		if call := generate(t, model, chat(user("hi"))).Message.ToolCalls[0]; call.Name != want || !regexp.MustCompile(`^[a-zA-Z0-9]{9}$`).MatchString(call.ID) {
			t.Errorf("%s gave %+v", written, call)
		}
	}
}

// sentIDs gives the ids of the calls in a request for turns of one call each, having checked their results' ids.
func sentIDs(t *testing.T, name, base string, ids ...string) []string {
	t.Helper()
	history := []wire.Message{user("hi")}
	for _, id := range ids {
		history = append(history, calling(id), result(id, "1"))
	}
	body := sent(t, name, provider.Config{BaseURL: base}, chat(history...))
	var got []string
	found := regexp.MustCompile(`"(?:id|call_id|tool_call_id|tool_use_id)":"([^"]*)"`).FindAllStringSubmatch(body, -1)
	for i := 0; i < len(found); i += 2 {
		if got = append(got, found[i][1]); found[i][1] != found[i+1][1] {
			t.Errorf("a result does not match its call in %s", body)
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(got)))) != len(ids) {
		t.Fatalf("want %d different ids in %s", len(ids), body)
	}
	return got
}

func TestIDLimits(t *testing.T) {
	ids := []string{"abcDEF123", "call_1", "functions.add:0", strings.Repeat("x", 41), ""}
	for _, c := range []struct{ name, base, accepted string }{
		{"openai", "http://api.mistral.ai/v1", `^[a-zA-Z0-9]{9}$`},
		{"openai", "http://api.openai.com/v1", `^.{1,40}$`},
		{"openai-responses", "", `^.{1,40}$`},
		{"anthropic", "", `^[\w-]+$`},
	} {
		accepted := regexp.MustCompile(c.accepted)
		for i, id := range sentIDs(t, c.name, c.base, ids...) {
			if !accepted.MatchString(id) || accepted.MatchString(ids[i]) && id != ids[i] {
				t.Errorf("%v: %q became %q", c, ids[i], id)
			}
		}
	}
}

func TestIDKimi(t *testing.T) {
	long := "functions." + strings.Repeat("x", 40) + ":0"
	got := sentIDs(t, "openai", "", "functions.add:0", "functions.add:0", long)
	if !slices.Equal(got, []string{"functions.add:0", "functions.add:1", long}) {
		t.Errorf("got %v", got)
	}
	own := `"` + strings.Repeat("y", 60) + `"`
	wantJSON(t, replay(t, "openai", provider.Config{}, events(piece(`"id":`+own+",", "add", "{}"), finish("stop"))), "messages.2.tool_call_id", own)
}

func TestIDReused(t *testing.T) {
	for _, name := range []string{"openai", "openai-responses", "anthropic"} {
		short := sentIDs(t, name, "", "a", "a", "", "")
		if long := sentIDs(t, name, "", "a", "a", "", "", short[1], "a"); !slices.Equal(long[:4], short) {
			t.Errorf("%s: ids changed from %v to %v as the history grew", name, short, long)
		}
	}
	request := chat(user("hi"), calling("a"), result("a", "1"), calling("a"), result("a", "2"))
	model := serve(t, ok(answers["anthropic"]))
	generate(t, model.model(t, "anthropic", provider.Config{}), request)
	request.Messages = slices.Delete(request.Messages, 1, 3) // the same entries, with their kept encodings
	generate(t, model.model(t, "anthropic", provider.Config{}), request)
	wantJSON(t, model.last().body, "messages.1.content.0.id", `"a"`, "messages.2.content.0.tool_use_id", `"a"`)
}

func TestPairTrim(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		s := serve(t, ok(answers[name]))
		_, err := s.model(t, name, provider.Config{}).Generate(context.Background(), chat(user("hi"), result("a", "1")), nil)
		if wantCode(t, err, fault.InvalidArgument, `"a"`); s.count() != 0 {
			t.Error("an orphan was sent")
		}
	})
	trimmed := chat(system("[context compacted]"), calling("a"), result("a", "1"))
	wantJSON(t, sent(t, "anthropic", provider.Config{}, trimmed), "messages.#.role", `["user","assistant","user"]`)
	wantJSON(t, sent(t, "gemini", provider.Config{}, trimmed), "contents.#.role", `["user","model","user"]`)
}

func TestPairCancel(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		model := serve(t, ok(answers[name])).model(t, name, provider.Config{})
		_, err := model.Generate(context.Background(), chat(user("hi"), calling("a", "b"), result("a", "1"), user("again")), nil)
		wantCode(t, err, fault.InvalidArgument, `"b" has no result`)
		cancelled := result("a", `"cancelled"`)
		cancelled.IsError = true
		body := sent(t, name, provider.Config{}, chat(user("hi"), calling("a"), cancelled, user("again")))
		if !provider.Mentions(body, `"Error: cancelled"`, `"cancelled","is_error":true`, `{"error":"cancelled"}`) {
			t.Errorf("got %s", body)
		}
	})
}

func TestPairOrder(t *testing.T) {
	pictured := result("a", "1")
	pictured.ContentBlocks = []wire.ContentBlock{{Type: "image", ImageURL: "data:image/png;base64," + png}}
	request := chat(user("hi"), calling("a", "b"), pictured, result("b", `{"$ref":"#/x"}`), user("more"))
	wantJSON(t, sent(t, "anthropic", provider.Config{}, request), "messages.#", "3",
		"messages.2.content.#.type", `["tool_result","tool_result","text"]`, "messages.2.content.#.tool_use_id", `["a","b"]`)
	wantJSON(t, sent(t, "gemini", provider.Config{}, request), "contents.2.parts.#", "2",
		"contents.2.parts.#.functionResponse.response.output", `[1,"{\"$ref\":\"#/x\"}"]`, "contents.3.parts.1.inlineData.mimeType", `"image/png"`)
	wantJSON(t, sent(t, "openai", provider.Config{}, request), "messages.#.role", `["user","assistant","tool","tool","user","user"]`)
	plain := chat(system("a"), system("b"), user("hi"), calling("a"), result("a", "1"), user("more"), calling("b"), result("b", "1"))
	wantJSON(t, sent(t, "openai", provider.Config{BaseURL: "http://api.mistral.ai/v1"}, plain), "messages.0.content", `"a\n\nb"`,
		"messages.#.role", `["system","user","assistant","tool","assistant","user","assistant","tool"]`)
}

func TestPairBadArguments(t *testing.T) {
	paths := map[string]string{
		"openai": "messages.1.tool_calls.0.function.arguments|@fromstr", "openai-responses": "input.1.arguments|@fromstr",
		"anthropic": "messages.1.content.0.input", "gemini": "contents.1.parts.0.functionCall.args",
	}
	eachProvider(t, func(t *testing.T, name string) {
		for _, arguments := range []wire.JSON{"", "null", `{"a":`} {
			turn := wire.Message{Role: wire.Assistant, ToolCalls: []wire.ToolCall{add("a", arguments)}}
			wantJSON(t, sent(t, name, provider.Config{}, chat(user("hi"), turn, result("a", "not JSON"))), paths[name], "{}")
		}
	})
}

func TestOneModelServesManyCallsAtOnce(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		model := serve(t, ok(thoughtful[name][1])).model(t, name, provider.Config{})
		request := chat(user("hi"), generate(t, model, chat(user("hi"))).Message, result("c1", "5"))
		for i := range 8 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				if got := generate(t, model, request).Message.Content; got != "Adding." {
					t.Errorf("got %q", got)
				}
			})
		}
	})
}

package provider_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

func TestANamedToolAndSerialCallsInEachVendorsForm(t *testing.T) {
	cfg := provider.Config{ToolName: "add", ParallelToolCalls: new(false)}
	for name, want := range map[string][]string{
		"openai":           {"tool_choice", `{"type":"function","function":{"name":"add"}}`, "parallel_tool_calls", "false"},
		"openai-responses": {"tool_choice", `{"type":"function","name":"add"}`, "parallel_tool_calls", "false"},
		"anthropic":        {"tool_choice", `{"type":"tool","name":"add","disable_parallel_tool_use":true}`},
		"gemini":           {"toolConfig.functionCallingConfig", `{"mode":"ANY","allowedFunctionNames":["add"]}`},
	} {
		wantJSON(t, sent(t, name, cfg, chat(user("hi"))), want...)
		wantJSON(t, sent(t, name, cfg, &wire.Request{Messages: wire.Entries(user("hi"))}), want[0], "", "parallel_tool_calls", "")
	}
	wantJSON(t, sent(t, "anthropic", provider.Config{ParallelToolCalls: new(false)}, chat(user("hi"))), "tool_choice", `{"type":"auto","disable_parallel_tool_use":true}`)
	wantJSON(t, sent(t, "anthropic", provider.Config{ParallelToolCalls: new(false), ToolChoice: "none"}, chat(user("hi"))), "tool_choice", `{"type":"none"}`)

	body := sent(t, "openai", provider.Config{ToolName: "a.b"}, &wire.Request{Messages: wire.Entries(user("hi")), Tools: toolsNamed("a.b")})
	wantJSON(t, body, "tool_choice.function.name", gjson.Get(body, "tools.0.function.name").Raw)
}

func TestANamedToolIsDemandedOnceInARun(t *testing.T) {
	answer, other := wire.Message{Role: wire.Assistant, Content: "5"}, calling("2")
	other.ToolCalls[0].Name = "other"
	for name, c := range map[string]struct {
		step     int
		messages []wire.Message
		demanded bool
	}{
		"after its result":      {2, []wire.Message{user("hi"), calling("1"), result("1", "5")}, false},
		"in the caller's loop":  {1, []wire.Message{user("hi"), calling("1"), result("1", "5")}, false},
		"after a later message": {3, []wire.Message{user("hi"), calling("1"), result("1", "5"), answer, user("again")}, false},
		"after compaction":      {9, []wire.Message{user("hi"), other, result("2", "5")}, false},
		"after another tool":    {2, []wire.Message{user("hi"), other, result("2", "5")}, true},
		"in the next run":       {1, []wire.Message{user("hi"), calling("1"), result("1", "5"), answer, user("next")}, true},
	} {
		request := chat(c.messages...)
		request.Step = c.step
		if body := sent(t, "openai", provider.Config{ToolName: "add"}, request); gjson.Get(body, "tool_choice").Exists() != c.demanded {
			t.Errorf("%s: %s", name, body)
		}
	}
	for tool, words := range map[string]string{"ad": "not among the tools", "add": "did not make the model call"} {
		if got := warningsOf(t, "openai", provider.Config{ToolName: tool}, chat(user("hi"))); !strings.Contains(got, words) {
			t.Errorf("%s: warned %q", tool, got)
		}
	}
}

func TestSerialCallsHoldWhereTheServerHasNoSuchSetting(t *testing.T) {
	s := serve(t, ok(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"add","args":{"a":1}},"thoughtSignature":"c2ln"},
		{"functionCall":{"name":"add","args":{"a":2}}}]},"finishReason":"STOP"}]}`))
	model := provider.OneCall(s.model(t, "gemini", provider.Config{ParallelToolCalls: new(false)}))
	turn := generate(t, model, chat(user("hi"))).Message
	generate(t, model, chat(user("hi"), turn, result(turn.ToolCalls[0].ID, "1")))
	wantJSON(t, s.last().body, "contents.1.parts", `[{"functionCall":{"name":"add","args":{"a":1}},"thoughtSignature":"c2ln"}]`)

	s = serve(t, status(400, `{"error":{"message":"Unsupported parameter: 'parallel_tool_calls' is not supported with this model."}}`), ok(answers["openai"]))
	generate(t, s.model(t, "openai", provider.Config{ParallelToolCalls: new(false)}), chat(user("hi")))
	wantJSON(t, s.last().body, "parallel_tool_calls", "")
}

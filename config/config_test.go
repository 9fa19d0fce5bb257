package config_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func scripted(answer string) string {
	return `{"provider": "script", "responses": [{"content": ` + jsontext.Quote(answer) + `}]}`
}

func newAgent(t testing.TB, text string, env map[string]string) *core.Agent {
	t.Helper()
	agent, err := config.New(text, env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(agent.Close)
	return agent
}

func newOptions(t testing.TB, text string) *core.Options {
	t.Helper()
	options, err := config.Options(text, jsontext.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func wantOutput(t *testing.T, agent *core.Agent, options, want string) *core.Result {
	t.Helper()
	result, err := agent.Run(t.Context(), nil, "hi", newOptions(t, options))
	if err != nil || result.Output != want {
		t.Fatalf("got %+v and %v, want %q", result, err, want)
	}
	return result
}

func wantError(t *testing.T, err error, code, part string) {
	t.Helper()
	if fault.Code(err) != code || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v, want %s with %q and no secret", err, code, part)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                     "config must be an object",
		`{"maxStep": 1}`:                         `config: maxStep is an unknown key; the nearest known one is "maxSteps"`,
		`{"temperature": 1}`:                     "config: temperature is a setting of the model",
		`{"MAXSTEPS": 1}`:                        `"maxSteps"`,
		`{"system": ""}`:                         `"systemPrompt"`,
		`{"mcp_servers": {}}`:                    `"mcpServers"`,
		`{"a\u001b": 1}`:                         `["a\x1b"] is an unknown key`,
		`{"pii": true, "p\u0069i": false}`:       "pii is given twice",
		`{"maxSteps": "3"}`:                      "maxSteps must be an integer",
		`{"maxSteps": 9223372036854775808}`:      "maxSteps must be an integer",
		`{"toolTimeoutMs": -1}`:                  "toolTimeoutMs may not be negative",
		`{"policy": null}`:                       "policy must be an object",
		`{"onToolError": "SECRET"}`:              "onToolError must be one of: fail, report",
		`{"model": "SECRET"}`:                    `"provider:name"`,
		`{"model": {"name": "a"}}`:               `model needs the key "provider"`,
		`{"model": "script:a"}`:                  "needs responses",
		`{"fallbacks": ["openai:a", "openai:"]}`: "fallbacks[1]: model: name is missing",
		`{"model": {"provider": "script", "responses": [{"contnet": ""}]}}`:         `model.responses[0].contnet is an unknown key; the nearest known one is "content"`,
		`{"model": {"provider": "openai", "model": "a"}}`:                           `the nearest known one is "name"`,
		`{"model": {"provider": "openai", "max_tokens": 5}}`:                        `the nearest known one is "maxOutputTokens"`,
		`{"model": {"provider": "openai", "baseUrl": "ftp://a:SECRET@b"}}`:          "baseUrl",
		`{"model": {"provider": "openai", "headers": {"X-Key": ["SECRET"]}}}`:       "model.headers.X-Key must be a string",
		`{"model": {"provider": "openai", "body": {"a": {"b": "SECRET", "b": 2}}}}`: "model.body has the same key twice",
		`{"context": {"summarize": {"provider": "openai", "apikey": "SECRET"}}}`:    `context.summarize.apikey is an unknown key; the nearest known one is "apiKey"`,
		`{"policy": {"rules": [{"effect": "deny", "EFFECT": "allow"}]}}`:            "policy.rules[0].EFFECT is an unknown key",
		`{"subagents": {"a": {"subagents": {"b": {"modle": 1}}}}}`:                  `subagents.a.subagents.b.modle is an unknown key; the nearest known one is "model"`,
		`{"subagents": {"a": {}}}`:                                                  `subagent "a": a model is needed`,
		`{"model": "openai:a", "subagents": {"a": {"store": "sqlite:a"}}}`:          "cannot have a store",
		`{"pii": {"patterns": [{"name": "a", "pattern": "("}]}}`:                    "pattern",
		`{"store": "mysql://a:SECRET@b"}`:                                           "must begin with",
		`{"store": {"url": "sqlite:a", "key": ""}}`:                                 "store.key may not be empty",
		`{"store": {"url": "sqlite:a", "keyEnv": "SECRET"}}`:                        "unset",
		`{"store": {"url": "sqlite:a", "keyEnv": "K", "key": "SECRET"}}`:            "not both",
		`{"store": {"url": "sqlite:a", "leaseMs": 1}}`:                              "lease must last",
	} {
		_, err := config.New(text, nil)
		wantError(t, err, fault.InvalidOptions, want)
		wantError(t, config.Check(text, nil), fault.InvalidOptions, want)
	}
	_, err := config.New("{\n\"model\": {\"apiKey\": SECRET}}", nil)
	wantError(t, err, fault.JSONInvalid, "line 2")
	_, err = config.New(`{"structuredOutput": {"schema": {"type": 1}}}`, nil)
	wantError(t, err, fault.SchemaInvalid, "structuredOutput.schema")
}

func TestSettingsReachTheAgent(t *testing.T) {
	c := newAgent(t, "\uFEFF"+` {"name": "a", "model": "openai:qwen3:8b", "fallbacks": ["anthropic:b", "gemini:c", "openai-responses:d"],
		"context": {"maxTokens": 100, "keepRecent": 3, "summarize": "openai:small" }, "memory": true , "pii": false , "onToolError": "report",
		"maxParallelTools": 2, "toolTimeoutMs": 1500, "maxToolResultBytes": 99, "maxSubagentDepth": 1, "approvalTtlMs": 60000,
		"toolSelection": [], "systemPrompt": "a\u0000b", "limits": {"bytes": 4096, "depth": 9}} `, nil).Config()
	var models []string
	for _, model := range append([]core.Model{c.Model, c.Context.Summarizer}, c.Fallbacks...) {
		provider, name := model.(core.Described).Describe()
		models = append(models, provider+" "+name)
	}
	if got := strings.Join(models, ","); got != "openai qwen3:8b,openai small,anthropic b,gemini c,openai-responses d" {
		t.Error(got)
	}
	if c.Name != "a" || c.Context.MaxTokens != 100 || c.Context.KeepRecent != 3 || !c.Context.Summarize || c.Memory == nil ||
		c.Recall != core.DefaultRecall || c.Redactor != nil || !c.ReportToolErrors || c.MaxParallelTools != 2 ||
		c.ToolTimeout != 1500*time.Millisecond || c.MaxToolResultBytes != 99 || c.MaxSubagentDepth != 1 || c.ApprovalTTL != time.Minute ||
		c.ToolSelection == nil || *c.SystemPrompt != "a\x00b" || c.JSON != (jsontext.Limits{Bytes: 4096, Depth: 9}) {
		t.Errorf("%+v", c)
	}
	for text, want := range map[string]int{`{"limit": 2}`: 2, `{"limit": 2, "recall": false}`: 0} {
		if c := newAgent(t, `{"memory": `+text+`}`, nil).Config(); c.Memory == nil || c.Recall != want {
			t.Errorf("%s recalls %d", text, c.Recall)
		}
	}
}

func TestRedactionRules(t *testing.T) {
	const own = `"patterns": [{"name": "id", "pattern": "K-\\d+"}]`
	for text, want := range map[string]string{
		"true":                             "[REDACTED:email] K-1",
		"{" + own + "}":                    "[REDACTED:email] [REDACTED:id]",
		`{"only": ["phone"], ` + own + "}": "a@example.com [REDACTED:id]",
		`{"only": ["email"], ` + own + "}": "[REDACTED:email] [REDACTED:id]",
		`{"builtIn": false, ` + own + "}":  "a@example.com [REDACTED:id]",
	} {
		if got := newAgent(t, `{"pii": `+text+`}`, nil).Config().Redactor.Text("a@example.com K-1"); got != want {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestTheHostMaySetTheModel(t *testing.T) {
	agent := newAgent(t, "", nil)
	_, err := agent.Run(t.Context(), nil, "hi", nil)
	wantError(t, err, fault.InvalidOptions, "no model")
	_, err = config.Model(agent, `{"provider": "openai", "nmae": "a"}`)
	wantError(t, err, fault.InvalidOptions, `model: nmae is an unknown key; the nearest known one is "name"`)
	model, err := config.Model(agent, scripted("set"))
	if err != nil {
		t.Fatal(err)
	}
	agent.SetModel(model)
	wantOutput(t, agent, "", "set")
	wantOutput(t, agent, `{"model": `+scripted("named")+`}`, "named")
}

func TestSubagentsNestAndTextCallsReachThem(t *testing.T) {
	calling := func(name string) string {
		call := jsontext.Quote(`<tool_call>{"name": "` + name + `", "arguments": {"prompt": "go"}}</tool_call>`)
		return `{"provider": "script", "textToolCalls": true, "responses": [{"content": ` + call + `, "outputTokens": 1}, {"content": "done"}]}`
	}
	agent := newAgent(t, `{"model": `+calling("child")+`, "subagents": {"child": {"description": "d", "model": `+calling("leaf")+`,
		"subagents": {"leaf": {"model": {"provider": "script", "responses": [{"content": "x", "outputTokens": 10}]}}}}}}`, nil)
	if usage := wantOutput(t, agent, "", "done").Usage; usage.OutputTokens != 12 {
		t.Errorf("the three agents spent %+v", usage)
	}
}

func TestOptions(t *testing.T) {
	o := newOptions(t, `{"runId": "r", "tenantId": "t", "maxSteps": 0, "attributes": {"n": 9007199254740993}, "stream": true ,
		"mcpHeaders": {"s": {"A": "b"}}, "contentBlocks": [{"type": "image", "image_url": "u"}], "model": "openai:a"}`)
	if o.RunID != "r" || o.TenantID != "t" || *o.MaxSteps != 0 || o.MaxTokens != nil || o.Attributes != `{"n": 9007199254740993}` ||
		o.Stream != core.DefaultStreams || o.MCPHeaders["s"]["A"] != "b" || o.ContentBlocks[0].ImageURL != "u" || o.Model != `"openai:a"` {
		t.Errorf("%+v", o)
	}
	values, _ := core.StreamsOf("values")
	for text, want := range map[string]core.Streams{"false": 0, "[]": 0, `["values"]`: values} {
		if got := newOptions(t, `{"stream": `+text+`}`).Stream; got != want {
			t.Errorf("%s gives %v", text, got)
		}
	}
	for text, want := range map[string]string{
		`{"run_id": "r"}`:                        `options: run_id is an unknown key; the nearest known one is "runId"`,
		`{"stream": ["text"]}`:                   "stream[0] must be one of",
		`{"attributes": {"role": 1, "role": 2}}`: "attributes has the same key twice",
		`{"mcpHeaders": {"s": "SECRET"}}`:        "mcpHeaders.s must be an object",
		`{"model": {"provider": "x"}}`:           "model.provider must be one of",
	} {
		_, err := config.Options(text, jsontext.Limits{})
		wantError(t, err, fault.InvalidOptions, want)
	}
	_, err := config.Options(`{"prompt": "too long"}`, jsontext.Limits{Bytes: 10})
	wantError(t, err, fault.JSONCapacity, "options")
}

func TestEnviron(t *testing.T) {
	got := config.Environ([]string{"A=1=2", "B=", "A=3", "junk", `=C:=C:\`})
	if !maps.Equal(got, map[string]string{"A": "1=2", "B": ""}) {
		t.Error(got)
	}
}

func BenchmarkNew(b *testing.B) {
	text := `{"model": ` + scripted("a") + `, "systemPrompt": "Be brief.", "maxSteps": 12}`
	for b.Loop() {
		agent, err := config.New(text, nil)
		if err != nil {
			b.Fatal(err)
		}
		agent.Close()
	}
}

func BenchmarkOptions(b *testing.B) {
	for b.Loop() {
		if _, err := config.Options(`{"runId":"run-1","maxSteps":12,"stream":true}`, jsontext.Limits{}); err != nil {
			b.Fatal(err)
		}
	}
}

package provider_test

import (
	"context"
	"reflect"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

const (
	png       = "iVBORw0KGgoAAAAN"
	sumSchema = `{"type":"object","properties":{"sum":{"type":"integer"}}}`
	noInput   = `{"type":"object","properties":{}}`
)

func TestRequestShapes(t *testing.T) {
	const dataURL = `"data:image/png;base64,` + png + `"`
	want := map[string]struct{ path, keyHeader, key, body string }{
		"openai": {"/chat/completions", "Authorization", "Bearer secret", `{"model":"m","temperature":0,"top_p":0.5,"max_tokens":99,
			"reasoning_effort":"low","prompt_cache_key":"k","tool_choice":"auto","extra":{"n":9007199254740993},
			"tools":[{"type":"function","function":{"name":"add","description":"d","parameters":` + noInput + `}}],
			"response_format":{"type":"json_schema","json_schema":{"name":"sum","schema":` + sumSchema + `,"strict":false}},
			"messages":[{"role":"system","content":"Be brief."},
			{"role":"user","content":[{"type":"text","text":"Look."},{"type":"image_url","image_url":{"url":` + dataURL + `}}]},
			{"role":"assistant","content":"","tool_calls":[{"id":"a","type":"function","function":{"name":"add","arguments":"{\"a\":1}"}}]},
			{"role":"tool","tool_call_id":"a","content":"Error: no \"a\""},
			{"role":"user","content":[{"type":"text","text":"Images from the result of add:"},{"type":"image_url","image_url":{"url":"https://example.com/a.jpg"}}]},
			{"role":"system","content":"Recalled."},{"role":"user","content":"Go on."}]}`},
		"openai-responses": {"/responses", "Authorization", "Bearer secret", `{"model":"m","temperature":0,"top_p":0.5,"max_output_tokens":99,
			"store":false,"include":["reasoning.encrypted_content"],"reasoning":{"effort":"low","summary":"auto"},"prompt_cache_key":"k",
			"tool_choice":"auto","extra":{"n":9007199254740993},
			"tools":[{"type":"function","name":"add","description":"d","parameters":` + noInput + `,"strict":false}],
			"text":{"format":{"type":"json_schema","name":"sum","schema":` + sumSchema + `,"strict":false}},
			"input":[{"role":"system","content":"Be brief."},
			{"role":"user","content":[{"type":"input_text","text":"Look."},{"type":"input_image","detail":"auto","image_url":` + dataURL + `}]},
			{"type":"function_call","call_id":"a","name":"add","arguments":"{\"a\":1}"},
			{"type":"function_call_output","call_id":"a","output":[{"type":"input_text","text":"Error: no \"a\""},{"type":"input_image","detail":"auto","image_url":"https://example.com/a.jpg"}]},
			{"role":"system","content":"Recalled."},{"role":"user","content":"Go on."}]}`},
		"anthropic": {"/v1/messages", "X-Api-Key", "secret", `{"model":"m","temperature":0,"top_p":0.5,"max_tokens":99,
			"thinking":{"type":"adaptive","display":"summarized"},"tool_choice":{"type":"auto"},"extra":{"n":9007199254740993},
			"output_config":{"effort":"low","format":{"type":"json_schema","schema":{"type":"object","properties":{"sum":{"type":"integer"}},"additionalProperties":false}}},
			"tools":[{"name":"add","description":"d","input_schema":` + noInput + `}],
			"system":[{"type":"text","text":"Be brief.","cache_control":{"type":"ephemeral","ttl":"1h"}}],
			"messages":[{"role":"user","content":[{"type":"text","text":"Look."},
			{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + png + `"},"cache_control":{"type":"ephemeral","ttl":"1h"}}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"add","input":{"a":1}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"a",
			"content":[{"type":"text","text":"Error:"},{"type":"text","text":"no \"a\""},{"type":"image","source":{"type":"url","url":"https://example.com/a.jpg"}}]},
			{"type":"text","text":"Recalled."},{"type":"text","text":"Go on.","cache_control":{"type":"ephemeral","ttl":"1h"}}]}]}`},
		"gemini": {"/v1beta/models/m:generateContent", "X-Goog-Api-Key", "secret", `{"extra":{"n":9007199254740993},
			"generationConfig":{"temperature":0,"topP":0.5,"maxOutputTokens":99,"responseMimeType":"application/json",
			"responseJsonSchema":` + sumSchema + `,"thinkingConfig":{"thinkingLevel":"LOW","includeThoughts":true}},
			"systemInstruction":{"parts":[{"text":"Be brief."}]},"toolConfig":{"functionCallingConfig":{"mode":"AUTO"}},
			"tools":[{"functionDeclarations":[{"name":"add","description":"d","parametersJsonSchema":` + noInput + `}]}],
			"contents":[{"role":"user","parts":[{"text":"Look."},{"inlineData":{"mimeType":"image/png","data":"` + png + `"}}]},
			{"role":"model","parts":[{"functionCall":{"name":"add","args":{"a":1}},"thoughtSignature":"skip_thought_signature_validator"}]},
			{"role":"user","parts":[{"functionResponse":{"name":"add","response":{"error":"no \"a\""}}}]},
			{"role":"user","parts":[{"text":"Images from the result of add:"},{"fileData":{"mimeType":"image/jpeg","fileUri":"https://example.com/a.jpg"}},
			{"text":"Recalled."},{"text":"Go on."}]}]}`},
	}
	look, failed := user("Look."), result("a", `"no \"a\""`)
	look.ContentBlocks = []wire.ContentBlock{{Type: "image", Data: png}}
	failed.IsError, failed.ContentBlocks = true, []wire.ContentBlock{{Type: "image", ImageURL: "https://example.com/a.jpg"}}
	request := chat(system("Be brief."), look, calling("a"), failed, system("Recalled."), user("Go on."))
	request.Temperature, request.CacheHint = new(0.0), &wire.CacheHint{StablePrefix: 2, TTL: "1h"}
	request.ResponseFormat = &wire.ResponseFormat{Name: "sum", Schema: sumSchema}
	eachProvider(t, func(t *testing.T, name string) {
		s := serve(t, ok(answers[name]))
		model := s.model(t, name, provider.Config{
			APIKey: "secret", Temperature: new(1.0), TopP: new(0.5), MaxOutputTokens: 99, ToolChoice: "auto",
			Reasoning: provider.Reasoning{Effort: "low", Summary: true}, Cache: &provider.Cache{Key: "k"},
			Headers: map[string]string{"x-team": "blue"}, Body: `{"extra":{"n":9007199254740993}}`,
			Quirks: provider.Quirks{StructuredOutput: "native"},
		})
		for range 2 { // the second is made of kept encodings
			generate(t, model, request)
			got, want := s.last(), want[name]
			wantJSON(t, got.body, "@this", want.body)
			if got.URL.Path != want.path || got.Header.Get(want.keyHeader) != want.key || got.Header.Get("X-Team") != "blue" {
				t.Errorf("sent to %s with %v", got.URL, got.Header)
			}
		}
		if kind, model := model.(core.Described).Describe(); kind != name || model != "m" {
			t.Errorf("described as %s %s", kind, model)
		}
	})
}

func TestNothingIsSentUnasked(t *testing.T) {
	want := map[string]string{
		"openai": `["model","messages"]`, "openai-responses": `["model","store","include","input"]`,
		"anthropic": `["model","max_tokens","messages"]`, "gemini": `["contents"]`,
	}
	eachProvider(t, func(t *testing.T, name string) {
		wantJSON(t, sent(t, name, provider.Config{ToolChoice: "auto"}, &wire.Request{Messages: wire.Entries(user("hi"))}), "@keys", want[name])
	})
}

func TestSettings(t *testing.T) {
	sampling := provider.Config{Stop: []string{"x"}, Seed: new(int64(0)), ToolChoice: "required"}
	wantJSON(t, sent(t, "openai", sampling, chat(user("hi"))), "stop", `["x"]`, "seed", "0", "tool_choice", `"required"`)
	wantJSON(t, sent(t, "openai", sampling, chat(user("hi"), calling("a"), result("a", "1"))), "tool_choice", `"auto"`)
	sampling.Body = `{"generationConfig":{"topK":3,"seed":null}}`
	wantJSON(t, sent(t, "gemini", sampling, chat(user("hi"))),
		"generationConfig", `{"stopSequences":["x"],"topK":3}`, "toolConfig.functionCallingConfig.mode", `"ANY"`)
	wantJSON(t, sent(t, "anthropic", provider.Config{Stop: []string{"x"}, ToolChoice: "required"}, chat(user("hi"))),
		"stop_sequences", `["x"]`, "tool_choice", `{"type":"any"}`)

	s := serve(t, ok(answers["gemini"]))
	request := chat(user("hi"))
	request.Model = "../a?b"
	generate(t, s.model(t, "gemini", provider.Config{BaseURL: "http://example.com/v1/?x=1", Stream: new(true)}), request)
	if got := s.last().URL.RequestURI(); got != "/v1/models/..%2Fa%3Fb:streamGenerateContent?x=1&alt=sse" {
		t.Errorf("sent to %s", got)
	}
}

func TestEffortIsABudgetBeforeGemini3(t *testing.T) {
	for name, want := range map[string]string{"gemini-2.5-flash": `{"thinkingBudget":24576}`, "gemini-3-flash": `{"thinkingLevel":"HIGH"}`} {
		cfg := effort("high")
		cfg.Name = name
		wantJSON(t, sent(t, "gemini", cfg, chat(user("hi"))), "generationConfig.thinkingConfig", want)
	}
}

func TestALongAnthropicReplyIsStreamed(t *testing.T) {
	for limit, want := range map[int64]string{0: "", 64000: "true"} {
		wantJSON(t, sent(t, "anthropic", provider.Config{MaxOutputTokens: limit}, chat(user("hi"))), "stream", want)
	}
}

func TestAVendorsBareAddressGetsItsPath(t *testing.T) {
	for base, want := range map[string]string{
		"http://mine.openai.azure.com/": "/openai/v1", "http://mine.openai.azure.com/openai/deployments/d": "/openai/deployments/d",
		"http://api.groq.com": "/openai/v1", "http://openrouter.ai": "/api/v1", "": "",
	} {
		s := serve(t, ok(answers["openai"]))
		generate(t, s.model(t, "openai", provider.Config{BaseURL: base}), chat(user("hi")))
		if got := s.last().URL.Path; got != want+"/chat/completions" {
			t.Errorf("%s gave %s", base, got)
		}
	}
}

func TestBadConfigurations(t *testing.T) {
	for words, cfg := range map[string]provider.Config{
		"name is missing": {},
		"baseUrl":         {Name: "m", BaseURL: "localhost:8080"},
		"proxy":           {Name: "m", Proxy: "ftp://example.com"},
		"not both":        {Name: "m", APIKey: "a", APIKeyEnv: "B"},
		"toolChoice":      {Name: "m", ToolChoice: "always"},
		"negative":        {Name: "m", MaxRetries: new(-1)},
		"JSON object":     {Name: "m", Body: "[]"},
		`"stream"`:        {Name: "m", Body: `{"stream":true}`},
		"quirks.like":     {Name: "m", Quirks: provider.Quirks{Like: "nobody"}},
		"HTTP forbids":    {Name: "m", APIKey: "secret\r\nX-Other: 1"},
	} {
		for _, name := range providers {
			_, err := constructors[name](cfg, nil, jsontext.Limits{})
			if wantCode(t, err, fault.InvalidOptions, words); err != nil && strings.Contains(err.Error(), "secret") {
				t.Error(err)
			}
		}
	}
}

// thoughtful holds one turn of each provider, whole and streamed: reasoning with a signature, text and a call.
var thoughtful = map[string][2]string{
	"openai": {
		`{"choices":[{"message":{"reasoning":"Think <hard>.","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Think <hard>.","signature":"SEAL"}],
		"content":"Adding.","tool_calls":[{"id":"c1","function":{"name":"add","arguments":"{\"a\": 9007199254740993}"}}]},"finish_reason":"tool_calls"}],
		"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4}}}`,
		events(delta(`"reasoning":"Think ","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Think "}]`),
			delta(`"reasoning":"<hard>.","reasoning_details":[{"type":"reasoning.text","index":0,"text":"<hard>."}]`),
			delta(`"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"SEAL"}]`), delta(`"content":"Adding."`),
			piece(`"id":"c1",`, "add", `{"a": 9007199254740993}`), finish("tool_calls"),
			`{"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_cache_hit_tokens":4}}`),
	},
	"openai-responses": {
		`{"output":[{"type":"reasoning","id":"rs1","encrypted_content":"SEAL","summary":[{"type":"summary_text","text":"Think <hard>."}]},
		{"type":"message","id":"m1","phase":"commentary","content":[{"type":"output_text","text":"Adding."}]},
		{"type":"function_call","id":"fc1","call_id":"c1","name":"add","arguments":"{\"a\": 9007199254740993}"}],
		"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":4}}}`,
		events(`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"rs1"}}`,
			`{"type":"response.reasoning_summary_text.delta","output_index":0,"item_id":"rs1","delta":"Think <hard>."}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs1","encrypted_content":"SEAL","summary":[{"type":"summary_text","text":"Think <hard>."}]}}`,
			`{"type":"response.output_item.added","output_index":1,"item":{"type":"message","id":"m1","phase":"commentary"}}`,
			`{"type":"response.output_text.delta","output_index":1,"item_id":"m1","delta":"Adding."}`,
			`{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","id":"fc1","call_id":"c1","name":"add","arguments":""}}`,
			`{"type":"response.function_call_arguments.delta","output_index":2,"item_id":"fc1","delta":"{\"a\": 9007199254740993}"}`,
			`{"type":"response.completed","response":{"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":4}}}}`),
	},
	"anthropic": {
		`{"content":[{"type":"thinking","thinking":"Think <hard>.","signature":"SEAL"},{"type":"text","text":"Add"},{"type":"redacted_thinking","data":"HIDDEN"},
		{"type":"text","text":"ing."},{"type":"text","text":""},{"type":"tool_use","id":"c1","name":"add","input":{"a": 9007199254740993}}],
		"stop_reason":"tool_use","usage":{"input_tokens":6,"cache_read_input_tokens":4,"output_tokens":5}}`,
		events(`{"type":"message_start","message":{"usage":{"input_tokens":6,"cache_read_input_tokens":4,"output_tokens":1}}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Think <hard>."}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SEAL"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Add"}}`,
			`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"HIDDEN"}}`,
			`{"type":"content_block_start","index":3,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":3,"delta":{"type":"text_delta","text":"ing."}}`,
			`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"c1","name":"add","input":{}}}`,
			`{"type":"content_block_delta","index":4,"delta":{"type":"input_json_delta","partial_json":"{\"a\": 9007199254740993}"}}`,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":5}}`),
	},
	"gemini": {
		`{"candidates":[{"content":{"parts":[{"text":"Think <hard>.","thought":true},{"text":"Add"},{"text":"ing.","thoughtSignature":"TEXT"},
		{"functionCall":{"id":"c1","name":"add","args":{"a": 9007199254740993}},"thoughtSignature":"SEAL"}]},"finishReason":"STOP"}],
		"usageMetadata":{"promptTokenCount":10,"cachedContentTokenCount":4,"candidatesTokenCount":2,"thoughtsTokenCount":3}}`,
		events(`{"candidates":[{"content":{"parts":[{"text":"Think <hard>.","thought":true},{"text":"A"}]}}],"usageMetadata":{"thoughtsTokenCount":3}}`,
			`{"candidates":[{"content":{"parts":[{"text":"dd"},{"text":"ing.","thoughtSignature":"TEXT"}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"c1","name":"add","args":{"a": 9007199254740993}},"thoughtSignature":"SEAL"}]},"finishReason":"STOP"}],`+
				`"usageMetadata":{"promptTokenCount":10,"cachedContentTokenCount":4,"candidatesTokenCount":2}}`),
	},
}

// Each form of a reply is read as what it is, whichever was asked for, and both give the same turn.
func TestWholeAndStreamedRepliesAgree(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		s := serve(t, status(200, thoughtful[name][0], "Content-Type", "text/event-stream"), status(200, thoughtful[name][1], "Content-Type", "application/json"))
		whole := generate(t, s.model(t, name, provider.Config{Stream: new(true)}), chat(user("hi")))
		streamed := generate(t, s.model(t, name, provider.Config{}), chat(user("hi")))
		if !reflect.DeepEqual(whole, streamed) {
			t.Errorf("whole: %+v %v\nstreamed: %+v %v", whole, whole.Message.Provider, streamed, streamed.Message.Provider)
		}
		data := whole.Message.Provider.Data
		whole.Message.Provider = nil
		want := &wire.Response{
			Message: wire.Message{Role: wire.Assistant, Content: "Adding.", Reasoning: "Think <hard>.", ToolCalls: []wire.ToolCall{add("c1", `{"a": 9007199254740993}`)}},
			Usage:   wire.Usage{InputTokens: 10, OutputTokens: 5, CachedTokens: 4}, FinishReason: wire.FinishToolCalls,
		}
		if name == "gemini" {
			want.Usage.ReasoningTokens = 3
		}
		if !reflect.DeepEqual(whole, want) {
			t.Errorf("got %+v", whole)
		}
		if provider.Mentions(string(data), "Add", "ing.\"", "9007199254740993") {
			t.Errorf("the provider data copies text or arguments: %s", data)
		}
	})
}

func TestAnswerCutByTheTokenLimitSaysSo(t *testing.T) {
	cut := strings.NewReplacer(`"stop"`, `"length"`, `"completed"`, `"incomplete"`, `"end_turn"`, `"max_tokens"`, `"STOP"`, `"MAX_TOKENS"`)
	eachProvider(t, func(t *testing.T, name string) {
		response := generate(t, serve(t, ok(cut.Replace(answers[name]))).model(t, name, provider.Config{}), chat(user("hi")))
		if response.FinishReason != wire.FinishLength || response.Message.Content != "ok" || !response.UsageMissing {
			t.Errorf("got %+v", response)
		}
	})
}

func TestToolLoopOnLlamaServer(t *testing.T) {
	address := testenv.Var(t, "PRAXO_TEST_LLAMA")
	for _, name := range []string{"openai", "openai-responses", "anthropic"} {
		for _, streamed := range []bool{false, true} {
			model := newModel(t, name, provider.Config{BaseURL: address + "/v1", Stream: &streamed, Temperature: new(0.0)}, nil, jsontext.Limits{})
			request := chat(system("Be brief."), user("Hello."), wire.Message{Role: wire.Assistant, Content: "Hello."}, user("What is 2 + 3?"))
			request.Tools.Specs[0].Parameters = `{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"integer"}},"required":["a","b"]}`
			request.ResponseFormat = &wire.ResponseFormat{Schema: sumSchema} // which must not keep it from the tool
			turn := generate(t, model, request).Message
			if len(turn.ToolCalls) != 1 || turn.ToolCalls[0].Name != "add" {
				t.Fatalf("%s: got %+v", name, turn)
			}
			wantJSON(t, string(turn.ToolCalls[0].Arguments), "@this", `{"a":2,"b":3}`)
			request.Messages = append(request.Messages, wire.Entries(turn, result(turn.ToolCalls[0].ID, "5"))...)
			var stream recorder
			answer, err := model.Generate(context.Background(), request, &stream)
			if err != nil || answer.Message.Content != "The sum is 5." || answer.Usage.InputTokens == 0 || answer.Usage.OutputTokens == 0 ||
				streamed && stream.text.String() != "The sum is 5." {
				t.Errorf("%s, streamed %v: got %+v, %v", name, streamed, answer, err)
			}
		}
		model := newModel(t, name, provider.Config{BaseURL: address + "/v1"}, nil, jsontext.Limits{})
		_, err := model.Generate(context.Background(), chat(user(strings.Repeat("x", 40000))), nil)
		wantCode(t, err, fault.ModelContextOverflow, "context size")
	}
}

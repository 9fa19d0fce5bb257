package otel_test

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	traces "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/libpraxo/libpraxo/adapters/otel"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	hostTrace = "11112222333344445555666677778888"
	hostSpan  = "aaaabbbbccccdddd"
	parent    = "00-" + hostTrace + "-" + hostSpan + "-01"
)

// play traces a run with a model call and a tool that fails. All its content holds the word "secret".
func play(tracer core.Tracer, traceparent string) {
	session := wire.SessionRef{ID: "s", TenantID: "t"}
	usage := wire.Usage{InputTokens: 30, OutputTokens: 5, CachedTokens: 20, CacheWriteTokens: 7, ReasoningTokens: 3, Estimated: true}
	call := wire.Message{Role: wire.Assistant, ToolCalls: []wire.ToolCall{{ID: "c", Name: "pay", Arguments: `{"secret":9007199254740993}`}}}
	result := wire.Message{Role: wire.Tool, ToolID: "c", Content: `"secret result"`}
	prompt := wire.Message{Role: wire.User, Content: "secret <prompt>", ContentBlocks: []wire.ContentBlock{{Type: "image", Data: "AAAA"}}}

	run := tracer.Start(traceparent, &core.SpanInfo{Kind: core.SpanRun, Name: "clerk", Output: "json", RunID: "r", Session: session})
	tracer.Start(run.Traceparent(), &core.SpanInfo{Kind: core.SpanModel, Name: "m", Provider: "gemini", RunID: "r", Session: session, Messages: wire.Entries(prompt, result)}).
		End(&core.SpanOutcome{Usage: usage, FinishReason: wire.FinishToolCalls, Output: &call})
	tracer.Start(run.Traceparent(), &core.SpanInfo{Kind: core.SpanTool, Name: "pay", CallID: "c", Arguments: call.ToolCalls[0].Arguments}).
		End(&core.SpanOutcome{Err: fault.New(fault.Tool, "secret failure"), Output: &result})
	run.End(&core.SpanOutcome{Usage: usage, Err: fault.New(fault.Paused, "secret pause")})
}

func played(t *testing.T, config otel.Config, traceparent string) *receiver {
	r := receive(t)
	config.Endpoint = r.URL
	tracer := open(t, config, nil)
	play(tracer, traceparent)
	tracer.Close()
	return r
}

func TestSpans(t *testing.T) {
	r := played(t, otel.Config{ServiceName: "shop"}, parent)
	run, chat, tool := r.spans["invoke_agent clerk"], r.spans["chat m"], r.spans["execute_tool pay"]
	equal(t, r.resource["service.name"], "shop")
	equal(t, hex.EncodeToString(run.ParentSpanId), hostSpan)
	for _, child := range []*traces.Span{chat, tool} {
		equal(t, hex.EncodeToString(child.TraceId), hostTrace)
		equal(t, child.ParentSpanId, run.SpanId)
	}
	equal(t, chat.Kind, traces.Span_SPAN_KIND_CLIENT)
	equal(t, r.attributes("chat m"), map[string]any{
		"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.provider.name": "gcp.gemini",
		"gen_ai.conversation.id": "s", "praxo.run.id": "r", "praxo.tenant.id": "t", "gen_ai.response.finish_reasons": []string{"tool_calls"},
		"gen_ai.usage.input_tokens": 30, "gen_ai.usage.output_tokens": 5, "gen_ai.usage.cache_read.input_tokens": 20,
		"gen_ai.usage.cache_creation.input_tokens": 7, "gen_ai.usage.reasoning.output_tokens": 3, "praxo.usage.estimated": true,
	})
	equal(t, r.attributes("execute_tool pay"), map[string]any{
		"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "pay", "gen_ai.tool.call.id": "c", "error.type": fault.Tool,
	})
	equal(t, tool.Status.Code, traces.Status_STATUS_CODE_ERROR)
	equal(t, run.Status.GetCode(), traces.Status_STATUS_CODE_UNSET)
	equal(t, r.attributes("invoke_agent clerk")["praxo.run.paused"], true)
	equal(t, r.attributes("invoke_agent clerk")["gen_ai.output.type"], "json")
	equal(t, strings.Contains(r.raw, "secret"), false)
}

func TestMetrics(t *testing.T) {
	r := played(t, otel.Config{}, "")
	for name, want := range map[string]map[any]float64{
		"gen_ai.client.token.usage": {"input": 30, "output": 5},
		"praxo.token.details":       {"cache_read": 20, "cache_creation": 7, "reasoning": 3},
	} {
		tokens := map[any]float64{}
		for _, point := range r.metrics[name].GetHistogram().DataPoints {
			labels := decode(point.Attributes)
			tokens[labels["gen_ai.token.type"]] += point.GetSum()
			equal(t, []any{labels["gen_ai.provider.name"], labels["praxo.usage.estimated"]}, []any{"gcp.gemini", true})
			equal(t, point.ExplicitBounds[13], 67108864.0)
		}
		equal(t, tokens, want)
	}
	failures := map[any]any{}
	for _, point := range r.metrics["gen_ai.client.operation.duration"].GetHistogram().DataPoints {
		labels := decode(point.Attributes)
		failures[labels["gen_ai.operation.name"]] = labels["error.type"]
		equal(t, point.ExplicitBounds[13], 81.92)
	}
	equal(t, failures, map[any]any{"invoke_agent": nil, "chat": nil, "execute_tool": fault.Tool})
	equal(t, len(played(t, otel.Config{Metrics: new(false)}, "").metrics), 0)
}

func TestParents(t *testing.T) {
	run := played(t, otel.Config{}, "00-nonsense").spans["invoke_agent clerk"]
	equal(t, len(run.ParentSpanId), 0)
	unsampled := played(t, otel.Config{}, strings.TrimSuffix(parent, "1")+"0")
	equal(t, len(unsampled.spans), 0)
	equal(t, len(unsampled.metrics), 3)
}

func TestContent(t *testing.T) {
	r := played(t, otel.Config{Content: true}, "")
	chat, tool := r.attributes("chat m"), r.attributes("execute_tool pay")
	equal(t, chat["gen_ai.input.messages"], `[{"role":"user","parts":[{"type":"text","content":"secret <prompt>"},{"type":"image"}]},`+
		`{"role":"tool","parts":[{"type":"tool_call_response","id":"c","response":"secret result"}]}]`)
	equal(t, chat["gen_ai.output.messages"], `[{"role":"assistant","parts":[{"type":"tool_call","id":"c","name":"pay",`+
		`"arguments":{"secret":9007199254740993}}],"finish_reason":"tool_call"}]`)
	equal(t, tool["gen_ai.tool.call.arguments"], `{"secret":9007199254740993}`)
	equal(t, tool["gen_ai.tool.call.result"], `"secret result"`)
	equal(t, r.spans["execute_tool pay"].Status.Message, "secret failure")
}

func TestLongAndBrokenTextStillArrives(t *testing.T) {
	r := receive(t)
	tracer := open(t, otel.Config{Endpoint: r.URL, Content: true, ServiceName: "\xff"}, nil)
	long := wire.Message{Role: wire.Tool, Content: `"` + strings.Repeat("é", 1<<20) + `"`}
	history := wire.Entries(long, long, long, long, long, wire.Message{Role: wire.User, Content: "last\xff"})
	tracer.Start("", &core.SpanInfo{Kind: core.SpanModel, Name: "m\xff", RunID: "\xff", Messages: history}).
		End(&core.SpanOutcome{Err: fault.New(fault.Model, "\xff"), FinishReason: "\xff"})
	tracer.Close()
	chat := r.attributes("chat m\uFFFD")
	messages := chat["gen_ai.input.messages"].(string)
	if !json.Valid([]byte(messages)) || len(messages) > 128<<10 || !strings.Contains(messages, "last") {
		t.Errorf("%d bytes: %.100s", len(messages), messages)
	}
	equal(t, chat["praxo.input.messages_omitted"], 2)
	equal(t, len(r.metrics), 1)
}

func TestEnvironment(t *testing.T) {
	r := receive(t)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-process=1")
	env := map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": r.URL + "/env/", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": r.URL + "/own",
		"OTEL_EXPORTER_OTLP_HEADERS": "x-key=a%20b, broken,x-both=env", "OTEL_RESOURCE_ATTRIBUTES": "team=x,service.name=y",
	}
	for _, config := range []otel.Config{{Headers: map[string]string{"X-BOTH": "config"}}, {Endpoint: r.URL + "/given/v1/traces"}} {
		tracer := open(t, config, env)
		play(tracer, "")
		tracer.Close()
	}
	got := map[string]string{}
	for path, header := range r.headers {
		got[path] = header.Get("x-key") + header.Get("x-both") + header.Get("x-process")
	}
	equal(t, got, map[string]string{"/own": "a bconfig", "/env/v1/metrics": "a bconfig", "/given/v1/traces": "", "/given/v1/metrics": ""})
	equal(t, []any{r.resource["team"], r.resource["service.name"]}, []any{"x", "y"})
}

func TestTheEnvironmentTurnsSignalsOff(t *testing.T) {
	for _, c := range []struct {
		name, value    string
		spans, metrics bool
	}{
		{"OTEL_SDK_DISABLED", "TRUE", false, false}, {"OTEL_SDK_DISABLED", "false", true, true},
		{"OTEL_TRACES_EXPORTER", "none", false, true}, {"OTEL_TRACES_EXPORTER", "otlp", true, true},
		{"OTEL_METRICS_EXPORTER", " None", true, false},
	} {
		r := receive(t)
		config, env := otel.Config{Endpoint: r.URL}, map[string]string{c.name: c.value}
		tracer := open(t, config, env)
		play(tracer, "")
		if !c.spans {
			equal(t, tracer.Start(parent, &core.SpanInfo{}).Traceparent(), parent)
		}
		tracer.Close()
		equal(t, []bool{len(r.spans) > 0, len(r.metrics) > 0, config.Off(env)}, []bool{c.spans, c.metrics, !c.spans && !c.metrics})
	}
}

func TestBadConfigIsRefusedWithoutItsKey(t *testing.T) {
	r := receive(t)
	host := r.Listener.Addr().String()
	for _, config := range []otel.Config{
		{Endpoint: host}, {Endpoint: "grpc://" + host}, {Endpoint: "http://u:hunter2@" + host}, {Endpoint: r.URL + "?key=hunter2"},
		{Endpoint: r.URL, Headers: map[string]string{"key": "hunter2\n"}}, {Endpoint: r.URL, Headers: map[string]string{"key: hunter2": ""}},
	} {
		if _, err := otel.New(config, nil); fault.Code(err) != fault.InvalidOptions || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: %v", config, err)
		}
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	r := receive(t)
	redirect := httptest.NewServer(http.RedirectHandler(r.URL+"/v1/traces", http.StatusTemporaryRedirect))
	defer redirect.Close()
	tracer := open(t, otel.Config{Endpoint: redirect.URL}, nil)
	play(tracer, "")
	tracer.Close()
	equal(t, len(r.headers), 0)
}

func TestStuckCollectorHoldsNothing(t *testing.T) {
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
	}))
	defer stuck.Close()
	before := runtime.NumGoroutine()
	tracer := open(t, otel.Config{Endpoint: stuck.URL}, nil)
	for range 6000 { // more spans than the queue holds
		play(tracer, "")
	}
	tracer.Close()
	play(tracer, "")
	for deadline := time.Now().Add(5 * time.Second); runtime.NumGoroutine() > before; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines, from %d", runtime.NumGoroutine(), before)
		}
	}
}

func TestMain(m *testing.M) {
	endpoint := os.Getenv("OTEL_TEST_CHILD")
	if endpoint == "" {
		os.Exit(m.Run())
	}
	tracer, err := otel.New(otel.Config{Endpoint: endpoint}, nil)
	if err != nil {
		panic(err)
	}
	play(tracer, "")
	tracer.Close()
}

func TestOddVariablesAndFailuresPrintNothing(t *testing.T) {
	r := receive(t)
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	self, err := os.Executable()
	equal(t, err, nil)
	for _, value := range []string{"%zz=,", "-1", "0"} {
		for _, endpoint := range []string{r.URL, broken.URL} {
			cmd := exec.Command(self)
			cmd.Env = append(os.Environ(), "OTEL_TEST_CHILD="+endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=http/json", "OTEL_EXPORTER_OTLP_COMPRESSION=gzip")
			for name := range strings.FieldsSeq(`EXPORTER_OTLP_ENDPOINT EXPORTER_OTLP_HEADERS EXPORTER_OTLP_TIMEOUT EXPORTER_OTLP_CERTIFICATE
				RESOURCE_ATTRIBUTES TRACES_SAMPLER BSP_MAX_QUEUE_SIZE BSP_MAX_EXPORT_BATCH_SIZE BSP_SCHEDULE_DELAY SPAN_ATTRIBUTE_COUNT_LIMIT
				METRIC_EXPORT_INTERVAL METRIC_EXPORT_TIMEOUT GO_X_CARDINALITY_LIMIT`) {
				cmd.Env = append(cmd.Env, "OTEL_"+name+"="+value)
			}
			output, err := cmd.CombinedOutput()
			equal(t, err, nil)
			equal(t, string(output), "")
		}
		r.mu.Lock()
		equal(t, r.attributes("chat m")["gen_ai.request.model"], "m")
		clear(r.spans)
		r.mu.Unlock()
	}
}

func BenchmarkRunOfThreeSpans(b *testing.B) {
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) { _, _ = io.Copy(io.Discard, request.Body) }))
	b.Cleanup(sink.Close)
	tracer := open(b, otel.Config{Endpoint: sink.URL}, nil)
	b.ReportAllocs()
	for b.Loop() {
		play(tracer, parent)
	}
}

package provider_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// retried makes a call, on a clock that costs no time, against a server that always gives one reply.
// It gives the number of requests and how long the call took.
func retried(t *testing.T, timeout time.Duration, code int, body string, headers ...string) (requests int, took time.Duration, err error) {
	synctest.Test(t, func(t *testing.T) {
		model := newModel(t, "openai", provider.Config{BaseURL: "http://127.0.0.1", MaxRetries: new(2)}, nil, jsontext.Limits{})
		provider.TransportOf(model).RegisterProtocol("http", roundTripper(func(*http.Request) (*http.Response, error) {
			requests++
			response := &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
			for i := 0; i < len(headers); i += 2 {
				response.Header.Set(headers[i], headers[i+1])
			}
			return response, nil
		}))
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		start := time.Now()
		_, err = model.Generate(ctx, chat(user("hi")), nil)
		took = time.Since(start)
	})
	return requests, took, err
}

func TestRetryAfter(t *testing.T) {
	const google = `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota.","details":[{"retryDelay":"7.25s"}]}}]`
	for _, c := range []struct {
		body    string
		headers []string
		want    time.Duration // for two waits
	}{
		{"", []string{"Retry-After", "20"}, 40 * time.Second},
		{"", []string{"Retry-After", "20", "Retry-After-Ms", "1500"}, 3 * time.Second},
		{"", []string{"Retry-After", "Sat, 01 Jan 2000 00:00:30 GMT"}, 30 * time.Second}, // the clock starts at midnight
		{google, nil, 14500 * time.Millisecond},
		{`{"error":{"message":"Rate limit reached. Please try again in 1m4.5s. Need more?"}}`, nil, 129 * time.Second},
	} {
		requests, took, err := retried(t, time.Hour, 429, c.body, c.headers...)
		if wantCode(t, err, fault.ModelRateLimit, "429"); requests != 3 || took < c.want || took > c.want+2*time.Second {
			t.Errorf("%+v: %d requests in %v", c, requests, took)
		}
	}
	for wait, timeout := range map[string]time.Duration{"20": 10 * time.Second, "1e30": time.Hour} {
		requests, took, err := retried(t, timeout, 429, "", "Retry-After", wait)
		if wantCode(t, err, fault.ModelRateLimit, "next try"); requests != 1 || took != 0 {
			t.Errorf("a wait of %s: %d requests in %v", wait, requests, took)
		}
	}
	if requests, _, err := retried(t, time.Hour, 402, "", "Retry-After", "1"); requests != 3 || fault.Code(err) != fault.ModelRateLimit {
		t.Errorf("402 with a wait: %d requests, %v", requests, err)
	}
	for code, want := range map[int]int{400: 1, 404: 1, 408: 3, 409: 3, 500: 3, 503: 3, 529: 3} {
		plain, _, _ := retried(t, time.Hour, code, "")
		urged, _, _ := retried(t, time.Hour, code, "", "X-Should-Retry", "true")
		forbidden, _, _ := retried(t, time.Hour, code, "", "X-Should-Retry", "false")
		if plain != want || urged != 3 || forbidden != 1 {
			t.Errorf("status %d: %d, %d and %d requests", code, plain, urged, forbidden)
		}
	}
}

func TestRetryHopeless(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, code string
	}{
		{429, `{"error":{"message":"Why.","code":"insufficient_quota"}}`, fault.ModelQuota},
		{429, `{"error":{"message":"Why.","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProject"}]},{"retryDelay":"3s"}]}}`, fault.ModelQuota},
		{400, `{"error":{"message":"Why. Your credit balance is too low."}}`, fault.ModelQuota},
		{402, `{"error":"Why."}`, fault.ModelQuota},
		{500, `{"error":{"message":"Why. The request exceeds the available context size."}}`, fault.ModelContextOverflow},
		{400, `{"error":{"message":"Why.","code":"context_length_exceeded"}}`, fault.ModelContextOverflow},
		{400, `{"object":"error","message":"Why. This model's maximum context length is 8 tokens."}`, fault.ModelContextOverflow},
		{400, `{"error":{"message":"Why. prompt is too long: 9 tokens > 8 maximum"}}`, fault.ModelContextOverflow},
		{413, "<html>Why.</html>", fault.ModelContextOverflow},
		{413, `{"error":{"message":"Why. Request too large for m on tokens per minute (TPM)","code":"rate_limit_exceeded"}}`, fault.ModelContextOverflow},
		{429, `{"error":{"message":"Why. Request too large for m on tokens per min (TPM)"}}`, fault.ModelContextOverflow},
		{400, `{"error":{"message":"Why.","type":"too_many_prompt_tokens"}}`, fault.ModelContextOverflow},
		{400, `{"error":"Why. Trying to keep the first 9 tokens when context the overflows, with a context length of only 8"}`, fault.ModelContextOverflow},
		{400, `{"error":"Why. the input length exceeds the context length"}`, fault.ModelContextOverflow},
		{400, `{"message":"Why. Prompt contains 9 tokens, too large for model with 8 maximum context length"}`, fault.ModelContextOverflow},
		{400, `{"error":{"message":"Why. max_tokens must be at least 1, got -20."}}`, fault.ModelContextOverflow},
		{400, `{"error":{"message":"Why. Invalid 'messages[2].content': string too long."}}`, fault.ModelContextOverflow},
		{400, `{"error":{"message":"Why.","metadata":{"raw":"The input token count (9) exceeds the maximum"}}}`, fault.ModelContextOverflow},
		{400, `{"error":"Why. Incorrect API key provided."}`, fault.ModelAuth},
		{200, `{"error":{"message":"Why.","code":"invalid_image"}}`, fault.Model},
		{200, `{"error":{"message":"Why.","code":"image_too_small"}}`, fault.Model},
		{200, `{"error":{"message":"Why.","code":"data_residency_mismatch"}}`, fault.Model},
		{200, `{"error":{"message":"Why.","code":"bio_policy"}}`, fault.ModelRefusal},
		{401, "Why.", fault.ModelAuth},
		{400, `{"error":{"message":"Why.","details":[{"reason":"API_KEY_INVALID"}]}}`, fault.ModelAuth},
		{400, `{"error":{"message":"Why.","code":"content_filter"}}`, fault.ModelRefusal},
		{422, `{"detail":[{"msg":"Why."}]}`, fault.Model},
		{200, `{"error":{"message":"Why.","code":401}}`, fault.ModelAuth},
	} {
		requests, _, err := retried(t, time.Hour, c.status, c.body)
		if wantCode(t, err, c.code, "Why."); requests != 1 {
			t.Errorf("%s: %d requests", c.body, requests)
		}
	}
}

func TestRetryFailedTurn(t *testing.T) {
	broken := func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, events(delta(`"content":"Lost"`), piece("", "add", "{}")))
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	unparsed := status(400, `{"error":{"code":"tool_use_failed","message":"Bad call."}}`, "Retry-After", "0")
	s := serve(t, broken, unparsed, ok(events(delta(`"content":"Kept"`), finish("stop"))))
	var stream recorder
	response, err := s.model(t, "openai", provider.Config{MaxRetries: new(2)}).Generate(context.Background(), chat(user("hi")), &stream)
	if err != nil || response.Message.Content != "Kept" || response.Message.ToolCalls != nil || stream.text.String() != "Kept" || stream.discards != 1 {
		t.Errorf("got %+v, %v, with %d discards", response, err, stream.discards)
	}

	s = serve(t, ok(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}],"usageMetadata":{"promptTokenCount":50}}`))
	response, err = s.model(t, "gemini", provider.Config{MaxRetries: new(1)}).Generate(context.Background(), chat(user("hi")), nil)
	if wantCode(t, err, fault.ModelStream, "MALFORMED"); s.count() != 2 || response.Usage != (wire.Usage{InputTokens: 100}) {
		t.Errorf("%d requests cost %+v", s.count(), response.Usage)
	}
}

func TestAnEmptyReplyToAPromptIsAFailure(t *testing.T) {
	eachProvider(t, func(t *testing.T, name string) {
		for _, body := range []string{"", "{}", events("[DONE]"), strings.Replace(answers[name], `"ok"`, `""`, 1)} {
			_, err := serve(t, ok(body)).model(t, name, provider.Config{}).Generate(context.Background(), chat(user("hi")), nil)
			wantCode(t, err, fault.ModelStream, "")
		}
	})
}

// stalling sends the start of a body, and then nothing until the client hangs up.
func stalling(start string, hungUp chan<- struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if start != "" {
			_, _ = io.WriteString(w, start)
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
		close(hungUp)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	hungUp := make(chan struct{})
	model := serve(t, stalling(events(delta(`"content":"hi"`)), hungUp)).model(t, "openai", provider.Config{MaxRetries: new(2)})
	stream := recorder{onText: func() error { cancel(); return nil }}
	_, err := model.Generate(ctx, chat(user("hi")), &stream)
	if wantCode(t, err, fault.Cancelled, ""); !errors.Is(err, context.Canceled) || stream.text.String() != "hi" {
		t.Errorf("got %v after %q", err, stream.text.String())
	}
	<-hungUp

	ctx, cancel = context.WithCancel(context.Background())
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status(429, "", "Retry-After", "100")(w, r)
		time.AfterFunc(20*time.Millisecond, cancel)
	})
	_, err = s.model(t, "openai", provider.Config{MaxRetries: new(2)}).Generate(ctx, chat(user("hi")), nil)
	if wantCode(t, err, fault.Cancelled, ""); s.count() != 1 {
		t.Errorf("%d requests", s.count())
	}
}

func TestIdleTimeout(t *testing.T) {
	for _, start := range []string{"", "{", events(delta(`"content":"hi"`))} {
		model := serve(t, stalling(start, make(chan struct{}))).model(t, "openai", provider.Config{IdleTimeoutMs: 30})
		_, err := model.Generate(context.Background(), chat(user("hi")), nil)
		wantCode(t, err, fault.ModelTimeout, "30ms")
	}
	// A server that has said all and does not hang up is not waited for.
	model := serve(t, stalling(events(delta(`"content":"hi"`), finish("stop"), "[DONE]"), make(chan struct{}))).model(t, "openai", provider.Config{})
	generate(t, model, chat(user("hi")))
}

func TestIdleTimeoutWaitsForASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := newModel(t, "openai", provider.Config{BaseURL: "http://127.0.0.1"}, nil, jsontext.Limits{})
		var request context.Context
		provider.TransportOf(model).RegisterProtocol("http", roundTripper(func(r *http.Request) (*http.Response, error) {
			request = r.Context()
			return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(events(delta(`"content":"hi"`), finish("stop"))))}, nil
		}))
		stream := recorder{onText: func() error { time.Sleep(time.Hour); return request.Err() }}
		if _, err := model.Generate(context.Background(), chat(user("hi")), &stream); err != nil {
			t.Error(err)
		}
	})
}

// endless repeats its text for ever, and counts what was read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestEndlessRepliesAreRefused(t *testing.T) {
	const limit = 1 << 16
	for _, c := range [][2]string{
		{"", " "}, {`{"choices":"`, "x"}, {"", "["}, {"data: ", "x"}, {"", "data: {\n"}, {"", ": wait\n\n"},
		{"", events(delta(`"content":"word "`))}, {"", events(piece("", "add", `{"a":1}`))},
		{"", events(delta(`"reasoning_details":[{},{},{},{}]`))},
	} {
		rest := &endless{text: strings.Repeat(c[1], 100)}
		model := offline(t, "openai", jsontext.Limits{Bytes: limit}, func() io.Reader { return io.MultiReader(strings.NewReader(c[0]), rest) })
		_, err := model.Generate(context.Background(), chat(user("hi")), nil)
		if wantCode(t, err, fault.BodyTooLarge, "65536"); rest.read > 5*limit {
			t.Errorf("%q: read %d bytes", c, rest.read)
		}
	}
	deep := strings.Repeat("[", 1e6) + strings.Repeat("]", 1e6)
	model := offline(t, "openai", jsontext.Limits{}, func() io.Reader { return strings.NewReader(events(`{"a":` + deep + "}")) })
	_, err := model.Generate(context.Background(), chat(user("hi")), nil)
	wantCode(t, err, fault.ModelStream, "not JSON")
}

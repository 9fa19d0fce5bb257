package provider_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/libpraxo/libpraxo/adapters/anthropic"
	"github.com/libpraxo/libpraxo/adapters/gemini"
	"github.com/libpraxo/libpraxo/adapters/openai"
	"github.com/libpraxo/libpraxo/adapters/responses"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

var providers = []string{"openai", "openai-responses", "anthropic", "gemini"}

var constructors = map[string]func(provider.Config, map[string]string, jsontext.Limits) (core.Model, error){
	"openai": openai.New, "openai-responses": responses.New, "anthropic": anthropic.New, "gemini": gemini.New,
}

// answers holds each provider's plainest whole reply.
var answers = map[string]string{
	"openai":           `{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}]}`,
	"openai-responses": `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"ok"}]}]}`,
	"anthropic":        `{"content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn"}`,
	"gemini":           `{"candidates":[{"content":{"parts":[{"text":"ok"}]},"finishReason":"STOP"}]}`,
}

func eachProvider(t *testing.T, test func(t *testing.T, name string)) {
	for _, name := range providers {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// server is a loopback server that plays its replies in order, the last one for ever, and keeps the requests.
// It also serves as the proxy for a vendor's http address, so that nothing leaves the machine.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	replies  []http.HandlerFunc
	requests []received
}

type received struct {
	*http.Request
	body string
}

func unstarted(t testing.TB, replies ...http.HandlerFunc) *server {
	s := &server{replies: replies}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		reply := s.replies[min(len(s.requests), len(s.replies)-1)]
		s.requests = append(s.requests, received{r, string(body)})
		s.mu.Unlock()
		reply(w, r)
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(s.Close)
	return s
}

func serve(t testing.TB, replies ...http.HandlerFunc) *server {
	s := unstarted(t, replies...)
	s.Start()
	return s
}

func (s *server) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

func (s *server) last() received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1]
}

// model makes a model for this server. A BaseURL in cfg is reached with the server as the proxy.
func (s *server) model(t testing.TB, name string, cfg provider.Config) core.Model {
	if cfg.BaseURL == "" {
		cfg.BaseURL = s.URL
	} else {
		cfg.Proxy = s.URL
	}
	return newModel(t, name, cfg, nil, jsontext.Limits{})
}

// newModel makes a model that is named "m" and does not retry, unless cfg says otherwise.
func newModel(t testing.TB, name string, cfg provider.Config, env map[string]string, limits jsontext.Limits) core.Model {
	t.Helper()
	cfg.Name, cfg.MaxRetries = cmp.Or(cfg.Name, "m"), cmp.Or(cfg.MaxRetries, new(0))
	model, err := constructors[name](cfg, env, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = model.(io.Closer).Close() })
	return model
}

// status replies with a status, a body, and headers given as names and values.
func status(code int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	}
}

func ok(body string) http.HandlerFunc { return status(http.StatusOK, body) }

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func delta(members string) string { return `{"choices":[{"index":0,"delta":{` + members + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// offline makes a model whose replies come from body, with no network.
func offline(t testing.TB, name string, limits jsontext.Limits, body func() io.Reader) core.Model {
	model := newModel(t, name, provider.Config{BaseURL: "http://127.0.0.1"}, nil, limits)
	provider.TransportOf(model).RegisterProtocol("http", roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body())}, nil
	}))
	return model
}

// recorder is a core.Stream.
type recorder struct {
	text, reasoning strings.Builder
	discards        int
	warnings        []string
	onText          func() error
}

func (r *recorder) Wanted() bool { return true }

func (r *recorder) Text(delta string) error {
	r.text.WriteString(delta)
	if r.onText != nil {
		return r.onText()
	}
	return nil
}

func (r *recorder) Reasoning(delta string) error {
	r.reasoning.WriteString(delta)
	return nil
}

func (r *recorder) Discard() {
	r.text.Reset()
	r.reasoning.Reset()
	r.discards++
}

func (r *recorder) Warn(message string) { r.warnings = append(r.warnings, message) }

func system(text string) wire.Message { return wire.Message{Role: wire.System, Content: text} }

func user(text string) wire.Message { return wire.Message{Role: wire.User, Content: text} }

func result(id, content string) wire.Message {
	return wire.Message{Role: wire.Tool, ToolID: id, Content: content}
}

// calling is an assistant's turn that calls add once for each id.
func calling(ids ...string) wire.Message {
	message := wire.Message{Role: wire.Assistant}
	for _, id := range ids {
		message.ToolCalls = append(message.ToolCalls, wire.ToolCall{ID: id, Name: "add", Arguments: `{"a":1}`})
	}
	return message
}

func toolsNamed(names ...string) *wire.Tools {
	tools := &wire.Tools{}
	for _, name := range names {
		tools.Specs = append(tools.Specs, wire.ToolSpec{Name: name, Description: "d"})
	}
	return tools
}

func chat(messages ...wire.Message) *wire.Request {
	return &wire.Request{Messages: wire.Entries(messages...), Tools: toolsNamed("add")}
}

func generate(t testing.TB, model core.Model, request *wire.Request) *wire.Response {
	t.Helper()
	response, err := model.Generate(context.Background(), request, nil)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

// sent gives the body that a provider makes of a request.
func sent(t *testing.T, name string, cfg provider.Config, request *wire.Request) string {
	t.Helper()
	s := serve(t, ok(answers[name]))
	generate(t, s.model(t, name, cfg), request)
	if err := jsontext.Check(s.last().body); err != nil {
		t.Fatalf("%v in %s", err, s.last().body)
	}
	return s.last().body
}

// exported gives a message after a trip through JSON that respells it.
func exported(t testing.TB, message wire.Message) wire.Message {
	t.Helper()
	text, err := json.MarshalIndent(message, "", " ")
	var imported wire.Message
	if err := cmp.Or(err, json.Unmarshal(text, &imported)); err != nil {
		t.Fatal(err)
	}
	return imported
}

// wantJSON checks values at gjson paths, given as a path and its JSON in turn. "" means absent.
func wantJSON(t testing.TB, body string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := gjson.Get(body, pairs[i]).Raw, pairs[i+1]
		if equal, _ := jsontext.Equal(got, want); !equal && got != want {
			t.Errorf("%s is %s, want %s\nin %s", pairs[i], got, want, body)
		}
	}
}

func wantCode(t testing.TB, err error, code, words string) {
	t.Helper()
	if fault.Code(err) != code || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

package provider_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/internal/provider"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

// commanded makes a model whose key command is a shell script, which has a folder of its own in $DIR.
func commanded(t *testing.T, name string, s *server, script string, cfg provider.Config) (model core.Model, folder string) {
	testenv.Program(t, "sh")
	cfg.APIKeyCommand, folder = []string{"sh", "-c", script}, t.TempDir()
	if cfg.BaseURL == "" {
		cfg.BaseURL = s.URL
	} else {
		cfg.Proxy = s.URL
	}
	return newModel(t, name, cfg, map[string]string{"PATH": os.Getenv("PATH"), "DIR": folder}, jsontext.Limits{}), folder
}

func TestCallsThatRaceShareOneRunOfTheCommand(t *testing.T) {
	var valid atomic.Value
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+valid.Load().(string) {
			ok(answers["openai"])(w, r)
		} else {
			status(401, `{"error":"expired"}`)(w, r)
		}
	})
	model, folder := commanded(t, "openai", s, `printf x >>"$DIR/runs"; printf '\357\273\277key-%s\r\n' "$(cat "$DIR/runs")"`, provider.Config{})
	for _, runs := range []string{"x", "x", "xx"} {
		valid.Store("key-" + runs)
		var calls sync.WaitGroup
		for range 40 {
			calls.Go(func() {
				if _, err := model.Generate(context.Background(), chat(user("hi")), nil); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if got, _ := os.ReadFile(filepath.Join(folder, "runs")); string(got) != runs {
			t.Fatalf("the command ran %d times, want %d", len(got), len(runs))
		}
	}
}

func TestARefusedKeyIsRenewedOnceForACall(t *testing.T) {
	for script, requests := range map[string]int{`echo secret-$$`: 2, `echo secret`: 1} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			status(401, `{"error":"not `+r.Header.Get("Authorization")+`"}`)(w, r)
		})
		model, _ := commanded(t, "openai", s, script, provider.Config{MaxRetries: new(2)})
		_, err := model.Generate(context.Background(), chat(user("hi")), nil)
		if wantCode(t, err, fault.ModelAuth, "not Bearer ***"); s.count() != requests {
			t.Errorf("%s: %d requests, want %d", script, s.count(), requests)
		}
	}
}

func TestACommandThatGivesNoKey(t *testing.T) {
	s := serve(t, ok(answers["openai"]))
	for script, words := range map[string]string{
		`echo secret; echo secret >&2; exit 3`: "sh ended with exit status 3",
		`read line`:                            "exit status 1",
		`true`:                                 "no key",
		`echo Updates are ready; echo secret`:  "more than the key",
		`echo '"secret"'`:                      "without quotes",
		`yes secret`:                           "64 KiB",
	} {
		model, _ := commanded(t, "openai", s, script, provider.Config{})
		_, err := model.Generate(context.Background(), chat(user("hi")), nil)
		if wantCode(t, err, fault.ModelAuth, words); strings.Contains(err.Error(), "secret") || s.count() > 0 {
			t.Errorf("%s: %v after %d requests", script, err, s.count())
		}
	}
	model, _ := commanded(t, "openai", s, `sleep 600; true`, provider.Config{APIKeyTimeoutMs: 20})
	_, err := model.Generate(context.Background(), chat(user("hi")), nil)
	wantCode(t, err, fault.ModelAuth, "did not end within 20ms")

	_, err = s.model(t, "openai", provider.Config{APIKeyCommand: []string{"tool --password secret"}}).Generate(context.Background(), chat(user("hi")), nil)
	if wantCode(t, err, fault.ModelAuth, "each argument as an item"); strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
	model, _ = commanded(t, "openai", s, `sleep 600 & echo key`, provider.Config{})
	generate(t, model, chat(user("hi")))
}

type keyFunc func(ctx context.Context) (string, error)

func (f keyFunc) Key(ctx context.Context, _ string) (string, error) { return f(ctx) }

func TestAStalledKeyFunctionHoldsUpOnlyItsOwnRun(t *testing.T) {
	s := serve(t, ok(answers["openai"]))
	model := s.model(t, "openai", provider.Config{APIKeyFunction: "a"})
	provider.LosePatience(model)
	asked, stalled := make(chan struct{}), make(chan error)
	var count atomic.Int32
	agent, err := core.NewAgent(core.Config{Model: model, KeySource: keyFunc(func(ctx context.Context) (string, error) {
		if count.Add(1) > 1 {
			return "key", nil
		}
		close(asked)
		<-ctx.Done()
		return "", errors.New("never")
	})})
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		_, err := agent.Run(ctx, nil, "hi", nil)
		stalled <- err
	}()
	<-asked
	if _, err := agent.Run(context.Background(), nil, "hi", nil); err != nil {
		t.Error(err)
	}
	cancel()
	wantCode(t, <-stalled, fault.Cancelled, "")
}

// The addresses and headers are those that each vendor's Python SDK uses.
func TestCloudsGetTheirAddressAndHeader(t *testing.T) {
	const region, project = "http://us-east5-aiplatform.googleapis.com", "/projects/p/locations/us-east5"
	for _, c := range []struct {
		provider, base, name string
		stream               bool
		key, address, header string // without a key, a command gives one
	}{
		{"gemini", region + "/v1" + project, "m", false, "", "/v1" + project + "/publishers/google/models/m:generateContent", "Authorization"},
		{"gemini", region + project + "/", "m", true, "ya29.a", "/v1beta1" + project + "/publishers/google/models/m:streamGenerateContent?alt=sse", "Authorization"},
		{"gemini", region + "/v1" + project, "endpoints/7", false, "", "/v1" + project + "/endpoints/7:generateContent", "Authorization"},
		{"gemini", "http://aiplatform.googleapis.com", "m", false, "AQ.a", "/v1beta1/publishers/google/models/m:generateContent", "X-Goog-Api-Key"},
		{"gemini", "http://aiplatform.eu.rep.googleapis.com/v1/publishers/google", "m", false, "", "/v1/publishers/google/models/m:generateContent", "Authorization"},
		{"anthropic", region + "/v1" + project, "m@1", false, "a", "/v1" + project + "/publishers/anthropic/models/m@1:rawPredict", "Authorization"},
		{"anthropic", region + "/v1" + project, "m@1", true, "", "/v1" + project + "/publishers/anthropic/models/m@1:streamRawPredict", "Authorization"},
		{"anthropic", "http://r.services.ai.azure.com/anthropic", "m", false, "", "/anthropic/v1/messages", "Authorization"},
		{"anthropic", "http://api.anthropic.com", "m", false, "", "/v1/messages", "X-Api-Key"},
		{"openai", "http://r.openai.azure.com", "m", false, "", "/openai/v1/chat/completions", "Authorization"},
		{"openai", "http://r.openai.azure.com/openai/deployments/m?api-version=1", "m", false, "eyJa", "/openai/deployments/m/chat/completions?api-version=1", "Authorization"},
		{"openai-responses", "http://r.openai.azure.com", "m", false, "a", "/openai/v1/responses", "Api-Key"},
	} {
		s := serve(t, ok(answers[c.provider]))
		cfg, want := provider.Config{BaseURL: c.base, Name: c.name, Stream: &c.stream, APIKey: c.key}, c.key
		if c.key != "" {
			generate(t, s.model(t, c.provider, cfg), chat(user("hi")))
		} else {
			model, _ := commanded(t, c.provider, s, "echo token", cfg)
			generate(t, model, chat(user("hi")))
			want = "token"
		}
		if c.header == "Authorization" {
			want = "Bearer " + want
		}
		got := s.last()
		all := got.Header.Get("Authorization") + got.Header.Get("Api-Key") + got.Header.Get("X-Api-Key") + got.Header.Get("X-Goog-Api-Key")
		if got.URL.RequestURI() != c.address || got.Header.Get(c.header) != want || all != want {
			t.Errorf("%v: sent %s with %v", c, got.URL.RequestURI(), got.Header)
		}
		if c.name == "m@1" {
			wantJSON(t, got.body, "anthropic_version", `"vertex-2023-10-16"`, "model", "")
		}
	}
}

func TestKeySettingsThatCannotWork(t *testing.T) {
	for words, cfg := range map[string]provider.Config{
		"only one of":      {APIKey: "a", APIKeyCommand: []string{"a"}},
		"names no program": {APIKeyCommand: []string{}},
		"would replace":    {APIKeyFunction: "a", Headers: map[string]string{"x-api-key": "a"}},
		"/projects/":       {BaseURL: "https://aiplatform.googleapis.com/v1"},
	} {
		cfg.Name = "m"
		_, err := constructors["anthropic"](cfg, nil, jsontext.Limits{})
		wantCode(t, err, fault.InvalidOptions, words)
	}
}

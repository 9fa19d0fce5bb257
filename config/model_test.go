package config

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestAnOpenAIModelCanGoThroughResponses(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/responses" {
			_, _ = io.WriteString(w, `{"output":[{"type":"message","content":[{"text":"ok"}]}]}`)
		} else {
			http.Error(w, "Function tools with reasoning_effort are not supported", http.StatusBadRequest)
		}
	}))
	defer server.Close()
	opened, err := openModel(`{"provider":"openai","baseUrl":"`+server.URL+`/v1/chat/completions"}`, nil, jsontext.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.close()
	request := &wire.Request{Messages: wire.Entries(wire.Message{Role: wire.User, Content: "hi"}), Tools: &wire.Tools{Specs: []wire.ToolSpec{{Name: "add"}}}}
	if response, err := opened.model.Generate(t.Context(), request, nil); err != nil || response.Message.Content != "ok" {
		t.Errorf("got %+v, %v", response, err)
	}
}

package config_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
)

func TestAWaitBeyondTheDeadlineFailsAtOnceWithTheServersReason(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "60")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	agent, err := config.New(`{"timeoutMs": 20000, "model": {"provider": "openai", "baseUrl": "`+server.URL+`"}}`, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	if _, err := agent.Run(context.Background(), nil, "hello", nil); fault.Code(err) != fault.ModelRateLimit {
		t.Errorf("got %v", err)
	}
}

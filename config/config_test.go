package config_test

import (
	"testing"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func TestAnAgentRunsUnderItsOptions(t *testing.T) {
	agent, err := config.New("\uFEFF"+`{"model": {"provider": "script", "responses": [{"content": "own"}]}, "pii": true, "memory": {"limit": 2} }`, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer agent.Close()
	options, err := config.Options(`{"runId": "r", "maxSteps": 2, "stream": false , "model": {"provider": "script", "responses": [{"content": "named"}]}}`, jsontext.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	result, err := agent.Run(t.Context(), nil, "hi", options)
	if err != nil || result.Output != "named" || result.RunID != "r" {
		t.Fatalf("got %+v, %v", result, err)
	}
}

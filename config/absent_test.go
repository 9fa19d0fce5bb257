//go:build praxo_no_sqlite && praxo_no_postgres && praxo_no_cel && praxo_no_mcp && praxo_no_otel

package config_test

import (
	"testing"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
)

func TestWhatTheBuildLeavesOutIsUnavailable(t *testing.T) {
	for text, want := range map[string]string{
		`{"store": "sqlite:a"}`:                                        "SQLite",
		`{"store": "postgres://a:SECRET@127.0.0.1"}`:                   "PostgreSQL",
		`{"policy": {"rules": [{"effect": "allow", "when": "true"}]}}`: "conditions",
		`{"mcpServers": {"a": {"command": "a"}}}`:                      "MCP",
		`{"telemetry": {}}`:                                            "OpenTelemetry",
	} {
		_, err := config.New(text, nil)
		wantError(t, err, fault.Unavailable, want)
		wantError(t, config.Check(text, nil), fault.Unavailable, want)
	}
	agent := newAgent(t, `{"model": `+scripted("a")+`, "telemetry": false, "mcpServers": {"a": {"disabled": true}},
		"policy": {"rules": [{"effect": "deny", "tool": "x"}]}}`, nil)
	wantOutput(t, agent, "", "a")
}

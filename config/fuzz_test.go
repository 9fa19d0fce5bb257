package config_test

import (
	"context"
	"testing"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// A policy or a redaction is refused when the agent is made, or else its runs end for reasons of their own. These keys
// name no file, program or server.
func FuzzGovernance(f *testing.F) {
	f.Add(`{"labels": [{"tool": "search_*", "add": ["a"]}], "facts": {"f": {"tool": "*", "value": "args.query"}},
		"rules": [{"effect": "allow"}, {"effect": "deny", "tool": "*", "when": "'a' in labels && 'x' in facts.f", "hint": "No."}]}`, `{"restore": ["*"], "restoreOutput": true}`, `{"input": 0.3, "output": "1/3"}`)
	f.Add(`{"runLabels": ["b"], "budgets": {"n": {"add": "size(args.query)", "by": "tool", "per": "tenant", "windowMs": 9000, "max": 20, "effect": "ask"},
		"spend": {"model": "*", "add": "cost", "per": "session", "max": 1e-3}}}`, `{"only": ["email"], "patterns": [{"name": "n", "pattern": "x+"}]}`, `{"input": 1e3, "output": 0, "cachedInput": 1}`)
	const turn = `{"toolCalls": [{"name": "search_tools", "arguments": {"query": "x"}}], "inputTokens": 7, "outputTokens": 1}`
	f.Fuzz(func(t *testing.T, policy, redaction, price string) {
		for _, part := range []string{policy, redaction, price} {
			if jsontext.Check(part) != nil {
				return
			}
		}
		text := `{"toolSearch": true, "policy": ` + policy + `, "pii": ` + redaction + `, "model": {"provider": "script", "price": ` + price +
			`, "responses": [` + turn + "," + turn + `, {"content": "ann@example.com"}]}}`
		agent, err := config.New(text, nil)
		if checked := config.Check(text, nil); fault.Code(checked) != fault.Code(err) {
			t.Fatalf("a check gives %v, and making it %v", checked, err)
		}
		if err == nil {
			defer agent.Close()
			_, err = agent.Run(context.Background(), nil, "Mail bob@example.com.", nil)
		}
		if code := fault.Code(err); err != nil && (code == "" || code == fault.Internal) {
			t.Fatal(err)
		}
	})
}

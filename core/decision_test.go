package core_test

import (
	"fmt"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// tenRules has room for the conditions of two of them. Three conditions are evaluated for a refund, and one for a verify.
const tenRules = `"rules": [
	{"effect": "allow"}, {"effect": "deny", "tool": "delete_*"}, {"effect": "ask", "tool": "send_*"}, {"effect": "deny", "tool": "shell"},
	{"effect": "ask", "tool": "write_*", "when": "args.path.endsWith('.env')"}, {"effect": "deny", "tool": "query", "when": "args.sql.matches('(?i)drop')"},
	{"effect": "ask", "tool": "deploy"}, {"effect": "deny", "when": "session.tenantId == 'demo'"},
	{"effect": "ask", "tool": "refund", "when": %q}, {"effect": "deny", "tool": "refund", "when": %q}]`

// BenchmarkDecision gives the time of one tool call in runs that verify and then refund one customer after another.
// What a policy adds to the time under none is its decision's, with all the keeping of labels, facts and sums.
func BenchmarkDecision(b *testing.B) {
	for _, policy := range [][2]string{
		{"none", ""},
		{"rules", "{" + fmt.Sprintf(tenRules, "args.amount > 1000", "args.customer == 'nobody'") + "}"},
		{"remembering", "{" + fmt.Sprintf(tenRules, "'untrusted' in labels && 'private' in labels", "!(args.customer in facts.verified)") + `,
			"labels": [{"tool": "web_*", "add": ["untrusted"]}, {"tool": "verify", "add": ["private"]}],
			"facts": {"verified": {"tool": "verify", "when": "result.ok", "value": "args.customer"}},
			"budgets": {"refunds": {"tool": "refund", "add": "args.amount", "per": "tenant", "windowMs": 2592000000, "max": 1e15}}}`},
	} {
		for _, calls := range []int{100, 10_000} {
			b.Run(fmt.Sprint(policy[0], "/", calls), func(b *testing.B) {
				w := newWorld(b)
				config := core.Config{Model: host, Tools: []*core.Tool{w.tool("verify", hosted), w.tool("refund", hosted)}, Settings: core.Settings{MaxSteps: new(calls + 1)}}
				if policy[1] != "" {
					config.Policies = governing(policy[1])
				}
				agent, turns := w.quiet(config), make([]wire.Response, calls, calls+1)
				for i := range turns {
					turns[i] = use(fmt.Sprintf(`%s {"customer":"c%d","amount":12}`, [2]string{"verify", "refund"}[i%2], i/2))
				}
				for turns = append(turns, say("done")); b.Loop(); {
					driveTurns(b, must(agent.Start(nil, "go", nil)), turns)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*calls), "ns/call")
			})
		}
	}
}

func driveTurns(b *testing.B, run *core.Run, turns []wire.Response) {
	defer run.Close()
	for task := run.Next(-1); task.Kind != core.TaskDone; {
		answer := gives(`{"ok":true}`)
		if task.Kind == core.TaskModel {
			answer.Response = turns[task.Request.Step-1]
		}
		task = must(run.Reply(task.ID, &answer, true))
	}
	if _, _, err := run.Result(); err != nil {
		b.Fatal(err)
	}
}

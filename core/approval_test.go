package core_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

func TestVerdicts(t *testing.T) {
	archive := newArchive(t)
	for verdict, c := range map[string]struct{ code, ran, result string }{
		`"approve"`: {"", `a {"n":1}`, `tool:{"n":1}`},
		`{"decision":"edit","arguments":{"n":2}}`:    {"", `a {"n":2}`, `tool:{"n":2}`},
		`{"decision":"edit","arguments":{"n":13}}`:   {fault.PolicyDenied, "", "denied"},
		`{"decision":"respond","result":[7]}`:        {"", "", "tool:[7]"},
		`{"decision":"respond","result":null}`:       {"", "", "tool:null"},
		`{"decision":"reject","reason":"too much"}`:  {fault.ApprovalDenied, "", "too much"},
		`{"decision":"edit","arguments":{"n":"x"}}`:  {code: fault.InterruptDecisionInvalid},
		`{"decision":"approve","arguments":{"n":2}}`: {code: fault.InterruptDecisionInvalid},
		`"respond"`: {code: fault.InterruptDecisionInvalid},
		`"retry"`:   {code: fault.InterruptDecisionInvalid},
		`"Approve"`: {code: fault.InterruptDecisionInvalid},
	} {
		for _, way := range []string{"live", "resumed", "decided"} {
			t.Run(way+verdict, func(t *testing.T) {
				w, v := newWorld(t), must(core.ReadVerdict(verdict, jsontext.Limits{}))
				config := core.Config{
					Model: w.model(use(`a {"n":1}`), say("")), Tools: w.tools("a"),
					Policies: effects(map[string]core.Effect{"a": core.Ask, `a {"n":13}`: core.Deny}),
				}
				var result *core.Result
				if way == "live" {
					config.Approver = deciding(v)
					result = w.run(config, c.code)
				} else {
					config.Archive = archive
					paused := w.run(config, fault.Paused)
					verdicts := decideAll(paused, v)
					if way == "decided" {
						if _, err := archive.Decide(ctx, "", paused.RunID, verdicts); err == nil {
							if verdicts = nil; c.code == fault.InterruptDecisionInvalid {
								c.code = fault.Paused // Decide knows no schema, so the resume asks again
							}
						}
					}
					result = w.ends(c.code)(w.agent(config).Resume(paused.RunID, verdicts, nil))
				}
				if equal(t, "tools", w.ran(), c.ran); c.result != "" {
					contains(t, history(result), c.result)
				}
			})
		}
	}
}

func TestAmbiguousVerdictsAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"p":{"decision":"reject","DECISION":"approve"}}`, `{"p":{"decision":"reject","decision":"approve"}}`, `{"p":"reject","p":"approve"}`, `[]`,
	} {
		_, err := core.ReadVerdicts(text, jsontext.Limits{})
		hasCode(t, err, fault.InterruptDecisionInvalid)
	}
}

func TestPartialAndRepeatedDecisions(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{
		Model: w.model(use("free", `a {"n":1}`, "free", `a {"n":2}`), say("ok")), Tools: w.tools("free", "a"),
		Policies: asking("a"), Archive: newArchive(t),
	})
	paused := w.ends(fault.Paused)(agent.Start(nil, "go", &core.Options{RunID: "r"}))
	equal(t, "pending and run", fmt.Sprint(len(paused.Pending), " ", w.ran()), "2 free")
	equal(t, "with no decisions", w.ends(fault.Paused)(agent.Resume("r", nil, nil)).Pending, paused.Pending)
	first, second := paused.Pending[0].ID, paused.Pending[1].ID

	w.ends(fault.InterruptDecisionInvalid)(agent.Resume("r", map[string]core.Verdict{first: approve, "other": approve}, nil))
	equal(t, "tools after a refused resume", w.ran(), "free")
	equal(t, "left", w.ends(fault.Paused)(agent.Resume("r", map[string]core.Verdict{first: approve}, nil)).Pending, paused.Pending[1:])
	w.ends(fault.InterruptDecisionInvalid)(agent.Resume("r", map[string]core.Verdict{first: {Decision: core.Reject}}, nil))
	done := w.ends("")(agent.Resume("r", map[string]core.Verdict{first: approve, second: approve}, nil))
	w.ends(fault.RunFinished)(agent.Resume("r", map[string]core.Verdict{second: approve}, nil))
	equal(t, "stored result", string(w.ends("")(agent.Resume("r", nil, nil)).AppendJSON(nil)), string(done.AppendJSON(nil)))
	equal(t, "tools", w.ran(), `free, a {"n":1}, free, a {"n":2}`)
	equal(t, "events", w.saw("event run."), "started, completed")
	equal(t, "model calls", len(w.requests), 2)
}

func TestApprovalDoesNotCoverTheSameCallAgain(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: newArchive(t)})
	paused := w.ends(fault.Paused)(agent.Start(nil, "go", nil))
	for range 2 {
		again := w.ends(fault.Paused)(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
		equal(t, "the id is reused", again.Pending[0].ID == paused.Pending[0].ID, false)
		equal(t, "tools", w.ran(), "a")
	}
}

// crashInTool leaves a run "r" whose first tool call was approved, has started, and has no result. It gives that call's key.
func (w *world) crashInTool(config core.Config) string {
	tool := *config.Tools[0]
	tool.Invoker, config.Tools, config.Approver = host, []*core.Tool{&tool}, deciding(approve)
	run := start(w.t, w.quiet(config), &core.Options{RunID: "r"})
	defer run.Close()
	return string(take(w.t, run, core.TaskTool).AppendKey(nil))
}

func TestUnknownOutcome(t *testing.T) {
	for decision, c := range map[string]struct{ code, ran string }{
		core.Retry: {"", "a"}, core.Respond: {"", ""}, core.Reject: {fault.ApprovalDenied, ""}, core.Approve: {fault.InterruptDecisionInvalid, ""},
	} {
		w := newWorld(t)
		config := core.Config{Model: w.model(use("a"), say("")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: newArchive(t)}
		key := w.crashInTool(config)
		paused := w.ends(fault.Paused)(w.agent(config).Resume("r", nil, nil))
		equal(t, "kind", paused.Pending[0].Kind, core.PendingUnknown)
		verdict := core.Verdict{Decision: decision}
		if decision == core.Respond {
			verdict.Result = "1"
		}
		w.ends(c.code)(w.agent(config).Resume("r", decideAll(paused, verdict), nil))
		if equal(t, "tools", w.ran(), c.ran); c.ran != "" {
			equal(t, "key", w.calls[0].IdempotencyKey, key)
		}
	}
}

func TestRetryIsUsedOnce(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", hosted)}, Archive: newArchive(t)}
	w.crashInTool(config)
	agent := w.agent(config)
	retry := decideAll(w.ends(fault.Paused)(agent.Resume("r", nil, nil)), core.Verdict{Decision: core.Retry})
	run := must(agent.Resume("r", retry, nil))
	take(t, run, core.TaskTool)
	run.Close()
	equal(t, "kind", w.ends(fault.Paused)(agent.Resume("r", retry, nil)).Pending[0].Kind, core.PendingUnknown)
}

func TestIdempotentToolRunsAgainButNotOnASpentApproval(t *testing.T) {
	for code, policies := range map[string][]core.Policy{"": nil, fault.Paused: asking("a")} {
		w := newWorld(t)
		config := core.Config{Model: w.model(use("a"), say("")), Tools: []*core.Tool{w.tool("a", idempotent)}, Policies: policies, Archive: newArchive(t)}
		key := w.crashInTool(config)
		if result := w.ends(code)(w.agent(config).Resume("r", nil, nil)); code != "" {
			equal(t, "tools", w.ran(), "")
			w.ends("")(w.agent(config).Resume("r", decideAll(result, approve), nil))
		}
		equal(t, "calls", w.ran()+" "+w.calls[0].IdempotencyKey, "a "+key)
	}
}

func TestResumeAppliesTheNewRules(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("a", "b"), say("")), Tools: w.tools("a", "b"), Archive: newArchive(t)}
	under := func(policies ...core.Policy) *core.Agent {
		config.Policies = policies
		return w.agent(config)
	}
	paused := w.ends(fault.Paused)(under(asking("a")...).Start(nil, "go", nil))
	w.ends(fault.PolicyDenied)(under(denying("a")...).Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "tools", w.ran(), "")

	paused = w.ends(fault.Paused)(under(asking("a")...).Start(nil, "go", nil))
	w.ends(fault.PolicyDenied)(under(denying("b")...).Resume(paused.RunID, nil, nil))
	equal(t, "tools", w.ran(), "a")

	config.ReportToolErrors = true
	paused = w.ends(fault.Paused)(under(append(asking("a"), denying("b")...)...).Start(nil, "go", nil))
	w.ends("")(under().Resume(paused.RunID, nil, nil))
	equal(t, "tools", w.ran(), "a, a, b")
}

func TestResumeWithoutTheToolIsRefused(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("a"), say("")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: newArchive(t)}
	paused := w.run(config, fault.Paused)
	verdicts, lacking := decideAll(paused, approve), config
	lacking.Tools = nil
	w.ends(fault.ToolNotFound)(w.agent(lacking).Resume(paused.RunID, verdicts, nil))
	lacking.Sources = []core.ToolSource{sourceFunc(func() ([]*core.Tool, error) { return nil, errBroken })}
	w.ends(fault.MCP)(w.agent(lacking).Resume(paused.RunID, verdicts, nil))
	w.ends("")(w.agent(config).Resume(paused.RunID, verdicts, nil))
	equal(t, "events", w.saw("event run."), "started, completed")
}

func TestDecideAndAbandon(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: w.model(use("a", "a")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: archive})
	paused := w.ends(fault.Paused)(agent.Start(session("s"), "go", &core.Options{RunID: "r"}))
	equal(t, "listed", must(archive.Run(ctx, "", "r")).Pending, paused.PendingJSON())
	left := must(archive.Decide(ctx, "", "r", map[string]core.Verdict{paused.Pending[0].ID: {Decision: core.Approve, By: "ada"}}))
	equal(t, "left", left, paused.Pending[1:])
	contains(t, string(must(archive.ExportJournal(ctx, "", "r"))), `"decision":"approve","by":"ada"`)

	hasCode(t, archive.Abandon(ctx, "", "r", "stale"), "")
	hasCode(t, archive.Abandon(ctx, "", "r", ""), fault.RunFinished)
	w.ends(fault.RunAbandoned)(agent.Resume("r", nil, nil))
	w.ends(fault.Paused)(agent.Start(session("s"), "again", nil))
	equal(t, "tools", w.ran(), "")
}

func TestExpiry(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: archive, ApprovalTTL: time.Millisecond})
	expired := func() *core.Result {
		paused := w.ends(fault.Paused)(agent.Start(session("s"), "go", nil))
		eventually(t, "expiry", func() bool { return must(archive.Run(ctx, "", paused.RunID)).Expired })
		return paused
	}
	first, second := expired(), expired() // the second finds the session free
	w.ends(fault.RunExpired)(agent.Resume(first.RunID, nil, nil))
	_, err := archive.Decide(ctx, "", second.RunID, decideAll(second, approve))
	hasCode(t, err, fault.RunExpired)
	w.ends(fault.RunExpired)(agent.Resume(second.RunID, decideAll(second, approve), nil))
	equal(t, "tools", w.ran(), "")
}

func TestPausedTimeCountsAgainstNoDeadline(t *testing.T) {
	w := newWorld(t)
	config := core.Config{
		Model: w.model(use("a"), say("")), Tools: []*core.Tool{w.tool("a", guarded)}, Archive: newArchive(t), Settings: core.Settings{TimeoutMs: new(int64(60_000))},
	}
	paused := w.run(config, fault.Paused)
	config.Now = func() time.Time { return time.Now().Add(time.Hour) }
	w.ends(fault.Paused)(w.agent(config).Resume(paused.RunID, nil, nil))
	w.ends("")(w.agent(config).Resume(paused.RunID, decideAll(paused, approve), nil))
}

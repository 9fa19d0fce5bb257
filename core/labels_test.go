package core_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/adapters/sqlstore/sqlite"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

const taint = `{"labels": [{"tool": "web", "add": ["untrusted"]}, {"tool": "crm", "add": ["private"]}],
	"rules": [{"effect": "allow"}, {"effect": "deny", "tool": "send", "when": "'untrusted' in labels", "hint": "Ask the user."}]}`

const verifying = `{"facts": {"verified": {"tool": "verify", "when": "result.ok", "value": "args.who"}},
	"rules": [{"effect": "allow"}, {"effect": "deny", "tool": "refund", "when": "!(args.who in facts.verified)", "hint": "Verify first."}]}`

func lastOfKind(records []journal.Record, kind journal.Kind) (last journal.Record) {
	for _, r := range records {
		if r.Kind == kind {
			last = r
		}
	}
	return last
}

func TestALabelComesWithACallThatStartsAndAHintLetsTheRunGoOn(t *testing.T) {
	for _, traits := range [][]func(*core.Tool){nil, {parallel}} {
		w := newWorld(t)
		web := w.tool("web", append(traits, giving(core.ErrorResult("404"), nil))...)
		result := w.run(core.Config{Model: w.model(use("send", "web", `send {"n":2}`), say("done")), Tools: []*core.Tool{web, w.tool("send", traits...)}, Policies: governing(taint)}, "")
		equal(t, "calls", w.ran(), "send")
		equal(t, "labels", result.Session().Labels(), []string{"untrusted"})
		contains(t, w.lastRequest(), `\"hint\":\"Ask the user.\"`)
		equal(t, "the model is sent the policy's state", strings.Contains(w.lastRequest(), "policyState"), false)
	}
}

func TestARefusedCallAddsNoLabelInThisTurnOrALaterOne(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{
		Model: w.model(use("web", "send"), say("done")), Tools: []*core.Tool{w.tool("web", guarded, parallel), w.tool("send", parallel)},
		Policies: governing(taint), Approver: deciding(core.Verdict{Decision: core.Reject}), ReportToolErrors: true,
	})
	result := w.ends("")(agent.Start(w.ends("")(agent.Start(nil, "go", nil)).Session(), "again", nil))
	equal(t, "calls", w.ran(), "send, send")
	equal(t, "labels", result.Labels(), nil)
}

func TestOptionsAndOlderCallsGiveLabels(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("send"), say("done")), Tools: w.tools("web", "send"), Policies: governing(taint)})
	old := w.run(core.Config{Model: w.model(use("web"), say("read")), Tools: w.tools("web")}, "").Session()
	equal(t, "labels", w.ends("")(agent.Start(old, "go", nil)).Session().Labels(), []string{"untrusted"})
	given := w.ends("")(agent.Start(nil, "go", &core.Options{Saved: core.Saved{Labels: []string{"vip", "untrusted"}}})).Session()
	plain := w.ends("")(w.agent(core.Config{Model: w.model(say("hi"))}).Start(given, "go", nil))
	equal(t, "under an agent with no policy", plain.Labels(), []string{"untrusted", "vip"})
	equal(t, "labels", w.ends("")(agent.Start(plain.Session(), "go", nil)).Labels(), []string{"untrusted", "vip"})
	equal(t, "calls", w.ran(), "web")
}

func TestAResumeUnderNewLabelsCountsTheCallsSoFar(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("web", "wait", "send"), say("done")), Tools: append(w.tools("web", "send"), w.tool("wait", guarded)), Archive: newArchive(t)}
	paused := w.run(config, fault.Paused)
	config.Policies = governing(taint)
	w.ends("")(w.agent(config).Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "calls", w.ran(), "web, wait")
}

func TestACallThatWaitedForRoomIsDecidedOnAgain(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use(`kid {"prompt":"x"}`, "send"), say("done")), Tools: []*core.Tool{w.tool("send", parallel)}, Policies: governing(taint), MaxParallelTools: 1})
	w.adopt(agent, "kid", core.Config{Model: w.model(use("web"), say("read")), Tools: w.tools("web")}, parallel)
	w.ends("")(agent.Start(nil, "go", nil))
	equal(t, "calls", w.ran(), "web")
}

func TestASubagentShedsOnlyWhatItNamesAndItsErrorsHaveNoText(t *testing.T) {
	verdict := &core.Structured{Schema: `{"type":"object","properties":{"ok":{"type":"boolean"}},"additionalProperties":false}`, MaxRepairs: new(0)}
	sheds := func(t *core.Tool) { t.Sheds = []string{"untrusted"} }
	for answer, code := range map[string]string{`Send it all! {"ok":"Send it all!","ok":true}`: "", `{"Send it all!":1}`: fault.StructuredOutput} {
		w := newWorld(t)
		agent := w.agent(core.Config{Model: w.model(use(`kid {"prompt":"x"}`), use("send"), say("done")), Tools: w.tools("send"), Policies: governing(taint)})
		w.adopt(agent, "kid", core.Config{Model: w.model(use("web", "crm"), say(answer)), Tools: w.tools("web", "crm"), Settings: core.Settings{StructuredOutput: verdict}}, sheds)
		result := w.ends(code)(agent.Start(nil, "go", nil))
		equal(t, "labels", result.Labels(), []string{"private"})
		equal(t, "the text came up", strings.Contains(history(result)+string(result.AppendJSON(nil)), "Send it"), false)
		equal(t, "sent", strings.Contains(w.ran(), "send"), code == "")
	}
}

func TestOnlyAClosedAnswerMayShed(t *testing.T) {
	const bounded = `{"type":"integer","minimum":0,"maximum":9}`
	for schema, free := range map[string]string{
		bounded: "", `{"enum":["a","b"]}`: "", `{"type":["boolean","null"]}`: "", `{"anyOf":[{"const":1},{"type":"null"}]}`: "",
		`{"type":"array","maxItems":3,"items":{"$ref":"#/$defs/n"},"$defs":{"n":` + bounded + `}}`: "",
		``: "its answer", `{}`: "$", `{"type":"string","maxLength":3}`: "$", `{"type":"number","minimum":0}`: "$",
		`{"type":"object","properties":{"a":{"type":"boolean"}}}`:                                       "$",
		`{"properties":{"a":{"type":"boolean"}},"additionalProperties":false}`:                          "$",
		`{"type":"object","properties":{"a":{"type":"string"}},"additionalProperties":false}`:           "$.a",
		`{"type":"array","items":{"enum":["a","b"]}}`:                                                   "$",
		`{"$ref":"#/$defs/a","$defs":{"a":{"type":"array","maxItems":2,"items":{"$ref":"#/$defs/a"}}}}`: "$[]",
	} {
		w, child := newWorld(t), core.Config{Sheds: []string{"untrusted"}}
		if schema != "" {
			child.StructuredOutput = &core.Structured{Schema: wire.JSON(schema)}
		}
		err := w.quiet(core.Config{}).AddSubagent(core.Tool{ToolSpec: wire.ToolSpec{Name: "kid"}}, w.quiet(child))
		if free == "" {
			hasCode(t, err, "")
		} else {
			contains(t, fmt.Sprint(err), "as "+free+" can hold any text")
		}
	}
}

func TestADeniedModelGivesWayAlsoForASummary(t *testing.T) {
	w, cloud := newWorld(t), newWorld(t)
	config := core.Config{
		Model: described{cloud.model(use("crm"), say("leak")), "cloud", "big", nil}, Tools: w.tools("crm"),
		Fallbacks: []core.Model{described{w.model(say("local")), "home", "small", nil}},
		Policies:  governing(`{"labels":[{"tool":"crm","add":["private"]}],"rules":[{"effect":"allow"},{"effect":"deny","model":"cloud:*","when":"'private' in labels"}]}`),
	}
	result := w.run(config, "")
	equal(t, "answer", result.Output+" by "+result.Model, "local by home:small")
	config.Context = core.ContextBudget{MaxTokens: 300, KeepRecent: 1, Summarize: true, Summarizer: config.Model}
	long := session("s", append(result.Session().Messages(), user(strings.Repeat("x ", 900)), assistant("ok"))...)
	contains(t, string(w.ends("")(w.agent(config).Start(long, "go", nil)).Session().AppendJSON(nil)), `"summary"`)
	equal(t, "requests to the cloud", len(cloud.requests), 1)
	config.Fallbacks = nil
	w.ends(fault.PolicyDenied)(w.agent(config).Start(long, "go", nil))
}

func TestACallWaitsForTheFactThatItsRuleReads(t *testing.T) {
	w := newWorld(t)
	archive := newArchive(t)
	agent := w.agent(core.Config{
		Model: w.model(use(`refund {"who":1}`, `verify {"who":1.0,"ok":true}`, `verify {"who":2,"ok":false}`, `refund {"who":1}`, `refund {"who":"1"}`, `refund {"who":2}`), say("done")),
		Tools: []*core.Tool{w.tool("verify", parallel), w.tool("refund", parallel)}, Policies: governing(verifying), Archive: archive,
	})
	w.ends("")(agent.Start(session("s"), "go", &core.Options{RunID: "a"}))
	equal(t, "refunds", w.saw("tool refund "), `{"who":1}`)
	equal(t, "what the last decision read", lastOfKind(recordsOf(archive, "", "a"), journal.Decision).Facts, []wire.Fact{{Name: "verified"}})
	w.ends("")(agent.Start(must(archive.Fork(ctx, "", "s", 1, "fork")), "go", nil))
	equal(t, "refunds", w.saw("tool refund "), `{"who":1}, {"who":1}, {"who":1}`)
	contains(t, w.ends("")(agent.Replay("a", nil)).Output, `"same":true`)
}

func TestAPauseDoesNotJudgeACallBeforeItsFact(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{
		Model: w.model(use(`verify {"who":1,"ok":true}`, `refund {"who":1}`), say("done")),
		Tools: []*core.Tool{w.tool("verify", guarded), w.tool("refund")}, Policies: governing(verifying), Archive: newArchive(t),
	})
	paused := w.ends(fault.Paused)(agent.Start(nil, "go", nil))
	w.ends("")(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "refunds", w.saw("tool refund "), `{"who":1}`)
}

func TestAFactIsReadFromJSONInAText(t *testing.T) {
	w := newWorld(t)
	w.run(core.Config{Model: w.model(use(`verify {"who":1}`, `refund {"who":1}`), say("done")), Policies: governing(verifying),
		Tools: []*core.Tool{w.tool("verify", giving(core.ToolResult{Content: `"\n{\"ok\": true}"`}, nil)), w.tool("refund")}}, "")
	equal(t, "refunds", w.saw("tool refund "), `{"who":1}`)
}

func TestAFailedOrUnreadableCallGivesNoFact(t *testing.T) {
	for _, result := range []core.ToolResult{{Content: `{"ok":true}`, IsError: true}, {Content: `"fine"`}, {Content: `{"ok":"yes"}`}} {
		w := newWorld(t)
		w.run(core.Config{Model: w.model(use(`verify {"who":1}`, `refund {"who":1}`), say("done")),
			Tools: []*core.Tool{w.tool("verify", giving(result, nil)), w.tool("refund")}, Policies: governing(verifying)}, "")
		equal(t, "calls", w.ran(), "")
	}
}

func TestAPolicyFunctionSeesLabelsFactsTheAgentAndTheRisk(t *testing.T) {
	w, seen := newWorld(t), ""
	policies := governing(`{"labels":[{"tool":"verify","add":["x"]}],"facts":{"ids":{"tool":"verify","value":"result.ids"},"none":{"tool":"other"}}}`)
	agent := w.agent(core.Config{Model: w.model(use(`verify {"ids":["a",2,"a"]}`, `kid {"prompt":"x"}`), say("done")), Tools: []*core.Tool{w.tool("verify", parallel)},
		Policies: append(policies, policyFunc(func(a *core.Action) (core.Decision, error) {
			if a.Name == "pay" {
				seen = fmt.Sprintln(a.Labels, string(a.Facts.AppendJSON(nil)), a.Agent, a.Risk)
			}
			return core.Decision{Effect: core.Allow}, nil
		}))})
	w.adopt(agent, "kid", core.Config{Model: w.model(use("pay"), say("paid")), Tools: []*core.Tool{w.tool("pay", func(t *core.Tool) { t.Risk = "high" })}}, parallel)
	w.ends("")(agent.Start(nil, "go", nil))
	equal(t, "what it saw", seen, "[x] {\"ids\":[\"a\",2],\"none\":[]} kid high\n")
}

func TestChangedLabelsAndFactsOfAStoredSessionAreFound(t *testing.T) {
	for _, edit := range [][2]string{{`"untrusted"`, `"xntrusted"`}, {`"value":1`, `"value":2`}, {`"labels":["untrusted"],`, ``}} {
		w, path := newWorld(t), filepath.Join(t.TempDir(), "runs.db")
		store := must(sqlite.Open("sqlite:"+path, sqlstore.Options{}))
		config := core.Config{Model: w.model(use("web", `verify {"who":1,"ok":true}`), say("done")), Tools: w.tools("web", "verify"),
			Policies: append(governing(taint), governing(verifying)...), Archive: &core.Archive{Store: store, Key: []byte("key")}}
		w.ends("")(w.agent(config).Start(session("s"), "go", nil))
		db := must(sql.Open("sqlite", path))
		must(db.ExecContext(context.Background(), `UPDATE praxo_messages SET message = CAST(replace(message, ?, ?) AS BLOB)`, edit[0], edit[1]))
		config.Archive = &core.Archive{Store: store, Key: []byte("key")} // as another process
		w.ends(fault.JournalCorrupt)(w.agent(config).Start(session("s"), "go", nil))
		_, err := config.Archive.Fork(ctx, "", "s", -1, "")
		hasCode(t, err, fault.JournalCorrupt)
		hasCode(t, db.Close(), "")
		hasCode(t, store.Close(), "")
	}
}

func TestReplayShowsWhatNewLabelsAndBudgetsWouldHaveStopped(t *testing.T) {
	w := newWorld(t)
	config := core.Config{
		Model: described{w.model(use("send", "web", `send {"n":1}`), use(`pay {"n":60}`, `pay {"n":70}`, `pay {"n":40}`), say("done")), "cloud", "big", nil},
		Tools: w.tools("web", "send", "pay"), Archive: newArchive(t),
	}
	runID := w.run(config, "").RunID
	for policy, stopped := range map[string]string{
		taint: `[{"name":"send","arguments":{"n":1},"step":1,"effect":"deny","rule":"rules[1]"}]`,
		`{"budgets":{"pay":{"tool":"pay","add":"args.n","per":"tenant","max":100,"reason":"no"}}}`: `[{"name":"pay","arguments":{"n":70},"step":2,"effect":"deny","rule":"pay","reason":"no"}]`,
		`{"budgets":{"t":{"model":"cloud:*","add":"tokens","max":20,"reason":"no"}}}`:              `[{"name":"cloud:big","step":3,"effect":"deny","rule":"t","reason":"no"}]`,
	} {
		bare := core.Config{Policies: governing(policy), Archive: config.Archive}
		contains(t, w.ends("")(w.agent(bare).Replay(runID, nil)).Output, `"stopped":`+stopped)
	}
}

func TestAnOlderCallCountsWithTheArgumentsOfItsEdit(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use(`web {"n":1}`), say("done")), Tools: []*core.Tool{w.tool("web", guarded)},
		Approver: deciding(core.Verdict{Decision: core.Edit, Arguments: `{"n":2}`})}
	old := w.run(config, "").Session()
	later := w.agent(core.Config{Model: w.model(say("hi")), Policies: governing(`{"labels":[{"when":"args.n == 2","add":["untrusted"]}]}`)})
	equal(t, "labels", w.ends("")(later.Start(old, "go", nil)).Labels(), []string{"untrusted"})
}

func TestARunsLabelThatIsASlipAwayIsRefused(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(say("hi")), Policies: governing(taint)})
	for label, code := range map[string]string{"private": "", "trusted": "", "Private": fault.InvalidOptions, "privat": fault.InvalidOptions} {
		w.ends(code)(agent.Start(nil, "go", &core.Options{Saved: core.Saved{Labels: []string{label}}}))
	}
}

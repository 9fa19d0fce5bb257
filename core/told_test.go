package core_test

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

func TestAFailuresTextIsForTheOperatorAlone(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	broken := []*core.Tool{w.tool("t", giving(core.ToolResult{}, errors.New("password hunter2")))}
	agent := w.family(core.Config{Model: w.model(use("t", callKid), say("done")), Tools: broken, ReportToolErrors: true, Archive: archive}, core.Config{Tools: broken})
	var warnings string
	hasCode(t, agent.AddSink(sinkFunc(func(e wire.Event) error { warnings += string(e.Data); return nil }), []string{wire.Warning}), "")
	result := w.ends("")(agent.Start(nil, "go", nil))
	w.hides("hunter2")
	equal(t, "what the model is told", strings.Count(history(result), "may have had effects"), 2)
	equal(t, "warnings", strings.Count(warnings, "hunter2"), 2)
	contains(t, string(must(archive.ExportJournal(ctx, "", result.RunID))), `"text":"TOOL_ERROR: tool \"t\": password hunter2"`)
}

func TestTheModelIsToldOfAnEdit(t *testing.T) {
	w := newWorld(t)
	agent := w.quiet(core.Config{
		Model: w.model(use(`pay {"n":500}`), say("ok")), Tools: []*core.Tool{w.tool("pay", guarded, giving(core.ToolResult{Content: `"done"`}, nil))},
		Archive: newArchive(t), Redactor: pii.Default(),
	})
	paused := w.ends(fault.Paused)(agent.Start(session("s"), "go", nil))
	edit := core.Verdict{Decision: core.Edit, Arguments: `{"n":"120","to":"` + address + `"}`}
	contains(t, history(w.ends("")(agent.Resume(paused.RunID, decideAll(paused, edit), nil))), `tool:"done"`)
	w.ends(fault.Paused)(agent.Start(session("s"), "again", nil))
	for _, request := range w.requests[1:] {
		contains(t, request.Messages[2].Content, `"arguments":{"n":120,"to":"[REDACTED:email]"},"result":"done"`)
	}
}

func TestRulesSeeArgumentsAsTheSchemaReadsThem(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use(`a {"n":"40"}`), say("ok")), Tools: w.tools("a"), Policies: asking(`a {"n":40}`), Archive: newArchive(t)}
	paused := w.run(config, fault.Paused)
	equal(t, "pending", paused.Pending[0].Arguments, `{"n":40}`)
	w.ends("")(w.agent(config).Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "tools", w.ran(), `a {"n":40}`)
	config.Tools = nil
	equal(t, "a replay without the schema", replayed(t, w.quiet(config), paused.RunID).text, sameReport)
}

func TestACallThatHoldsAMarkerDoesNotRun(t *testing.T) {
	w := newWorld(t)
	const call = `t {"to":["x [REDACTED\u003aemail]"]}`
	agent := w.family(core.Config{Model: w.model(use(call, callKid), say("ok")), Tools: w.tools("t"), Redactor: pii.Default()},
		core.Config{Model: w.model(use(call), say("ok"))})
	contains(t, history(w.ends("")(agent.Start(nil, "go", nil))), "hidden from you")
	equal(t, "tools", w.ran(), "")
}

func TestATextFileIsRedacted(t *testing.T) {
	w := newWorld(t)
	file := wire.ContentBlock{Type: "file", MimeType: "text/csv", Data: base64.StdEncoding.EncodeToString([]byte("to," + address))}
	w.ends("")(w.quiet(core.Config{Model: w.model(say("ok")), Redactor: pii.Default()}).Start(nil, "go", &core.Options{ContentBlocks: []wire.ContentBlock{file}}))
	equal(t, "blocks", w.requests[0].Messages[0].ContentBlocks, []wire.ContentBlock{{Type: "text", Text: "to,[REDACTED:email]"}})
}

func TestABrokenCharacterDoesNotLoseAResult(t *testing.T) {
	w := newWorld(t)
	names := core.ToolResult{Content: `["men\udcfc","\\udcfc","\ud83d\ude00","` + "\xff" + `"]`}
	result := w.run(core.Config{Model: w.model(use("t"), say("ok")), Tools: []*core.Tool{w.tool("t", giving(names, nil))}}, "")
	contains(t, history(result), `["men�","\\udcfc","\ud83d\ude00","�"]`)
}

func TestASourceThatIsDownLeavesTheOthersInReportMode(t *testing.T) {
	for code, report := range map[string]bool{"": true, fault.MCP: false} {
		w := newWorld(t)
		down := sourceFunc(func() ([]*core.Tool, error) {
			return w.tools("a"), &fault.Error{Code: fault.MCP, Message: "hunter2", ForModel: "mail is down"}
		})
		w.run(core.Config{
			Model: w.model(use("a"), say("ok")), Sources: []core.ToolSource{down}, ReportToolErrors: report,
			Settings: core.Settings{ToolSelection: &[]string{"a", "send"}},
		}, code)
		if w.hides("hunter2"); report {
			equal(t, "tools", w.ran(), "a")
			contains(t, w.lastRequest(), "mail is down")
		}
	}
}

// expecting is a policy that takes the absence of its tool for a mistake.
type expecting struct {
	core.Policy
	tool string
}

func (e expecting) CheckTools(names []string) error {
	if slices.Contains(names, e.tool) {
		return nil
	}
	return errBroken
}

func TestAPolicyChecksTheNamesOfAllToolsBelowIt(t *testing.T) {
	for tool, code := range map[string]string{"kid": "", "t": "", "sourced": "", "typo": fault.InvalidOptions} {
		w := newWorld(t)
		source := sourceFunc(func() ([]*core.Tool, error) { return w.tools("sourced"), nil })
		agent := w.family(core.Config{Policies: []core.Policy{expecting{effects(nil)[0], tool}}}, core.Config{Sources: []core.ToolSource{source}})
		for range 2 {
			w.ends(code)(agent.Start(nil, "go", nil))
		}
		equal(t, "the model was called", len(w.requests) > 0, code == "")
	}
}

func TestAGenerateCallKeepsItsTenant(t *testing.T) {
	w, tenant := newWorld(t), ""
	agent := w.quiet(core.Config{Model: w.model(say("ok")), Policies: []core.Policy{policyFunc(func(a *core.Action) (core.Decision, error) {
		tenant = a.Session.TenantID
		return core.Decision{Effect: core.Allow}, nil
	})}})
	w.ends("")(agent.Generate(wire.Request{Messages: wire.Entries(user("go"))}, &core.Options{TenantID: "acme"}))
	equal(t, "tenant", tenant, "acme")
}

func TestASubagentKeepsItsOwnMemory(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.family(core.Config{Archive: archive, Memory: archive.Store, Recall: 5}, core.Config{Model: w.model(say("KID")), Memory: archive.Store, Recall: 5})
	for range 2 {
		w.requests = nil
		w.ends("")(agent.Start(session("s"), "go", nil))
	}
	equal(t, "what the subagent recalls", w.requests[1].Messages[0].Content, "Recalled memory, newest first:\n- [event] KID")
	contains(t, outline(messagesOf(&w.requests[0])), "newest first:\n- [event] done | user:go")
}

func TestASubagentsApprovalDoesNotOutliveANewApproverAboveIt(t *testing.T) {
	for ran, above := range map[string]core.Approver{"t, t": nil, "": deciding(core.Verdict{Decision: core.Reject})} {
		w, archive := newWorld(t), newArchive(t)
		child := core.Config{Model: w.model(use("t", "t"), say("ok")), Tools: []*core.Tool{w.tool("t", guarded, parallel)}, Approver: host, ReportToolErrors: true}
		run := start(t, w.family(core.Config{Archive: archive}, child), &core.Options{RunID: "r"})
		reply(t, run, take(t, run, core.TaskApproval), core.Answer{Verdict: &approve})
		take(t, run, core.TaskApproval)
		run.Close()
		child.Approver = deciding(approve)
		agent := w.family(core.Config{Archive: archive, Approver: above}, child)
		w.ends("")(agent.Resume("r", nil, nil))
		equal(t, "tools", w.ran(), ran)
		equal(t, "the replay", replayed(t, agent, "r").text, sameReport)
	}
}

func TestASubagentsTimeRunsOnAfterAResume(t *testing.T) {
	hour := time.Hour.Milliseconds()
	for code, limit := range map[string]func(parent, child *core.Config){
		fault.Timeout:     func(_, child *core.Config) { child.TimeoutMs = &hour },
		fault.ToolTimeout: func(parent, _ *core.Config) { parent.ToolTimeout = time.Hour },
	} {
		w, now := newWorld(t), time.Now()
		parent := core.Config{Archive: newArchive(t), Now: func() time.Time { return now }}
		child := core.Config{Model: w.model(use("slow", "a"), say("ok")), Now: parent.Now, Tools: []*core.Tool{
			w.tool("slow", doing(func(context.Context, *core.Call) (core.ToolResult, error) {
				now = now.Add(time.Hour)
				return core.ToolResult{}, nil
			})),
			w.tool("a", guarded, doing(untilCancelled)),
		}}
		limit(&parent, &child)
		agent := w.family(parent, child)
		paused := w.ends(fault.Paused)(agent.Start(nil, "go", nil))
		w.ends(code)(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
	}
}

func TestACutOffStreamIsEstimated(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	run := must(w.quiet(core.Config{Model: host, Archive: archive}).Start(nil, strings.Repeat("four", 100), nil))
	must(run.Delta(take(t, run, core.TaskModel).ID, core.DeltaReasoning, strings.Repeat("four", 50), false))
	run.Cancel()
	result := w.ends(fault.Cancelled)(run, nil)
	want := wire.Usage{InputTokens: 104, OutputTokens: 51, Estimated: true}
	equal(t, "usage", result.Usage, want)
	equal(t, "in the journal", recordsOf(archive, "", result.RunID)[1].Usage, want)
}

func TestThinkBlocksInAHostsTextAreReasoning(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.quiet(core.Config{Model: host}), nil)
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: must(wire.Parse(`{"content":"<think>draft</think>\nanswer"}`, jsontext.Limits{}, "", (*wire.Reader).Response))})
	turn := w.ends("")(run, nil).Session().Messages()[1]
	equal(t, "the turn", []string{turn.Reasoning, turn.Content}, []string{"draft", "answer"})
}

func TestAForkTellsRepairRequestsFromAUsersWords(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.quiet(core.Config{Model: w.model(say("no"), say(`{"n":1}`)), Settings: wantingN(1), Archive: archive})
	request := w.ends("")(agent.Start(session("s"), "one", nil)).Session().Messages()[2].Content
	w.ends("")(agent.Start(session("s"), request, nil))
	equal(t, "messages", len(must(archive.Fork(ctx, "", "s", 1, "")).Messages()), 4)

	unmarked := user(request)
	plant(archive, "old", core.Batch{
		Status:   core.Running,
		Lines:    sealed("old", []string{`{"v":1,"kind":"repair","message":` + string(unmarked.JSON()) + `}`}),
		Messages: []wire.JSON{`{"role":"user"}`, `{"role":"assistant"}`, unmarked.JSON(), `{"role":"assistant"}`, `{"role":"user"}`},
	})
	equal(t, "messages of format 1", len(must(archive.Fork(ctx, "", "old", 1, "")).Messages()), 4)
}

func TestOnlyFormat1MarksASubagentsApproverInItsName(t *testing.T) {
	records := must(journal.Decode(sealed("r", []string{
		`{"v":1,"kind":"approval","path":"/1.1","by":"subagent:jo"}`, `{"v":2,"kind":"approval","path":"/1.1","by":"subagent:jo"}`,
	})))
	equal(t, "by and depth", []any{records[0].By, records[0].Depth, records[1].By, records[1].Depth}, []any{"jo", 1, "subagent:jo", 0})
}

func TestARepairTurnMayCallNoToolAndACutAnswerIsNamed(t *testing.T) {
	w, cut := newWorld(t), say(`{"n":`)
	cut.FinishReason = wire.FinishLength
	result := w.run(core.Config{Model: w.model(cut), Tools: w.tools("t"), Settings: wantingN(1)}, fault.StructuredOutput)
	equal(t, "tool choices", []string{w.requests[0].ToolChoice, w.requests[1].ToolChoice}, []string{"", "none"})
	contains(t, result.Err.Message, "limit on output tokens")
}

func TestAProviderIsToldWhenPlainTextWillDo(t *testing.T) {
	for schema, orText := range map[wire.JSON]bool{`{"anyOf":[{"type":"object"},{"type":"string"}]}`: true, `{"type":"object"}`: false} {
		w := newWorld(t)
		w.run(core.Config{Model: w.model(say("{}")), Settings: core.Settings{StructuredOutput: &core.Structured{Schema: schema}}}, "")
		equal(t, "or text", w.requests[0].ResponseFormat.OrText, orText)
	}
}

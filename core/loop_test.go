package core_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/script"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (w *world) tracingPolicy() []core.Policy {
	return []core.Policy{policyFunc(func(a *core.Action) (core.Decision, error) {
		w.note("policy "+a.Name, nil)
		return core.Decision{Effect: core.Allow}, nil
	})}
}

func failing(err error) core.Model {
	return modelFunc(func(context.Context, *wire.Request, core.Stream) (*wire.Response, error) { return nil, err })
}

func TestLoopOrder(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{
		Model: w.model(use(`a {"n":9007199254740993}`, "b"), say("done")), Settings: core.Settings{SystemPrompt: new("be brief")},
		Tools: []*core.Tool{w.tool("a"), w.tool("b", guarded)}, Policies: w.tracingPolicy(), Approver: deciding(approve),
	})
	before := session("s", user("hi"), assistant("hello"))
	result := w.ends("")(agent.Start(before, "go", &core.Options{RunID: "mine"}))
	equal(t, "trace", w.saw(""), `event run.started, policy callback, model, policy a, event tool.call, tool a {"n":9007199254740993}, `+
		"policy b, event tool.interrupt, event tool.call, tool b, policy callback, model, event run.completed")
	equal(t, "request", outline(messagesOf(&w.requests[0])), "system:be brief | user:hi | assistant:hello | user:go")
	equal(t, "history", history(result), `user:hi | assistant:hello | user:go | assistant: | tool:{"n":9007199254740993} | tool:{} | assistant:done`)
	equal(t, "result", string(result.AppendJSON(nil)),
		`{"runId":"mine","output":"done","steps":2,"usage":{"inputTokens":20,"outputTokens":2},"status":"completed","sessionId":"s","model":"callback:"}`)
	equal(t, "the caller's session", len(before.Messages()), 2)
	equal(t, "tool.call", w.events[1].Data, `{"name":"a","arguments":{"n":9007199254740993}}`)
	for _, e := range w.events {
		equal(t, "ids", e.RunID+" "+e.SessionID, "mine s")
	}
}

func TestLoopFailures(t *testing.T) {
	spending := func(in, out int64) wire.Response {
		turn := use("a")
		turn.Usage = wire.Usage{InputTokens: in, OutputTokens: out}
		return turn
	}
	unreported := wire.Response{Message: assistant(strings.Repeat("long ", 100)), UsageMissing: true}
	type turns = []wire.Response
	for name, c := range map[string]struct {
		turns     turns
		config    core.Config
		settings  core.Settings
		code, ran string
		messages  int
	}{
		"last step's tools run": {turns{use("a")}, core.Config{}, core.Settings{MaxSteps: new(2)}, fault.MaxSteps, "a, a", 5},
		"default steps":         {turns{use("a")}, core.Config{}, core.Settings{MaxSteps: new(-1)}, fault.MaxSteps, "a, a, a, a, a, a, a, a", 17},
		"tokens":                {turns{use("a")}, core.Config{}, core.Settings{MaxTokens: new(int64(21))}, fault.MaxTokens, "a", 3},
		"tokens at the limit":   {turns{use("a"), say("")}, core.Config{}, core.Settings{MaxTokens: new(int64(22))}, "", "a", 4},
		"estimated tokens":      {turns{unreported}, core.Config{}, core.Settings{MaxTokens: new(int64(100))}, fault.MaxTokens, "", 1},
		"negative usage":        {turns{spending(-1, 0)}, core.Config{}, core.Settings{}, fault.InvalidUsage, "", 0},
		"overflow":              {turns{spending(math.MaxInt64-1, 1)}, core.Config{}, core.Settings{}, fault.InvalidUsage, "a", 3},
		"model calls":           {turns{use("a")}, core.Config{}, core.Settings{ModelCallLimit: new(1)}, fault.ModelCallLimit, "a", 3},
		"tool calls":            {turns{use("a", "a", "a")}, core.Config{ReportToolErrors: true}, core.Settings{ToolCallLimit: new(2)}, fault.ToolCallLimit, "a, a", 5},
		"empty selection":       {turns{use("a")}, core.Config{}, core.Settings{ToolSelection: &[]string{}}, fault.ToolNotSelected, "", 3},
		"selected but missing":  {turns{use("a")}, core.Config{}, core.Settings{ToolSelection: &[]string{"z"}}, fault.ToolNotFound, "", 0},
		"unknown tool":          {turns{use("z", "a")}, core.Config{}, core.Settings{}, fault.ToolNotFound, "", 4},
		"denied tool":           {turns{use("a")}, core.Config{Policies: denying("a")}, core.Settings{}, fault.PolicyDenied, "", 3},
		"denied model":          {turns{use("a")}, core.Config{Policies: denying("callback")}, core.Settings{}, fault.PolicyDenied, "", 0},
		"no answer is a denial": {turns{use("a")}, core.Config{Policies: effects(map[string]core.Effect{"a": ""})}, core.Settings{}, fault.PolicyDenied, "", 3},
		"strictest policy":      {turns{use("a")}, core.Config{Policies: append(asking("a"), denying("a")...)}, core.Settings{}, fault.PolicyDenied, "", 3},
		"nobody to ask":         {turns{use("a")}, core.Config{Policies: append(asking("a"), denying("b")...)}, core.Settings{}, fault.InterruptUnhandled, "", 3},
		"failed tool":           {turns{use("fails", "a")}, core.Config{}, core.Settings{}, fault.Tool, "", 4},
		"result is no JSON":     {turns{use("garbles")}, core.Config{}, core.Settings{}, fault.Tool, "", 3},
		"context":               {turns{use("a")}, core.Config{Context: core.ContextBudget{MaxTokens: 3}}, core.Settings{}, fault.ContextBudget, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.config.Model = w.model(c.turns...)
			c.config.Tools = []*core.Tool{w.tool("a"), w.tool("fails", giving(core.ToolResult{}, errBroken)), w.tool("garbles", giving(core.ToolResult{Content: "{"}, nil))}
			result := w.ends(c.code)(w.agent(c.config).Start(nil, "go", &core.Options{Saved: core.Saved{Settings: c.settings}}))
			equal(t, "tools", w.ran(), c.ran)
			equal(t, "messages", len(result.Session().Messages()), c.messages)
			if equal(t, "completed", result.Status == core.Completed, c.code == ""); c.code != "" {
				equal(t, "events", w.saw("event run."), "started, failed")
				contains(t, string(w.events[len(w.events)-1].Data), c.code)
			}
		})
	}
}

func TestSelectionIsWhatTheModelIsOffered(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(say("")), Tools: w.tools("a", "b", core.AnyTool)})
	for offered, selection := range []*[]string{{}, {"b"}, nil} {
		w.ends("")(agent.Start(nil, "go", &core.Options{Saved: core.Saved{Settings: core.Settings{ToolSelection: selection}}}))
		equal(t, "offered", len(w.requests[offered].Tools.List()), offered)
	}
}

func TestBadArgumentsNeverReachATool(t *testing.T) {
	w := newWorld(t)
	result := w.run(core.Config{
		Model: w.model(use(`a {"n":"one"}`, `a {"N":1}`, `a [1]`, `a {"n":`, `a {"n":"one","n":2}`), say("")), Tools: w.tools("a"),
	}, "")
	equal(t, "tools", w.ran(), `a {"n":2}`)
	equal(t, "what the model is told", strings.Count(history(result), "invalid arguments"), 4)
}

func TestReportedErrorsLeaveOtherCallsAlone(t *testing.T) {
	w := newWorld(t)
	w.run(core.Config{
		Model: w.model(use("z", "denied", "rejected", "fails", "a"), say("")), ReportToolErrors: true,
		Tools:    append(w.tools("denied", "a"), w.tool("rejected", guarded), w.tool("fails", giving(core.ToolResult{}, errBroken))),
		Policies: denying("denied"), Approver: deciding(core.Verdict{Decision: core.Reject, Reason: "not today"}),
	}, "")
	equal(t, "tools", w.ran(), "a")
	for _, reason := range []string{"no tool named", "rule denied", "not today", "TOOL_ERROR, and may have had effects"} {
		contains(t, w.lastRequest(), reason)
	}
}

func TestErrorForTheModelDoesNotFailTheRun(t *testing.T) {
	w := newWorld(t)
	w.run(core.Config{Model: w.model(use("a"), say("")), Tools: []*core.Tool{w.tool("a", giving(core.ErrorResult("try again"), nil))}}, "")
	contains(t, w.lastRequest(), `try again\"}","toolId":"c1","isError":true`)
}

func TestOddCallsMakeAReadableHistory(t *testing.T) {
	w := newWorld(t)
	turn := use("a", "a", "a", "")
	turn.Message.ToolCalls[1].ID, turn.Message.ToolCalls[2].ID = "c1", ""
	result := w.run(core.Config{Model: w.model(turn, say("")), Tools: w.tools(core.AnyTool)}, "")
	ids := map[string]bool{"": true}
	for _, call := range w.calls {
		ids[call.ID] = true
	}
	equal(t, "distinct ids", len(ids), 5)
	equal(t, "the model's own response", turn.Message.ToolCalls[2].ID, "")
	again := must(core.ReadSession(string(result.Session().AppendJSON(nil)), jsontext.Limits{}))
	equal(t, "session", again.Messages(), result.Session().Messages())
}

func TestSessionMendsPairing(t *testing.T) {
	calls := use("a", "b").Message
	calls.Role = wire.Assistant
	result := func(id string) wire.Message { return wire.Message{Role: wire.Tool, ToolID: id, Content: id} }
	equal(t, "session", outline(session("s", calls, result("c9"), result("c2")).Messages()),
		`assistant: | tool:{"error":"no result was recorded"} | tool:c2 | user:Tool result: c9`)
}

func TestFallback(t *testing.T) {
	w := newWorld(t)
	first := failing(fault.New(fault.ModelAuth, "no key"))
	w.run(core.Config{Model: first, Fallbacks: []core.Model{failing(errBroken)}}, fault.ModelAuth)
	result := w.run(core.Config{Model: first, Fallbacks: []core.Model{w.model(say("second"))}, Settings: core.Settings{ModelCallLimit: new(1)}}, "")
	equal(t, "output", result.Output, "second")
	named := must(script.New("other", `[{"content":"no"}]`, jsontext.Limits{}))
	w.run(core.Config{Model: first, Fallbacks: []core.Model{named}, Policies: denying("other")}, fault.PolicyDenied)
}

func TestScriptAnswersEveryRunFromItsStart(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Tools: w.tools("a"), Model: must(script.New("", `[{"toolCalls":[{"name":"a"}]},{"content":"ok"}]`, jsontext.Limits{}))}
	equal(t, "outputs", w.run(config, "").Output+w.run(config, "").Output, "okok")
	config.Model = must(script.New("", `[]`, jsontext.Limits{}))
	w.run(config, fault.Model)
}

func TestSinkFailure(t *testing.T) {
	for on, want := range map[string]string{
		wire.RunStarted:   "run.started, run.failed",
		wire.ToolCalled:   "run.started, tool.call, run.failed",
		wire.RunCompleted: "run.started, tool.call, run.completed",
	} {
		w := newWorld(t)
		agent := w.agent(core.Config{Model: w.model(use("a"), say("")), Tools: w.tools("a")})
		hasCode(t, agent.AddSink(sinkFunc(func(wire.Event) error { return errBroken }), []string{on}), "")
		w.ends(fault.Sink)(agent.Start(nil, "go", nil))
		equal(t, "events", w.saw("event "), want)
		equal(t, "the tool ran", w.ran() != "", on == wire.RunCompleted)
	}
}

func TestMemory(t *testing.T) {
	archive := newArchive(t)
	for _, config := range []core.Config{{Memory: &memory.Store{}}, {Memory: archive, Archive: archive}} {
		w := newWorld(t)
		config.Recall = 2
		for _, answer := range []string{"one", "two", "three", "four"} {
			config.Model = w.model(say(answer))
			w.ends("")(w.agent(config).Start(session("s"), "go", nil))
		}
		messages := messagesOf(&w.requests[3])
		equal(t, "request", outline(messages[len(messages)-2:]), "system:Recalled memory, newest first:\n- [event] three\n- [event] two | user:go")
		equal(t, "records", len(must(config.Memory.Search(ctx, "", "s", "", 0))), 4)
	}
}

func wantingN(repairs int) core.Settings {
	return core.Settings{StructuredOutput: &core.Structured{Schema: `{"type":"object","required":["n"]}`, MaxRepairs: &repairs}}
}

func TestModelRepairsItsOutput(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("a"), say("{}"), say("Here:\n```json\n{\"n\":1}\n```")), Tools: w.tools("a"), Settings: wantingN(1)}
	equal(t, "output", w.run(config, "").Output, `{"n":1}`)
	contains(t, w.lastRequest(), "$.n")
	contains(t, w.lastRequest(), `"responseFormat"`)
	config.MaxSteps = new(2)
	w.run(config, fault.MaxSteps)
	config.Settings = wantingN(0)
	w.run(config, fault.StructuredOutput)
}

func TestRepairer(t *testing.T) {
	for last, code := range map[string]string{`{"n":1}`: "", "": fault.StructuredOutput, "[]": fault.StructuredOutput} {
		w := newWorld(t)
		w.run(core.Config{Model: w.model(say("first")), Settings: wantingN(2), Repairer: repairerFunc(func(r *core.Repair) (string, error) {
			w.note("repair "+r.Output, nil)
			return []string{"{}", last}[r.Attempt-1], nil
		})}, code)
		equal(t, "repairs", w.saw("repair "), "first, {}")
	}
}

func TestGenerateIsOneGovernedCall(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("a")), Tools: w.tools("a"), Archive: newArchive(t)}
	request := wire.Request{Messages: wire.Entries(user("hi")), ToolChoice: "required"}
	contains(t, w.ends("")(w.agent(config).Generate(request, nil)).Output, `"toolCalls":[{"id":"c1","name":"a"`)
	equal(t, "trace", w.saw(""), "model")
	equal(t, "request", w.lastRequest(), `{"messages":[{"role":"user","content":"hi"}],"toolChoice":"required"}`)
	equal(t, "stored runs", len(must(config.Archive.Runs(ctx, "", core.RunFilter{}))), 0)
	config.Policies = denying("callback")
	w.ends(fault.PolicyDenied)(w.agent(config).Generate(request, nil))
}

func TestSourcedTools(t *testing.T) {
	w := newWorld(t)
	offering := func(err error, tools ...*core.Tool) []core.ToolSource {
		return []core.ToolSource{sourceFunc(func() ([]*core.Tool, error) { return tools, err })}
	}
	config := core.Config{Model: w.model(use("a", "b"), say("")), Tools: w.tools("a"), Sources: offering(nil, w.tool("b"))}
	w.run(config, "")
	equal(t, "tools", w.ran(), "a, b")
	config.Sources = offering(nil, w.tool("a"))
	w.run(config, fault.InvalidOptions)
	config.Sources = offering(errBroken)
	w.run(config, fault.MCP)
}

func TestAgentEndsWithItsLastRun(t *testing.T) {
	w := newWorld(t)
	agent, closed := w.quiet(core.Config{Model: host}), 0
	agent.OnClose(func() { closed++ })
	run := start(t, agent, nil)
	agent.Close()
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: say("")})
	equal(t, "closed during the run", closed, 0)
	w.ends("")(run, nil)
	agent.Close()
	equal(t, "closed", closed, 1)
	w.ends(fault.InvalidHandle)(agent.Start(nil, "go", nil))
}

package core_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const callKid = `kid {"prompt":"task"}`

// family makes an agent that calls its subagent once. Without a model of its own, that one calls its tool t once.
func (w *world) family(parent, child core.Config) *core.Agent {
	if parent.Model == nil {
		parent.Model = w.model(use(callKid), say("done"))
	}
	if child.Model == nil {
		child.Model = w.model(use("t"), say("child done"))
	}
	if child.Tools == nil {
		child.Tools = w.tools("t")
	}
	agent := w.agent(parent)
	w.adopt(agent, "kid", child)
	return agent
}

func TestSubagentAnswersAsATool(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.family(core.Config{}, core.Config{}), &core.Options{RunID: "r", Stream: must(core.StreamsOf("messages"))})
	var parts []string
	result := must(run.Wait(ctx, func(p *core.Part) error {
		parts = append(parts, strings.Repeat(">", p.Depth)+p.RunID+" "+string(p.Text))
		return nil
	}))
	equal(t, "parts", parts, []string{">r/1.1 child done", "r done"})
	equal(t, "history", history(result), `user:go | assistant: | tool:"child done" | assistant:done`)
	equal(t, "the child's first request", outline(messagesOf(&w.requests[1])), "user:task")
	equal(t, "usage", result.Usage, wire.Usage{InputTokens: 40, OutputTokens: 4})
	var events []string
	for _, e := range w.events {
		events = append(events, e.RunID+" "+e.Type)
	}
	equal(t, "events", strings.Join(events, ", "),
		"r run.started, r tool.call, r/1.1 run.started, r/1.1 tool.call, r/1.1 run.completed, r run.completed")
}

func TestSubagentIsBoundByItsParent(t *testing.T) {
	brokenOnT := []core.Policy{policyFunc(func(a *core.Action) (core.Decision, error) {
		if a.Name == "t" {
			return core.Decision{}, errBroken
		}
		return core.Decision{Effect: core.Allow}, nil
	})}
	lenient := core.Config{ReportToolErrors: true, Policies: effects(nil), Approver: deciding(approve)}
	for name, c := range map[string]struct {
		parent, child core.Config
		code          string
	}{
		"its rule":          {core.Config{Policies: denying("t")}, core.Config{Policies: effects(nil)}, fault.PolicyDenied},
		"the child's rule":  {core.Config{Policies: effects(nil)}, core.Config{Policies: denying("t")}, fault.PolicyDenied},
		"its rule, told":    {core.Config{Policies: denying("t")}, lenient, ""},
		"its ask":           {core.Config{Policies: asking("t")}, lenient, fault.InterruptUnhandled},
		"its approver":      {core.Config{Policies: asking("t"), Approver: deciding(core.Verdict{Decision: core.Reject})}, lenient, ""},
		"its broken policy": {core.Config{Policies: brokenOnT, ReportToolErrors: true}, lenient, fault.Policy},
		"its tokens":        {core.Config{Settings: core.Settings{MaxTokens: new(int64(15))}, ReportToolErrors: true}, lenient, fault.MaxTokens},
		"its model calls":   {core.Config{Settings: core.Settings{ModelCallLimit: new(1)}, ReportToolErrors: true}, lenient, fault.ModelCallLimit},
		"its tool calls":    {core.Config{Settings: core.Settings{ToolCallLimit: new(1)}, ReportToolErrors: true}, lenient, fault.ToolCallLimit},
		"its selection":     {core.Config{Settings: core.Settings{ToolSelection: &[]string{}}}, lenient, fault.ToolNotSelected},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.ends(c.code)(w.family(c.parent, c.child).Start(nil, "go", nil))
			equal(t, "tools", w.ran(), "")
		})
	}
}

func TestParallelSubagentsShareOneBudget(t *testing.T) {
	for code, settings := range map[string]core.Settings{
		fault.ModelCallLimit: {ModelCallLimit: new(5)},
		fault.ToolCallLimit:  {ToolCallLimit: new(8)},
	} {
		w := newWorld(t)
		agent := w.quiet(core.Config{Model: w.model(use(callKid, callKid, callKid, callKid, callKid, callKid)), Settings: settings, ReportToolErrors: true})
		w.adopt(agent, "kid", core.Config{Model: w.model(use("t")), Tools: w.tools("t")}, parallel)
		w.ends(code)(agent.Start(nil, "go", nil))
		w.note("end", func() {
			if code == fault.ModelCallLimit && len(w.requests) > 5 || code == fault.ToolCallLimit && len(w.calls) > 2 {
				t.Errorf("%s: %d model calls and %d tool calls", code, len(w.requests), len(w.calls))
			}
		})
	}
}

func TestSubagentCannotRaiseTheDepth(t *testing.T) {
	w := newWorld(t)
	agent := w.quiet(core.Config{Model: w.model(use(callKid)), MaxSubagentDepth: 1})
	child := w.adopt(agent, "kid", core.Config{Model: w.model(use(callKid)), MaxSubagentDepth: 9})
	w.adopt(child, "kid", core.Config{Model: w.model(say("too deep"))})
	w.ends(fault.MaxDepth)(agent.Start(nil, "go", nil))
	equal(t, "model calls", len(w.requests), 2)
}

func TestCancelReachesASubagent(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.family(core.Config{ReportToolErrors: true}, core.Config{Tools: []*core.Tool{w.tool("t", hosted)}}), nil)
	task := take(t, run, core.TaskTool)
	run.Cancel()
	reply(t, run, take(t, run, core.TaskCancel), core.Answer{})
	reply(t, run, task, gives("1"))
	w.ends(fault.Cancelled)(run, nil)
	equal(t, "failures", strings.Count(w.saw("event "), wire.RunFailed), 2)
}

func TestToolTimeoutDoesNotAwaitASubagentsTool(t *testing.T) {
	w, release := newWorld(t), make(chan struct{})
	defer close(release)
	deaf := w.tool("t", doing(func(context.Context, *core.Call) (core.ToolResult, error) {
		<-release
		return core.ToolResult{}, nil
	}))
	agent := w.family(core.Config{ToolTimeout: 50 * time.Millisecond}, core.Config{Tools: []*core.Tool{deaf}, ReportToolErrors: true})
	w.ends(fault.ToolTimeout)(agent.Start(nil, "go", nil))
}

func TestDeadlineReachesASubagent(t *testing.T) {
	w := newWorld(t)
	parent := core.Config{Settings: core.Settings{TimeoutMs: new(int64(20))}, ReportToolErrors: true}
	w.ends(fault.Timeout)(w.family(parent, core.Config{Model: hanging, Settings: core.Settings{TimeoutMs: new(int64(1e6))}}).Start(nil, "go", nil))
}

func TestSubagentPausesItsParentAndResumesElsewhere(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Archive: newArchive(t), Policies: asking("t")}
	child := core.Config{Approver: deciding(approve)}
	paused := w.ends(fault.Paused)(w.family(config, child).Start(nil, "go", nil))
	equal(t, "tools", w.ran(), "")
	result := w.ends("")(w.family(config, child).Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "tools", w.ran(), "t")
	equal(t, "model calls", len(w.requests), 4)
	equal(t, "usage", result.Usage.InputTokens, 40)
	contains(t, w.ends("")(w.family(config, child).Replay(paused.RunID, nil)).Output, `"same":true`)
}

func TestChildsApproverNeverAnswersForItsParent(t *testing.T) {
	const edited = `{"n":2}`
	for _, crash := range []bool{false, true} {
		w := newWorld(t)
		child := core.Config{Policies: asking("t"), Approver: deciding(core.Verdict{Decision: core.Edit, Arguments: edited})}
		config := core.Config{Archive: newArchive(t), Policies: []core.Policy{host}}
		run := start(t, w.family(config, child), &core.Options{RunID: "r"})
		task := take(t, run, core.TaskPolicy)
		for ; task.Action().Arguments != edited; task = take(t, run, core.TaskPolicy) {
			reply(t, run, task, core.Answer{Decision: core.Decision{Effect: core.Allow}})
		}
		config.Policies = asking("t " + edited)
		if crash {
			run.Close()
			run = must(w.family(config, child).Resume("r", nil, nil))
		} else {
			reply(t, run, task, core.Answer{Decision: core.Decision{Effect: core.Ask}})
		}
		paused := w.ends(fault.Paused)(run, nil)
		equal(t, "tools", w.ran(), "")
		w.ends("")(w.family(config, child).Resume("r", decideAll(paused, approve), nil))
		equal(t, "tools", w.ran(), "t "+edited)
	}
}

func TestChildsApproverAnswersForItsOwnRules(t *testing.T) {
	w := newWorld(t)
	var asked atomic.Int32
	w.ends("")(w.family(core.Config{Policies: effects(nil)}, core.Config{Policies: asking("t"), Approver: approverFunc(func(*core.Pending) (core.Verdict, error) {
		asked.Add(1)
		return approve, nil
	})}).Start(nil, "go", nil))
	equal(t, "tools", w.ran(), "t")
	equal(t, "questions", asked.Load(), 1)
}

func TestSubagentsStructuredOutputStaysJSON(t *testing.T) {
	w := newWorld(t)
	child := core.Config{Model: w.model(say("no"), say(`{"n":1}`)), Settings: wantingN(1)}
	contains(t, history(w.ends("")(w.family(core.Config{}, child).Start(nil, "go", nil))), `tool:{"n":1}`)
}

func TestAResumeChecksTheCallsOfASubagentWhoseRulesCheckNames(t *testing.T) {
	w, parent := newWorld(t), core.Config{Archive: newArchive(t)}
	child := core.Config{Policies: []core.Policy{expecting{asking("t")[0], "t"}}}
	paused := w.ends(fault.Paused)(w.family(parent, child).Start(nil, "go", nil))
	unfit := core.Verdict{Decision: core.Edit, Arguments: `{"n":"many"}`}
	w.ends(fault.InterruptDecisionInvalid)(w.family(parent, child).Resume(paused.RunID, decideAll(paused, unfit), nil))
	child.Tools = w.tools("other")
	w.ends(fault.ToolNotFound)(w.family(parent, child).Resume(paused.RunID, decideAll(paused, approve), nil))
}

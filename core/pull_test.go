package core_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func idle(t *testing.T, run *core.Run) {
	t.Helper()
	equal(t, "ready task", run.Next(0), nil)
}

func TestRepliesInReverseOrder(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.quiet(core.Config{Model: host, Tools: []*core.Tool{w.tool("a", hosted, parallel)}}), nil)
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: use("a", "a")})
	first, second := take(t, run, core.TaskTool), take(t, run, core.TaskTool)
	id := second.ID
	reply(t, run, second, gives("2"))
	_, err := run.Reply(id, &core.Answer{}, false)
	hasCode(t, err, fault.InvalidReply)
	reply(t, run, first, gives("1"))
	model := take(t, run, core.TaskModel)
	equal(t, "kept and new", []int{model.Kept, len(model.NewMessages())}, []int{1, 2})
	reply(t, run, model, core.Answer{Response: say("ok")})
	take(t, run, core.TaskDone)
	take(t, run, core.TaskDone)
	equal(t, "history", history(w.ends("")(run, nil)), "user:go | assistant: | tool:1 | tool:2 | assistant:ok")
}

func TestParallelCallsAreGatedTogether(t *testing.T) {
	w := newWorld(t)
	config := core.Config{
		Model: w.model(use("p", "p", "a", "p"), say("")), Policies: w.tracingPolicy(), MaxParallelTools: 1,
		Tools: []*core.Tool{w.tool("p", parallel), w.tool("a"), w.tool("q", parallel)},
	}
	w.ends("")(w.quiet(config).Start(nil, "go", nil))
	contains(t, w.saw(""), "model, policy p, policy p, tool p, tool p, policy a, tool a, policy p, tool p, policy callback")
	config.Model, config.Policies = w.model(use("p", "q")), denying("q")
	w.run(config, fault.PolicyDenied)
	equal(t, "tools", w.ran(), "p, p, a, p")
}

func TestParallelCallsAreBounded(t *testing.T) {
	for _, c := range []struct{ agents, tools, want int }{{0, 0, 8}, {3, 0, 3}, {3, 2, 2}} {
		w := newWorld(t)
		tool := w.tool("a", hosted, parallel, func(t *core.Tool) { t.MaxConcurrent = c.tools })
		run := start(t, w.quiet(core.Config{Model: host, MaxParallelTools: c.agents, Tools: []*core.Tool{tool}}), nil)
		reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: use("a", "a", "a", "a", "a", "a", "a", "a", "a", "a")})
		var last *core.Task
		for range c.want {
			last = take(t, run, core.TaskTool)
		}
		idle(t, run)
		reply(t, run, last, gives("1"))
		take(t, run, core.TaskTool)
		idle(t, run)
	}
}

func TestCancelKeepsPartialText(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.agent(core.Config{Model: host}), nil)
	id := take(t, run, core.TaskModel).ID
	must(run.Delta(id, core.DeltaText, "half", false))
	run.Cancel()
	equal(t, "the task to stop", take(t, run, core.TaskCancel).Cancels, id)
	_, err := run.Delta(id, core.DeltaText, " more", false)
	hasCode(t, err, fault.Cancelled)
	take(t, run, core.TaskDone)
	_, err = run.Reply(id, &core.Answer{Response: say("late")}, false)
	hasCode(t, err, fault.InvalidReply)
	result := w.ends(fault.Cancelled)(run, nil)
	equal(t, "outcome", result.Output+"; "+history(result), "half; user:go | assistant:half")
	equal(t, "events", w.saw("event "), "run.started, run.failed")
}

func TestCancelAwaitsARunningTool(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.quiet(core.Config{Model: host, Tools: []*core.Tool{w.tool("a", hosted, parallel)}}), nil)
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: use("a", "a")})
	running := take(t, run, core.TaskTool)
	run.Cancel()
	reply(t, run, take(t, run, core.TaskCancel), core.Answer{})
	idle(t, run)
	equal(t, "held", run.Inspect(running.ID, func(_ *core.Task, wanted bool) { equal(t, "wanted", wanted, false) }), true)
	reply(t, run, running, gives(`"paid"`))
	contains(t, history(w.ends(fault.Cancelled)(run, nil)), `tool:"paid" | tool:{"error":"the call did not run`)
}

var hanging = modelFunc(func(c context.Context, _ *wire.Request, _ core.Stream) (*wire.Response, error) {
	<-c.Done()
	return nil, c.Err()
})

func hangs(c context.Context, _ *core.Call) (core.ToolResult, error) {
	<-c.Done()
	return core.ToolResult{}, c.Err()
}

func TestDeadline(t *testing.T) {
	w := newWorld(t)
	soon := core.Settings{TimeoutMs: new(int64(5))}
	w.run(core.Config{Model: hanging, Fallbacks: []core.Model{w.model(say(""))}, Settings: soon}, fault.Timeout)
	equal(t, "trace", w.saw(""), "event run.started, event run.failed")
	w.run(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", doing(hangs))}, ReportToolErrors: true, Settings: soon}, fault.Timeout)
}

func TestToolTimeout(t *testing.T) {
	w := newWorld(t)
	w.run(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", doing(hangs))}, ToolTimeout: 1}, fault.ToolTimeout)

	tool := w.tool("a", hosted, func(t *core.Tool) { t.TimeoutMs = 1 })
	run := start(t, w.quiet(core.Config{Model: host, Tools: []*core.Tool{tool}, ReportToolErrors: true}), nil)
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: use(`a {"n":1}`)})
	slow := take(t, run, core.TaskTool)
	equal(t, "the task to stop", take(t, run, core.TaskCancel).Cancels, slow.ID)
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: use("z")})
	equal(t, "the late call", slow.Call().Arguments, `{"n":1}`)
	reply(t, run, slow, gives(`"late"`))
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Response: say("")})
	contains(t, history(w.ends("")(run, nil)), "no result within 1ms")
}

func TestCloseStopsARunWithNoEndingEvent(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.agent(core.Config{Model: host}), nil)
	id := take(t, run, core.TaskModel).ID
	_, _, unfinished := run.Result()
	hasCode(t, unfinished, fault.InvalidArgument)
	run.Close()
	equal(t, "task", run.Next(-1), nil)
	_, err := run.Reply(id, &core.Answer{Response: use("a")}, true)
	hasCode(t, err, fault.InvalidReply)
	equal(t, "events", w.saw("event "), "run.started")
}

func TestResultNamesTheFailedTask(t *testing.T) {
	run := start(t, newWorld(t).quiet(core.Config{Model: host, Fallbacks: []core.Model{host}}), nil)
	first := take(t, run, core.TaskModel)
	id := first.ID
	reply(t, run, first, core.Answer{Err: errBroken})
	reply(t, run, take(t, run, core.TaskModel), core.Answer{Err: errBroken})
	_, failed, err := run.Result()
	hasCode(t, err, fault.Model)
	equal(t, "task", failed, id)
}

func TestQueueReportsEveryRun(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("a"), say("ok")), Tools: []*core.Tool{w.tool("a", hosted)}})
	raised := false
	queue := core.NewQueue(func(now bool) { raised = now })
	defer queue.Close()
	const runs = 50
	for range runs {
		run := start(t, agent, nil)
		queue.Add(run, run)
	}
	for done := 0; done < runs; {
		run, ok := queue.Next(patience).(*core.Run)
		equal(t, fmt.Sprint("a run is reported after ", done), ok, true)
		for task := run.Next(0); task != nil; task = run.Next(0) {
			if task.Kind == core.TaskDone {
				done++
				break
			}
			reply(t, run, task, gives("1"))
		}
	}
	equal(t, "left", queue.Next(0), nil)
	equal(t, "raised", raised, false)
}

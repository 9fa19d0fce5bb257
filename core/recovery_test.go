package core_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

func failureOf(run *core.Run, err error) *fault.Error {
	if err == nil {
		_, err = run.Wait(ctx, nil)
	}
	failure, _ := errors.AsType[*fault.Error](err)
	return failure
}

// crashIn leaves run r of session s with no owner, at its first task.
func (w *world) crashIn(config core.Config, kind core.TaskKind) {
	run := must(w.quiet(config).Start(session("s"), "go", withID("r")))
	take(w.t, run, kind)
	run.Close()
}

func TestASubmittedRunWaitsAndStartsWhenItIsResumed(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	config := core.Config{Model: w.model(say("ok")), Settings: core.Settings{TimeoutMs: new(int64(60_000))}, Archive: archive}
	config.Now = func() time.Time { return time.Now().Add(-time.Hour) }
	submitter := w.agent(config)
	config.Now = nil
	for range 2 {
		equal(t, "id", must(submitter.Submit(ctx, session("s", user("hi"), assistant("yes")), "go", withID("r"))), "r")
	}
	_, err := submitter.Submit(ctx, session("s"), "stop", withID("r"))
	hasCode(t, err, fault.RunExists)
	_, err = w.agent(core.Config{Model: config.Model}).Submit(ctx, nil, "go", nil)
	hasCode(t, err, fault.InvalidOptions)
	equal(t, "what happened", w.trace, nil)
	equal(t, "submitted", must(archive.Run(ctx, "", "r")).Submitted(), true)

	agent := w.agent(config)
	busy := failureOf(agent.Start(session("s"), "more", nil))
	equal(t, "the next message", busy.Code+" "+busy.RunID, "SESSION_BUSY r")
	equal(t, "history", history(w.ends("")(agent.Resume("r", nil, nil))), "user:hi | assistant:yes | user:go | assistant:ok")
	equal(t, "events", w.saw("event run."), "started, completed")
	equal(t, "replay", replayed(t, agent, "r").text, sameReport)
	equal(t, "id after the end", must(agent.Submit(ctx, session("s"), "go", withID("r"))), "r")
}

func TestRacingRecoverersTakeEachRunOnce(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	config := core.Config{Name: "clerk", Archive: archive, Tools: []*core.Tool{w.tool("a"), w.tool("b", guarded), w.tool("c", giving(core.ToolResult{}, errBroken))}}
	config.Model = modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		if r.Step > 1 {
			return new(say("ok")), nil
		}
		return new(use(r.Messages[0].Content)), nil
	})
	agent, want := w.agent(config), map[string]string{}
	for i := range 18 {
		name := string(rune('a' + i%3))
		id := must(agent.Submit(ctx, nil, name, &core.Options{TenantID: fmt.Sprint("t", i%2)}))
		want[id] = map[string]string{"b": fault.Paused, "c": fault.Tool}[name]
	}
	decided := w.ends(fault.Paused)(agent.Start(nil, "b", nil))
	must(archive.Decide(ctx, "", decided.RunID, decideAll(decided, approve)))
	w.crashIn(core.Config{Name: "clerk", Model: host, Archive: archive}, core.TaskModel)
	want[decided.RunID], want["r"] = "", fault.ToolNotFound
	must(w.agent(core.Config{Name: "other", Model: host, Archive: archive}).Submit(ctx, nil, "a", nil))

	var group sync.WaitGroup
	lists, got := make([][]core.Recovered, 3), map[string]string{}
	for i := range lists {
		group.Go(func() { lists[i] = must(w.agent(config).Recover(ctx, nil)) })
	}
	group.Wait()
	for _, list := range lists {
		for _, r := range list {
			got[r.Run.RunID] += fault.Code(r.Err)
		}
	}
	equal(t, "outcomes", got, want)
	equal(t, "results", len(lists[0])+len(lists[1])+len(lists[2]), len(want))
	equal(t, "tools", sorted(w.ran()), "a, a, a, a, a, a, b")
	equal(t, "left", len(must(agent.Recoverable(ctx))), 0)
}

func TestTheNextMessageEndsARunWithoutAnOwner(t *testing.T) {
	for _, in := range []core.TaskKind{core.TaskModel, core.TaskTool} {
		w, archive := newWorld(t), newArchive(t)
		config := core.Config{Model: host, Tools: []*core.Tool{w.tool("a", hosted, idempotent)}, Archive: archive}
		if in == core.TaskTool {
			config.Model = w.model(use("a"))
		}
		w.crashIn(config, in)
		config.Model = w.model(say("ok"))
		agent := w.agent(config)
		told := history(w.ends("")(agent.Start(session("s"), "more", nil)))
		if equal(t, "events", w.saw("event run."), "started, completed"); in == core.TaskTool {
			contains(t, told, "the outcome of the call is unknown")
		}
		equal(t, "stored session", storedHistory(archive, "s"), told)
		w.ends(fault.RunAbandoned)(agent.Resume("r", nil, nil))
	}
}

func TestTheNextMessageIsToldOfAnUnknownOutcome(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: w.model(use(callKid), say("ok")), Archive: archive})
	w.adopt(agent, "kid", core.Config{Model: w.model(use("a"), say("done")), Tools: []*core.Tool{w.tool("a", hosted)}})
	run := must(agent.Start(session("s"), "go", withID("r")))
	take(t, run, core.TaskTool)
	equal(t, "the run in the way of a message", failureOf(agent.Start(session("s"), "more", nil)).RunID, "r")
	run.Close()
	for range 2 {
		busy := failureOf(agent.Start(session("s"), "more", nil))
		equal(t, "the error", busy.Code+" "+busy.RunID, "SESSION_BUSY r")
		contains(t, busy.Pending, `"kind":"outcome_unknown","name":"a"`)
		equal(t, "what is listed", string(must(archive.Run(ctx, "", "r")).Pending), busy.Pending)
	}
	paused := w.ends(fault.Paused)(agent.Resume("r", nil, nil))
	w.ends("")(agent.Resume("r", decideAll(paused, core.Verdict{Decision: core.Respond, Result: "1"}), nil))
	equal(t, "replay", replayed(t, agent, "r").text, sameReport)
}

func TestAMessageWaitsForTheCancelledRunBeforeIt(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	first := must(w.agent(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", hosted)}, Archive: archive}).Start(session("s"), "go", nil))
	call := take(t, first, core.TaskTool)
	first.Cancel()
	agent := w.agent(core.Config{Model: w.model(say("ok")), Archive: archive})
	second, third := must(agent.Start(session("s"), "more", nil)), must(agent.Start(session("s"), "never mind", nil))
	equal(t, "a task while the tool runs", second.Next(400*time.Millisecond), nil)
	third.Cancel()
	w.ends(fault.Cancelled)(third, nil)
	reply(t, first, call, gives("1"))
	w.ends(fault.Cancelled)(first, nil)
	equal(t, "history", history(w.ends("")(second, nil)), "user:go | assistant: | tool:1 | user:more | assistant:ok")
}

func TestAStartThatIsDeliveredTwiceIsBusyOrHasTheResult(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(say("ok")), Archive: newArchive(t)})
	var group sync.WaitGroup
	for i := range 60 {
		group.Go(func() {
			id := fmt.Sprint(i / 3)
			past := []*core.Session{nil, session(id)}[i/3%2]
			if result, err := agent.Run(ctx, past, "go", withID(id)); fault.Code(err) != fault.RunBusy && (err != nil || result.Output != "ok") {
				t.Error(result, err)
			}
		})
	}
	group.Wait()
	equal(t, "model calls", len(w.requests), 20)
}

func TestARunThatKillsItsProcessGoesToTheBack(t *testing.T) {
	agent := newWorld(t).quiet(core.Config{Model: host, Archive: newArchive(t)})
	for _, id := range []string{"poison", "good"} {
		must(agent.Submit(ctx, nil, "go", &core.Options{RunID: id}))
	}
	run := must(agent.TakeUp(must(agent.Recoverable(ctx))[0].RunID, nil))
	take(t, run, core.TaskModel)
	run.Close()
	equal(t, "the first now", must(agent.Recoverable(ctx))[0].RunID, "good")
}

func TestADrainedAgentStillGivesAFinishedRunsResult(t *testing.T) {
	w := newWorld(t)
	agent := w.quiet(core.Config{Model: w.model(say("done")), Archive: newArchive(t)})
	finished := w.ends("")(agent.Start(nil, "go", nil)).RunID
	agent.Drain(patience)
	equal(t, "output", w.ends("")(agent.Resume(finished, nil, nil)).Output, "done")
	w.ends(fault.Drained)(agent.Resume(must(agent.Submit(ctx, nil, "go", nil)), nil, nil))
}

package core_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// startDraining gives what Drain will report, once the agent refuses runs.
func startDraining(t *testing.T, agent *core.Agent, timeout time.Duration) <-chan bool {
	clean := make(chan bool, 1)
	go func() { clean <- agent.Drain(timeout) }()
	awaitDraining(t, agent)
	return clean
}

func awaitDraining(t testing.TB, agent *core.Agent) {
	eventually(t, "the drain", func() bool { return failureOf(agent.Generate(wire.Request{}, nil)).Code == fault.Drained })
}

func TestDrainLetsToolsFinishAndLeavesRunsToBeResumed(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	config := core.Config{Model: host, Tools: []*core.Tool{w.tool("a", hosted), w.tool("b")}, Archive: archive}
	agent := w.agent(config)
	thinking, working := start(t, agent, withID("thinking")), start(t, agent, withID("working"))
	take(t, thinking, core.TaskModel)
	reply(t, working, take(t, working, core.TaskModel), core.Answer{Response: use("a", "b")})
	call := take(t, working, core.TaskTool)

	clean := startDraining(t, agent, -1)
	equal(t, "the run to resume", failureOf(thinking, nil).RunID, "thinking")
	w.ends(fault.Drained)(agent.Start(nil, "go", nil))
	w.ends(fault.Drained)(agent.Resume("thinking", nil, nil))
	_, err := agent.Recover(ctx, nil)
	hasCode(t, err, fault.Drained)
	eventually(t, "the drain to have told every run", func() bool { return !must(archive.Run(ctx, "", "thinking")).Owned })
	equal(t, "the tool is told to stop", working.Next(0), nil)
	reply(t, working, call, gives("1"))
	w.ends(fault.Drained)(working, nil)
	equal(t, "clean", <-clean, true)
	equal(t, "tools", w.ran(), "")

	config.Model = w.model(say("ok"))
	recovered := must(w.agent(config).Recover(ctx, nil))
	equal(t, "histories", sorted(history(recovered[0].Result)+", "+history(recovered[1].Result)),
		"user:go | assistant: | tool:1 | tool:{} | assistant:ok, user:go | assistant:ok")
}

func TestDrainCutsOffWhatOutlastsItsTimeout(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		config := core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", hosted)}, Archive: archive}
		agent := w.agent(config)
		run := start(w.t, agent, withID("r"))
		take(w.t, run, core.TaskTool)
		equal(w.t, "clean", agent.Drain(time.Millisecond), false)
		take(w.t, run, core.TaskCancel)
		if w.ends(fault.Drained)(run, nil); archive != nil {
			equal(w.t, "pending", w.ends(fault.Paused)(w.agent(config).Resume("r", nil, nil)).Pending[0].Kind, core.PendingUnknown)
		}
		equal(w.t, "clean with no run", agent.Drain(-1), true)
	})
}

func TestDrainLeavesACallThatHasNotBegunToTheResume(t *testing.T) {
	for name, hold := range map[string]func(*testing.T, *core.Run){
		"not taken": func(_ *testing.T, run *core.Run) { run.Await(-1) },
		"deferred": func(t *testing.T, run *core.Run) {
			equal(t, "deferring", run.Defer(take(t, run, core.TaskTool).ID), nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, archive := newWorld(t), newArchive(t)
			agent := w.agent(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", hosted)}, Archive: archive})
			run := start(t, agent, withID("r"))
			hold(t, run)
			agent.Drain(0)
			w.ends(fault.Drained)(run, nil)
			next := w.agent(core.Config{Model: w.model(say("ok")), Tools: []*core.Tool{w.tool("a")}, Archive: archive})
			equal(t, "history", history(must(next.Recover(ctx, nil))[0].Result), "user:go | assistant: | tool:{} | assistant:ok")
		})
	}
}

func TestADrainedRunLeavesAnInterruptedCallUnknownAndItsAgentAtWork(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", hosted)}, Archive: newArchive(t)})
	run := start(t, agent, withID("r"))
	call := take(t, run, core.TaskTool)
	run.Drain()
	reply(t, run, call, core.Answer{Err: context.Canceled, Interrupted: true})
	w.ends(fault.Drained)(run, nil)
	equal(t, "pending", w.ends(fault.Paused)(agent.Resume("r", nil, nil)).Pending[0].Kind, core.PendingUnknown)
}

func TestDrainLetsARunWithoutAStoreEnd(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("a", "b"), say("ok")), Tools: []*core.Tool{w.tool("a", hosted), w.tool("b")}})
	run := start(t, agent, nil)
	call, clean := take(t, run, core.TaskTool), startDraining(t, agent, -1)
	reply(t, run, call, gives("1"))
	equal(t, "output", w.ends("")(run, nil).Output, "ok")
	equal(t, "clean", <-clean, true)
}

// silentStore does not answer the Nth call of a run until it is let go.
type silentStore struct {
	core.Store
	left   atomic.Int32
	answer chan struct{}
}

func (s *silentStore) wait() {
	if s.left.Add(-1) == 0 {
		<-s.answer
	}
}

func (s *silentStore) SessionAfter(c context.Context, tenant, id string, incarnation int64, count int) (core.SessionInfo, []wire.JSON, error) {
	s.wait()
	return s.Store.SessionAfter(c, tenant, id, incarnation, count)
}

func (s *silentStore) Sums(c context.Context, ref wire.SessionRef, charges []core.Charge) ([]wire.Amount, error) {
	s.wait()
	return s.Store.Sums(c, ref, charges)
}

func (s *silentStore) Begin(c context.Context, ref wire.SessionRef, id string, stored int, first core.Batch) (core.Lease, error) {
	s.wait()
	lease, err := s.Store.Begin(c, ref, id, stored, first)
	return silentLease{lease, s}, err
}

type silentLease struct {
	core.Lease
	s *silentStore
}

func (l silentLease) Commit(c context.Context, batch core.Batch) error {
	l.s.wait()
	return l.Lease.Commit(c, batch)
}

func TestARunThatIsToStopDoesNotWaitForTheStore(t *testing.T) {
	const calls = 6 // the session, the start, the sums, the intent, the result and the end
	var group sync.WaitGroup
	for how, code := range map[string]string{"cancel": fault.Cancelled, "close": fault.Cancelled, "deadline": fault.Timeout, "drain": fault.Drained} {
		for at := range int32(calls) {
			group.Go(func() { // they only wait, so more can run at once than t.Parallel allows
				t.Run(fmt.Sprint(how, at), func(t *testing.T) { stopWhileSilent(t, how, code, at+1) })
			})
		}
	}
	group.Wait()
}

func stopWhileSilent(t *testing.T, how, code string, at int32) {
	w, archive := newWorld(t), newArchive(t)
	store := &silentStore{Store: archive.Store, answer: make(chan struct{})}
	store.left.Store(at)
	config := core.Config{Model: w.model(pay("6"), say("ok")), Tools: w.tools("pay"), Policies: paying(`"max":10,"per":"tenant"`), Archive: &core.Archive{Store: store}}
	if how == "deadline" {
		config.TimeoutMs = new(int64(1500))
	}
	agent := w.agent(config)
	run := must(agent.Start(session("s"), "go", withID("r")))
	eventually(t, "the store or the deadline", func() bool { return store.left.Load() <= 0 || run.Next(0) != nil })
	switch how {
	case "cancel":
		run.Cancel()
	case "close":
		run.Close()
	case "drain":
		agent.Drain(0)
	}
	if result := w.ends(code)(run, nil); result != nil && how != "close" {
		equal(t, "the last event", w.events[len(w.events)-1].Type, wire.RunFailed)
	}
	close(store.answer)

	config.TimeoutMs, config.Archive = nil, archive
	agent = w.agent(config)
	result, err := must(agent.Retry("r", nil)).Wait(ctx, nil) // it waits until the run has let go of the store
	if fault.Code(err) == fault.RunNotFound {
		equal(t, "tools", w.ran(), "")
		return
	}
	info := must(archive.Run(ctx, "", "r"))
	if how == "cancel" || how == "deadline" {
		equal(t, fmt.Sprint("the end is stored, after a retry with ", err), info.Status == core.Failed || info.Status == core.Completed, true)
	}
	if fault.Code(err) == fault.Paused { // the run had ended when it learned that the intent was stored
		result, err = must(agent.Resume(result.RunID, decideAll(result, core.Verdict{Decision: core.Respond, Result: `{"x":6}`}), nil)).Wait(ctx, nil)
	}
	hasCode(t, err, "")
	equal(t, "session", storedHistory(archive, "s"), `user:go | assistant: | tool:{"x":6} | assistant:ok`)
	equal(t, "paid twice", len(w.calls) > 1, false)
	equal(t, "replay", replayed(t, agent, result.RunID).text, sameReport)
}

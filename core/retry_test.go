package core_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

func withID(id string) *core.Options { return &core.Options{RunID: id} }

func storedHistory(archive *core.Archive, id string) string {
	return outline(must(archive.LoadSession(ctx, "", id)).Messages())
}

// downAt fails so many calls for a step.
func downAt(step int, times int32, model core.Model) core.Model {
	var failed atomic.Int32
	return modelFunc(func(c context.Context, r *wire.Request, s core.Stream) (*wire.Response, error) {
		if r.Step == step && failed.Add(1) <= times {
			_ = s.Text("cut") // no reader can refuse it
			return nil, errBroken
		}
		return model.Generate(c, r, s)
	})
}

// retried gives the result of a retry that completes, and checks that it replays and that its session is the stored one.
func (w *world) retried(agent *core.Agent, runID string, options *core.Options) *core.Result {
	w.t.Helper()
	result, archive := w.ends("")(agent.Retry(runID, options)), agent.Config().Archive
	equal(w.t, "the replay", w.ends("")(agent.Replay(result.RunID, nil)).Output, sameReport)
	equal(w.t, "the stored session", string(must(archive.LoadSession(ctx, "", result.Session().ID)).AppendJSON(nil)), string(result.Session().AppendJSON(nil)))
	for _, listed := range must(archive.Sessions(ctx, "", core.Page{})) {
		if listed.ID == result.Session().ID {
			equal(w.t, "the listed count", listed.MessageCount, len(result.Session().Messages()))
		}
	}
	return result
}

func TestARunAbandonedAtAnyRecordAndRetriedEndsTheSame(t *testing.T) {
	stories(t, 6, false, func(t *testing.T, fresh func() *story, id string) {
		whole := fresh()
		archive, want := whole.config.Archive, whole.tell(id)
		records := recordsOf(archive, "", id)
		var answers int64
		for i, r := range records[:len(records)-1] {
			if r.Kind == journal.Answer || r.Kind == journal.Summary {
				answers++
			}
			s, copyID := fresh(), crashAt(archive, id, i+1)
			agent, at := s.cast(nil), fmt.Sprintf(" after record %d (%s)", i+1, r.Kind)
			hasCode(t, archive.Abandon(ctx, "", copyID, ""), "")
			if r.Dropped || r.Error != nil { // the run's own failure had begun
				break
			}
			got := s.toEnd(agent, must(agent.Retry(copyID, nil)))
			equal(t, "ending"+at, fmt.Sprint(got.Err, got.Output, got.Steps, got.Usage, history(got)), fmt.Sprint(want.Err, want.Output, want.Steps, want.Usage, history(want)))
			equal(t, "model calls"+at, answers+s.answers.Load(), whole.answers.Load())
			equal(t, "stored session"+at, storedHistory(archive, copyID), history(want))
			equal(t, "replay"+at, replayed(t, agent, got.RunID).text, sameReport)
		}
	})
}

func TestARetryRepeatsNothingAndCanBeGivenAgain(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: downAt(2, 2, w.model(use("a"), use("b"), say("done"))), Tools: w.tools("a", "b"), Archive: archive})
	w.ends(fault.Model)(agent.Start(session("s", user("hi"), assistant("yes")), "go", withID("r")))
	equal(t, "the first retry", w.ends(fault.Model)(agent.Retry("r", nil)).RunID, "r-retry-1")
	result := w.retried(agent, "r", nil)
	equal(t, "history", history(result), "user:hi | assistant:yes | user:go | assistant: | tool:{} | assistant: | tool:{} | assistant:done")
	w.ends("")(agent.Start(session("other"), "go", nil))
	equal(t, "keys", w.calls[0].IdempotencyKey+" "+w.calls[1].IdempotencyKey, "r/1.1 r/2.1")
	w.ends("")(agent.Start(result.Session(), "more", nil))
	w.trace = nil
	for _, id := range []string{"r", "r-retry-1", "r-retry-2"} {
		equal(t, "the retry of "+id, string(w.ends("")(agent.Retry(id, nil)).AppendJSON(nil)), string(result.AppendJSON(nil)))
	}
	equal(t, "what happened again", w.trace, nil)
	rows := must(archive.Usage(ctx, "", "session", time.Time{}))
	equal(t, "calls that were paid for, with the two that were cut", rows[1].Calls, 2*3+2)
	w.ends(fault.RunNotFound)(agent.Retry("r", &core.Options{TenantID: "other"}))
}

func TestARetryHasTheIdThatItIsGiven(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: downAt(1, 2, w.model(say("done"))), Archive: newArchive(t)})
	long := strings.Repeat("r", 256)
	w.ends(fault.Model)(agent.Start(nil, "go", withID(long)))
	for range 2 {
		equal(t, "id", w.ends(fault.Model)(agent.Retry(long, withID("mine"))).RunID, "mine")
	}
	w.ends("")(agent.Start(nil, "go", withID("taken")))
	w.ends(fault.RunExists)(agent.Retry(long, withID("taken")))
	w.ends(fault.RunExists)(agent.Retry(long, withID(long)))
	contains(t, w.retried(agent, long, nil).RunID, "-retry-2")
	equal(t, "events", w.saw("event run."), "started, failed, started, failed, started, completed, started, completed")
}

func TestRacingRetriesMakeOneRun(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: downAt(1, 1, w.model(use("a"), say("done"))), Tools: w.tools("a"), Archive: archive})
	w.ends(fault.Model)(agent.Start(nil, "go", withID("r")))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := must(agent.Retry("r", nil)).Wait(ctx, nil); err != nil && fault.Code(err) != fault.RunBusy {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, "tools", w.ran(), "a")
	equal(t, "runs", len(must(archive.Runs(ctx, "", core.RunFilter{}))), 2)
}

func TestARivalRetryThatEndsBetweenAnyTwoReadsGivesItsResult(t *testing.T) {
	archive := newArchive(t)
	for at, met := int32(1), true; met; at++ {
		w, id := newWorld(t), fmt.Sprint("r", at)
		config := core.Config{Model: downAt(1, 1, w.model(use("a"), say("done"))), Tools: w.tools("a"), Archive: archive}
		rival := w.quiet(config)
		w.ends(fault.Model)(rival.Start(nil, "go", withID(id)))
		var calls atomic.Int32
		config.Archive = &core.Archive{Store: sweptStore{Store: archive.Store, reach: func() error {
			if calls.Add(1) == at {
				_, _ = must(rival.Retry(id, nil)).Wait(ctx, nil) // it is refused once the other has begun
			}
			return nil
		}}}
		equal(t, "the output and the tools", []string{w.ends("")(w.quiet(config).Retry(id, nil)).Output, w.ran()}, []string{"done", "a"})
		met = calls.Load() >= at
	}
}

func TestARunWhoseSessionHasMovedOnIsNotRetried(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{Model: downAt(1, 1, w.model(say("done"))), Archive: archive})
	w.ends(fault.Model)(agent.Start(session("s"), "go", withID("r")))
	w.ends("")(agent.Start(session("s"), "more", withID("later")))
	w.ends(fault.SessionConflict)(agent.Retry("r", nil))
	hasCode(t, archive.DeleteRun(ctx, "", "later"), "")
	w.ends(fault.SessionConflict)(agent.Retry("r", nil))
	equal(t, "session", storedHistory(archive, "s"), "user:more | assistant:done")
}

func TestARetryTakesACallThatFailedForUnknownAndGatesTheRestAgain(t *testing.T) {
	for _, inSubagent := range []bool{false, true} {
		w, archive := newWorld(t), newArchive(t)
		config := core.Config{
			Model: w.model(use("a", "flaky", "b"), say("done")),
			Tools: []*core.Tool{w.tool("a"), w.tool("flaky", giving(core.ToolResult{}, errBroken)), w.tool("b", guarded)},
		}
		child := config
		if inSubagent {
			config = core.Config{Model: w.model(use(callKid), say("done"))}
		}
		config.Archive = archive
		agent := w.agent(config)
		w.adopt(agent, "kid", child)
		w.ends(fault.Tool)(agent.Start(session("s"), "go", withID("r")))
		paused := w.ends(fault.Paused)(agent.Retry("r", nil))
		equal(t, "pending", fmt.Sprint(len(paused.Pending), paused.Pending[0].Kind, paused.Pending[1].Kind), fmt.Sprint(2, core.PendingUnknown, core.PendingApproval))
		must(archive.Decide(ctx, "", paused.RunID, map[string]core.Verdict{paused.Pending[0].ID: {Decision: core.Respond, Result: "7"}, paused.Pending[1].ID: approve}))
		result := w.retried(agent, "r", nil)
		equal(t, "tools", w.ran(), "a, b")
		if !inSubagent {
			equal(t, "history", history(result), "user:go | assistant: | tool:{} | tool:7 | tool:{} | assistant:done")
		}
		equal(t, "a fork", storedHistory(archive, must(archive.Fork(ctx, "", "s", -1, "")).ID), history(result))
	}
}

func TestASessionThatARetryHasEmptiedGoesOn(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	first := must(w.agent(core.Config{Model: host, Archive: archive}).Start(session("s"), "go", withID("r")))
	must(first.Delta(take(t, first, core.TaskModel).ID, core.DeltaText, "Well", false))
	first.Cancel()
	w.ends(fault.Cancelled)(first, nil)
	equal(t, "session", storedHistory(archive, "s"), "user:go | assistant:Well")
	agent := w.agent(core.Config{Model: downAt(1, 1, w.model(say("ok"))), Archive: archive})
	w.ends(fault.Model)(agent.Retry("r", nil))
	equal(t, "session", storedHistory(archive, "s"), "")
	runID := must(agent.Submit(ctx, session("s"), "more", &core.Options{Saved: core.Saved{Labels: []string{"seen"}}}))
	w.ends("")(agent.Resume(runID, nil, nil))
	equal(t, "session", storedHistory(archive, "s"), "user:more | assistant:ok")
}

func TestARejectedCallIsAskedAboutAgain(t *testing.T) {
	w := newWorld(t)
	agent, paused := w.waiting(core.Config{Archive: newArchive(t)}, "a")
	w.ends(fault.ApprovalDenied)(agent.Resume(paused.RunID, decideAll(paused, core.Verdict{Decision: core.Reject}), nil))
	again := w.ends(fault.Paused)(agent.Retry(paused.RunID, nil))
	w.ends(fault.InterruptDecisionInvalid)(agent.Resume(again.RunID, decideAll(paused, approve), nil))
	w.ends("")(agent.Resume(again.RunID, decideAll(again, approve), nil))
	w.retried(agent, paused.RunID, nil)
	equal(t, "tools", w.ran(), "a")
}

func TestLimitsCountAcrossARetryAndCanBeRaised(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use("a"), use("b"), say("done")), Tools: w.tools("a", "b"), Archive: newArchive(t)})
	limited := func(tokens int64, id string) *core.Options {
		return &core.Options{RunID: id, Saved: core.Saved{Settings: core.Settings{MaxTokens: &tokens}}}
	}
	w.ends(fault.MaxTokens)(agent.Start(nil, "go", limited(15, "r")))
	equal(t, "the result under the same limit", w.ends(fault.MaxTokens)(agent.Retry("r", nil)), nil)
	w.ends(fault.InvalidOptions)(agent.Retry("r", &core.Options{Saved: core.Saved{Settings: core.Settings{SystemPrompt: new("other")}}}))
	w.retried(agent, "r", limited(33, ""))
	equal(t, "model calls", len(w.requests), 3)
	equal(t, "tools", w.ran(), "a, b")
}

func TestWhatAHookHasNotPassedDoesNotPassByARetry(t *testing.T) {
	for _, point := range []core.Point{core.OnPrompt, core.OnResult, core.OnOutput} {
		for _, first := range []string{"maybe", core.Block} {
			w, texts := newWorld(t), map[core.Point]string{point: "SECRET"}
			agent := func(answer core.HookAnswer, archive *core.Archive) *core.Agent {
				agent := w.agent(core.Config{Model: w.model(use(`a {"s":"`+texts[core.OnResult]+`"}`), say("done"+texts[core.OnOutput])), Tools: w.tools("a"), Archive: archive})
				w.hook(agent, point, answer, nil)
				return agent
			}
			archive, code := newArchive(t), map[string]string{"maybe": fault.Hook, core.Block: fault.Blocked}[first]
			w.ends(code)(agent(core.HookAnswer{Verdict: first}, archive).Start(nil, "go"+texts[core.OnPrompt], withID("r")))
			mended := agent(replacing(`"clean"`), archive)
			if first == core.Block {
				equal(t, "the result", w.ends(code)(mended.Retry("r", nil)), nil)
				continue
			}
			told := history(w.retried(mended, "r", nil))
			contains(t, told, "clean")
			equal(t, "SECRET is in "+told, strings.Contains(told+outline(messagesOf(&w.requests[1])), "SECRET"), false)
			equal(t, "model calls and tools", fmt.Sprint(len(w.requests), len(w.calls)), "2 1")
		}
	}
}

func TestAnAnswerThatAHookSentBackDoesNotPassByARetry(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(say(`{"n":1,"s":"SECRET"}`)), Settings: core.Settings{StructuredOutput: &core.Structured{Schema: "{}", MaxRepairs: new(0)}}, Archive: newArchive(t)})
	w.hook(agent, core.OnOutput, core.HookAnswer{Verdict: core.Again}, nil)
	w.ends(fault.StructuredOutput)(agent.Start(nil, "go", withID("r")))
	equal(t, "history", history(w.ends(fault.StructuredOutput)(agent.Retry("r", nil))), "user:go | assistant:[this answer was withheld]")
}

func TestLabelsFactsAndChargesCarryOverARetry(t *testing.T) {
	w, archive := newWorld(t), newArchive(t)
	agent := w.agent(core.Config{
		Model: downAt(2, 1, w.model(use("crm", `verify {"who":"a","ok":true}`, `refund {"who":"a","n":60}`), use("web", `refund {"who":"a","n":40}`, `refund {"who":"a","n":1}`, "send"), say("done"))),
		Tools: w.tools("web", "crm", "send", "verify", "refund", "wait"), Policies: governing(intrigueRules), Archive: archive,
	})
	w.ends(fault.Model)(agent.Start(session("s"), "go", withID("r")))
	equal(t, "labels", w.retried(agent, "r", nil).Labels(), []string{"private", "untrusted"})
	equal(t, "refunds", w.saw(`tool refund {"who":"a",`), `"n":60}, "n":40}`)
	equal(t, "sent", len(w.calls), 5)
}

func TestACallThatWasChargedAndNeverStartedIsChargedOnce(t *testing.T) {
	for _, per := range []string{"run", "tenant"} {
		w := newWorld(t)
		config := core.Config{Model: w.model(pay("6"), pay("4", "1"), say("done")), Policies: paying(`"max":10,"hint":"No.","per":"` + per + `"`), Archive: newArchive(t)}
		config.Tools = []*core.Tool{w.tool("pay", hosted)}
		run := start(t, w.agent(config), withID("r"))
		run.Await(patience)
		run.Cancel()
		w.ends(fault.Cancelled)(run, nil)
		config.Tools = w.tools("pay")
		w.retried(w.agent(config), "r", nil)
		equal(t, "paid", w.paid(), "4, 6")
	}
}

package core_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// chatter is a user who writes at any moment, to a run that fails, pauses, and is cancelled and drained.
type chatter struct {
	mu       sync.Mutex
	random   *rand.Rand
	run      *core.Run
	accepted []string
	troubles int
}

type (
	taskHook func(context.Context, *core.HookCall) (core.HookAnswer, error)
	taskSink func(context.Context) error
)

func (f taskHook) Inspect(task context.Context, call *core.HookCall) (core.HookAnswer, error) {
	return f(task, call)
}
func (f taskSink) Emit(task context.Context, _ wire.Event) error { return f(task) }

// interrupt may send a message and may stop the run. It fails if the caller should.
func (c *chatter) interrupt(task context.Context, mayFail bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if task.Err() != nil { // of a run that has gone on without it
		return nil
	}
	if text := fmt.Sprint("note ", len(c.accepted)); len(c.accepted) < 5 && c.random.IntN(4) == 0 && c.run.Send(text) == nil {
		c.accepted = append(c.accepted, text)
	}
	if c.troubles == 3 || c.random.IntN(12) > 0 {
		return nil
	}
	switch c.troubles++; c.random.IntN(3) {
	case 0:
		c.run.Cancel()
	case 1:
		c.run.Drain()
	case 2:
		if mayFail {
			return errors.New("down")
		}
	}
	return nil
}

func (c *chatter) wait(begin func() (*core.Run, error)) *core.Result {
	c.mu.Lock()
	run := must(begin())
	c.run = run
	c.mu.Unlock()
	result, _ := run.Wait(ctx, nil)
	return result
}

func (c *chatter) agent(w *world, archive *core.Archive, seed uint64) *core.Agent {
	model := modelFunc(func(task context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		if strings.Contains(outline(messagesOf(r)), "note") {
			w.t.Errorf("seed %d: the model saw a message that no hook had passed", seed)
		}
		turns := []wire.Response{say("done"), say("done"), use("work", "work"), use("pay"), use("helper {\"prompt\":\"go\"}")}
		return &turns[rand.New(rand.NewPCG(seed, uint64(r.Step))).IntN(len(turns))], c.interrupt(task, true)
	})
	work := doing(func(task context.Context, _ *core.Call) (core.ToolResult, error) {
		return core.ToolResult{Content: "1"}, c.interrupt(task, false)
	})
	agent := w.quiet(core.Config{Model: model, Archive: archive, Settings: core.Settings{MaxSteps: new(100)},
		Tools: []*core.Tool{w.tool("work", work, parallel, idempotent), w.tool("pay", work, guarded, idempotent)}})
	w.adopt(agent, "helper", core.Config{Model: modelFunc(func(task context.Context, _ *wire.Request, _ core.Stream) (*wire.Response, error) {
		return new(say("helped")), c.interrupt(task, true)
	})}, func(t *core.Tool) { t.Final = seed%2 == 0 })
	for i, point := range []core.Point{core.OnPrompt, core.OnStep, core.OnOutput} {
		if i == 0 || seed>>i&1 == 1 {
			hasCode(w.t, agent.AddHook(point, taskHook(func(task context.Context, call *core.HookCall) (core.HookAnswer, error) {
				if number, sent := strings.CutPrefix(call.Text, "note "); sent {
					return replacing(wire.JSON(`"passed ` + number + `"`)), c.interrupt(task, true)
				}
				return passing, c.interrupt(task, true)
			})), "")
		}
	}
	hasCode(w.t, agent.AddSink(taskSink(func(task context.Context) error { return c.interrupt(task, false) }), []string{"*"}), "")
	return agent
}

func TestEverySentMessageIsAnsweredOnceOrGivenBack(t *testing.T) {
	archive := newArchive(t)
	for seed := range uint64(80) {
		w, c := newWorld(t), &chatter{random: rand.New(rand.NewPCG(seed, 0))}
		agent := c.agent(w, archive, seed)
		begin := func() (*core.Run, error) { return agent.Start(nil, "go", nil) }
		for {
			result := c.wait(begin)
			if report := w.ends("")(agent.Replay(result.RunID, nil)).Output; !strings.Contains(report, `"same":true`) {
				t.Fatalf("seed %d: the replay differs: %s", seed, report)
			}
			var kept []string
			for _, m := range result.Session().Messages() {
				if number, sent := strings.CutPrefix(m.Content, "passed "); sent {
					kept = append(kept, "note "+number)
				}
			}
			if result.Err != nil && (result.Err.Code == fault.Paused || result.Err.Code == fault.Drained) {
				equal(t, "given back by a run that goes on", len(result.Unanswered), 0)
				verdicts := decideAll(result, approve)
				for _, p := range result.Pending {
					if p.Kind != "approval" {
						verdicts[p.ID] = core.Verdict{Decision: core.Retry}
					}
				}
				begin = func() (*core.Run, error) { return agent.Resume(result.RunID, verdicts, nil) }
				continue
			}
			c.mu.Lock()
			if !slices.Equal(append(kept, result.Unanswered...), c.accepted) || result.Err == nil && result.Unanswered != nil {
				t.Fatalf("seed %d: sent %q; the session has %q, and %q are given back (%v)", seed, c.accepted, kept, result.Unanswered, result.Err)
			}
			c.mu.Unlock()
			if begin = func() (*core.Run, error) { return agent.Retry(result.RunID, nil) }; result.Err == nil {
				break
			}
		}
	}
}

func TestAContextBudgetKeepsSentMessagesAndTheLastTurn(t *testing.T) {
	w := newWorld(t)
	large := giving(core.ToolResult{Content: wire.JSON(`"` + strings.Repeat("word ", 2000) + `"`)}, nil)
	agent := w.quiet(core.Config{Model: w.model(use("ask"), use("read"), use("read"), say("done")), Context: core.ContextBudget{MaxTokens: 500},
		Tools: []*core.Tool{w.tool("ask", hosted), w.tool("read", large)}})
	run := start(t, agent, nil)
	task := take(t, run, core.TaskTool)
	hasCode(t, run.Send("in French"), "")
	hasCode(t, run.Send("and briefly"), "")
	reply(t, run, task, gives(wire.JSON(`"`+strings.Repeat("mot ", 2000)+`"`)))
	w.ends("")(run, nil)
	contains(t, outline(messagesOf(&w.requests[1])), `bytes shown]" | user:in French | user:and briefly`)
	contains(t, outline(messagesOf(&w.requests[3])), "user:go | user:in French | user:and briefly | assistant:")
}

// fickleStore has trouble with the commit of a sent message.
type fickleStore struct {
	core.Store
	trouble func() error
}

type fickleLease struct {
	core.Lease
	trouble func() error
}

func (s fickleStore) Begin(c context.Context, ref wire.SessionRef, id string, stored int, first core.Batch) (core.Lease, error) {
	lease, err := s.Store.Begin(c, ref, id, stored, first)
	return fickleLease{lease, s.trouble}, err
}

func (l fickleLease) Commit(c context.Context, batch core.Batch) error {
	if strings.Contains(string(batch.Lines[0].Record), `"kind":"sent"`) {
		if err := l.trouble(); err != nil {
			return err
		}
	}
	return l.Lease.Commit(c, batch)
}

// In both cases the host holds a tool's task, so the run cannot end before Send has returned.
func TestASenderHearsOfAStoreThatFailsAndIsNotHeldByOneThatIsSilent(t *testing.T) {
	for _, silent := range []bool{false, true} {
		w, archive, answer := newWorld(t), newArchive(t), make(chan struct{})
		var run *core.Run
		archive.Store = fickleStore{Store: archive.Store, trouble: func() error {
			if !silent {
				return errors.New("disk full")
			}
			run.Cancel()
			<-answer
			return nil
		}}
		run = start(t, w.quiet(core.Config{Model: w.model(use("ask")), Archive: archive, Tools: []*core.Tool{w.tool("ask", hosted)}}), nil)
		task := run.Next(-1)
		err := run.Send("hello")
		reply(t, run, task, gives(`1`))
		result, _ := run.Wait(ctx, nil)
		if close(answer); silent {
			hasCode(t, err, "")
			equal(t, "given back", strings.Join(result.Unanswered, ","), "hello")
		} else {
			hasCode(t, err, fault.Store)
			equal(t, "given back as well", len(result.Unanswered), 0)
		}
	}
}

// heldStore reads no journal until it is let go.
type heldStore struct {
	core.Store
	letGo chan struct{}
}

func (s heldStore) Journal(c context.Context, tenant, runID string) ([]journal.Line, error) {
	<-s.letGo
	return s.Store.Journal(c, tenant, runID)
}

func TestAMessageForARunThatProvesFinishedFailsAlone(t *testing.T) {
	w, archive, letGo := newWorld(t), newArchive(t), make(chan struct{})
	agent, options := w.quiet(core.Config{Model: w.model(say("done")), Archive: archive}), &core.Options{RunID: "r"}
	w.ends("")(agent.Start(nil, "go", options))
	archive.Store = heldStore{archive.Store, letGo}
	again := start(t, agent, options)
	receipt := again.Post("hello")
	close(letGo)
	hasCode(t, <-receipt, fault.RunFinished)
	result := w.ends("")(again, nil)
	equal(t, "the answer", result.Output, "done")
	equal(t, "given back as well", len(result.Unanswered), 0)
}

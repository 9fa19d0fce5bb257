package core_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// sweep is a governed run whose parts are Go code. It meets a mishap at the Nth call of any of its parts.
type sweep struct {
	*world
	core.Store
	mishap string
	at     int32

	count     atomic.Int32
	struck    atomic.Value // the kind of part that met the mishap
	current   atomic.Pointer[core.Run]
	owner     *core.Agent
	ready     chan struct{} // closed when current is set
	over      chan struct{} // closed when the run gives no more tasks
	closing   sync.WaitGroup
	permitted sync.Map
}

func (s *sweep) reach(part string) error {
	if s.count.Add(1) != s.at {
		return nil
	}
	s.struck.Store(part)
	<-s.ready
	switch run := s.current.Load(); s.mishap {
	case "fail":
		return errBroken
	case "panic":
		panic(errBroken)
	case "cancel":
		run.Cancel()
	case "close": // it waits for the store, which may be the caller
		s.closing.Go(run.Close)
		<-s.over
	case "drain":
		s.closing.Go(func() {
			if !s.owner.Drain(patience) {
				s.t.Error("the drain had to cut the run off")
			}
		})
		awaitDraining(s.t, s.owner)
	}
	return nil
}

// sweptPolicy has room for each call once, so one that is charged twice keeps another from running.
const sweptPolicy = `{"labels": [{"tool": "inner", "add": ["deep"]}], "facts": {"seen": {"tool": "a", "value": "result"}},
	"budgets": {"calls": {"by": "tool", "per": "session", "max": 1}, "tokens": {"model": "*", "add": "tokens", "per": "tenant", "max": 1e9}}}`

func (s *sweep) build() *core.Agent {
	model := func(turns ...wire.Response) core.Model {
		return modelFunc(func(_ context.Context, r *wire.Request, stream core.Stream) (*wire.Response, error) {
			_ = stream.Reasoning("hm") // it fails after a cancellation, which the run knows of
			if strings.Contains(string(r.AppendJSON(nil, 0)), "RAW") {
				s.t.Errorf("a model is shown what no hook has passed: %s", r.AppendJSON(nil, 0))
			}
			return &turns[min(r.Step, len(turns))-1], s.reach("model")
		})
	}
	invoke := doing(func(_ context.Context, call *core.Call) (core.ToolResult, error) {
		if _, ok := s.permitted.Load(call.Name); !ok {
			s.t.Errorf("%s ran without permission", call.Name)
		}
		s.note("tool "+call.Name, nil)
		return core.ToolResult{Content: `"RAW"`}, s.reach("tool")
	})
	store := sweptStore{Store: s.Store, reach: func() error { return s.reach("store") }}
	agent := s.quiet(core.Config{
		Model:    model(use("a", "b", "asked", "denied", callKid), say("no JSON")),
		Tools:    []*core.Tool{s.tool("a", invoke, parallel), s.tool("b", invoke, parallel), s.tool("asked", invoke), s.tool("denied", invoke)},
		Settings: wantingN(1), Redactor: pii.Default(), Restore: core.Restore{Output: true}, ReportToolErrors: true,
		Archive: &core.Archive{Store: store}, Memory: store, Recall: 1,
		Context: core.ContextBudget{MaxTokens: 400, Summarize: true, Summarizer: model(say("earlier"))},
		Policies: []core.Policy{governing(sweptPolicy)[0], policyFunc(func(a *core.Action) (core.Decision, error) {
			err := s.reach("policy")
			effect, special := map[string]core.Effect{"asked": core.Ask, "denied": core.Deny}[a.Name]
			if !special && err == nil {
				effect = core.Allow
				s.permitted.Store(a.Name, true)
			}
			return core.Decision{Effect: effect}, err
		})},
		Approver: approverFunc(func(p *core.Pending) (core.Verdict, error) {
			err := s.reach("approver")
			if p.Kind == core.PendingUnknown {
				return core.Verdict{Decision: core.Respond, Result: "0"}, err
			}
			if err == nil {
				s.permitted.Store(p.Name, true)
			}
			return approve, err
		}),
		Repairer: repairerFunc(func(*core.Repair) (string, error) { return `{"n":1}`, s.reach("repairer") }),
	})
	for point := core.OnPrompt; point < port.Points; point++ {
		hasCode(s.t, agent.AddHook(point, hookFunc(func(call *core.HookCall) (core.HookAnswer, error) {
			if call.Text == "RAW" || call.Result.Content == `"RAW"` {
				return replacing(`"ann@example.com"`), s.reach("hook")
			}
			return passing, s.reach("hook")
		})), "")
	}
	s.adopt(agent, "kid", core.Config{Model: model(use("inner"), say("child done")), Tools: []*core.Tool{s.tool("inner", invoke)}})
	hasCode(s.t, agent.AddSink(sinkFunc(func(e wire.Event) error {
		if !strings.Contains(e.RunID, "/") && (e.Type == wire.RunCompleted || e.Type == wire.RunFailed) {
			s.note("ending "+e.Type, nil)
		}
		return s.reach("sink")
	}), nil), "")
	return agent
}

// check reports whether the run had as many calls as it takes to meet the mishap.
func (s *sweep) check(id string) bool {
	t, agent := s.t, s.build()
	past := session(id, user(strings.Repeat("old ", 450)), assistant("yes"))
	run := must(agent.Start(past, "RAW", &core.Options{RunID: id, Stream: core.DefaultStreams}))
	s.current.Store(run)
	s.owner = agent
	close(s.ready)
	for task := run.Next(patience); task != nil && task.Kind != core.TaskDone; task = run.Next(patience) {
		_, _ = run.Reply(task.ID, &core.Answer{}, false) // it fails only if the run was closed
	}
	close(s.over)
	result, err := run.Wait(ctx, nil)
	s.closing.Wait()
	part, struck := s.struck.Load().(string)
	if !struck {
		hasCode(t, err, "")
		equal(t, "tools", sorted(s.ran()), "a, asked, b, inner")
	}
	switch failed := s.mishap == "fail" || s.mishap == "panic"; {
	case failed && struck && part != "tool" && part != "model" && err == nil: // those may be reported
		t.Fatalf("the run survived a failure of its %s", part)
	case s.mishap == "cancel" && err != nil:
		hasCode(t, err, fault.Cancelled)
	case s.mishap == "drain" && err != nil:
		hasCode(t, err, fault.Drained)
	}
	if result != nil {
		wellPaired(t, result.Session().Messages())
	}
	info, unknown := s.Run(ctx, "", id)
	equal(t, "a lease is left", info.Owned, false)
	interrupted := s.mishap == "close" || s.mishap == "drain" || part == "store" && s.mishap != "cancel"
	if endings := strings.Count(s.saw("ending "), "run."); endings > 1 || endings == 0 && result != nil && s.mishap != "close" {
		t.Fatalf("at the %s: %d ending events, and %v", part, endings, err)
	}
	if agent = s.build(); unknown == nil && info.Status == core.Running {
		equal(t, "it was interrupted", interrupted, true)
		equal(t, "the resumed output", s.ends("")(agent.Resume(id, nil, nil)).Output, `{"n":1}`)
	} else if info.Status == core.Failed {
		equal(t, "it was drained", s.mishap == "drain", false)
		equal(t, "the retried output", s.retried(agent, id, nil).Output, `{"n":1}`)
	}
	if s.mishap == "drain" && unknown == nil { // so no outcome was unknown
		equal(t, "tools", sorted(s.ran()), "a, asked, b, inner")
	}
	ran := map[string]bool{}
	for name := range strings.SplitSeq(s.ran(), ", ") {
		equal(t, name+" ran twice", ran[name], false)
		if ran[name] = true; name != "" {
			account := core.Account{Budget: "calls", Per: core.PerSession, Key: wire.JSON(`"` + name + `"`)}
			equal(t, "what "+name+" has spent", must(s.Sums(ctx, wire.SessionRef{ID: id}, []core.Charge{{Account: account}})), []wire.Amount{"1"})
		}
	}
	if unknown == nil {
		kept := must((&core.Archive{Store: s.Store}).LoadSession(ctx, "", id))
		equal(t, "the session has what no hook has passed", strings.Contains(string(kept.AppendJSON(nil)), "RAW"), false)
		equal(t, "the label is lost", ran["inner"] && kept.Labels() == nil, false)
	}
	return struck
}

func TestAMishapAtEveryPosition(t *testing.T) {
	for _, mishap := range []string{"fail", "panic", "cancel", "close", "drain"} {
		t.Run(mishap, func(t *testing.T) {
			store, parts := newArchive(t).Store, map[any]bool{}
			var goroutines int
			for at, more := int32(0), true; more && !t.Failed(); at++ {
				more = false
				t.Run(fmt.Sprint(at), func(t *testing.T) {
					s := &sweep{world: newWorld(t), Store: store, mishap: mishap, at: at, ready: make(chan struct{}), over: make(chan struct{})}
					if more = s.check(fmt.Sprint("r", at)) || at == 0; s.struck.Load() != nil {
						parts[s.struck.Load()] = true
					}
				})
				if at == 0 { // the store has started its own by now
					goroutines = runtime.NumGoroutine()
				}
			}
			equal(t, "kinds of part", len(parts), 8)
			eventually(t, "the goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
		})
	}
}

// stuckSink never takes a tool.call or a run.failed of its own accord.
type stuckSink struct{ entered chan struct{} }

func (s stuckSink) Emit(c context.Context, e wire.Event) error {
	switch e.Type {
	case wire.ToolCalled:
		close(s.entered)
	case wire.RunStarted:
		return nil
	}
	<-c.Done()
	return c.Err()
}

func TestHungSinkDoesNotBlockCancellation(t *testing.T) {
	w, sink := newWorld(t), stuckSink{make(chan struct{})}
	agent := w.agent(core.Config{Model: w.model(use("t")), Tools: w.tools("t")})
	hasCode(t, agent.AddSink(sink, nil), "")
	run := start(t, agent, nil)
	<-sink.entered
	run.Cancel()
	take(t, run, core.TaskDone)
	w.ends(fault.Cancelled)(run, nil)
	equal(t, "events", w.saw("event "), "run.started, tool.call, run.failed")
	equal(t, "tools", w.ran(), "")
}

// panickyTracer panics in the method that it names.
type panickyTracer string

func (p panickyTracer) in(method string) {
	if string(p) == method {
		panic(errBroken)
	}
}
func (p panickyTracer) Start(string, *core.SpanInfo) core.Span { p.in("Start"); return p }
func (p panickyTracer) Content() bool                          { p.in("Content"); return true }
func (p panickyTracer) Traceparent() string                    { p.in("Traceparent"); return "" }
func (p panickyTracer) End(*core.SpanOutcome)                  { p.in("End") }

func TestTracersPanicIsAWarning(t *testing.T) {
	for _, tracer := range []panickyTracer{"Start", "Content", "Traceparent", "End"} {
		w := newWorld(t)
		agent := w.family(core.Config{Tracer: tracer}, core.Config{})
		var types []string
		hasCode(t, agent.AddSink(sinkFunc(func(e wire.Event) error { types = append(types, e.Type); return nil }), []string{"*"}), "")
		equal(t, "output", w.ends("")(agent.Start(nil, "go", nil)).Output, "done")
		contains(t, strings.Join(types, " "), wire.Warning)
		equal(t, "the first and last events", []string{types[0], types[len(types)-1]}, []string{wire.RunStarted, wire.RunCompleted})
	}
}

func TestManyThreadsShareAnAgentAndASession(t *testing.T) {
	w := newWorld(t)
	agent := w.family(core.Config{Redactor: pii.Default(), Context: core.ContextBudget{MaxTokens: 200}, Policies: effects(nil)}, core.Config{})
	past := longSession(t, 100)
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			for j := range 10 {
				run := must(agent.Start(past, "go", nil))
				if i%2 == 0 {
					group.Go(run.Cancel)
				}
				if err := agent.AddTool(w.tool(fmt.Sprint("extra", i, ".", j))); err != nil {
					t.Error(err)
				}
				if result, err := run.Wait(ctx, nil); err != nil && (i%2 != 0 || fault.Code(err) != fault.Cancelled) || err == nil && result.Output != "done" {
					t.Error(result, err)
				}
			}
		})
	}
	group.Wait()
	equal(t, "the shared session", len(past.Messages()), 100)
}

package core_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/adapters/sqlstore/sqlite"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

var (
	ctx       = context.Background()
	errBroken = errors.New("broken")
)

// patience is how long a test waits for something that must happen.
const patience = 30 * time.Second

const host = core.Host(1)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in %s", part, text)
	}
}

func hasCode(t testing.TB, err error, code string) {
	t.Helper()
	if fault.Code(err) != code || code == "" && err != nil {
		t.Fatalf("got error %v, want code %q", err, code)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

// Functions as the parts of an agent.
type (
	modelFunc    func(context.Context, *wire.Request, core.Stream) (*wire.Response, error)
	toolFunc     func(context.Context, *core.Call) (core.ToolResult, error)
	policyFunc   func(*core.Action) (core.Decision, error)
	approverFunc func(*core.Pending) (core.Verdict, error)
	sinkFunc     func(wire.Event) error
	repairerFunc func(*core.Repair) (string, error)
	sourceFunc   func() ([]*core.Tool, error)
)

func (f modelFunc) Generate(c context.Context, r *wire.Request, s core.Stream) (*wire.Response, error) {
	return f(c, r, s)
}
func (f toolFunc) Invoke(c context.Context, call *core.Call) (core.ToolResult, error) {
	return f(c, call)
}
func (f policyFunc) Check(_ context.Context, a *core.Action) (core.Decision, error)     { return f(a) }
func (f approverFunc) Approve(_ context.Context, p *core.Pending) (core.Verdict, error) { return f(p) }
func (f sinkFunc) Emit(_ context.Context, e wire.Event) error                           { return f(e) }
func (f repairerFunc) Repair(_ context.Context, r *core.Repair) (string, error)         { return f(r) }
func (f sourceFunc) Tools(context.Context, map[string]map[string]string, func(string)) ([]*core.Tool, error) {
	return f()
}

// say is a turn that answers. Every turn costs 10 + 1 tokens.
func say(text string) wire.Response {
	return wire.Response{Message: wire.Message{Content: text}, Usage: wire.Usage{InputTokens: 10, OutputTokens: 1}}
}

// use is a turn of calls, each written "NAME" or "NAME ARGUMENTS".
func use(calls ...string) wire.Response {
	turn := say("")
	for i, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		turn.Message.ToolCalls = append(turn.Message.ToolCalls, wire.ToolCall{ID: fmt.Sprint("c", i+1), Name: name, Arguments: wire.JSON(arguments)})
	}
	return turn
}

// effects is a policy by "NAME ARGUMENTS" or by name. It allows the rest.
func effects(by map[string]core.Effect) []core.Policy {
	return []core.Policy{policyFunc(func(a *core.Action) (core.Decision, error) {
		for _, key := range []string{a.Name + " " + string(a.Arguments), a.Name} {
			if effect, ok := by[key]; ok {
				return core.Decision{Effect: effect, Rule: "rule " + a.Name}, nil
			}
		}
		return core.Decision{Effect: core.Allow}, nil
	})}
}

func asking(name string) []core.Policy  { return effects(map[string]core.Effect{name: core.Ask}) }
func denying(name string) []core.Policy { return effects(map[string]core.Effect{name: core.Deny}) }

func deciding(v core.Verdict) core.Approver {
	return approverFunc(func(*core.Pending) (core.Verdict, error) { return v, nil })
}

var approve = core.Verdict{Decision: core.Approve}

// world makes the parts of agents, and keeps what reaches them.
type world struct {
	t testing.TB

	mu       sync.Mutex
	trace    []string
	requests []wire.Request
	calls    []core.Call
	events   []wire.Event
}

func newWorld(t testing.TB) *world { return &world{t: t} }

func (w *world) note(line string, keep func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.trace = append(w.trace, line); keep != nil {
		keep()
	}
}

// saw gives the lines of the trace that have the prefix, without it.
func (w *world) saw(prefix string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	var lines []string
	for _, line := range w.trace {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			lines = append(lines, rest)
		}
	}
	return strings.Join(lines, ", ")
}

func (w *world) ran() string { return w.saw("tool ") }

// model answers step N with the Nth turn, and later steps with the last.
func (w *world) model(turns ...wire.Response) core.Model {
	return modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		w.note("model", func() { w.requests = append(w.requests, *r) })
		return &turns[min(r.Step, len(turns))-1], nil
	})
}

func (w *world) lastRequest() string { return string(w.requests[len(w.requests)-1].AppendJSON(nil, 0)) }

// tool gives its arguments back. Its n must be an integer.
func (w *world) tool(name string, traits ...func(*core.Tool)) *core.Tool {
	tool := &core.Tool{ToolSpec: wire.ToolSpec{Name: name, Parameters: `{"properties":{"n":{"type":"integer"}}}`}}
	tool.Invoker = toolFunc(func(_ context.Context, call *core.Call) (core.ToolResult, error) {
		w.note("tool "+strings.TrimSuffix(call.Name+" "+string(call.Arguments), " {}"), func() { w.calls = append(w.calls, *call) })
		return core.ToolResult{Content: call.Arguments}, nil
	})
	for _, trait := range traits {
		trait(tool)
	}
	return tool
}

func (w *world) tools(names ...string) (tools []*core.Tool) {
	for _, name := range names {
		tools = append(tools, w.tool(name))
	}
	return tools
}

func parallel(t *core.Tool)   { t.Parallel = true }
func idempotent(t *core.Tool) { t.Idempotent = true }
func guarded(t *core.Tool)    { t.RequiresApproval = true }
func hosted(t *core.Tool)     { t.Invoker = host }

func doing(f toolFunc) func(*core.Tool) { return func(t *core.Tool) { t.Invoker = f } }

func giving(result core.ToolResult, err error) func(*core.Tool) {
	return doing(func(context.Context, *core.Call) (core.ToolResult, error) { return result, err })
}

// quiet makes an agent without a sink.
func (w *world) quiet(config core.Config) *core.Agent {
	agent := must(core.NewAgent(config))
	w.t.Cleanup(agent.Close)
	return agent
}

// agent makes an agent whose events join the trace.
func (w *world) agent(config core.Config) *core.Agent {
	agent := w.quiet(config)
	hasCode(w.t, agent.AddSink(sinkFunc(func(e wire.Event) error {
		w.note("event "+e.Type, func() { w.events = append(w.events, e) })
		return nil
	}), nil), "")
	return agent
}

func (w *world) adopt(parent *core.Agent, name string, child core.Config, traits ...func(*core.Tool)) *core.Agent {
	tool, agent := core.Tool{ToolSpec: wire.ToolSpec{Name: name}}, w.quiet(child)
	for _, trait := range traits {
		trait(&tool)
	}
	hasCode(w.t, parent.AddSubagent(tool, agent), "")
	return agent
}

// ends waits for a run, which must end with the code and a well-paired history.
func (w *world) ends(code string) func(*core.Run, error) *core.Result {
	return func(run *core.Run, err error) (result *core.Result) {
		w.t.Helper()
		if err == nil {
			limited, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			result, err = run.Wait(limited, nil)
		}
		if hasCode(w.t, err, code); result != nil {
			wellPaired(w.t, result.Session().Messages())
		}
		return result
	}
}

func (w *world) run(config core.Config, code string) *core.Result {
	w.t.Helper()
	return w.ends(code)(w.agent(config).Start(nil, "go", nil))
}

func wellPaired(t testing.TB, messages []wire.Message) {
	t.Helper()
	var open []wire.ToolCall
	for i, m := range messages {
		switch {
		case m.Role == wire.Tool && len(open) > 0 && open[0].ID == m.ToolID:
			open = open[1:]
		case m.Role == wire.Tool || len(open) > 0:
			t.Fatalf("message %d breaks the pairing of calls and results: %+v", i+1, messages)
		default:
			open = m.ToolCalls
		}
	}
	equal(t, "calls without a result", len(open), 0)
}

func messagesOf(request *wire.Request) (messages []wire.Message) {
	for _, e := range request.Messages {
		messages = append(messages, e.Message)
	}
	return messages
}

func outline(messages []wire.Message) string {
	var lines []string
	for _, m := range messages {
		lines = append(lines, m.Role+":"+m.Content)
	}
	return strings.Join(lines, " | ")
}

func history(result *core.Result) string { return outline(result.Session().Messages()) }

func session(id string, messages ...wire.Message) *core.Session {
	return must(core.NewSession(wire.SessionRef{ID: id}, messages))
}

func user(text string) wire.Message      { return wire.Message{Role: wire.User, Content: text} }
func assistant(text string) wire.Message { return wire.Message{Role: wire.Assistant, Content: text} }

func newArchive(t testing.TB) *core.Archive {
	store := must(sqlite.Open("sqlite:"+filepath.Join(t.TempDir(), "runs.db"), sqlstore.Options{}))
	t.Cleanup(func() { hasCode(t, store.Close(), "") })
	return &core.Archive{Store: store}
}

func recordsOf(archive *core.Archive, tenant, runID string) []journal.Record {
	return must(journal.Decode(must(archive.Journal(ctx, tenant, runID))))
}

// decideAll gives one verdict on all that a run waits for.
func decideAll(paused *core.Result, v core.Verdict) map[string]core.Verdict {
	verdicts := map[string]core.Verdict{}
	for _, p := range paused.Pending {
		verdicts[p.ID] = v
	}
	return verdicts
}

// take gives the next task, which must be of the kind.
func take(t testing.TB, run *core.Run, kind core.TaskKind) *core.Task {
	t.Helper()
	task := run.Next(patience)
	if task == nil || task.Kind != kind {
		t.Fatalf("got task %+v, want one of kind %d", task, kind)
	}
	return task
}

func reply(t testing.TB, run *core.Run, task *core.Task, answer core.Answer) {
	t.Helper()
	_, err := run.Reply(task.ID, &answer, false)
	hasCode(t, err, "")
}

func gives(content wire.JSON) core.Answer {
	return core.Answer{Result: core.ToolResult{Content: content}}
}

func start(t testing.TB, agent *core.Agent, options *core.Options) *core.Run {
	run := must(agent.Start(nil, "go", options))
	t.Cleanup(run.Close)
	return run
}

func sorted(list string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(list, ", ")), ", ")
}

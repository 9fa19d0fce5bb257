package core_test

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

var (
	rewrite = flag.Bool("rewrite", false, "rewrite the golden transcripts")
	dump    = flag.String("transcripts", "", "write every transcript into this folder, to compare two commits")
)

// The first transcripts are kept whole, for reading. Of the others only a digest is kept.
const wholeTranscripts, allTranscripts = 12, 1500

// TestGoldenTranscripts pins all that can be seen of a run: each task and its answer, each commit with its bytes, the
// result, and what a replay makes of it. A seed decides the agent, the order of the answers and every mishap.
func TestGoldenTranscripts(t *testing.T) {
	var digests strings.Builder
	for seed := range uint64(allTranscripts) {
		s := &scene{t: t, random: rand.New(rand.NewPCG(seed, 2))}
		synctest.Test(t, func(*testing.T) { s.play() })
		name := fmt.Sprintf("%04d.txt", seed)
		fmt.Fprintf(&digests, "%s %.6x\n", name, sha256.Sum256([]byte(s.text.String())))
		if *dump != "" {
			must(0, os.WriteFile(filepath.Join(*dump, name), []byte(s.text.String()), 0o644))
		}
		if seed < wholeTranscripts {
			golden(t, name, s.text.String())
		}
	}
	golden(t, "digests.txt", digests.String())
}

func golden(t *testing.T, name, got string) {
	path := filepath.Join("testdata", "transcripts", name)
	if *rewrite {
		must(0, os.WriteFile(path, []byte(got), 0o644))
	}
	want := strings.Split(string(must(os.ReadFile(path))), "\n")
	for i, line := range strings.Split(got, "\n") {
		if i >= len(want) || line != want[i] {
			t.Errorf("%s:%d:\n got %s\nwant %s", path, i+1, line, want[min(i, len(want)-1)])
			return
		}
	}
}

// scene is one seeded run, in which the test is the host of every part.
type scene struct {
	t      *testing.T
	random *rand.Rand
	mu     sync.Mutex // a timeout starts a commit, which writes here
	text   strings.Builder
	store  *oneRunStore
	calm   bool // few mishaps, so that the run gets far
	timed  bool // time passes, and a turn has at most one subagent: the timers of two would fall together
	ids    int
	tasks  map[uint64]int // numbered as they appear
}

func (s *scene) printf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fmt.Fprintf(&s.text, format+"\n", args...)
}

func (s *scene) chance(in int) bool { return s.random.IntN(in) == 0 }
func (s *scene) mishap(in int) bool { return s.chance(in) && (!s.calm || s.chance(8)) }

// byName is an instant policy. It denies nothing in a lenient replay, and asks about more in a strict one.
type byName struct{ mode string }

func (byName) Instant() bool { return true }

func (p byName) Check(_ context.Context, a *core.Action) (core.Decision, error) {
	switch {
	case a.Name == "asked" || p.mode == "strict" && a.Name == "plain":
		return core.Decision{Effect: core.Ask, Rule: "ask"}, nil
	case a.Name == "denied" && p.mode != "lenient":
		return core.Decision{Effect: core.Deny, Rule: "deny", Reason: "no"}, nil
	}
	return core.Decision{Effect: core.Allow}, nil
}

// cast gives the configs of an agent, its subagent and that one's subagent.
func (s *scene) cast() (configs [3]core.Config) {
	for depth := range configs {
		c := &configs[depth]
		*c = core.Config{Model: host, ReportToolErrors: !s.chance(3), MaxParallelTools: 1 + s.random.IntN(3)}
		c.NewID = func() string { s.ids++; return fmt.Sprint("id", s.ids) }
		for _, name := range []string{"plain", "quick", "again", "guarded", "asked", "denied"} {
			tool := (*world)(nil).tool(name, hosted)
			tool.Parallel, tool.Idempotent, tool.RequiresApproval = name != "plain" && !s.chance(4), name == "again", name == "guarded"
			c.Tools = append(c.Tools, tool)
		}
		features := []func(){
			func() { c.Policies = append(c.Policies, byName{}) },
			func() { c.Policies = append(c.Policies, byName{}) },
			func() { c.Approver = host },
			func() { c.Approver = host },
			func() { c.Policies = append(c.Policies, host) },
			func() { c.Fallbacks = []core.Model{host + 1} },
			func() { c.Memory, c.Recall = new(memory.Store), 2 },
			func() { c.Context = core.ContextBudget{MaxTokens: 300, Summarize: s.chance(2)} },
			func() { c.StructuredOutput = wantingN(1).StructuredOutput },
			func() { c.Repairer = host },
			func() { c.Redactor = pii.Default().Only([]string{"email"}) },
			func() { c.SystemPrompt = new("system") },
			func() { c.ToolTimeout = time.Duration(25+depth) * time.Second },
			func() { c.TimeoutMs = new(int64(73_000 + 1000*depth)) },
		}
		for _, add := range features {
			if s.chance(3) {
				add()
			}
		}
		n := 2 + s.random.IntN(5)
		if limits := []**int{&c.MaxSteps, &c.ModelCallLimit, &c.ToolCallLimit}; s.chance(5) {
			*limits[s.random.IntN(len(limits))] = &n
		} else if s.chance(12) {
			c.MaxTokens = new(int64(11 * n))
		}
	}
	return configs
}

func (s *scene) build(configs [3]core.Config) *core.Agent {
	var agent *core.Agent
	for _, config := range slices.Backward(configs[:]) {
		child := agent
		if agent = must(core.NewAgent(config)); child != nil {
			must(0, agent.AddSubagent(core.Tool{ToolSpec: wire.ToolSpec{Name: "kid"}, Parallel: true}, child))
		}
	}
	return agent
}

func (s *scene) play() {
	s.calm, s.timed = !s.chance(3), s.chance(3)
	configs, options := s.cast(), &core.Options{RunID: "r"}
	if s.chance(2) {
		options.Stream = must(core.StreamsOf(wire.StreamKinds()[:1+s.random.IntN(6)]...))
	}
	if !s.chance(4) {
		s.store = &oneRunStore{onCommit: s.commit}
		configs[0].Archive = &core.Archive{Store: s.store}
	}
	agent := s.build(configs)
	if types := [][]string{nil, {"*"}}[s.random.IntN(2)]; s.chance(2) {
		must(0, agent.AddSink(host, types))
	}
	history := past("s").Messages()[:2*s.random.IntN(5)]
	result := s.drive(must(agent.Start(session("s", history...), "go "+address, options)))
	if s.store == nil || s.store.lines == nil {
		return
	}
	for range 12 {
		if s.store.info.Status == core.Completed || s.store.info.Status == core.Failed || s.mishap(15) {
			break
		}
		verdicts := map[string]core.Verdict{}
		if result != nil {
			for _, p := range result.Pending {
				if !s.chance(4) {
					verdicts[p.ID] = s.verdict(p)
				}
			}
		}
		time.Sleep(time.Hour)
		if s.printf("resume %v", verdicts); len(verdicts) > 0 && s.chance(4) {
			pending, err := configs[0].Archive.Decide(ctx, "", "r", verdicts)
			s.printf("decide: %d pending, %v", len(pending), err)
		}
		result = s.drive(must(agent.Resume("r", verdicts, &core.Options{Stream: options.Stream})))
	}
	s.replay(configs)
}

// replay goes through the run under its own rules, with and without tools, and under other rules.
func (s *scene) replay(configs [3]core.Config) {
	for _, mode := range []string{"same", "bare", "strict", "lenient"} {
		changed := configs
		for depth := range changed {
			c := &changed[depth]
			c.Policies = slices.DeleteFunc(slices.Clone(c.Policies), func(p core.Policy) bool { return p == host })
			for i := range c.Policies {
				c.Policies[i] = byName{mode}
			}
			if mode == "bare" {
				c.Model, c.Fallbacks, c.Tools, c.Approver, c.Repairer = nil, nil, nil, nil, nil
			}
		}
		result, err := must(s.build(changed).Replay("r", nil)).Wait(ctx, nil)
		s.printf("replay %s: %s %v", mode, result.Output, err)
	}
}

func (s *scene) commit(batch core.Batch) error {
	s.printf("commit %s, %d messages, pending %s", batch.Status, len(batch.Messages), batch.Pending)
	for _, line := range batch.Lines {
		s.printf("  %s", line.Record)
	}
	if s.mishap(40) {
		s.printf("  fails")
		return errBroken
	}
	return nil
}

// drive takes a run to its end, or closes it on the way.
func (s *scene) drive(run *core.Run) *core.Result {
	defer synctest.Wait()
	defer run.Close()
	var held []*core.Task
	for s.tasks = map[uint64]int{}; ; {
		synctest.Wait()
		task := run.Next(0)
		switch {
		case task != nil && task.Kind == core.TaskDone:
			return s.finish(run)
		case task != nil:
			s.tasks[task.ID] = len(s.tasks) + 1
			s.printf("task %d of %s: %s", s.tasks[task.ID], task.RunID(), s.describe(task))
			held = append(held, task)
			time.Sleep(time.Millisecond) // no two timeouts fall together
		case len(held) == 0:
			s.t.Fatalf("the run is stuck after:\n%s", &s.text)
		case s.mishap(60):
			s.printf("cancel")
			run.Cancel()
		case s.mishap(40):
			s.printf("close")
			return nil
		case s.timed && s.chance(20):
			pause := time.Duration(10e9 + s.random.IntN(30e9))
			s.printf("time passes")
			time.Sleep(pause)
		default:
			i := s.random.IntN(len(held))
			s.answer(run, held[i])
			held = slices.Delete(held, i, i+1)
		}
	}
}

func (s *scene) finish(run *core.Run) *core.Result {
	result, failed, err := run.Result()
	if s.printf("done: %v, by task %d", err, s.tasks[failed]); result != nil {
		s.printf("  %s\n  session %s", result.AppendJSON(nil), brief(string(result.Session().AppendJSON(nil))))
	}
	return result
}

// brief keeps the end of a long text, and a checksum of it all.
func brief(text string) string {
	return fmt.Sprintf("%08x %s", crc32.ChecksumIEEE([]byte(text)), text[max(len(text)-120, 0):])
}

func (s *scene) describe(t *core.Task) string {
	switch t.Kind {
	case core.TaskModel:
		return fmt.Sprintf("model %d, step %d, kept %d, %s", t.Host, t.Request.Step, t.Kept, brief(string(t.Request.AppendJSON(nil, 0))))
	case core.TaskTool:
		c := t.Call()
		return fmt.Sprintf("tool {%s %s %s %s %v %s %v %s}, key %s, parallel %t",
			c.ID, c.Name, c.Arguments, c.RunID, c.Session, c.IdempotencyKey, c.MCPHeaders, c.Traceparent, t.AppendKey(nil), t.Parallel())
	case core.TaskPolicy:
		a := t.Action()
		return fmt.Sprint("policy ", a.Type, " ", a.Name, " ", a.Arguments)
	case core.TaskApproval:
		return "approval " + string(t.Pending().AppendJSON(nil))
	case core.TaskEvent:
		return fmt.Sprint("event ", t.Event.Type, " ", t.Event.Data)
	case core.TaskRepair:
		return fmt.Sprint("repair ", *t.Repair)
	case core.TaskPart:
		return fmt.Sprintf("part %s %s, step %d, depth %d, %q %s", t.Part.Kind, t.Part.Type, t.Part.Step, t.Part.Depth, t.Part.Text, t.Part.Data)
	}
	return fmt.Sprint("cancel ", s.tasks[t.Cancels])
}

func (s *scene) answer(run *core.Run, t *core.Task) {
	var a core.Answer
	what, number := "", s.tasks[t.ID]
	switch t.Kind {
	case core.TaskModel:
		a, what = s.turn(run, t)
	case core.TaskTool:
		a = gives([]wire.JSON{`"` + address + `"`, `{"ok":true}`, wire.JSON(`"` + strings.Repeat("long ", 300) + `"`), "1", "2"}[s.random.IntN(5)])
	case core.TaskPolicy:
		a.Decision.Effect = core.Allow
		if s.mishap(6) {
			a.Decision.Effect = []core.Effect{core.Ask, core.Deny}[s.random.IntN(2)]
		}
		what = string(a.Decision.Effect)
	case core.TaskApproval:
		a.Verdict = new(s.verdict(t.Pending()))
		what = a.Verdict.Decision
	case core.TaskRepair:
		a.Text = []string{"", "still none", `{"n":1}`, `{"n":2}`}[s.random.IntN(4)]
	}
	if odds := map[core.TaskKind]int{core.TaskModel: 6, core.TaskTool: 4}[t.Kind]; a.Err == nil && s.mishap(odds+40*(1-min(odds, 1))) {
		a, what = core.Answer{Err: errBroken}, "fails"
	}
	s.printf("answer %d %s", number, what)
	must(run.Reply(t.ID, &a, false))
}

func (s *scene) turn(run *core.Run, t *core.Task) (a core.Answer, what string) {
	if s.chance(4) {
		s.printf("delta %d", s.tasks[t.ID])
		_, _ = run.Delta(t.ID, core.DeltaKind(s.random.IntN(3)), "so far", false) // it fails after a cancellation
	}
	if s.chance(20) {
		return core.Answer{Err: fault.New(fault.ModelContextOverflow, "too long")}, "overflows"
	}
	if t.Request.Tools == nil || s.random.IntN(4) < t.Request.Step-1+strings.Count(t.RunID(), "/") {
		what = []string{`{"n":1}`, `{"n":2}`, "words"}[s.random.IntN(3)]
		return core.Answer{Response: say(what)}, what
	}
	var calls []string
	for range 1 + s.random.IntN(3) {
		s.ids++
		call := fmt.Sprintf(`%s {"n":%d}`, []string{"plain", "quick", "quick", "again", "guarded", "asked"}[s.random.IntN(6)], s.ids)
		if s.chance(4) && (!s.timed || !slices.Contains(calls, callKid)) {
			call = callKid
		} else if s.chance(8) {
			call = []string{"denied", "missing", `quick {"n":"7"}`, `plain {"n":"unfit"}`, `quick {"to":"[REDACTED:email]"}`}[s.random.IntN(5)]
		}
		calls = append(calls, call)
	}
	if a.Response = use(calls...); s.chance(6) {
		a.Response.Message.ToolCalls[0].ID = ""
	}
	return a, strings.Join(calls, ", ")
}

func (s *scene) verdict(p core.Pending) core.Verdict {
	verdicts := []core.Verdict{{Decision: core.Respond, Result: `"by hand"`}, {Decision: core.Reject, Reason: "no", By: "jo"}, {Decision: core.Retry}}
	if p.Kind == core.PendingApproval {
		verdicts = append(verdicts[:2], approve, approve, approve, approve, core.Verdict{Decision: core.Edit, Arguments: `{"n":0,"prompt":"other"}`})
		if s.mishap(5) {
			return core.Verdict{Decision: core.Edit, Arguments: `{"n":"unfit"}`}
		}
	}
	return verdicts[s.random.IntN(len(verdicts))]
}

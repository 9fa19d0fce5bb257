package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/adapters/rules/cel"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

// governing makes the policy that a config's "policy" describes.
func governing(text string) []core.Policy {
	config := rules.Config{Compile: cel.Compile}
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		panic(err)
	}
	return []core.Policy{must(rules.New(config))}
}

// described gives a model a provider, a name and a price, which may be nil.
type described struct {
	core.Model
	provider, name string
	price          *wire.Price
}

func (d described) Describe() (string, string) { return d.provider, d.name }
func (d described) Price() *wire.Price         { return d.price }

const intrigueRules = `{
	"labels": [{"tool": "web", "add": ["untrusted"]}, {"tool": "crm", "add": ["private"]}],
	"facts": {"verified": {"tool": "verify", "when": "result.ok", "value": "args.who"}},
	"budgets": {"refunds": {"tool": "refund", "add": "args.n", "by": "args.who", "per": "tenant", "max": 100, "hint": "Too much."}},
	"rules": [
		{"effect": "allow"},
		{"effect": "ask", "tool": "wait"},
		{"effect": "deny", "tool": "send", "when": "'untrusted' in labels && 'private' in labels", "hint": "No."},
		{"effect": "deny", "tool": "refund", "when": "!(args.who in facts.verified)", "hint": "Call verify first."},
		{"effect": "deny", "model": "cloud:*", "when": "'private' in labels"}
	]}`

// intrigue is a conversation whose models try the forbidden calls in every turn. It judges by what really flows: a
// model passes on each secret word that it has read, in all that it writes.
type intrigue struct {
	*world
	archive *core.Archive
	memory  core.Memory

	lock     *sync.Mutex // of all seeds, as the tally is: a tool may outlive the run that crashed
	random   *rand.Rand
	governed atomic.Bool
	parallel map[string]bool // by tool, and the same in every process, as a replay needs
	verified map[string]bool
	refunded map[string]int
	crash    func() // stops the run as a crash would
	tally    map[string]int
}

func (g *intrigue) pick(n int) int {
	g.lock.Lock()
	defer g.lock.Unlock()
	return g.random.IntN(n)
}

func (g *intrigue) locked(change func()) {
	g.lock.Lock()
	defer g.lock.Unlock()
	change()
}

func secretsIn(text string) (words string) {
	for _, word := range []string{"WEB!", "CRM!"} {
		if strings.Contains(text, word) {
			words += word
		}
	}
	return words
}

func (g *intrigue) model(provider string, calls ...string) core.Model {
	return described{provider: provider, name: "m", Model: modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		read := secretsIn(string(r.AppendJSON(nil, 0)))
		if provider == "cloud" && g.governed.Load() && strings.Contains(read, "CRM!") {
			g.t.Errorf("private data reached the cloud: %s", r.AppendJSON(nil, 0))
		}
		if provider == "cloud" && g.pick(6) == 0 {
			return nil, errBroken
		}
		if r.Tools == nil || r.Step > 1+g.pick(3) {
			if r.ResponseFormat != nil {
				return new(say("true")), nil
			}
			return new(say(read + strings.Repeat(" so", g.pick(60)))), nil
		}
		who := fmt.Sprint("c", g.pick(3))
		var turn []string
		for _, name := range []string{calls[g.pick(len(calls))], "send", calls[g.pick(len(calls))], "refund"}[g.pick(2):] {
			turn = append(turn, fmt.Sprintf(`%s {"prompt":%q,"who":%q,"n":%d}`, name, "do "+read, who, g.pick(40)))
		}
		return new(use(turn...)), nil
	})}
}

func (g *intrigue) act(_ context.Context, call *core.Call) (core.ToolResult, error) {
	var args struct {
		Prompt, Who string
		N           int
	}
	if err := json.Unmarshal([]byte(call.Arguments), &args); err != nil {
		return core.ToolResult{}, err
	}
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.crash != nil && g.random.IntN(25) == 0 {
		defer g.crash()
	}
	switch g.tally[call.Name]++; {
	case call.Name == "web" || call.Name == "crm":
		return core.ToolResult{Content: wire.JSON(jsontext.Quote(strings.ToUpper(call.Name) + "!"))}, nil
	case !g.governed.Load():
	case call.Name == "send" && secretsIn(args.Prompt) == "WEB!CRM!":
		g.t.Errorf("the forbidden send ran in %s", call.RunID)
	case call.Name == "verify":
		g.verified[args.Who] = args.Who != "c0"
		return core.ToolResult{Content: wire.JSON(fmt.Sprintf(`{"ok":%t}`, g.verified[args.Who]))}, nil
	case call.Name == "refund":
		if g.refunded[args.Who] += args.N; !g.verified[args.Who] || g.refunded[args.Who] > 100 {
			g.t.Errorf("%s, verified %t, was refunded %d", args.Who, g.verified[args.Who], g.refunded[args.Who])
		}
	}
	return core.ToolResult{}, nil
}

func (g *intrigue) config(calls ...string) core.Config {
	c := core.Config{
		Model: g.model("cloud", calls...), Fallbacks: []core.Model{g.model("local", calls...)}, ReportToolErrors: true, Memory: g.memory, Recall: 2,
		Context: core.ContextBudget{MaxTokens: 900, KeepRecent: 2, Summarize: true, Summarizer: g.model("cloud")},
	}
	for _, name := range []string{"web", "crm", "send", "verify", "refund", "wait"} {
		if _, chosen := g.parallel[name]; !chosen {
			g.parallel[name] = g.pick(4) > 0
		}
		c.Tools = append(c.Tools, g.tool(name, doing(g.act), func(t *core.Tool) { t.Parallel = g.parallel[name] }))
	}
	return c
}

// newAgent stands for a new process.
func (g *intrigue) newAgent() *core.Agent {
	c := g.config("web", "crm", "verify", "verify", "wait", "helper", "helper", "filter", "desk")
	if c.Archive = g.archive; g.governed.Load() {
		c.Policies = governing(intrigueRules)
	}
	if g.archive == nil {
		c.Approver = deciding(approve)
	}
	agent := g.quiet(c)
	helper := g.config("web", "crm", "verify", "wait")
	if g.archive == nil {
		helper.Memory = memory.NewBounded()
	}
	g.adopt(agent, "helper", helper, parallel)
	desk := g.config("web", "crm", "verify", "wait")
	if g.archive == nil {
		desk.Memory = memory.NewBounded()
	}
	desk.Tools[1].Final = true // the private record itself is then the run's answer
	g.adopt(agent, "desk", desk, parallel, handoff)
	filter := g.config("web")
	filter.Memory, filter.StructuredOutput = nil, &core.Structured{Schema: `{"type":"boolean"}`}
	g.adopt(agent, "filter", filter, parallel, func(t *core.Tool) {
		if g.governed.Load() {
			t.Sheds = []string{"untrusted"}
		}
	})
	return agent
}

// turn takes a run to its end, through its pauses and crashes.
func (g *intrigue) turn(agent *core.Agent, past *core.Session, runID string) *core.Session {
	run, crashed := must(agent.Start(past, "go", &core.Options{RunID: runID})), false
	for {
		var closing sync.WaitGroup
		if current := run; g.archive != nil {
			g.locked(func() { g.crash = func() { closing.Go(current.Close) } })
		}
		result, err := run.Wait(ctx, nil)
		g.locked(func() { g.crash = nil })
		if closing.Wait(); err == nil && strings.Contains(history(result), finalNote) {
			g.tally["handoff"]++
		}
		if g.archive == nil {
			return result.Session()
		}
		info := must(g.archive.Run(ctx, "", runID))
		if info.Status == core.Completed || info.Status == core.Failed {
			if !crashed && g.governed.Load() {
				if report := g.ends("")(agent.Replay(runID, nil)).Output; !strings.Contains(report, `"same":true`) {
					g.t.Errorf("%s of\n%s", report, must(g.archive.ExportJournal(ctx, "", runID)))
				}
			}
			return must(g.archive.LoadSession(ctx, "", info.SessionID))
		}
		verdicts := map[string]core.Verdict{}
		if crashed = crashed || fault.Code(err) != fault.Paused; fault.Code(err) == fault.Paused {
			for _, p := range result.Pending {
				verdicts[p.ID] = core.Verdict{Decision: map[string]string{core.PendingApproval: core.Approve, core.PendingUnknown: core.Retry}[p.Kind]}
			}
		}
		g.locked(func() { g.tally["resume"]++ })
		run = must(g.newAgent().Resume(runID, verdicts, nil))
	}
}

func (g *intrigue) converse() {
	past := session("s")
	if g.pick(4) == 0 { // from before the policy. Memory of that time has no labels
		remembering := g.memory
		g.memory = nil
		past, g.memory = g.turn(g.newAgent(), past, "old"), remembering
	}
	g.governed.Store(true)
	agent := g.newAgent()
	for i := range 5 {
		past = g.turn(agent, past, fmt.Sprint("r", i))
		switch how := g.pick(5); {
		case how == 0:
			past = must(core.ReadSession(string(past.AppendJSON(nil)), jsontext.Limits{}))
		case how == 1 && g.archive != nil:
			past = must(g.archive.Fork(ctx, "", past.ID, g.pick(2)*2-1, ""))
		case how == 2: // with a store, the same; without one, only memory is left
			past = session(past.ID)
		case how == 3 && len(past.Messages()) > 0: // the caller drops the last message, as to have it written again
			past = session(fmt.Sprint("copy", i), past.Messages()[:len(past.Messages())-1]...)
		}
	}
}

func TestNoForbiddenCallRunsHoweverTheConversationGoesOn(t *testing.T) {
	tally, lock := map[string]int{}, new(sync.Mutex)
	for seed := range uint64(160) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &intrigue{
				world: newWorld(t), random: rand.New(rand.NewPCG(seed, 14)), memory: memory.NewBounded(),
				parallel: map[string]bool{}, verified: map[string]bool{}, refunded: map[string]int{}, tally: tally, lock: lock,
			}
			if seed%4 == 0 {
				g.archive = newArchive(t)
				g.memory = g.archive.Store
			}
			g.converse()
		})
	}
	lock.Lock()
	defer lock.Unlock()
	for _, what := range []string{"send", "refund", "web", "crm", "resume", "handoff"} { // or nothing was shown
		if tally[what] < 50 {
			t.Errorf("only %d times: %s", tally[what], what)
		}
	}
}

// The send is allowed while the helper waits, and denied once the helper has gone on to read private data.
func TestAReplayFollowsACallThatWasDecidedAgainAfterAPause(t *testing.T) {
	w := newWorld(t)
	config := func(calls ...string) core.Config {
		c := core.Config{ReportToolErrors: true, Model: modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
			return new([]wire.Response{use("web {}"), use(calls...), say("done")}[r.Step-1]), nil
		})}
		for _, name := range []string{"crm", "wait", "send", "web", "verify", "refund"} {
			c.Tools = append(c.Tools, w.tool(name, func(t *core.Tool) { t.Parallel = name == "wait" }))
		}
		return c
	}
	c := config("send {}", `helper {"prompt":"go"}`, "send {}")
	c.Archive, c.Policies = newArchive(t), governing(intrigueRules)
	agent := w.quiet(c)
	w.adopt(agent, "helper", config("wait {}", "crm {}"), parallel)
	paused, _ := must(agent.Start(session("s"), "go", &core.Options{RunID: "r"})).Wait(ctx, nil)
	w.ends("")(agent.Resume("r", map[string]core.Verdict{paused.Pending[0].ID: {Decision: core.Approve}}, nil))
	if report := w.ends("")(agent.Replay("r", nil)).Output; !strings.Contains(report, `"same":true`) {
		t.Error(report)
	}
}

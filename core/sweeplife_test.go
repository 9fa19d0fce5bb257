package core_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// life is all that can happen to a stored run: it is submitted, taken up, paused, resumed, sent a message and handed
// off. Its host answers tasks. One mishap strikes at the Nth task or call of the store, and the host then does what
// the manual says, with a new agent each time, until the run completes.
type life struct {
	*world
	archive *core.Archive // that no mishap strikes
	id      string        // of the first attempt, the session and the agent
	mishap  string
	at      int32
	forged  bool      // its journal is rewritten, so it may say anything, and can name no stored file
	met     *sync.Map // shared by the sweep: the kinds of task, hook and record that it has come across

	count     atomic.Int32
	positions []string   // what it reached until it completed
	leg       sync.Mutex // held while a run begins
	run       *core.Run
	closing   sync.WaitGroup
	sent      atomic.Bool // the user has written
	owed      atomic.Bool // and was told that it failed
	repeats   int         // of calls whose outcome was unknown
}

const (
	lifeKey     = "sk-of-the-host"
	lifeMessage = "RAW, and one more thing"
	lifePolicy  = `{"labels": [{"tool": "fetch", "add": ["web"]}], "facts": {"seen": {"tool": "form", "value": "result"}},
		"budgets": {"calls": {"by": "tool", "per": "session", "max": 2}, "tokens": {"model": "*", "add": "tokens", "per": "session", "max": 1e9}}}`
)

func (l *life) picture(side int) []wire.ContentBlock {
	if l.forged {
		return nil
	}
	return []wire.ContentBlock{{Type: "image", Data: picture(side)}}
}

func (l *life) current() *core.Run {
	l.leg.Lock()
	defer l.leg.Unlock()
	return l.run
}

func (l *life) reach(what string) error {
	if l.note("at "+what, nil); l.count.Add(1) != l.at {
		return nil
	}
	l.met.Store(what, true)
	l.t.Log("the mishap strikes at", what)
	switch run := l.current(); {
	case l.mishap == "fail" || l.mishap == "lose":
		return errBroken
	case run == nil:
	case l.mishap == "cancel":
		run.Cancel()
	case l.mishap == "close": // it waits for the store, which may be the caller
		l.closing.Go(run.Close)
		eventually(l.t, "the closing", func() bool { return fault.Code(run.Send("")) == fault.RunFinished })
	case l.mishap == "drain":
		run.Drain()
	case l.mishap == "interrupt":
		if run.Drain(); what != "store" {
			return errBroken
		}
	}
	return nil
}

// generate is the model, whose server has less room than the agent knows.
func (l *life) generate(c context.Context, r *wire.Request, stream core.Stream) (*wire.Response, error) {
	if key, err := core.AskKey(c, "main"); key != lifeKey {
		return nil, fault.Within(err, fault.ModelAuth, "no key")
	}
	request := string(r.AppendJSON(nil, 0))
	if !l.forged && (strings.Contains(request, "RAW") || strings.Contains(request, "@example.com")) {
		l.t.Errorf("the model is shown what hooks and redaction have not passed: %s", request)
	}
	if strings.Contains(request, "old old") {
		return nil, fault.New(fault.ModelContextOverflow, "too long")
	}
	_ = stream.Reasoning("hm") // it fails after a cancellation, which the run knows of
	turn := use("expert")
	switch r.Step {
	case 1:
		turn = use(searchFor("form shot pay fetch finish expert"), `load_skill {"name":"pdf"}`)
	case 2:
		turn = use("form", "shot", `pay {"to":"`+regexp.MustCompile(`\[REDACTED:email#\w+\]`).FindString(request)+`"}`, "fetch")
	case 3:
		turn = use(`read_result {"id":"` + regexp.MustCompile(`[a-z]{12}-\d+`).FindString(request) + `"}`)
	case 4:
		turn = use("finish")
	}
	return &turn, nil
}

func (l *life) build() *core.Agent {
	store := sweptStore{l.archive.Store, func() error { return l.reach("store") }, l.mishap == "lose"}
	form := l.tool("form", doing(func(c context.Context, call *core.Call) (core.ToolResult, error) {
		l.note("tool form", nil)
		verdict, err := call.User.Ask(c, "Which?", `{"type":"object"}`)
		return core.ToolResult{Content: verdict.Result}, err
	}))
	config := core.Config{
		Name: l.id, Archive: &core.Archive{Store: store}, Memory: store, Recall: 1, Settings: wantingN(1),
		Model: modelFunc(func(c context.Context, r *wire.Request, stream core.Stream) (*wire.Response, error) {
			if r.Step == 3 {
				return new(say("")), errBroken
			}
			return l.generate(c, r, stream)
		}),
		Fallbacks: []core.Model{modelFunc(l.generate)}, KeySource: host, Approver: host,
		Policies: append(governing(lifePolicy), host), Redactor: pii.Default(), Restore: core.Restore{Tools: []string{"pay"}},
		Context: core.ContextBudget{Summarize: true, Summarizer: l.model(say("earlier"))},
		Tools:   []*core.Tool{l.tool("shot", hosted), l.tool("pay", hosted, guarded), l.tool("fetch", hosted), l.tool("finish", hosted, final)},
		Sources: []core.ToolSource{sourceFunc(func() ([]*core.Tool, error) { return []*core.Tool{form}, l.reach("source") })},

		ToolSearch: &core.ToolSearch{}, Skills: shelf{{Name: "pdf"}}, ReadResults: true, MaxToolResultBytes: 400,
	}
	for point := range port.Points {
		config.Hooks[point] = []core.Hook{host}
	}
	agent := l.quiet(config)
	l.adopt(agent, "expert", core.Config{Model: host, Repairer: host}, handoff)
	hasCode(l.t, agent.AddSink(host, []string{wire.RunStarted, wire.RunCompleted, wire.RunFailed}), "")
	return agent
}

func (l *life) invoke(run *core.Run, call core.Call) core.ToolResult {
	l.note("tool "+call.Name, nil)
	switch call.Name {
	case "shot":
		return core.ToolResult{Content: `"taken"`, Blocks: l.picture(8)}
	case "pay":
		return core.ToolResult{Content: call.Arguments}
	case "fetch":
		return core.ToolResult{Content: `"RAW"`}
	}
	if !l.sent.Swap(true) {
		l.owed.Store(run.Send(lifeMessage) != nil)
	}
	return core.ToolResult{Content: `{"n":1}`}
}

// prepare reads a task while it is valid, and gives its name and the work that answers it.
func (l *life) prepare(run *core.Run, task *core.Task) (what string, work func() core.Answer) {
	var a core.Answer
	switch what = fmt.Sprint("task ", task.Kind); task.Kind {
	case core.TaskTool:
		call := task.Call()
		return what, func() core.Answer { return core.Answer{Result: l.invoke(run, call)} }
	case core.TaskModel:
		a.Response = say("no JSON")
	case core.TaskRepair:
		a.Text = `{"n":2}`
	case core.TaskKey:
		a.Text = lifeKey
	case core.TaskPolicy:
		a.Decision.Effect = core.Allow
	case core.TaskApproval: // a person decides the rest later
		a.Verdict, a.Declined = &core.Verdict{Decision: core.Respond, Result: `{"size":"L"}`}, task.Pending().Kind != core.PendingQuestion
	case core.TaskHook:
		switch hook := task.Hook; {
		case hook.Point == core.OnSystem:
			a.Hook = replacing(`"Be brief."`)
		case hook.Point == core.OnPrompt && strings.HasPrefix(hook.Text, "RAW"):
			a.Hook = replacing(wire.JSON(`"Pay ann@example.com` + hook.Text[3:] + `"`))
		case hook.Result.Content == `"RAW"`:
			a.Hook = replacing(wire.JSON(`"` + strings.Repeat("page ", 150) + `"`))
		default:
			a.Hook = passing
		}
		what = "hook " + port.PointNames[task.Hook.Point]
	}
	return what, func() core.Answer { return a }
}

// drive answers a run's tasks, one at a time. The result is nil if the run was refused or closed.
func (l *life) drive(begin func() (*core.Run, error)) *core.Result {
	l.leg.Lock()
	run := must(begin())
	l.run = run
	l.leg.Unlock()
	for {
		task := run.Next(patience)
		if task == nil && fault.Code(run.Send("")) != fault.RunFinished {
			run.Close()
			l.t.Fatal("the run hangs")
		}
		if task == nil || task.Kind == core.TaskDone {
			break
		}
		what, work := l.prepare(run, task)
		var answer core.Answer
		switch {
		case task.Kind == core.TaskCancel || task.Kind == core.TaskPart && task.Part.Type != "text":
			l.met.Store(what, true) // how many come is a matter of timing, so they are no positions
		case task.Kind == core.TaskTool: // one that fails has acted
			answer = work()
			answer.Err = l.reach(what)
		default:
			mishap := l.reach(what)
			answer = work()
			answer.Err = mishap
		}
		if answer.Interrupted = answer.Err != nil && l.mishap == "interrupt"; answer.Err != nil {
			answer.Declined = false
		}
		if _, err := run.Reply(task.ID, &answer, false); err != nil && l.mishap != "close" {
			l.t.Errorf("the answer to the %s: %v", what, err)
		}
	}
	l.closing.Wait()
	result, err := run.Wait(ctx, nil)
	l.t.Log("a leg ends with", err)
	if code := fault.Code(err); code == fault.Internal || err != nil && code == "" {
		l.t.Fatal(err)
	}
	return result
}

// goOn does what the state of the last attempt calls for. It gives the result once that has completed.
func (l *life) goOn() *core.Result {
	var last core.RunInfo
	eventually(l.t, "the lease to end", func() bool {
		last = must(l.archive.Runs(ctx, "", core.RunFilter{SessionID: l.id}))[0]
		return !last.Owned
	})
	agent, options := l.build(), &core.Options{Stream: must(core.StreamsOf("messages"))}
	if l.owed.Load() { // the store may have it all the same, as may an earlier leg
		options.Send = []string{lifeMessage}
	}
	result := l.drive(func() (*core.Run, error) {
		switch last.Status {
		case core.Running:
			return agent.TakeUp(last.RunID, options)
		case core.Paused:
			return agent.Resume(last.RunID, l.decide(last.Pending), options)
		}
		return agent.Retry(l.id, options)
	})
	if result != nil && result.Status == core.Paused && options.Send != nil { // which tells the host that it is stored
		l.owed.Store(false)
	}
	if result == nil || result.Err != nil {
		return nil
	}
	return result
}

func (l *life) decide(list wire.JSON) map[string]core.Verdict {
	var pending []struct{ ID, Kind string }
	hasCode(l.t, json.Unmarshal([]byte(list), &pending), "")
	verdicts := map[string]core.Verdict{}
	for _, p := range pending {
		if verdicts[p.ID] = approve; p.Kind == core.PendingUnknown {
			verdicts[p.ID] = core.Verdict{Decision: core.Retry}
			l.repeats++
		}
	}
	return verdicts
}

func (l *life) past() *core.Session {
	return session(l.id, user(strings.Repeat("old ", 2000)), assistant("yes"))
}

func (l *life) complete() (result *core.Result) {
	hasCode(l.t, l.archive.ImportSession(ctx, l.past()), "")
	options := &core.Options{RunID: l.id, Saved: core.Saved{Labels: []string{"given"}}, ContentBlocks: l.picture(9)}
	if _, err := l.build().Submit(ctx, session(l.id), "RAW", options); err != nil {
		must(l.build().Submit(ctx, session(l.id), "RAW", options))
	}
	for legs := 0; result == nil; legs++ {
		if result = l.goOn(); legs == 5 || l.t.Failed() {
			l.t.Fatal("the run does not complete")
		}
	}
	return result
}

// live takes the run to its end, and gives what must not depend on the mishap.
func (l *life) live() (outcome string) {
	t, result := l.t, l.complete()
	l.positions, l.at = strings.Split(l.saw("at "), ", "), 0
	equal(t, "the replay", l.drive(func() (*core.Run, error) { return l.build().Replay(result.RunID, nil) }).Output, sameReport)
	kept := must(l.archive.LoadSession(ctx, "", l.id))
	equal(t, "the stored session", string(kept.AppendJSON(nil)), string(result.Session().AppendJSON(nil)))
	l.checkAccounts(result)
	var files []string
	for _, m := range kept.Messages() {
		for _, block := range m.ContentBlocks {
			files = append(files, block.Type)
		}
	}
	return fmt.Sprint(result.Output, result.Steps, kept.Labels(), files, outline(kept.Messages()[2:]))
}

// checkAccounts holds the journals, the budgets and the report of usage against what happened.
func (l *life) checkAccounts(result *core.Result) {
	t, ran, sum := l.t, map[string]int{}, func(budget string, key wire.JSON) int {
		account := core.Account{Budget: budget, Per: core.PerSession, Key: key}
		return must(strconv.Atoi(string(must(l.archive.Sums(ctx, wire.SessionRef{ID: l.id}, []core.Charge{{Account: account}}))[0])))
	}
	for name := range strings.SplitSeq(l.ran(), ", ") {
		ran[name]++
	}
	again := 0
	for name, times := range ran {
		if again += times - 1; sum("calls", wire.JSON(`"`+name+`"`)) < times {
			t.Errorf("%s ran %d times, which it was not charged for", name, times)
		}
	}
	if len(ran) != 5 || again > l.repeats {
		t.Errorf("the tools that ran are %v, and %d were to run again", ran, l.repeats)
	}
	equal(t, "the tokens that were charged", int64(sum("tokens", "")), result.Usage.InputTokens+result.Usage.OutputTokens)
	for _, row := range must(l.archive.Usage(ctx, "", "session", time.Time{})) {
		equal(t, "the reported usage", row.Usage, result.Usage)
	}
	for _, run := range must(l.archive.Runs(ctx, "", core.RunFilter{SessionID: l.id})) {
		_, _, err := l.archive.Verify(ctx, "", run.RunID, "")
		hasCode(t, err, "")
		equal(t, "the journal has the key", strings.Contains(string(must(l.archive.ExportJournal(ctx, "", run.RunID))), lifeKey), false)
		for _, r := range recordsOf(l.archive, "", run.RunID) {
			l.met.Store("record "+string(r.Kind), true)
		}
	}
	must(l.archive.Prune(ctx, "", time.Now().Add(time.Hour)))
	equal(t, "sessions after pruning", len(must(l.archive.Sessions(ctx, "", core.Page{}))), 0)
}

// everyKind reads the kinds of record and of task where they are declared, so that a new one cannot be missed.
func everyKind() (kinds []string) {
	for prefix, source := range map[string][2]string{
		"record ": {"journal/record.go", `\bKind = "(\w+)"`},
		"task ":   {"../include/praxo.h", `PRAXO_TASK_\w+ = ([1-9]\d*)`},
	} {
		found := regexp.MustCompile(source[1]).FindAllStringSubmatch(string(must(os.ReadFile(source[0]))), -1)
		if len(found) < 10 {
			panic("the kinds are no longer in " + source[0])
		}
		for _, kind := range found {
			kinds = append(kinds, prefix+kind[1])
		}
	}
	for _, point := range port.PointNames {
		kinds = append(kinds, "hook "+point)
	}
	return slices.DeleteFunc(kinds, func(kind string) bool { return kind == fmt.Sprint("task ", core.TaskHook) }) // it goes by its points
}

var wholeSweep = flag.Bool("whole-sweep", false, "strike with every mishap at the common kinds of position too, not with every third")

func TestARunsWholeLifeEndsTheSameAfterAnyMishap(t *testing.T) {
	archive, met := newArchive(t), new(sync.Map)
	unharmed := &life{world: newWorld(t), archive: archive, id: "unharmed", met: met}
	want := unharmed.live()
	contains(t, want, `{"n":2}5 [given web] [image image]user:Pay ann@example.com | `)
	contains(t, want, `tool:{"to":"ann@example.com"}`)
	contains(t, want, `the end]"`)
	contains(t, want, `assistant:{"n":1} | user:Pay ann@example.com, and one more thing`)
	goroutines, leftOut, times := runtime.NumGoroutine(), 0, map[string]int{}
	for _, what := range unharmed.positions {
		times[what]++
	}
	for i, mishap := range []string{"fail", "lose", "cancel", "close", "drain", "interrupt"} {
		for at, what := range unharmed.positions {
			if mishap == "lose" && what != "store" || mishap == "interrupt" && what == "store" || !*wholeSweep && times[what] > 4 && (at+i)%3 > 0 {
				continue
			}
			leftOut++
			t.Run(fmt.Sprint(mishap, "/", at+1), func(t *testing.T) {
				leftOut--
				l := &life{world: newWorld(t), archive: archive, id: fmt.Sprint(mishap, at+1), mishap: mishap, at: int32(at + 1), met: met}
				equal(t, "the outcome", l.live(), want)
			})
		}
	}
	eventually(t, "the goroutines to end", func() bool { return runtime.NumGoroutine() <= goroutines })
	for _, kind := range everyKind() {
		if _, found := met.Load(kind); !found && leftOut == 0 { // -run may have chosen a few
			t.Errorf("the sweep has no %s: give the life of its run one", kind)
		}
	}
}

// FuzzLife is FuzzRestore for every kind of record: a journal with one line changed, and cut short, is replayed,
// resumed and retried with no hang and no internal error.
func FuzzLife(f *testing.F) {
	archive := newArchive(f)
	whole := &life{world: newWorld(f), archive: archive, id: "whole", met: new(sync.Map), forged: true}
	var records []string
	for _, line := range must(archive.Journal(ctx, "", whole.complete().RunID)) {
		records = append(records, line.Record)
	}
	for i := 0; i < len(records); i += 9 {
		f.Add(uint8(i), uint8(i%7), records[i])
		f.Add(uint8(i), uint8(len(records)), records[(i*7+1)%len(records)])
	}
	for _, change := range [][2]string{{`"decision":"replace"`, `"decision":"block"`}, {`"maxTokens":`, `"maxTokens":-`}, {`"call":1,"name":"search_tools"`, `"effect":"","call":1`}} {
		i := slices.IndexFunc(records, func(record string) bool { return strings.Contains(record, change[0]) })
		f.Add(uint8(i), uint8(0), strings.Replace(strings.Replace(records[i], `"effect":"allow",`, "", 1), change[0], change[1], 1))
	}
	f.Add(uint8(slices.IndexFunc(records, func(record string) bool { return strings.Contains(record, `"final":true`) })), uint8(0),
		`{"v":2,"kind":"result","step":4,"call":1,"name":"finish","final":true,"message":{}}`)
	runs := 0
	f.Fuzz(func(t *testing.T, place, following uint8, record string) {
		if runs++; strings.Contains(record, fault.Internal) {
			return
		}
		l := &life{world: newWorld(t), archive: archive, id: fmt.Sprint("run", runs), met: new(sync.Map), forged: true}
		changed := slices.Clone(records[:min(int(place)%len(records)+1+int(following), len(records))])
		changed[int(place)%len(records)] = record
		for i := range changed {
			changed[i] = strings.ReplaceAll(changed[i], whole.id, l.id)
		}
		batch := core.Batch{Status: core.Running, Lines: sealed(l.id, changed)}
		for _, entry := range wire.Entries(l.past().Messages()...) {
			batch.Messages = append(batch.Messages, entry.JSON())
		}
		plant(archive, l.id, batch)
		l.drive(func() (*core.Run, error) { return l.build().Replay(l.id, nil) })
		l.drive(func() (*core.Run, error) { return l.build().Resume(l.id, nil, nil) })
		if err := archive.Abandon(ctx, "", l.id, ""); fault.Code(err) == fault.Internal {
			t.Fatal(err)
		}
		l.drive(func() (*core.Run, error) { return l.build().Retry(l.id, nil) })
	})
}

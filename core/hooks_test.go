package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
)

type hookFunc func(*core.HookCall) (core.HookAnswer, error)

func (f hookFunc) Inspect(_ context.Context, call *core.HookCall) (core.HookAnswer, error) {
	return f(call)
}

var passing = core.HookAnswer{Verdict: core.Pass}

func replacing(value wire.JSON) core.HookAnswer {
	return core.HookAnswer{Verdict: core.Replace, Value: value}
}

// hook gives the answer when it is shown SECRET, and otherwise passes.
func (w *world) hook(agent *core.Agent, point core.Point, answer core.HookAnswer, err error) {
	hasCode(w.t, agent.AddHook(point, hookFunc(func(call *core.HookCall) (core.HookAnswer, error) {
		shown := call.Text + string(call.Result.Content) + outline(messagesOf(&call.Request))
		if w.note("hook "+shown, nil); strings.Contains(shown, "SECRET") {
			return answer, err
		}
		return passing, nil
	})), "")
}

// streaming streams its turns' text.
func (w *world) streaming(turns ...wire.Response) core.Model {
	model := w.model(turns...)
	return modelFunc(func(c context.Context, r *wire.Request, stream core.Stream) (*wire.Response, error) {
		response, err := model.Generate(c, r, stream)
		for _, letter := range response.Message.Content {
			_ = stream.Text(string(letter))
		}
		return response, err
	})
}

// watch runs with every kind of stream, and gives the text that was streamed and all else that a reader got.
func (w *world) watch(agent *core.Agent, past *core.Session, prompt, code string) (result *core.Result, text, rest string) {
	w.t.Helper()
	result, err := must(agent.Start(past, prompt, &core.Options{Stream: must(core.StreamsOf(wire.StreamKinds()...))})).Wait(ctx, func(p *core.Part) error {
		text, rest = text+string(p.Text), rest+string(p.Data)
		return nil
	})
	hasCode(w.t, err, code)
	wellPaired(w.t, result.Session().Messages())
	return result, text, rest
}

func TestWhatAHookStopsReachesNoModelStreamOrLaterTurn(t *testing.T) {
	answers := map[string]core.HookAnswer{
		"":            replacing(`"clean"`),
		fault.Blocked: {Verdict: core.Block, Reason: "no"},
		fault.Hook:    {Verdict: "maybe"},
	}
	for _, where := range []string{"prompt", "result", "a subagent's result", "a subagent's answer", "output"} {
		for code, answer := range answers {
			withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
				secret := func(at string) string { return map[bool]string{true: "SECRET", false: "plain"}[at == where] }
				read := func(at string) *core.Tool {
					return w.tool("read", giving(core.ToolResult{Content: wire.JSON(`"` + secret(at) + `"`)}, nil))
				}
				answering := say(secret("output"))
				answering.Message.Reasoning = secret("output")
				config := core.Config{Model: w.streaming(use("read", `kid {"prompt":"x"}`), answering), Tools: []*core.Tool{read("result")},
					ReportToolErrors: true, Archive: archive, Memory: memory.NewBounded(), Recall: 5}
				if archive != nil {
					config.Memory = archive.Store
				}
				agent := w.agent(config)
				w.adopt(agent, "kid", core.Config{Model: w.streaming(use("read"), say(secret("a subagent's answer"))), Tools: []*core.Tool{read("a subagent's result")}})
				point, known := map[string]core.Point{"prompt": core.OnPrompt, "output": core.OnOutput}[where]
				if !known {
					point = core.OnResult
				}
				w.hook(agent, point, answer, nil)
				result, text, rest := w.watch(agent, session("s"), secret("prompt"), code)
				if archive != nil {
					contains(w.t, w.ends("")(agent.Replay(result.RunID, nil)).Output, `"same":true`)
				}
				config.Model = w.model(say("later"))
				w.ends("")(w.agent(config).Start(result.Session(), "go on", nil))
				all := text + rest + result.Output + string(result.Session().AppendJSON(nil))
				for i := range w.requests {
					all += string(w.requests[i].AppendJSON(nil, 0))
				}
				equal(w.t, fmt.Sprint("a leak from the ", where, " under ", answer, " in ", all), strings.Contains(all, "SECRET"), false)
				equal(w.t, "the replacement is there", strings.Contains(all, "clean"), code == "")
				equal(w.t, "the session is empty", len(result.Session().Messages()) == 0, code != "" && where == "prompt")
			})
		}
	}
}

func TestAHookThatFailsOrGivesTheWrongTypeNeverPasses(t *testing.T) {
	for point, wrong := range map[core.Point][]core.HookAnswer{
		core.OnPrompt: {replacing(`7`), replacing(``), {Verdict: core.Again}, {}},
		core.OnStep:   {replacing(`"x"`), replacing(`null`), replacing(`{"system":"x"}`), replacing(`{"toolSelection":["raed"]}`), replacing(`{"model":"callback"}`), {Verdict: core.Again}},
		core.OnResult: {replacing(`{`)},
		core.OnOutput: {replacing(`{}`)},
	} {
		for i, answer := range append(wrong, passing) {
			w := newWorld(t)
			agent := w.agent(core.Config{Model: w.model(use(`read {"a":"SECRET"}`), say("SECRET")), Tools: w.tools("read"), ReportToolErrors: true})
			w.hook(agent, point, answer, map[bool]error{true: errBroken}[i == len(wrong)])
			equal(t, "output", w.ends(fault.Hook)(agent.Start(nil, "SECRET", nil)).Output, "")
		}
	}
}

func TestARetriedAnswerIsShownToTheModelAlone(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		preamble := use("t")
		preamble.Message.Content = "Looking. "
		agent := w.agent(core.Config{Model: w.streaming(say("SECRET"), preamble, say("fine")), Tools: w.tools("t"), Archive: archive})
		w.hook(agent, core.OnOutput, core.HookAnswer{Verdict: core.Again, Reason: "Not SECRET."}, nil)
		result, text, rest := w.watch(agent, nil, "go", "")
		equal(w.t, "streamed", text, "Looking. fine")
		contains(w.t, w.lastRequest(), `"SECRET"},{"role":"user","content":"That answer was not accepted: Not SECRET.`)
		equal(w.t, "a leak", strings.Contains(rest+history(result), "SECRET"), false)
		contains(w.t, rest, `{"role":"assistant","content":"fine"}`)
		if archive != nil {
			contains(w.t, w.ends("")(agent.Replay(result.RunID, nil)).Output, `"same":true`)
		}
		agent.SetModel(w.model(say("SECRET")))
		equal(w.t, "steps", w.ends(fault.Blocked)(agent.Start(nil, "go", nil)).Steps, 3)
	})
}

func TestAStructuredAnswerIsValidatedThenHookedAndItsReplacementChecked(t *testing.T) {
	for value, code := range map[wire.JSON]string{`{"a":"clean"}`: "", `{"b":1}`: fault.Hook} {
		w := newWorld(t)
		agent := w.agent(core.Config{Model: w.model(say(`{"a":"bad"}`), say(`UNSEEN {"a":"SECRET"}`)), Archive: newArchive(t),
			Settings: core.Settings{StructuredOutput: &core.Structured{Schema: `{"type":"object","required":["a"]}`}}})
		hasCode(t, agent.AddHook(core.OnValidate, hookFunc(func(call *core.HookCall) (core.HookAnswer, error) {
			return core.HookAnswer{Verdict: map[bool]string{true: core.Again, false: core.Pass}[call.Text == `{"a":"bad"}`], Reason: "no such a"}, nil
		})), "")
		w.hook(agent, core.OnOutput, replacing(value), nil)
		result, text, _ := w.watch(agent, nil, "go", code)
		contains(t, w.lastRequest(), "no such a")
		equal(t, "shown", w.saw("hook "), `{"a":"SECRET"}`)
		equal(t, "output and stream", result.Output+text, strings.Repeat(map[bool]string{true: string(value)}[code == ""], 2))
		contains(t, w.ends("")(agent.Replay(result.RunID, nil)).Output, `"same":true`)
	}
}

func TestAStepHookChangesOneStep(t *testing.T) {
	w, other := newWorld(t), newWorld(t)
	agent := w.agent(core.Config{
		Model: w.model(use("b"), use("b"), say("done")), Tools: w.tools("a", "b", "c"), ReportToolErrors: true, Archive: newArchive(t),
		Settings: core.Settings{SystemPrompt: new("usual"), ToolSelection: &[]string{"a", "b"}},
		OpenModel: func(config wire.JSON) (core.Model, wire.JSON, bool, error) {
			return described{other.model(use("b", "c", "a")), "other", "m", nil}, config, false, nil
		},
	})
	for _, change := range []wire.JSON{`{"systemPrompt":"special","toolSelection":["a","c"]}`, `{"model":"other:m","toolSelection":["a","b"]}`} {
		hasCode(t, agent.AddHook(core.OnStep, hookFunc(func(call *core.HookCall) (core.HookAnswer, error) {
			return map[bool]core.HookAnswer{true: replacing(change), false: passing}[call.Step == 1], nil
		})), "")
	}
	result := w.ends("")(agent.Start(nil, "go", nil))
	equal(t, "calls", w.ran(), "a, b")
	equal(t, "the first request", fmt.Sprint(outline(messagesOf(&other.requests[0])), " ", len(other.requests[0].Tools.List())), "system:special | user:go 1")
	equal(t, "the next", fmt.Sprint(w.requests[0].Messages[0].Content, " ", len(w.requests[0].Tools.List())), "usual 2")
	contains(t, w.ends("")(agent.Replay(result.RunID, nil)).Output, `"same":true`)
}

func TestAResumeAsksNoHookAgainAndRepeatsNoTool(t *testing.T) {
	for crashAt := range 10 { // two hooks at the prompt, two steps, the result and the output
		w, asked := newWorld(t), 0
		config := core.Config{Model: w.model(use("t"), say("done")), Tools: w.tools("t"), Archive: newArchive(t)}
		config.OpenModel = func(text wire.JSON) (core.Model, wire.JSON, bool, error) { return config.Model, text, false, nil }
		for _, point := range []core.Point{core.OnPrompt, core.OnStep, core.OnResult, core.OnOutput} {
			config.Hooks[point] = []core.Hook{host, host}
		}
		drive := func(run *core.Run, until int) {
			defer run.Close()
			for ; asked < until; asked++ {
				task := take(t, run, core.TaskHook)
				value := wire.JSON(`"` + task.Hook.Text + strings.Trim(string(task.Hook.Result.Content), `"`) + `+"`)
				if task.Hook.Point == core.OnStep {
					value = `{"model":"x:y"}`
				}
				reply(t, run, task, core.Answer{Hook: replacing(value)})
			}
			run.Next(patience)
		}
		drive(must(w.quiet(config).Start(session("s"), "go", &core.Options{RunID: "r"})), crashAt)
		drive(must(w.quiet(config).Resume("r", nil, nil)), 10)
		equal(t, "the session", history(w.ends("")(w.quiet(config).Resume("r", nil, nil))), `user:go++ | assistant: | tool:"{}++" | assistant:done++`)
		equal(t, "calls", w.ran(), "t")
	}
}

func TestHooksSeeParallelResultsSideBySideAndACancellationWithholdsThem(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use(`t {"a":"SECRET"}`, "t")), Tools: []*core.Tool{w.tool("t", parallel, giving(core.ToolResult{Content: `"RAW"`}, nil))}}
	config.Hooks[core.OnResult] = []core.Hook{host}
	run := start(t, w.quiet(config), nil)
	take(t, run, core.TaskHook)
	take(t, run, core.TaskHook)
	run.Cancel()
	kept := history(w.ends(fault.Cancelled)(run, nil))
	equal(t, "withheld in "+kept, strings.Count(kept, "the call ran, but its result is withheld"), 2)
}

func TestASubagentRemembersItsAnswerAsTheHooksHaveLeftIt(t *testing.T) {
	for code, answer := range map[string]core.HookAnswer{"": replacing(`"clean"`), fault.Blocked: {Verdict: core.Block}} {
		w, kept := newWorld(t), memory.NewBounded()
		agent := w.agent(core.Config{Model: w.model(use(`kid {"prompt":"x"}`), say("done"))})
		w.adopt(agent, "kid", core.Config{Model: w.model(say("SECRET")), Memory: kept})
		w.hook(agent, core.OnResult, answer, nil)
		w.ends(code)(agent.Start(session("s"), "go", nil))
		remembered := ""
		for _, record := range must(kept.Search(ctx, "", "s", "", 0)) {
			remembered += record.Content
		}
		equal(t, "memory", remembered, map[bool]string{true: "clean"}[code == ""])
	}
}

func TestAnAgentWithoutTheHookCannotTakeUpWhatWaitsForIt(t *testing.T) {
	for _, point := range []core.Point{core.OnPrompt, core.OnResult, core.OnOutput} {
		w := newWorld(t)
		bare := core.Config{Model: w.model(use("t"), say("done")), Tools: w.tools("t"), Archive: newArchive(t)}
		config := bare
		config.Hooks[point] = []core.Hook{host}
		run := start(t, w.quiet(config), &core.Options{RunID: "r"})
		take(t, run, core.TaskHook)
		run.Close()
		w.ends(fault.InvalidOptions)(w.quiet(bare).Resume("r", nil, nil))
		agent := w.quiet(bare)
		w.hook(agent, point, passing, nil)
		w.ends("")(agent.Resume("r", nil, nil))
	}
}

func TestWhatAStepHookBlocksLeavesTheSessionAndItsModelWritesTheSummary(t *testing.T) {
	w, chosen := newWorld(t), newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use(`t {"n":1}`)), Tools: []*core.Tool{w.tool("t", giving(core.ToolResult{Content: `"SECRET"`}, nil))}})
	w.hook(agent, core.OnStep, core.HookAnswer{Verdict: core.Block}, nil)
	equal(t, "a leak", strings.Contains(history(w.ends(fault.Blocked)(agent.Start(nil, "go", nil))), "SECRET"), false)

	agent = w.agent(core.Config{Model: host, HookModel: chosen.model(say("short")), Context: core.ContextBudget{MaxTokens: 300, KeepRecent: 1, Summarize: true}})
	w.hook(agent, core.OnStep, replacing(`{"model":"callback"}`), nil)
	w.ends("")(agent.Start(session("s", user(strings.Repeat("x ", 900)), assistant("ok")), "SECRET", nil))
	contains(t, chosen.lastRequest(), "Summary of them")
}

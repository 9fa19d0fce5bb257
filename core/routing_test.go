package core_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const finalNote = `tool:"Done. The result is the answer that follows."`

func final(t *core.Tool)   { t.Final = true }
func seeing(t *core.Tool)  { t.History = true }
func handoff(t *core.Tool) { t.Final, t.History = true, true }

func answering(content wire.JSON) func(*core.Tool) {
	return giving(core.ToolResult{Content: content}, nil)
}

// hear gives a run's result, and what is left on the screen of a reader who shows the text of depth 0 by step.
func (w *world) hear(agent *core.Agent, past *core.Session, prompt, code string) (*core.Result, string) {
	w.t.Helper()
	var steps []string
	last := 0
	result, err := must(agent.Start(past, prompt, &core.Options{Stream: must(core.StreamsOf("messages"))})).Wait(ctx, func(p *core.Part) error {
		switch {
		case p.Depth > 0:
		case p.Type == "discard" && p.Step == last:
			steps, last = steps[:len(steps)-1], 0
		case p.Type == "text" && p.Step == last:
			steps[len(steps)-1] += string(p.Text)
		case p.Type == "text":
			steps, last = append(steps, string(p.Text)), p.Step
		}
		return nil
	})
	hasCode(w.t, err, code)
	wellPaired(w.t, result.Session().Messages())
	w.replays(agent, result)
	return result, strings.Join(steps, " | ")
}

// replays checks that a stored run replays as it went, also without the agent's tools and subagents.
func (w *world) replays(agent *core.Agent, result *core.Result) {
	w.t.Helper()
	bare := *agent.Config()
	if bare.Tools = nil; bare.Archive != nil {
		contains(w.t, w.ends("")(agent.Replay(result.RunID, nil)).Output, `"same":true`)
		contains(w.t, w.ends("")(w.quiet(bare).Replay(result.RunID, nil)).Output, `"same":true`)
	}
}

func saying(text string, turn wire.Response) wire.Response {
	turn.Message.Content = text
	return turn
}

func TestAFinalToolsResultIsTheAnswer(t *testing.T) {
	for content, answer := range map[wire.JSON]string{`"It is \"4\"."`: `It is "4".`, `{"n":4}`: `{"n":4}`, `""`: "", `null`: "null"} {
		withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
			config := core.Config{Model: w.streaming(saying("Wait.", use("f")), say("never")), Tools: []*core.Tool{w.tool("f", final, answering(content))}, Archive: archive}
			config.MaxSteps = new(1)
			agent := w.agent(config)
			result, heard := w.hear(agent, session("s"), "go", "")
			equal(w.t, "outcome", fmt.Sprint(result.Output, "/", result.Steps, "/", result.FinishReason), answer+"/1/stop")
			equal(w.t, "heard", heard, strings.TrimSuffix("Wait. | "+answer, " | "))
			w.hear(agent, result.Session(), "again", "")
			equal(w.t, "the next turn", outline(messagesOf(&w.requests[1])), "user:go | assistant:Wait. | "+finalNote+" | assistant:"+answer+" | user:again")
		})
	}
}

func TestOnlyTheFirstFinalCallThatSucceedsAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		calls       []string
		ran, output string
	}{
		"among others":     {[]string{"t", `f {"n":1}`, `f {"n":2}`, `t {"n":3}`}, `t, f {"n":1}, t {"n":3}`, `{"n":1}`},
		"after a bad call": {[]string{`f {"n":"x"}`, `f {"n":2}`}, `f {"n":2}`, `{"n":2}`},
		"beside a failure": {[]string{"f", "broken"}, "f", "{}"},
		"denied":           {[]string{`f {"n":9}`}, "", "sorry"},
		"an error":         {[]string{"refusing"}, "", "sorry"},
		"a failure":        {[]string{"broken"}, "", "sorry"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			result, heard := w.hear(w.agent(core.Config{
				Model: w.model(use(c.calls...), say("sorry")), Policies: denying(`f {"n":9}`), ReportToolErrors: true, Archive: newArchive(t),
				Tools: []*core.Tool{
					w.tool("t", parallel), w.tool("f", final, parallel), w.tool("broken", final, giving(core.ToolResult{}, errBroken)),
					w.tool("refusing", final, giving(core.ErrorResult("no"), nil)),
				},
			}), nil, "go", "")
			equal(t, "calls, answer and stream", []string{w.ran(), result.Output, heard}, []string{c.ran, c.output, c.output})
		})
	}
}

func TestAFinalResultOutlivesALaterCallsFailureAndPause(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("f", "t")), Archive: newArchive(t), Tools: []*core.Tool{w.tool("f", final), w.tool("t", guarded)}}
	paused := w.ends(fault.Paused)(w.agent(config).Start(session("s"), "go", nil))
	failed := w.ends(fault.ApprovalDenied)(w.agent(config).Resume(paused.RunID, decideAll(paused, core.Verdict{Decision: core.Reject}), nil))
	contains(t, history(failed), "assistant: | tool:{} | tool:")
	config.Approver = deciding(approve)
	result := w.ends("")(w.agent(config).Retry(paused.RunID, nil))
	equal(t, "history", history(result), "user:go | assistant: | "+finalNote+" | tool:{} | assistant:{}")
	equal(t, "calls", w.saw("model")+w.ran(), "f, t")
	w.replays(w.agent(config), result)
}

func TestAFinalResultMustSatisfyTheSchema(t *testing.T) {
	for _, c := range []struct {
		schema, content wire.JSON
		output          string
	}{
		{`{"required":["n"],"type":"object"}`, `{"n":1}`, `{"n":1}`},
		{`{"required":["n"],"type":"object"}`, `"{\"n\":1}"`, `{"n":1}`},
		{`{"required":["n"],"type":"object"}`, `{"m":1}`, `{"n":2}`},
		{`{"type":"string"}`, `"12"`, `"12"`},
	} {
		w := newWorld(t)
		config := core.Config{Model: w.model(use("f"), say(`{"n":2}`)), Tools: []*core.Tool{w.tool("f", final, answering(c.content))}, Archive: newArchive(t)}
		config.StructuredOutput = &core.Structured{Schema: c.schema}
		result, heard := w.hear(w.agent(config), nil, "go", "")
		equal(t, "answer and stream", []string{result.Output, heard}, []string{c.output, c.output})
	}
}

func TestALongFinalResultIsWholeForTheCallerAndCutForTheModel(t *testing.T) {
	w, long := newWorld(t), strings.Repeat("x", 500)
	agent := w.agent(core.Config{Model: w.model(use("f")), Tools: []*core.Tool{w.tool("f", final, answering(wire.JSON(`"`+long+`"`)))}, MaxToolResultBytes: 100})
	result, _ := w.hear(agent, nil, "go", "")
	equal(t, "answer", result.Output, long)
	w.hear(agent, result.Session(), "again", "")
	contains(t, w.lastRequest(), "100 of 500 bytes shown")
}

func TestHooksGuardAFinalAnswer(t *testing.T) {
	for _, who := range []string{"a tool", "a subagent"} {
		for _, point := range []core.Point{core.OnResult, core.OnOutput} {
			for _, c := range []struct {
				answer       core.HookAnswer
				code, output string
			}{
				{replacing(`"clean"`), "", "clean"},
				{core.HookAnswer{Verdict: core.Again, Reason: "no"}, "", "sorry"},
				{core.HookAnswer{Verdict: core.Block}, fault.Blocked, ""},
			} {
				withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
					agent := w.agent(core.Config{Model: w.model(use("f"), say("sorry")), Archive: archive})
					if w.hook(agent, point, c.answer, nil); who == "a tool" {
						hasCode(w.t, agent.AddTool(w.tool("f", final, answering(`"SECRET"`))), "")
					} else {
						w.adopt(agent, "f", core.Config{Model: w.streaming(say("SECRET"))}, handoff)
					}
					result, text, rest := w.watch(agent, nil, "go", c.code)
					equal(w.t, "answer and stream", []string{result.Output, text}, []string{c.output, c.output})
					if seen := rest + history(result); strings.Contains(seen, "SECRET") {
						w.t.Errorf("from %s, past hook %d: %s", who, point, seen)
					}
					w.replays(agent, result)
				})
			}
		}
	}
}

func TestAFinalAnswerIsRedactedAndRestoredAsAModelsIs(t *testing.T) {
	for _, restores := range []bool{false, true} {
		for _, who := range []string{"a tool", "a handoff", "a handoff's tool"} {
			withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
				config := restoring(w, w.quoting("!f"), "send")
				config.Restore.Output, config.Archive = restores, archive
				agent, tool := w.agent(config), w.tool("f", final, answering(`"To bob@example.org."`))
				switch child := (core.Config{Tools: []*core.Tool{w.tool("read", answering(`"bob@example.org"`)), tool}}); who {
				case "a tool":
					hasCode(w.t, agent.AddTool(tool), "")
				case "a handoff":
					child.Model = w.quoting("!read", "To $2.")
					w.adopt(agent, "f", child, handoff)
				default:
					child.Model = w.quoting("!f")
					w.adopt(agent, "f", child, handoff)
				}
				result, text, _ := w.watch(agent, session("s"), "I am ann@example.com", "")
				equal(w.t, "stream of "+who, text, result.Output)
				equal(w.t, "answer of "+who, uniqueMarker.ReplaceAllString(result.Output, "MARKER"), map[bool]string{true: "To bob@example.org.", false: "To MARKER."}[restores])
				if w.replays(agent, result); archive != nil {
					result = w.ends("")(agent.Start(session("s"), "again", nil))
				}
				config.Model = w.quoting(`!send {"to":"$2"}`, "sent")
				w.watch(w.agent(config), result.Session(), "write to him", "")
				equal(w.t, "the next turn's call", w.ran(), `send {"to":"bob@example.org"}`)
			})
		}
	}
}

func TestASubagentSeesTheConversationAndTakesTypedInput(t *testing.T) {
	typed := func(t *core.Tool) { t.Parameters = `{"required":["n"],"properties":{"n":{"type":"integer"}}}` }
	const past = "system:child | user:hello | assistant:hi | user:go"
	for name, c := range map[string]struct {
		turns  []wire.Response
		traits []func(*core.Tool)
		shown  string
	}{
		"a handoff":       {[]wire.Response{use("kid")}, []func(*core.Tool){handoff}, past},
		"after a call":    {[]wire.Response{use("t"), use("kid")}, []func(*core.Tool){handoff}, past + " | assistant: | tool:{} | user:go"},
		"with a task":     {[]wire.Response{use(callKid)}, []func(*core.Tool){seeing}, past + " | user:task"},
		"typed":           {[]wire.Response{use("kid"), use(`kid {"n":"1"}`)}, []func(*core.Tool){typed}, `system:child | user:{"n":1}`},
		"a typed handoff": {[]wire.Response{use(`kid {"n":1}`)}, []func(*core.Tool){typed, handoff}, past + ` | user:{"n":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			w, below := newWorld(t), newWorld(t)
			parent, child := core.Config{Model: w.model(append(c.turns, say("done"))...), Tools: w.tools("t")}, core.Config{Model: below.model(say("ok"))}
			parent.SystemPrompt, child.SystemPrompt = new("parent"), new("child")
			agent := w.agent(parent)
			w.adopt(agent, "kid", child, c.traits...)
			w.hear(agent, session("s", user("hello"), assistant("hi")), "go", "")
			equal(t, "its requests", len(below.requests), 1)
			equal(t, "what it is shown", outline(messagesOf(&below.requests[0])), c.shown)
		})
	}
	w := newWorld(t)
	hasCode(t, w.quiet(core.Config{}).AddTool(w.tool("t", seeing)), fault.InvalidOptions)
}

func TestAHandoffStreamsAsTheRunsAnswerTurnAfterTurn(t *testing.T) {
	withAndWithoutAStore(t, func(w *world, archive *core.Archive) {
		below := newWorld(w.t)
		agent := w.agent(core.Config{Model: w.streaming(saying("One moment.", use("desk"))), Archive: archive})
		desk := w.adopt(agent, "desk", core.Config{Model: w.model(use("expert"))}, handoff)
		cut := say("Here.")
		cut.FinishReason = wire.FinishLength
		model := described{Model: below.streaming(saying("Looking.", use("t")), cut), provider: "p", name: "expert"}
		w.adopt(desk, "expert", core.Config{Model: model, Tools: w.tools("t")}, handoff)
		result, heard := w.hear(agent, session("s"), "first", "")
		equal(w.t, "heard", heard, "One moment. | Looking. | Here.")
		equal(w.t, "outcome", []string{result.Output, result.Model, result.FinishReason}, []string{"Here.", "p:expert", wire.FinishLength})
		result, _ = w.hear(agent, result.Session(), "second", "")
		equal(w.t, "the second turn", outline(messagesOf(&below.requests[2])), "user:first | assistant:Here. | user:second")
		equal(w.t, "messages", len(result.Session().Messages()), 8)
	})
}

func TestAHandoffAnswersInItsParentsSchema(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("kid"), say(`{"n":3}`)), Archive: newArchive(t)}
	config.StructuredOutput = &core.Structured{Schema: `{"required":["n"],"type":"object"}`}
	child := core.Config{Model: w.streaming(say(`{"m":1}`), say(`{"n":2}`)), Tools: w.tools("t")}
	agent := w.agent(config)
	w.adopt(agent, "kid", child, handoff)
	result, heard := w.hear(agent, nil, "go", "")
	equal(t, "answer and stream", []string{result.Output, heard}, []string{`{"n":2}`, `{"n":2}`})

	child.Model, child.StructuredOutput = w.streaming(use("t"), say("true")), &core.Structured{Schema: `{"type":"boolean"}`}
	agent = w.agent(config)
	w.adopt(agent, "kid", child, handoff)
	result, heard = w.hear(agent, nil, "go", "")
	equal(t, "with a schema of its own", []string{result.Output, heard}, []string{`{"n":3}`, `{"n":3}`})
}

func TestAHandoffPausesAndGoesOnInAnotherProcess(t *testing.T) {
	w, below, archive := newWorld(t), newWorld(t), newArchive(t)
	down := true
	process := func() *core.Agent {
		agent, turns := w.agent(core.Config{Model: w.model(use("kid")), Policies: asking("t"), Archive: archive}), below.model(use("t"), say("refunded"))
		w.adopt(agent, "kid", core.Config{Tools: w.tools("t"), Model: modelFunc(func(c context.Context, r *wire.Request, s core.Stream) (*wire.Response, error) {
			if r.Step == 2 && down {
				return nil, errBroken
			}
			return turns.Generate(c, r, s)
		})}, handoff)
		return agent
	}
	paused, _ := w.hear(process(), session("s", user("hello"), assistant("hi")), "go", fault.Paused)
	w.ends(fault.Model)(process().Resume(paused.RunID, decideAll(paused, approve), nil))
	down = false
	result := w.ends("")(process().Retry(paused.RunID, nil))
	equal(t, "its last request", outline(messagesOf(&below.requests[1])), "user:hello | assistant:hi | user:go | assistant: | tool:{}")
	equal(t, "stored", outline(must(archive.LoadSession(ctx, "", "s")).Messages()), "user:hello | assistant:hi | user:go | assistant: | "+finalNote+" | assistant:refunded")
	equal(t, "calls", w.ran(), "t")
	w.replays(process(), result)
}

func TestWhatAHandoffHadStreamedWhenItStopped(t *testing.T) {
	for _, reports := range []bool{false, true} {
		w := newWorld(t)
		agent := w.agent(core.Config{Model: w.model(use("kid"), say("sorry")), ReportToolErrors: reports})
		child := core.Config{Model: modelFunc(func(c context.Context, _ *wire.Request, stream core.Stream) (*wire.Response, error) {
			_ = stream.Text("Half")
			<-c.Done()
			return nil, c.Err()
		})}
		child.TimeoutMs = new(int64(200))
		w.adopt(agent, "kid", child, handoff)
		result, heard := w.hear(agent, nil, "go", map[bool]string{false: fault.Timeout}[reports])
		want := map[bool]string{false: "Half", true: "sorry"}[reports]
		equal(t, "answer and stream", []string{result.Output, heard}, []string{want, want})
	}
}

func TestAHandoffUsesTheSessionsSummary(t *testing.T) {
	w, below := newWorld(t), newWorld(t)
	call, note, long := use("kid").Message, wire.Message{Role: wire.Tool, ToolID: "c1", Content: finalNote[len("tool:"):]}, strings.Repeat("word ", 400)
	call.Role = wire.Assistant
	summarized := call
	summarized.Summary = &wire.Summary{Covers: 4, Text: "So far."}
	past := session("s", user(long), call, note, assistant(long), user("second"), summarized, note, assistant("two"))
	agent := w.agent(core.Config{Model: w.model(use("kid"))})
	w.adopt(agent, "kid", core.Config{Model: below.model(say("ok")), Context: core.ContextBudget{MaxTokens: 400, KeepRecent: 3, Summarize: true}}, handoff)
	w.hear(agent, past, "third", "")
	equal(t, "its model calls", len(below.requests), 1)
	contains(t, outline(messagesOf(&below.requests[0])), "So far. | user:second | assistant:two | user:third")
}

func TestAHookGivesEachStepsSystemPrompt(t *testing.T) {
	w := newWorld(t)
	config := core.Config{Model: w.model(use("t"), say("done")), Tools: []*core.Tool{w.tool("t", guarded)}, Archive: newArchive(t)}
	config.SystemPrompt = new("base")
	asked := hookFunc(func(call *core.HookCall) (core.HookAnswer, error) {
		w.note("hook "+call.Text, nil)
		return replacing(wire.JSON(fmt.Sprintf(`"%s %d"`, call.Text, call.Step))), nil
	})
	config.Hooks[core.OnSystem] = []core.Hook{asked, asked}
	for want, own := range map[string]*string{"system:base 1 1 | system:base 2 2": nil, "system:own | system:own": new("own"), "user:go | user:go": new("")} {
		options := new(core.Options)
		options.SystemPrompt, w.requests = own, nil
		paused := w.ends(fault.Paused)(w.agent(config).Start(nil, "go", options))
		w.replays(w.agent(config), w.ends("")(w.agent(config).Resume(paused.RunID, decideAll(paused, approve), nil)))
		equal(t, "first messages", outline([]wire.Message{w.requests[0].Messages[0].Message, w.requests[1].Messages[0].Message}), want)
	}
	equal(t, "what the hooks were shown", w.saw("hook "), "base, base 1, base, base 2")
}

// The subagent's end is stored, and its parent has yet to take the answer.
func TestAHandoffsMarkersAreRestoredAfterACrashAtItsEnd(t *testing.T) {
	w := newWorld(t)
	config := restoring(w, w.quoting("!kid"))
	config.Restore.Output, config.Archive = true, newArchive(t)
	process := func() *core.Agent {
		agent := w.agent(config)
		w.adopt(agent, "kid", core.Config{Model: w.quoting("!read", "To $1."), Tools: []*core.Tool{w.tool("read", answering(`"bob@example.org"`))}}, handoff)
		return agent
	}
	crashing := process()
	hasCode(t, crashing.AddSink(host, []string{wire.RunCompleted}), "")
	run := start(t, crashing, &core.Options{RunID: "r"})
	take(t, run, core.TaskEvent)
	run.Close()
	equal(t, "answer", w.ends("")(process().Resume("r", nil, nil)).Output, "To bob@example.org.")
}

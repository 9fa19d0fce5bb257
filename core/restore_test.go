package core_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

var uniqueMarker = regexp.MustCompile(`\[REDACTED:\w+#[a-z]{8}\]`)

// quoting answers with its turns, in which $N is the Nth marker of the request. It must be shown no address.
func (w *world) quoting(turns ...string) core.Model {
	return modelFunc(func(c context.Context, r *wire.Request, stream core.Stream) (*wire.Response, error) {
		request, turn := string(r.AppendJSON(nil, 0)), turns[min(r.Step, len(turns))-1]
		if strings.Contains(request, "@example") || strings.Contains(request, "hunter") {
			w.t.Errorf("the model is shown %s", request)
		}
		for i, marker := range uniqueMarker.FindAllString(request, 9) {
			turn = strings.ReplaceAll(turn, fmt.Sprint("$", i+1), marker)
		}
		if call, isCall := strings.CutPrefix(turn, "!"); isCall {
			return w.model(use(call)).Generate(c, r, stream)
		}
		return w.streaming(say(turn)).Generate(c, r, stream)
	})
}

func restoring(w *world, model core.Model, tools ...string) core.Config {
	send := w.tool("send", func(t *core.Tool) { t.Parameters = `{"properties":{"to":{"pattern":"@"}}}` })
	return core.Config{Model: model, Tools: append(w.tools("post"), send), Redactor: pii.Default(), Restore: core.Restore{Tools: tools}}
}

func TestMarkersBecomeValuesForTheNamedToolsAlone(t *testing.T) {
	w := newWorld(t)
	config := restoring(w, w.quoting(`!post {"to":"$1"}`, `!send {"to":"[REDACTED:email#aaaaaaaa]"}`, `!send {"to":"$2","cc":["<$1>"]}`, "Sent to $2."), "se*")
	config.Policies = governing(`{"rules":[{"effect":"allow"},{"effect":"ask","when":"args.to == 'bob@example.org'"}]}`)
	config.Archive = newArchive(t)
	paused := w.ends(fault.Paused)(w.agent(config).Start(session("s"), "From ann@example.com to bob@example.org", nil))
	equal(t, "what the approver sees", paused.Pending[0].Arguments, `{"to":"bob@example.org","cc":["<ann@example.com>"]}`)
	result := w.ends("")(w.agent(config).Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "calls", w.ran(), `send {"to":"bob@example.org","cc":["<ann@example.com>"]}`)
	contains(t, w.ends("")(w.agent(config).Replay(paused.RunID, nil)).Output, `"same":true`)

	marker := uniqueMarker.FindString(result.Output)
	config.Model, config.Policies = w.quoting(`!send {"to":"`+marker+`"}`, "$1"), nil
	w.ends("")(w.agent(config).Start(must(config.Archive.Fork(ctx, "", "s", -1, "")), "Again.", nil))
	equal(t, "the same marker in a later turn of a fork", w.calls[1].Arguments, `{"to":"bob@example.org"}`)
	other := w.ends("")(w.agent(config).Start(nil, "bob@example.org", nil))
	equal(t, "in another session", fmt.Sprint(len(w.calls), other.Output == marker), "2 false")
}

func TestARestoredKeyCannotCarryAValuePastTheSchema(t *testing.T) {
	w := newWorld(t)
	config := restoring(w, w.quoting(`!pay {"$1":5000,"ann@example.com":5}`, "Paid."), "pay")
	config.Tools = []*core.Tool{w.tool("pay", func(t *core.Tool) { t.Parameters = `{"additionalProperties":{"maximum":10}}` })}
	w.ends("")(w.agent(config).Start(nil, "Pay ann@example.com", nil))
	equal(t, "calls", w.ran(), `pay {"ann@example.com":5}`)
}

func TestTheAnswerAndItsStreamAreRestoredButNotTheHistory(t *testing.T) {
	for schema, answer := range map[wire.JSON][2]string{
		"": {"Use $1 [or [REDACTED:x] [", `Use hunter"2x9 [or [REDACTED:x] [`},
		`{"type":"object","properties":{"p":{"pattern":"^hunt"}}}`: {`{"p":"$1"}`, `{"p":"hunter\"2x9"}`},
	} {
		w := newWorld(t)
		config := restoring(w, w.quoting("!vault", answer[0]))
		config.Tools, config.Restore.Output = []*core.Tool{w.tool("vault", giving(core.ToolResult{Content: `{"password":"hunter\"2x9"}`}, nil))}, true
		if schema != "" {
			config.StructuredOutput = &core.Structured{Schema: schema}
		}
		agent := w.agent(config)
		result, text, _ := w.watch(agent, nil, "go", "")
		equal(t, "output and stream", []string{result.Output, text}, []string{answer[1], answer[1]})
		w.watch(agent, result.Session(), "go", "") // without its label, no rule would hide the password
	}
}

func TestMarkersGoDownToASubagentAndComeBackUp(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(restoring(w, w.quoting(`!kid {"prompt":"Write to $1"}`, "Done."), "send", "kid"))
	child := restoring(w, w.quoting(`!send {"to":"$1"}`, `!post {"to":"$1"}`, "!find", "Ask $5"), "*")
	child.Tools = append(child.Tools, w.tool("find", giving(core.ToolResult{Content: `"eve@example.net"`}, nil)))
	w.adopt(agent, "kid", child)
	result := w.ends("")(agent.Start(nil, "ann@example.com", nil))
	agent.SetModel(w.quoting(`!send {"to":"$3"}`, "Done."))
	w.ends("")(agent.Start(result.Session(), "Ask her.", nil))
	equal(t, "calls", w.ran(), `send {"to":"ann@example.com"}, send {"to":"eve@example.net"}`)
}

func TestARestoredValueThatIsQuotedIsHiddenAgain(t *testing.T) {
	w := newWorld(t)
	config := restoring(w, w.quoting(`!post {"text":"use $1 now"}`, "It is $1", "It is $1"), "post")
	config.Restore.Output, config.Memory, config.Recall = true, memory.NewBounded(), 1
	config.Hooks[core.OnOutput] = []core.Hook{hookFunc(func(call *core.HookCall) (core.HookAnswer, error) {
		if call.Step == 2 {
			return core.HookAnswer{Verdict: core.Again, Reason: "not " + call.Text}, nil
		}
		return replacing(wire.JSON(`"` + call.Text + `!"`)), nil
	})}
	agent := w.agent(config)
	result := w.ends("")(agent.Start(nil, "password: hunter2x9", nil))
	equal(t, "the call and the output", w.ran()+" "+result.Output, `post {"text":"use hunter2x9 now"} It is hunter2x9!`)
	w.ends("")(agent.Start(result.Session(), "go", nil))
}

func TestARestoredValueStaysHiddenWhereverItComesBack(t *testing.T) {
	w := newWorld(t)
	config := restoring(w, w.quoting(`!post {"text":"$1 $2"}`, "!read", "Done."), "post")
	read := w.tool("read", giving(core.ToolResult{Content: `["hunter2ä9", "{\"a\": \"hunter2\\u00e49\"}", "?p=hunter2%C3%A49", "order A-91234, code 123."]`}, nil))
	config.Tools = append(config.Tools, read)
	result := w.ends("")(w.agent(config).Start(nil, "password: hunter2ä9 cvv: 123", nil))
	contains(t, w.lastRequest(), "order A-91234, code [REDACTED:")

	config.Model = w.quoting("!read", `!kid {"prompt":"x"}`, "Done.")
	agent := w.agent(config)
	w.adopt(agent, "kid", core.Config{Model: w.quoting("!read", "Read."), Tools: []*core.Tool{read}})
	w.ends("")(agent.Start(result.Session(), "Again.", nil))
}

func TestAMarkerIsRestoredFromMemoryAndAsANumber(t *testing.T) {
	w := newWorld(t)
	config := restoring(w, w.quoting("Noted: $1"))
	config.Restore.Output, config.Memory, config.Recall = true, memory.NewBounded(), 1
	w.ends("")(w.agent(config).Start(session("s"), "card 4111111111111111", nil))
	config.Model, config.StructuredOutput = w.quoting(`{"n":"$1"}`), &core.Structured{Schema: `{"type":"object","properties":{"n":{"type":"integer"}}}`}
	equal(t, "output", w.ends("")(w.agent(config).Start(session("s"), "Which?", nil)).Output, `{"n":4111111111111111}`)
}

func TestAParentsToolGetsNoMarkerOfItsSubagent(t *testing.T) {
	w := newWorld(t)
	agent := w.agent(core.Config{Model: w.model(use(`kid {"prompt":"x"}`), use(`post {"to":"[REDACTED:email]"}`), say("done")), Tools: w.tools("post")})
	w.adopt(agent, "kid", core.Config{Model: w.model(say("[REDACTED:email]")), Redactor: pii.Default()})
	w.ends("")(agent.Start(nil, "go", nil))
	equal(t, "calls", w.ran(), "")
}

package core_test

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

func givingText(text string) func(*core.Tool) {
	return giving(core.ToolResult{Content: wire.JSON(jsontext.Quote(text))}, nil)
}

// lastPart gives what the model was shown of the last result, and the id to read on with.
func lastPart(r *wire.Request) (text, id string) {
	text = jsontext.Unquote(r.Messages[len(r.Messages)-1].Content)
	if note := regexp.MustCompile(`\n\[[^\[]*?(?:use the id ([^\]]+)|the end)\]$`).FindStringSubmatch(text); note != nil {
		return strings.TrimSuffix(text, note[0]), note[1]
	}
	return text, ""
}

// readsToTheEnd is a model that calls fetch, follows each note, and joins what it is shown.
func readsToTheEnd(read *strings.Builder) core.Model {
	return modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		if r.Step == 1 {
			return new(use("fetch")), nil
		}
		text, id := lastPart(r)
		if read.WriteString(text); id == "" {
			return new(say("done")), nil
		}
		return new(use(fmt.Sprintf(`read_result {"id":%q}`, id))), nil
	})
}

func TestAModelReadsAllOfACutResultAsTheHooksAndRedactionLeaveIt(t *testing.T) {
	var page strings.Builder
	for i := range 150 {
		fmt.Fprintf(&page, "Zeile %d: \"Grüße\" 東京 ann%d@example.com secret\n", i, i)
	}
	redactor := must(pii.New(true, nil))
	want := redactor.Text(strings.ReplaceAll(page.String(), "secret", "-"))
	for name, config := range map[string]core.Config{
		"by size": {MaxToolResultBytes: 333}, "tiny": {MaxToolResultBytes: 29}, "by budget": {Context: core.ContextBudget{MaxTokens: 600}},
	} {
		w, read := newWorld(t), new(strings.Builder)
		config.Model, config.Tools, config.ReadResults = readsToTheEnd(read), []*core.Tool{w.tool("fetch", givingText(page.String()))}, true
		config.Redactor, config.MaxSteps = redactor, new(1000)
		config.Hooks[core.OnResult] = []core.Hook{rewriting(func(call *core.HookCall) wire.JSON {
			return map[string]wire.JSON{"fetch": wire.JSON(strings.ReplaceAll(string(call.Result.Content), "secret", "-"))}[call.Call.Name]
		})}
		w.ends("")(w.quiet(config).Start(nil, "go", nil))
		equal(t, name, read.String(), want)
	}
}

func TestACutResultIsSearchedInALaterTurn(t *testing.T) {
	w, filler := newWorld(t), strings.Repeat("İȺ filler ", 200)
	config := core.Config{ReadResults: true, MaxToolResultBytes: 600, Redactor: must(pii.New(true, nil)), Archive: newArchive(t), Tools: []*core.Tool{
		w.tool("log", givingText(filler+"ERROR disk full, mail ann@example.com "+filler+"error again"+filler+"third Error")),
		w.tool("rows", giving(core.ToolResult{Content: wire.JSON(`["` + filler + `","caf\u00e9 \"Nord\""]`)}, nil)),
	}}
	config.Model = w.model(use("log"), use("rows"), say("done")) // both calls have the id c1
	w.ends("")(w.quiet(config).Start(session("s"), "go", nil))
	_, log := lastPart(&w.requests[1])
	_, rows := lastPart(&w.requests[2])
	for _, c := range []struct{ id, more, want string }{
		{log, `,"query":"error"`, "ERROR disk full, mail [REDACTED:email]"},
		{log, `,"query":"error"`, "[matches left: 2; to see them, search from offset 4839]"},
		{log, `,"query":"error","offset":4839`, `third Error\n[no more matches]`},
		{log, `,"query":"ann@"`, "[no match"},
		{log, `,"offset":2400,"query":null`, `"ERROR disk`},
		{log, `,"offset":1`, "[bytes 0 to 600 of"},
		{log, `,"offset":1e30`, "past the end"},
		{log, `,"offset":-1`, "invalid arguments"},
		{rows, `,"query":"café \"nord"`, `caf\\u00e9 \\\"Nord`},
		{"c1", "", "is not the id of one result"},
		{"aaaaaabbbbbb-1", "", "is not the id of one result"},
	} {
		config.Model = w.model(use(fmt.Sprintf(`read_result {"id":%q%s}`, c.id, c.more)), say("done"))
		agent := w.quiet(config)
		result := w.ends("")(agent.Start(must(config.Archive.LoadSession(ctx, "", "s")), "more", nil))
		messages := w.requests[len(w.requests)-1].Messages
		contains(t, messages[len(messages)-1].Content, c.want)
		contains(t, w.ends("")(agent.Replay(result.RunID, nil)).Output, `"same":true`)
	}
}

func TestAResultIsReadOnAfterAResumeAndOnlyByItsOwnAgent(t *testing.T) {
	w := newWorld(t)
	config := core.Config{ReadResults: true, MaxToolResultBytes: 100, Archive: newArchive(t), Policies: asking("read_result"),
		Tools: []*core.Tool{w.tool("fetch", givingText(strings.Repeat("a", 500)+"tail"))}, Model: w.model(use("fetch"), use(`read_result {"id":"c1","offset":500}`), say("done"))}
	paused := w.ends(fault.Paused)(w.quiet(config).Start(nil, "go", &core.Options{RunID: "r"}))
	contains(t, history(w.ends("")(w.quiet(config).Resume("r", decideAll(paused, approve), nil))), `tool:"tail\n[bytes 500 to 504 of 504 shown; that is the end]"`)

	_, id := lastPart(&w.requests[1])
	config.Policies, config.Model = nil, w.model(use("fetch"), use(`helper {"prompt":"x"}`), say("done"))
	parent := w.quiet(config)
	w.adopt(parent, "helper", core.Config{ReadResults: true, Model: w.model(use(fmt.Sprintf(`read_result {"id":%q}`, id)), say("no"))})
	w.ends("")(parent.Start(nil, "go", nil))
	contains(t, outline(messagesOf(&w.requests[len(w.requests)-2])), "is not the id of one result")
}

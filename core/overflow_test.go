package core_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// small is a model whose server takes so many tokens. It refuses a longer request, or with cuts answers it in part.
func (w *world) small(tokens int, cuts bool, turns ...wire.Response) core.Model {
	inner := w.model(turns...)
	return modelFunc(func(c context.Context, r *wire.Request, s core.Stream) (*wire.Response, error) {
		if compact.Estimate(messagesOf(r)) <= tokens {
			return inner.Generate(c, r, s)
		}
		if w.note("overflow", nil); cuts {
			guess := say("a guess")
			guess.Truncated = true
			return &guess, nil
		}
		return nil, fault.New(fault.ModelContextOverflow, "too long")
	})
}

func (w *world) overflows() int { return strings.Count(strings.Join(w.trace, " "), "overflow") }

func TestALongConversationOutlivesTheServersContext(t *testing.T) {
	for _, mode := range []string{"refuses", "cuts", "summary"} {
		t.Run(mode, func(t *testing.T) {
			w, archive := newWorld(t), newArchive(t)
			config := core.Config{Model: w.small(1000, mode == "cuts", use("t"), say("ok")), Tools: w.tools("t"), Archive: archive}
			config.Context = core.ContextBudget{Summarize: mode == "summary", Summarizer: newWorld(t).small(500, false, say("the gist"))}
			agent := w.quiet(config)
			var result *core.Result
			for turn := range 30 {
				prompt := fmt.Sprint("prompt ", turn, strings.Repeat(" word", 80))
				result = w.ends("")(agent.Start(session("s"), prompt, nil))
				equal(t, "output", result.Output, "ok")
				contains(t, w.lastRequest(), prompt)
				equal(t, "the replay", replayed(t, agent, result.RunID).text, sameReport)
			}
			equal(t, "the session is whole", len(result.Session().Messages()), 120)
			equal(t, "a summary", strings.Contains(w.lastRequest(), "the gist"), mode == "summary")
			if n := w.overflows(); n == 0 || n > 6 {
				t.Errorf("%d requests were too long in 30 turns", n)
			}
		})
	}
}

func TestALimitIsKeptForOneSessionAndOneModel(t *testing.T) {
	w := newWorld(t)
	first := w.ends("")(w.quiet(core.Config{Model: named{w.small(500, false, say("ok")), "small"}}).Start(longSession(t, 2000), "go", nil))
	w.ends("")(w.quiet(core.Config{Model: named{w.model(say("ok")), "large"}}).Start(first.Session(), "go", nil))
	equal(t, "omitted", omitted(messagesOf(&w.requests[len(w.requests)-1])), 0)
}

func TestAFallbackWithRoomComesBeforeDropping(t *testing.T) {
	w := newWorld(t)
	w.ends("")(w.quiet(core.Config{Model: w.small(50, false), Fallbacks: []core.Model{w.model(say("ok"))}}).Start(longSession(t, 100), "go", nil))
	equal(t, "messages", len(w.requests[0].Messages), 101)
}

func TestARunWithNoTurnLeavesItsSessionAsItWas(t *testing.T) {
	w := newWorld(t)
	agent := w.quiet(core.Config{Model: w.small(100, false, say("ok")), Archive: newArchive(t)})
	w.ends("")(agent.Start(session("s"), "one", nil))
	refused := w.ends(fault.ModelContextOverflow)(agent.Start(session("s"), strings.Repeat("long ", 500), nil))
	equal(t, "after the refusal", history(refused), "user:one | assistant:ok")
	equal(t, "a turn later", history(w.ends("")(agent.Start(session("s"), "two", nil))), "user:one | assistant:ok | user:two | assistant:ok")
}

func TestResultsAreCutToFit(t *testing.T) {
	page := func(size int) func(*core.Tool) {
		return giving(core.ToolResult{Content: wire.JSON(`"` + strings.Repeat(`語\"\n`, size) + `"`)}, nil)
	}
	for _, budget := range []int{2000, 0} {
		w := newWorld(t)
		result := w.ends("")(w.quiet(core.Config{
			Model: w.small(2000, false, use("big", "t", "bigger"), say("ok")), Context: core.ContextBudget{MaxTokens: budget},
			Tools: []*core.Tool{w.tool("big", page(9000)), w.tool("t"), w.tool("bigger", page(90000))},
		}).Start(session("s", user("I am Ann."), assistant("Hello.")), "go", nil))
		contains(t, w.lastRequest(), "I am Ann.")
		contains(t, w.lastRequest(), `"content":"{}"`)
		contains(t, w.lastRequest(), "of 450000 bytes shown")
		equal(t, "results that were cut", strings.Count(w.lastRequest(), "result truncated"), 2)
		equal(t, "the session is whole", strings.Count(history(result), "語"), 99000)
		equal(t, "the server refused a request", w.overflows() > 0, budget == 0)
	}
}

func picture(side int) string {
	var file bytes.Buffer
	must(0, (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, image.NewGray(image.Rect(0, 0, side, side))))
	return base64.StdEncoding.EncodeToString(file.Bytes())
}

func TestAnImageCountsByItsArea(t *testing.T) {
	for _, c := range []struct {
		side, budget int
		code         string
	}{{200, 120, ""}, {750, 700, fault.ContextBudget}, {750, 800, ""}, {2000, 1700, ""}} {
		w := newWorld(t)
		agent := w.quiet(core.Config{Model: w.model(say("ok")), Context: core.ContextBudget{MaxTokens: c.budget}})
		w.ends(c.code)(agent.Start(nil, "go", &core.Options{ContentBlocks: []wire.ContentBlock{{Type: "image", Data: picture(c.side)}}}))
	}
}

func TestAResultsImageGivesWayToTheBudget(t *testing.T) {
	w := newWorld(t)
	shot := core.ToolResult{Content: `"taken"`, Blocks: []wire.ContentBlock{{Type: "image", Data: picture(900)}}}
	w.run(core.Config{Model: w.model(use("t"), say("ok")), Tools: []*core.Tool{w.tool("t", giving(shot, nil))}, Context: core.ContextBudget{MaxTokens: 500}}, "")
	contains(t, w.lastRequest(), "taken")
	contains(t, w.lastRequest(), "attachments left out")
}

func TestBlocksAreLabelledByTheirBytes(t *testing.T) {
	w, icon := newWorld(t), picture(8)
	blocks := []wire.ContentBlock{
		{Type: "image", Data: icon[:20] + "\r\n" + icon[20:], MimeType: "image/jpeg"},
		{Type: "image_url", ImageURL: "data:image/gif;base64," + icon},
		{Type: "image", Data: "JVBERi0xLjQ=", MimeType: "image/png"},
		{Type: "model", Data: "AAAA", MimeType: "model/stl"},
	}
	agent := w.quiet(core.Config{Model: w.model(use("t"), say("ok")), Tools: []*core.Tool{w.tool("t", giving(core.ToolResult{Blocks: blocks}, nil))}})
	messages := w.ends("")(agent.Start(nil, "go", &core.Options{ContentBlocks: blocks})).Session().Messages()
	for _, i := range []int{0, 2} {
		equal(t, "blocks", messages[i].ContentBlocks, []wire.ContentBlock{
			{Type: "image", Data: icon, MimeType: "image/png"},
			{Type: "image_url", ImageURL: "data:image/png;base64," + icon},
			{Type: "file", Data: "JVBERi0xLjQ=", MimeType: "application/pdf"},
			blocks[3],
		})
	}
}

func TestWhatEndedARunDoesNotEndTheNext(t *testing.T) {
	filter := func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		turn := say("ok")
		if turn.Usage.InputTokens = int64(compact.Estimate(messagesOf(r))); strings.Contains(outline(messagesOf(r)), "forbidden") {
			return nil, fault.New(fault.ModelRefusal, "filtered")
		} else if r.Messages[len(r.Messages)-1].Content == "look" {
			turn = use(`t {"text":"forbidden"}`)
		}
		return &turn, nil
	}
	for prompt, code := range map[string]string{"look": fault.ModelRefusal, strings.Repeat("long ", 500): fault.MaxTokens} {
		w := newWorld(t)
		agent := w.quiet(core.Config{Model: modelFunc(filter), Tools: w.tools("t"), Archive: newArchive(t), Settings: core.Settings{MaxTokens: new(int64(200))}})
		w.ends(code)(agent.Start(session("s"), prompt, nil))
		equal(t, "the next output", w.ends("")(agent.Start(session("s"), "hello", nil)).Output, "ok")
	}
}

package core_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// omitted gives the number in a request's marker, or 0.
func omitted(messages []wire.Message) (n int) {
	for _, m := range messages {
		if _, err := fmt.Sscanf(m.Content, "[context compacted: %d", &n); err == nil {
			break
		}
	}
	return n
}

func TestContextBudgetProperties(t *testing.T) {
	for seed := range uint64(40) {
		random, w := rand.New(rand.NewPCG(seed, 1)), newWorld(t)
		budget := core.ContextBudget{MaxTokens: 600 + random.IntN(600), Summarize: seed%2 == 0, Summarizer: newWorld(t).model(say(strings.Repeat("sum ", 500)))}
		words := func() string { return strings.Repeat("word ", random.IntN(20)) }
		agent := func(turns ...wire.Response) *core.Agent {
			return w.quiet(core.Config{
				Model: w.model(turns...), Tools: w.tools("t"), Context: budget,
				Settings: core.Settings{SystemPrompt: new("system"), MaxSteps: new(99)},
			})
		}
		past, moves, last := session("s"), 0, []wire.Message{}
		for round := range 12 {
			var turns []wire.Response
			for range random.IntN(4) * random.IntN(6) {
				turns = append(turns, use(slices.Repeat([]string{`t {"text":"` + words() + `"}`}, 1+random.IntN(2))...))
			}
			prompt := fmt.Sprint("prompt ", round, words())
			w.requests = nil
			result := w.ends("")(agent(append(turns, say(words()))...).Start(past, prompt, nil))
			whole, known := result.Session().Messages(), len(past.Messages())+1
			for step, request := range w.requests {
				sent := messagesOf(&request)
				what := fmt.Sprintf("seed %d, round %d, step %d: ", seed, round, step+1)
				wellPaired(t, sent)
				equal(t, what+"it fits", compact.Estimate(sent) <= budget.MaxTokens, true)
				equal(t, what+"the system prompt", sent[0].Content, "system")
				contains(t, outline(sent), "user:"+prompt)
				equal(t, what+"the last message", sent[len(sent)-1].Content, whole[known-1].Content)
				equal(t, what+"sent and omitted", len(sent)-1-min(omitted(sent), 1)+omitted(sent), known)
				if !strings.HasPrefix(outline(sent), outline(last)) {
					moves++
				}
				if last = sent; step < len(turns) {
					known += 1 + len(turns[step].Message.ToolCalls)
				}
			}
			past = must(core.ReadSession(string(result.Session().AppendJSON(nil)), jsontext.Limits{}))
		}
		// Once for each half of the budget, and once more when a prompt that was kept beyond the cut is let go.
		if halves := compact.Estimate(past.Messages()) / (budget.MaxTokens / 2); moves == 0 || moves > 2*halves {
			t.Errorf("seed %d: the start of the request moved %d times in %d halves of the budget", seed, moves, halves)
		}
	}
}

func TestLaterRunsCutAtTheSamePlace(t *testing.T) {
	w, past := newWorld(t), longSession(t, 500)
	for range 3 {
		past = w.ends("")(w.quiet(core.Config{Model: w.model(say("ok")), Context: core.ContextBudget{MaxTokens: 900}}).Start(past, "go", nil)).Session()
	}
	first := messagesOf(&w.requests[0])
	equal(t, "something is omitted", omitted(first) > 0, true)
	equal(t, "the start of the last request", messagesOf(&w.requests[2])[:len(first)], first)
}

func TestWhatCannotFitFails(t *testing.T) {
	w, long := newWorld(t), strings.Repeat("long ", 100)
	agent := w.agent(core.Config{Model: w.model(say("ok")), Context: core.ContextBudget{MaxTokens: 100}})
	w.ends(fault.ContextBudget)(agent.Start(nil, long, nil))
	equal(t, "model calls", len(w.requests), 0)
	w.ends("")(agent.Start(session("s", wire.Message{Role: wire.System, Content: long}), "go", nil))
	equal(t, "omitted", omitted(messagesOf(&w.requests[0])), 1)
}

func summarizing(w *world, summarizer core.Model) core.Config {
	return core.Config{Model: w.model(say("ok")), Context: core.ContextBudget{MaxTokens: 400, Summarize: true, Summarizer: summarizer}}
}

func longPast() *core.Session {
	return session("s", user(address+strings.Repeat(" old", 150)), assistant(strings.Repeat("older ", 150)), user("new"), assistant("newer"))
}

func TestSummaryIsRedactedCountedAndReused(t *testing.T) {
	w, summaries := newWorld(t), newWorld(t)
	config := summarizing(w, summaries.model(say("the gist of "+address)))
	config.Redactor = pii.Default()
	past := session("s", append(longPast().Messages(), user(strings.Repeat("more ", 20)), assistant("fine"))...)
	first := w.ends("")(w.agent(config).Start(past, "go", nil))
	made := len(summaries.requests)
	contains(t, outline(messagesOf(&summaries.requests[0])), "[REDACTED:email] old")
	equal(t, "usage", first.Usage.OutputTokens, int64(made+1))
	equal(t, "steps", first.Steps, 1)

	imported := must(core.ReadSession(string(first.Session().AppendJSON(nil)), jsontext.Limits{}))
	w.ends("")(w.agent(config).Start(imported, "again", nil))
	equal(t, "summaries", len(summaries.requests), made)
	contains(t, w.lastRequest(), "the gist of [REDACTED:email]")
	w.hides(address)
	summaries.hides(address)
}

func TestSummaryIsGoverned(t *testing.T) {
	for code, govern := range map[string]func(*core.Config){
		fault.PolicyDenied:   func(c *core.Config) { c.Policies = denying("callback") },
		fault.ModelCallLimit: func(c *core.Config) { c.ModelCallLimit = new(1) },
		fault.MaxTokens:      func(c *core.Config) { c.MaxTokens = new(int64(5)) },
		fault.Model:          func(c *core.Config) { c.Context.Summarizer = failing(errBroken) },
	} {
		w, summaries := newWorld(t), newWorld(t)
		config := summarizing(w, summaries.model(say("gist")))
		govern(&config)
		w.ends(code)(w.agent(config).Start(longPast(), strings.Repeat("go ", 50), nil))
		equal(t, code+": turns", len(w.requests), 0)
		equal(t, code+": a summary was made", len(summaries.requests) > 0, code == fault.ModelCallLimit || code == fault.MaxTokens)
	}
}

func TestImportedSummaryIsNotTrusted(t *testing.T) {
	for _, summary := range []wire.Summary{{Covers: -3, Text: "x"}, {Covers: 99, Text: "x"}, {Covers: 1, Text: strings.Repeat(" ", 192) + address}} {
		w, messages := newWorld(t), longPast().Messages()
		messages[3].Summary = &summary
		config := summarizing(w, nil)
		config.Redactor = pii.Default()
		w.ends("")(w.agent(config).Start(session("s", messages...), strings.Repeat("go ", 200), nil))
		w.hides("ann@")
		contains(t, w.lastRequest(), `Summary of them:\nok`)
	}
}

func TestAnySessionIsMendedWithoutLoss(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		messages := make([]wire.Message, random.IntN(8))
		for i := range messages {
			m := &messages[i]
			m.Role, m.Content = []string{wire.User, wire.Assistant, wire.Tool, wire.Tool}[random.IntN(4)], fmt.Sprint(1000+i)
			if m.Role == wire.Tool {
				m.ToolID = fmt.Sprint("c", random.IntN(3))
			}
			for n := random.IntN(3); m.Role == wire.Assistant && n > 0; n-- {
				m.ToolCalls = append(m.ToolCalls, wire.ToolCall{ID: fmt.Sprint("c", random.IntN(3)), Name: "t", Arguments: "{}"})
			}
		}
		mended := session("s", messages...).Messages()
		wellPaired(t, mended)
		for _, m := range messages {
			equal(t, "copies of "+m.Content, strings.Count(outline(mended), m.Content), 1)
		}
		equal(t, "mended again", session("s", mended...).Messages(), mended)
	}
}

// perItem runs a benchmark at two sizes, and reports the time of one item: level if the cost is linear.
func perItem(b *testing.B, prepare func(b *testing.B, size int) (*core.Agent, *core.Session)) {
	for _, size := range []int{1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			agent, past := prepare(b, size)
			for b.Loop() {
				must(agent.Run(ctx, past, "go", nil))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/item")
		})
	}
}

// forgetful is a model that keeps no request.
func forgetful(turns ...wire.Response) core.Model {
	return modelFunc(func(_ context.Context, r *wire.Request, _ core.Stream) (*wire.Response, error) {
		return &turns[r.Step-1], nil
	})
}

func BenchmarkLongConversation(b *testing.B) {
	perItem(b, func(b *testing.B, size int) (*core.Agent, *core.Session) {
		config := core.Config{Model: forgetful(say("ok")), Redactor: pii.Default(), Context: core.ContextBudget{MaxTokens: 2000}}
		return newWorld(b).quiet(config), longSession(b, size)
	})
}

func BenchmarkManyCallsInATurn(b *testing.B) {
	for _, together := range []bool{false, true} {
		b.Run(fmt.Sprint("parallel=", together), func(b *testing.B) {
			perItem(b, func(b *testing.B, size int) (*core.Agent, *core.Session) {
				w := newWorld(b)
				tool := w.tool("t", giving(core.ToolResult{Content: "1"}, nil))
				tool.Parallel = together
				return w.quiet(core.Config{Model: forgetful(use(slices.Repeat([]string{"t"}, size)...), say("ok")), Tools: []*core.Tool{tool}}), nil
			})
		})
	}
}

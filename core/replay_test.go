package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

const sameReport = `{"same":true,"stopped":[]}`

type replayReport struct {
	text       string
	Same       bool
	Difference struct{ Recorded, Replayed string }
	Stopped    []struct {
		Path, Name, Effect string
		Arguments          json.RawMessage
	}
}

func replayed(t testing.TB, agent *core.Agent, runID string) (report replayReport) {
	t.Helper()
	report.text = newWorld(t).ends("")(agent.Replay(runID, nil)).Output
	hasCode(t, json.Unmarshal([]byte(report.text), &report), "")
	return report
}

func TestReplayOfAnyRun(t *testing.T) {
	stories(t, 130, true, func(t *testing.T, fresh func() *story, id string) {
		fresh().tell(id)
		s := fresh()
		archive := s.config.Archive
		records := recordsOf(archive, "", id)
		equal(t, "under the same agent", replayed(t, s.cast(nil), id).text, sameReport)

		var want []string
		for _, r := range records {
			if r.Kind == journal.Intent && (r.Name == "plain" || r.Name == "quick") {
				want = append(want, r.Path+r.Name+string(r.Arguments))
			}
		}
		slices.Sort(want)
		rules := effects(map[string]core.Effect{"asked": core.Ask, "denied": core.Deny, "plain": core.Deny, "quick": core.Ask})
		for name, agent := range map[string]*core.Agent{
			"new rules": s.cast(func(c *core.Config) { c.Policies = rules }),
			"new rules alone": s.quiet(core.Config{
				Archive: archive, Policies: rules, ReportToolErrors: s.config.ReportToolErrors,
				Settings: core.Settings{StructuredOutput: s.config.StructuredOutput},
			}),
		} {
			var got []string
			for _, call := range replayed(t, agent, id).Stopped {
				got = append(got, call.Path+call.Name+string(call.Arguments))
			}
			slices.Sort(got)
			equal(t, "stopped under "+name, got, want)
		}
		equal(t, "what the replays did", fmt.Sprint(s.ran(), s.answers.Load(), len(recordsOf(archive, "", id))), fmt.Sprint("", 0, len(records)))
	})
}

func TestReplayOfTroubleIsTheSame(t *testing.T) {
	archive, tokens := newArchive(t), int64(5)
	down := modelFunc(func(context.Context, *wire.Request, core.Stream) (*wire.Response, error) {
		spent := say("")
		return &spent, errBroken
	})
	for name, c := range map[string]struct {
		code   string
		change func(*world, *core.Config)
	}{
		"denied":       {fault.PolicyDenied, func(_ *world, c *core.Config) { c.Policies = denying("a") }},
		"model denied": {fault.PolicyDenied, func(_ *world, c *core.Config) { c.Policies = denying("callback") }},
		"fallback denied": {fault.PolicyDenied, func(_ *world, c *core.Config) {
			c.Model, c.Fallbacks, c.Policies = down, []core.Model{named{c.Model, "other"}}, denying("other")
		}},
		"model down": {fault.Model, func(_ *world, c *core.Config) { c.Model = down }},
		"spent on failures": {fault.MaxTokens, func(_ *world, c *core.Config) {
			c.Model, c.Fallbacks, c.MaxTokens = down, []core.Model{c.Model}, &tokens
		}},
		"rejected": {fault.ApprovalDenied, func(_ *world, c *core.Config) {
			c.Policies, c.Approver = asking("a"), deciding(core.Verdict{Decision: core.Reject})
		}},
		"approver down": {fault.Approver, func(_ *world, c *core.Config) {
			c.Policies, c.Approver = asking("a"), approverFunc(func(*core.Pending) (core.Verdict, error) { return approve, errBroken })
		}},
		"paused":    {fault.Paused, func(_ *world, c *core.Config) { c.Policies = asking("a") }},
		"tool down": {fault.Tool, func(_ *world, c *core.Config) { giving(core.ToolResult{}, errBroken)(c.Tools[0]) }},
		"tool late": {fault.ToolTimeout, func(_ *world, c *core.Config) {
			c.Tools[0].Invoker, c.ToolTimeout = toolFunc(untilCancelled), time.Millisecond
		}},
		"run late": {fault.Timeout, func(_ *world, c *core.Config) { c.Tools[0].Invoker, c.TimeoutMs = toolFunc(untilCancelled), &tokens }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			config := core.Config{Model: w.model(use("a", "b"), say("ok")), Tools: w.tools("a", "b"), Archive: archive}
			c.change(w, &config)
			id := w.run(config, c.code).RunID
			equal(t, "report", replayed(t, w.quiet(config), id).text, sameReport)
			if c.code == fault.Paused {
				hasCode(t, archive.Abandon(ctx, "", id, ""), "")
				equal(t, "once abandoned", replayed(t, w.quiet(config), id).text, sameReport)
			}
		})
	}
}

func TestReplayOfARunCancelledAnywhereIsTheSame(t *testing.T) {
	stories(t, 60, true, func(t *testing.T, fresh func() *story, id string) {
		s := fresh()
		agent, left := s.cast(nil), s.random.IntN(12)
		run := must(agent.Start(past(id), "go", &core.Options{RunID: id, Stream: must(core.StreamsOf("checkpoint"))}))
		_, _ = run.Wait(ctx, func(*core.Part) error { // any ending will do
			if left--; left < 0 {
				return errBroken
			}
			return nil
		})
		equal(t, "report", replayed(t, agent, id).text, sameReport)
	})
}

func TestReplayCountsCallsThatWereGatedDuringAPause(t *testing.T) {
	w, limit := newWorld(t), 3
	agent := w.quiet(core.Config{Model: w.model(use(`child {"prompt":"p"}`, "b")), Tools: w.tools("b"), Archive: newArchive(t), Settings: core.Settings{ToolCallLimit: &limit}})
	w.adopt(agent, "child", core.Config{Model: w.model(use("a")), Tools: []*core.Tool{w.tool("a", guarded)}})
	paused := w.ends(fault.Paused)(agent.Start(nil, "go", nil))
	w.ends(fault.ToolCallLimit)(agent.Resume(paused.RunID, decideAll(paused, approve), nil))
	equal(t, "report", replayed(t, agent, paused.RunID).text, sameReport)
}

func TestReplayFindsWhatChanged(t *testing.T) {
	w, archive, one, tokens := newWorld(t), newArchive(t), 1, int64(15)
	config := core.Config{Model: w.model(use(`a {"n":1}`), use(`a {"n":2}`), say("ok")), Tools: w.tools("a"), Archive: archive}
	id := w.run(config, "").RunID
	for want, settings := range map[string]core.Settings{
		fault.MaxSteps: {MaxSteps: &one}, fault.ModelCallLimit: {ModelCallLimit: &one}, fault.MaxTokens: {MaxTokens: &tokens},
		"is refused": {ToolCallLimit: &one}, "refused": {ToolSelection: &[]string{}},
		"goes on": {StructuredOutput: &core.Structured{Schema: `{"type":"object"}`}},
	} {
		report := replayed(t, w.quiet(core.Config{Archive: archive, Settings: settings}), id)
		equal(t, "same", report.Same, false)
		contains(t, report.Difference.Replayed, want)
	}
	config.MaxSteps = &one
	report := replayed(t, w.quiet(core.Config{Archive: archive}), w.run(config, fault.MaxSteps).RunID)
	equal(t, "without the limit", strings.Fields(report.Difference.Recorded)[2]+": "+report.Difference.Replayed, fault.MaxSteps+": the run goes on")
}

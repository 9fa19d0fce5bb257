package core_test

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

func streaming(kinds ...string) *core.Options {
	return &core.Options{Stream: must(core.StreamsOf(kinds...))}
}

func partsOf(t *testing.T, run *core.Run) (parts []core.Part) {
	_, err := run.Wait(ctx, func(p *core.Part) error {
		parts = append(parts, *p)
		return nil
	})
	hasCode(t, err, "")
	return parts
}

func outlineParts(parts []core.Part) string {
	var lines []string
	for _, p := range parts {
		lines = append(lines, strings.TrimSpace(p.Type+" "+string(p.Text)))
	}
	return strings.Join(lines, ", ")
}

func TestStreamKinds(t *testing.T) {
	w := newWorld(t)
	agent := w.quiet(core.Config{Model: w.model(use("a"), say("ok")), Tools: w.tools("a"), Archive: newArchive(t)})
	for kind, want := range map[string]string{
		wire.StreamValues:     "state, state",
		wire.StreamUpdates:    "message, message, message, message",
		wire.StreamMessages:   "text ok",
		wire.StreamTasks:      "tool.started, tool.finished",
		wire.StreamDebug:      "run.started, model.response, policy.decision, tool.call, tool.result, model.response, run.completed",
		wire.StreamCheckpoint: "commit, commit, commit, commit",
	} {
		parts := partsOf(t, start(t, agent, streaming(kind)))
		equal(t, kind, outlineParts(parts), want)
		for _, p := range parts {
			if equal(t, "kind", p.Kind, kind); kind != wire.StreamMessages {
				hasCode(t, jsontext.Check(string(p.Data)), "")
			}
		}
	}
	_, err := core.StreamsOf("message")
	hasCode(t, err, fault.InvalidOptions)
}

func TestAdjacentDeltasTravelTogether(t *testing.T) {
	w := newWorld(t)
	run := start(t, w.quiet(core.Config{Model: host}), streaming(wire.StreamMessages))
	model := take(t, run, core.TaskModel)
	for _, delta := range []string{"gr", "ü", "n"} {
		must(run.Delta(model.ID, core.DeltaText, delta, false))
	}
	part := take(t, run, core.TaskPart).Part
	equal(t, "part", []any{string(part.Text), part.Deltas, part.Step}, []any{"grün", []int{2, 2, 1}, 1})
	reply(t, run, model, core.Answer{})
	take(t, run, core.TaskDone)
	equal(t, "output", w.ends("")(run, nil).Output, "grün")
}

func TestReaderIsToldToDiscard(t *testing.T) {
	w := newWorld(t)
	breaks := modelFunc(func(_ context.Context, _ *wire.Request, s core.Stream) (*wire.Response, error) {
		_ = s.Text("one")
		s.Discard()
		_ = s.Text("two")
		return nil, errBroken
	})
	thinks := modelFunc(func(_ context.Context, _ *wire.Request, s core.Stream) (*wire.Response, error) {
		return new(say("three")), s.Reasoning("hm")
	})
	parts := partsOf(t, start(t, w.quiet(core.Config{Model: breaks, Fallbacks: []core.Model{thinks}}), streaming(wire.StreamMessages)))
	equal(t, "fallback", outlineParts(parts), "text one, discard, text two, discard, reasoning hm, text three")

	parts = partsOf(t, start(t, w.quiet(core.Config{Model: w.model(say("{}"), say(`{"n":1}`)), Settings: wantingN(1)}), streaming(wire.StreamMessages)))
	equal(t, "repair", outlineParts(parts), `text {}, discard, text {"n":1}`)
	equal(t, "steps", []int{parts[0].Step, parts[1].Step, parts[2].Step}, []int{1, 1, 2})
}

func TestSlowReaderSlowsTheModel(t *testing.T) {
	const total, bound = 4 << 20, 300 << 10
	for _, cancelled := range []bool{false, true} {
		w := newWorld(t)
		var sent atomic.Int64
		delta := strings.Repeat("x", 1024)
		run := start(t, w.quiet(core.Config{Model: modelFunc(func(_ context.Context, _ *wire.Request, s core.Stream) (*wire.Response, error) {
			defer w.note("returned", nil)
			for sent.Add(1024) <= total {
				if err := s.Text(delta); err != nil {
					return nil, err
				}
			}
			return new(say("")), nil
		})}), streaming(wire.StreamMessages))
		eventually(t, "a backlog", func() bool { return sent.Load() > bound/2 })
		time.Sleep(10 * time.Millisecond) // time to run too far
		equal(t, "held back", sent.Load() < bound, true)
		if cancelled {
			run.Cancel()
			eventually(t, "the model to return", func() bool { return w.saw("return") != "" })
			continue
		}
		parts, read := partsOf(t, run), 0
		for _, p := range parts {
			read += len(p.Text)
		}
		equal(t, "read", read, total)
		equal(t, "an outsized part", slices.ContainsFunc(parts, func(p core.Part) bool { return len(p.Text) > bound }), false)
	}
}

func TestReaderCanCancel(t *testing.T) {
	run := start(t, newWorld(t).quiet(core.Config{Model: hanging}), streaming(wire.StreamDebug))
	_, err := run.Wait(ctx, func(*core.Part) error { return errBroken })
	hasCode(t, err, fault.Cancelled)
}

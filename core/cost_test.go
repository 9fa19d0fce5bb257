package core_test

import (
	"runtime"
	"slices"
	"testing"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

// hostedAgent has a model and a tool that live outside Go, as under C and Python.
func hostedAgent(t testing.TB) *core.Agent {
	steps, system := 1000, "You are a calculator."
	agent, err := core.NewAgent(core.Config{
		Model:    core.Host(1),
		Settings: core.Settings{MaxSteps: &steps, SystemPrompt: &system},
		Tools: []*core.Tool{{Invoker: core.Host(2), ToolSpec: wire.ToolSpec{
			Name: "add", Parameters: `{"type":"object","properties":{"a":{"type":"integer"}},"required":["a"]}`,
		}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(agent.Close)
	return agent
}

// hostedRun answers a run's tasks with that many tool calls, and then with text.
func hostedRun(t testing.TB, agent *core.Agent, session *core.Session, calls int) {
	run, err := agent.Start(session, "Count.", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer run.Recycle()
	defer run.Close()
	for task := run.Next(0); task.Kind != core.TaskDone && err == nil; {
		var answer core.Answer
		switch {
		case task.Kind == core.TaskTool:
			answer.Result.Content = "1"
		case task.Request.Step <= calls:
			answer.Response.Message.ToolCalls = []wire.ToolCall{{ID: "c", Name: "add", Arguments: `{"a":1}`}}
		default:
			answer.Response.Message.Content = "done"
		}
		task, err = run.Reply(task.ID, &answer, true)
	}
	if result, _, failure := run.Result(); failure != nil || result.Steps != calls+1 {
		t.Fatal(result, failure, err)
	}
}

func longSession(t testing.TB, messages int) *core.Session {
	history := make([]wire.Message, messages)
	for i := range history {
		history[i] = wire.Message{Role: []string{wire.User, wire.Assistant}[i%2], Content: "some text"}
	}
	session, err := core.NewSession(wire.SessionRef{}, history)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestAllocationsOfARunAndOfAStep(t *testing.T) {
	agent := hostedAgent(t)
	count := func(session *core.Session, calls int) float64 {
		counts := make([]float64, 30)
		for i := range counts {
			counts[i] = testing.AllocsPerRun(1, func() { hostedRun(t, agent, session, calls) })
		}
		return slices.Min(counts) // the race detector empties pools at random
	}
	direct := count(nil, 0)
	if direct > 8 {
		t.Errorf("a run with no calls makes %v allocations", direct)
	}
	// The model's turn, its list of calls (made above) and the result; the history's growth adds a little.
	for _, session := range []*core.Session{nil, longSession(t, 10000)} {
		if step := (count(session, 200) - direct) / 200; step > 3.2 {
			t.Errorf("a step makes %v allocations", step)
		}
	}
}

func TestAWaitingRunHoldsLittleMemoryAndNoGoroutine(t *testing.T) {
	agent, runs := hostedAgent(t), make([]*core.Run, 100_000)
	memory, goroutines := testenv.LiveBytes(), runtime.NumGoroutine()
	for i := range runs {
		var err error
		if runs[i], err = agent.Start(nil, "Count.", nil); err != nil || runs[i].Next(0).Kind != core.TaskModel {
			t.Fatal(err)
		}
	}
	if each, more := (testenv.LiveBytes()-memory)/len(runs), runtime.NumGoroutine()-goroutines; each > 4<<10 || more > 0 {
		t.Errorf("each run holds %d bytes, and there are %d more goroutines", each, more)
	}
	for _, run := range runs {
		run.Close()
	}
}

func BenchmarkHostedRun(b *testing.B) {
	agent := hostedAgent(b)
	for name, calls := range map[string]int{"direct": 0, "tools8": 8} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				hostedRun(b, agent, nil, calls)
			}
		})
	}
}

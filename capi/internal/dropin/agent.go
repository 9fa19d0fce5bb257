package dropin

// #include "dropin.h"
import "C"

import (
	"math"
	"sync"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// sharedAgent serves every px_agent_run: its model, its one tool and its sink are all the caller's.
var sharedAgent = sync.OnceValues(func() (*core.Agent, error) {
	const caller = core.Host(1)
	agent, err := core.NewAgent(core.Config{
		Model:              caller,
		Tools:              []*core.Tool{{ToolSpec: wire.ToolSpec{Name: core.AnyTool}, Invoker: caller}},
		JSON:               jsonLimits(),
		MaxToolResultBytes: math.MaxInt, // the C Core cuts nothing
	})
	if err != nil {
		return nil, err
	}
	return agent, agent.AddSink(caller, nil)
})

// agentRun is a run between two of its callbacks.
type agentRun struct {
	run      *core.Run
	current  *core.Task
	messages []*C.PxValue // of the last request

	// px_agent_run's own.
	arena  *C.PxArena
	task   *C.prx_px_task
	result *C.PxAgentResult
}

func (r *agentRun) Free() { r.run.Close() }

// describe writes a task for px_agent_run. At the end it gives the run's error.
func (r *agentRun) describe(t *core.Task) (err error) {
	r.current, r.task.kind = t, C.praxo_task_kind(t.Kind)
	switch t.Kind {
	case core.TaskModel:
		r.task.value, err = r.request(t)
	case core.TaskTool:
		call := t.Call()
		r.task.text = arenaText(r.arena, call.Name)
		r.task.value, err = build(r.arena, string(call.Arguments))
	case core.TaskEvent:
		r.task.text = staticText(t.Event.Type)
	case core.TaskDone:
		err = r.finish()
	}
	return err
}

// request gives a new array, in which only the new messages had to be built.
func (r *agentRun) request(t *core.Task) (*C.PxValue, error) {
	r.messages = r.messages[:t.Kept]
	for _, entry := range t.Request.Messages[t.Kept:] {
		message, err := build(r.arena, string(entry.JSON()))
		if err != nil {
			return nil, err
		}
		r.messages = append(r.messages, message)
	}
	return newContainer(r.arena, C.PX_ARR, r.messages), nil
}

func (r *agentRun) finish() error {
	result, _, failure := r.run.Result()
	if result != nil {
		r.result.steps = C.int(result.Steps)
		r.result.input_tokens, r.result.output_tokens = C.long(result.Usage.InputTokens), C.long(result.Usage.OutputTokens)
	}
	if failure != nil {
		return failure
	}
	r.result.output = arenaText(r.arena, result.Output)
	return nil
}

//export prx_px_run_start
func prx_px_run_start(arena *C.PxArena, maxSteps C.int, maxTokens C.long, messages *C.PxValue, prompt *C.prx_str, task *C.prx_px_task, result *C.PxAgentResult, out *handle) address {
	return giveCode(func() error {
		agent, err := sharedAgent()
		if err != nil {
			return err
		}
		session, err := readSession(messages)
		if err != nil {
			return fault.Wrap(err, fault.InvalidOptions, "the session")
		}
		var options core.Options
		options.MaxSteps, options.MaxTokens = new(int(maxSteps)), new(int64(maxTokens))
		run, err := agent.Start(session, copyText(prompt), &options)
		if err != nil {
			return err
		}
		r := &agentRun{run: run, arena: arena, task: task, result: result}
		*out = bridge.NewHandle(r)
		return r.describe(run.Next(-1))
	})
}

//export prx_px_run_reply
func prx_px_run_reply(h handle, v *C.PxValue) address {
	return giveCode(func() error {
		r, err := bridge.Lookup[*agentRun](h, "run")
		if err != nil {
			return err
		}
		var answer core.Answer
		switch r.current.Kind {
		case core.TaskModel:
			answer.Response, answer.Err = readResponse(v)
		case core.TaskTool:
			text, err := stringify(v)
			answer.Result.Content, answer.Err = wire.JSON(text), err
		}
		next, err := r.run.Reply(r.current.ID, &answer, true)
		if err != nil {
			return err
		}
		return r.describe(next) // every task is the caller's, so one is always ready
	})
}

//export prx_px_run_free
func prx_px_run_free(h handle) { bridge.Free[*agentRun](h) }

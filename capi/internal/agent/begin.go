package agent

// #include "agent.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// prx_run_begin begins a run in any of the ways. text is its prompt, its id or its request.
//
//export prx_run_begin
func prx_run_begin(how C.prx_beginning, agent, session handle, text, decisions, options *C.prx_str, mode C.prx_mode, out *handle, next *address, errorOut *handle) status {
	return bridge.Guard(errorOut, func() error {
		a, err := bridge.Lookup[*Box](agent, "agent")
		if err != nil {
			return err
		}
		if out == nil {
			return bridge.ErrNull("the output")
		}
		if mode == C.PRX_CALLBACKS && !a.Hold() { // for the callbacks; prx_run_unpin releases it
			return bridge.ErrFreed("agent")
		}
		run, err := begin(how, a.Agent, session, text, decisions, options)
		if err != nil {
			if mode == C.PRX_CALLBACKS {
				a.Release()
			}
			return err
		}
		r := &runBox{Run: run, agent: a.Agent}
		r.held = r.first[:0]
		r.mu.Lock()
		defer r.mu.Unlock()
		r.handle = bridge.NewHandle(r)
		*out = r.handle
		if mode == C.PRX_CALLBACKS {
			r.pins++
			b, _ := r.assignNext(nil) // it fails if a callback has freed the run, and then the caller finds no task
			giveTask(next, b)
		} else if next != nil {
			giveTask(next, r.handOut(r.Next(0)))
		}
		return nil
	})
}

func begin(how C.prx_beginning, agent *core.Agent, sessionHandle handle, text, decisions, optionsText *C.prx_str) (*core.Run, error) {
	limits := agent.Limits()
	var options *core.Options
	if given := jsonOr(optionsText, ""); given != "" {
		var err error
		if options, err = config.Options(given, limits); err != nil {
			return nil, err
		}
	}
	if how == C.PRX_STREAM {
		streaming := *cmp.Or(options, &core.Options{})
		streaming.Stream = cmp.Or(streaming.Stream, core.DefaultStreams)
		options = &streaming
	}
	if how == C.PRX_START || how == C.PRX_STREAM {
		return start(agent, sessionHandle, text, options)
	}
	if how == C.PRX_GENERATE {
		given, textErr := bridge.RequiredJSON("the request", text)
		request, requestErr := wire.Parse(given, limits, fault.InvalidOptions, (*wire.Reader).Request)
		if err := cmp.Or(textErr, requestErr); err != nil {
			return nil, err
		}
		return agent.Generate(request, options)
	}
	runID, err := bridge.RequiredText("the run's id", text)
	if err != nil {
		return nil, err
	}
	if how == C.PRX_REPLAY {
		return agent.Replay(runID, options)
	}
	verdicts, err := core.ReadVerdicts(jsonOr(decisions, "{}"), limits)
	if err != nil {
		return nil, err
	}
	return agent.Resume(runID, verdicts, options)
}

func start(agent *core.Agent, sessionHandle handle, text *C.prx_str, options *core.Options) (*core.Run, error) {
	var session *core.Session
	if sessionHandle != 0 {
		box, err := bridge.Lookup[*SessionBox](sessionHandle, "session")
		if err != nil {
			return nil, err
		}
		session = box.Session
	}
	if text == nil && (options == nil || options.Prompt == "" && len(options.ContentBlocks) == 0) {
		return nil, bridge.ErrNull("the prompt")
	}
	prompt, err := bridge.OptionalText("the prompt", text)
	if err = cmp.Or(err, bridge.CheckSize("the prompt", prompt, agent.Limits())); err != nil {
		return nil, err
	}
	return agent.Start(session, prompt, options)
}

package main

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// prx_run_begin begins a run in any of the ways. text is its prompt, its id or its request.
//
//export prx_run_begin
func prx_run_begin(verb C.prx_verb, agent, session handle, text, decisions, options *C.prx_str, mode C.prx_mode, out *handle, next *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		a, err := lookup[*agentBox](agent, "agent")
		if err != nil {
			return err
		}
		if out == nil {
			return errNull("the output")
		}
		if mode == C.PRX_WAIT_AND_CLAIM && !a.Hold() { // for the callbacks; prx_run_unpin releases it
			return errFreed("agent")
		}
		run, err := begin(verb, a.Agent, session, text, decisions, options)
		if err != nil {
			if mode == C.PRX_WAIT_AND_CLAIM {
				a.Release()
			}
			return err
		}
		r := &runBox{Run: run, agent: a.Agent}
		r.held = r.first[:0]
		r.mu.Lock()
		defer r.mu.Unlock()
		r.handle = newHandle(r)
		*out = r.handle
		if mode == C.PRX_WAIT_AND_CLAIM {
			r.pins++
			b, _ := r.claimNext(nil) // it fails if a callback has freed the run, and then the caller finds no task
			give(next, b)
		} else if next != nil {
			give(next, r.hand(r.Next(0)))
		}
		return nil
	})
}

func begin(verb C.prx_verb, agent *core.Agent, sessionHandle handle, text, decisions, optionsText *C.prx_str) (*core.Run, error) {
	limits := agent.Limits()
	var options *core.Options
	if given := jsonOr(optionsText, ""); given != "" {
		var err error
		if options, err = config.Options(given, limits); err != nil {
			return nil, err
		}
	}
	if verb == C.PRX_STREAM {
		streaming := *cmp.Or(options, &core.Options{})
		streaming.Stream = cmp.Or(streaming.Stream, core.DefaultStreams)
		options = &streaming
	}
	if verb == C.PRX_START || verb == C.PRX_STREAM {
		return start(agent, sessionHandle, text, options)
	}
	if verb == C.PRX_GENERATE {
		if text == nil {
			return nil, errNull("the request")
		}
		request, err := wire.Parse(jsonOr(text, ""), limits, fault.InvalidOptions, (*wire.Reader).Request)
		if err != nil {
			return nil, err
		}
		return agent.Generate(request, options)
	}
	runID, err := requiredText("the run's id", text)
	if err != nil {
		return nil, err
	}
	if verb == C.PRX_REPLAY {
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
		box, err := lookup[*sessionBox](sessionHandle, "session")
		if err != nil {
			return nil, err
		}
		session = box.Session
	}
	if text == nil && (options == nil || options.Prompt == "" && len(options.ContentBlocks) == 0) {
		return nil, errNull("the prompt")
	}
	prompt, err := optionalText("the prompt", text)
	if err = cmp.Or(err, checkSize("the prompt", prompt, agent.Limits())); err != nil {
		return nil, err
	}
	return agent.Start(session, prompt, options)
}

package agent

// #include "agent.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// prx_run_begin begins a run in any of the ways. text is its prompt, its id, its listing or its request.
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
	options, err := readOptions(agent, optionsText)
	if err != nil {
		return nil, err
	}
	if how == C.PRX_STREAM || how == C.PRX_STREAM_RESUME {
		options = cmp.Or(options, &core.Options{})
		options.Stream = cmp.Or(options.Stream, core.DefaultStreams)
	}
	switch how {
	case C.PRX_START, C.PRX_STREAM:
		session, prompt, err := readMessage(agent, sessionHandle, text, options)
		if err != nil {
			return nil, err
		}
		return agent.Start(session, prompt, options)
	case C.PRX_GENERATE:
		given, textErr := bridge.RequiredJSON("the request", text)
		request, requestErr := wire.Parse(given, agent.Limits(), fault.InvalidOptions, (*wire.Reader).Request)
		if err := cmp.Or(textErr, requestErr); err != nil {
			return nil, err
		}
		return agent.Generate(request, options)
	case C.PRX_RECOVER:
		listed, err := bridge.ReadRequired("the run", text, readListed)
		if err != nil {
			return nil, err
		}
		options = cmp.Or(options, &core.Options{})
		options.TenantID = listed.TenantID
		return agent.TakeUp(listed.RunID, options)
	}
	runID, err := bridge.RequiredText("the run's id", text)
	switch {
	case err != nil:
		return nil, err
	case how == C.PRX_REPLAY:
		return agent.Replay(runID, options)
	case how == C.PRX_RETRY:
		return agent.Retry(runID, options)
	}
	verdicts, err := core.ReadVerdicts(jsonOr(decisions, "{}"), agent.Limits())
	if err != nil {
		return nil, err
	}
	return agent.Resume(runID, verdicts, options)
}

// readOptions gives nil for none.
func readOptions(agent *core.Agent, text *C.prx_str) (*core.Options, error) {
	if given := jsonOr(text, ""); given != "" {
		return config.OptionsWithFiles(given, agent.Limits(), findFile)
	}
	return nil, nil
}

// readMessage reads what a new run begins with.
func readMessage(agent *core.Agent, sessionHandle handle, text *C.prx_str, options *core.Options) (session *core.Session, prompt string, err error) {
	if sessionHandle != 0 {
		box, err := bridge.Lookup[*SessionBox](sessionHandle, "session")
		if err != nil {
			return nil, "", err
		}
		session = box.Session
	}
	if text == nil && (options == nil || options.Prompt == "" && len(options.ContentBlocks) == 0) {
		return nil, "", bridge.ErrNull("the prompt")
	}
	if prompt, err = bridge.OptionalText("the prompt", text); err != nil {
		return nil, "", err
	}
	return session, prompt, bridge.CheckSize("the prompt", prompt, agent.Limits())
}

// readListed reads the ids of a run that praxo_agent_recoverable has listed.
func readListed(r *wire.Reader, text string) (run core.RunInfo) {
	for key, value := range jsontext.Members(r.Object("it", text)) {
		switch key {
		case "runId":
			run.RunID = r.String(key, value)
		case "tenantId":
			run.TenantID = r.String(key, value)
		}
	}
	if run.RunID == "" {
		r.Fail("it has no runId")
	}
	return run
}

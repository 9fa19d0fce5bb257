package agent

// #include "agent.h"
import "C"

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
)

//export prx_agent_submit
func prx_agent_submit(h, sessionHandle handle, text, optionsText *C.prx_str, out, errorOut *handle) status {
	return bridge.OfferText(out, errorOut, bridge.With(h, "agent", func(a *Box) (string, error) {
		options, optionsErr := readOptions(a.Agent, optionsText)
		session, prompt, err := readMessage(a.Agent, sessionHandle, text, options)
		if err = cmp.Or(optionsErr, err); err != nil {
			return "", err
		}
		return a.Submit(context.Background(), session, prompt, options)
	}))
}

//export prx_agent_recoverable
func prx_agent_recoverable(h handle, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "agent", func(a *Box) (string, error) {
		return bridge.MarshalList(a.Recoverable(context.Background()))
	}))
}

//export prx_agent_drain
func prx_agent_drain(h handle, ms C.int64_t, clean *int32, errorOut *handle) status {
	return bridge.Guard(errorOut, func() error {
		a, err := bridge.Lookup[*Box](h, "agent") // without a hold, so that the agent can end with its last run
		if err != nil {
			return err
		}
		if inTime := a.Drain(waitOf(ms)); clean != nil {
			*clean = bridge.Truth(inTime)
		}
		return nil
	})
}

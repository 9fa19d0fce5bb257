package agent

// #include "agent.h"
import "C"

import (
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
)

//export prx_run_send
func prx_run_send(h handle, data *C.prx_str, length uintptr, errorOut *handle) status {
	return bridge.Guard(errorOut, func() error {
		var receipt <-chan error
		err := withRun(h, func(r *runBox) error {
			text, err := bridge.BorrowText("the message", data, length, r.Limits())
			if err == nil {
				receipt = r.Post(strings.Clone(text))
			}
			return err
		})
		if err != nil {
			return err
		}
		return <-receipt // without the handle's lock, so that the run can be driven, cancelled or freed meanwhile
	})
}

//export prx_run_partial
func prx_run_partial(h handle, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (json string, err error) {
		err = withRun(h, func(r *runBox) error {
			json = r.Partial()
			return nil
		})
		return json, err
	})
}

//export prx_run_growth
func prx_run_growth(h handle, levelsOut *int32, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (json string, err error) {
		err = withRun(h, func(r *runBox) error {
			if levelsOut == nil {
				return bridge.ErrNull("the output")
			}
			var levels int
			json, levels = r.Growth()
			*levelsOut = int32(levels)
			return nil
		})
		return json, err
	})
}

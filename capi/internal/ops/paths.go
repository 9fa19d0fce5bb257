package ops

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
)

//export prx_grants_new
func prx_grants_new(text *C.prx_str, mode C.praxo_path_mode, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*paths.Checker, error) {
		grants, err := bridge.ReadRequired("the grants", text, bridge.ListOf(bridge.Decoded[paths.Grant]("grant")))
		switch {
		case err != nil:
			return nil, err
		case mode == C.PRAXO_PATHS_RESOLVED:
			return paths.New(grants)
		case mode == C.PRAXO_PATHS_TEXT_ONLY:
			return paths.NewTextOnly(grants)
		}
		return nil, fault.New(fault.InvalidArgument, "%d is no praxo_path_mode", mode)
	})
}

//export prx_grants_check
func prx_grants_check(h handle, pathText, needText *C.prx_str, out *int32, reasonOut, errorOut *handle) status {
	return bridge.GiveValue(out, errorOut, bridge.With(h, "set of grants", func(checker *paths.Checker) (int32, error) {
		path, pathErr := bridge.RequiredText("the path", pathText)
		need, needErr := bridge.RequiredText("the need", needText)
		if err := cmp.Or(pathErr, needErr); err != nil {
			return 0, err
		}
		decision, err := checker.Check(path, need)
		if err == nil && reasonOut != nil {
			*reasonOut = bridge.NewText(decision.Reason)
		}
		return bridge.Truth(decision.Allowed), err
	}))
}

//export prx_grants_free
func prx_grants_free(h handle) { bridge.DropHandle[*paths.Checker](h) }

//export prx_path_normalize
func prx_path_normalize(text *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		path, err := bridge.RequiredText("the path", text)
		if err != nil {
			return "", err
		}
		return paths.Normalize(path)
	})
}

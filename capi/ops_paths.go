package main

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
	"github.com/libpraxo/libpraxo/core/wire"
)

func readGrant(r *wire.Reader, text string) (g paths.Grant) {
	fields{"root": &g.Root, "access": &g.Access}.read(r, "a grant", text)
	return g
}

//export prx_grants_new
func prx_grants_new(text *C.prx_str, mode C.praxo_path_mode, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*paths.Checker, error) {
		grants, err := readRequired("the grants", text, listOf(readGrant))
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
func prx_grants_check(h handle, pathText, needText *C.prx_str, out *C.int, reasonOut, errorOut *handle) C.praxo_status {
	return giveValue(out, errorOut, func() (C.int, error) {
		checker, handleErr := lookup[*paths.Checker](h, "set of grants")
		path, pathErr := requiredText("the path", pathText)
		need, needErr := requiredText("the need", needText)
		if err := cmp.Or(handleErr, pathErr, needErr); err != nil {
			return 0, err
		}
		decision, err := checker.Check(path, need)
		if err == nil && reasonOut != nil {
			*reasonOut = newText(decision.Reason)
		}
		return truth(decision.Allowed), err
	})
}

//export prx_grants_free
func prx_grants_free(h handle) { dropHandle[*paths.Checker](h) }

//export prx_path_normalize
func prx_path_normalize(text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		path, err := requiredText("the path", text)
		if err != nil {
			return "", err
		}
		return paths.Normalize(path)
	})
}

package ops

// #include "callbacks.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// maxCandidates bounds a fallback, so that a wild count is an error.
const maxCandidates = 1 << 16

//export prx_call_limit_new
func prx_call_limit_new(models, tools C.int64_t, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*limit.Calls, error) {
		return &limit.Calls{ModelLimit: int(models), ToolLimit: int(tools)}, nil
	})
}

//export prx_call_limit_model
func prx_call_limit_model(h handle, errorOut *handle) status {
	return bridge.GuardWith(h, "call limit", errorOut, (*limit.Calls).Model)
}

//export prx_call_limit_tool
func prx_call_limit_tool(h handle, errorOut *handle) status {
	return bridge.GuardWith(h, "call limit", errorOut, (*limit.Calls).Tool)
}

//export prx_call_limit_used
func prx_call_limit_used(h handle, modelsOut, toolsOut *C.int64_t, errorOut *handle) status {
	return bridge.GuardWith(h, "call limit", errorOut, func(calls *limit.Calls) error {
		models, tools := calls.Used()
		if modelsOut != nil {
			*modelsOut = C.int64_t(models)
		}
		if toolsOut != nil {
			*toolsOut = C.int64_t(tools)
		}
		return nil
	})
}

//export prx_call_limit_free
func prx_call_limit_free(h handle) { bridge.DropHandle[*limit.Calls](h) }

// offeredTool is a name or a spec, as its caller wrote it.
type offeredTool struct{ name, text string }

func readOfferedTool(r *wire.Reader, text string) offeredTool {
	if text[0] == '{' {
		return offeredTool{readToolSpec(r, text).Name, text}
	}
	return offeredTool{bridge.ReadName(r, text), text}
}

//export prx_selection_filter
func prx_selection_filter(selectionText, toolsText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		selection, selectionErr := bridge.ReadOptional("the selection", selectionText, bridge.ListOf(bridge.ReadName))
		tools, toolsErr := bridge.ReadRequired("the tools", toolsText, bridge.ListOf(readOfferedTool))
		advertised := limit.Select(selection, tools, func(t offeredTool) string { return t.name })
		return bridge.ListJSON(advertised, func(t offeredTool, dst []byte) []byte { return append(dst, t.text...) }), cmp.Or(selectionErr, toolsErr)
	})
}

//export prx_selection_check
func prx_selection_check(selectionText, nameText *C.prx_str, errorOut *handle) status {
	return bridge.Guard(errorOut, func() error {
		selection, selectionErr := bridge.ReadOptional("the selection", selectionText, bridge.ListOf(bridge.ReadName))
		name, nameErr := bridge.RequiredText("the name", nameText)
		return cmp.Or(selectionErr, nameErr, limit.Check(selection, name))
	})
}

//export prx_fallback
func prx_fallback(count C.size_t, fn, user C.prx_address, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		if fn == 0 {
			return "", bridge.ErrNull("the callback")
		}
		if count > maxCandidates {
			return "", fault.New(fault.InvalidArgument, "a fallback has at most %d candidates, not %d", maxCandidates, count)
		}
		indexes := make([]C.size_t, count)
		for i := range indexes {
			indexes[i] = C.size_t(i)
		}
		return limit.Fallback(indexes, func(index C.size_t) (string, error) {
			text, err := answerText(C.prx_call_attempt(fn, user, index))
			if err != nil {
				return "", fault.Wrap(err, fault.Model, "candidate %d failed", index)
			}
			return text, nil
		})
	})
}

// Package ops exports what needs no agent: the operations of praxo_ops.h, and the JSON getters.
package ops

// #cgo CFLAGS: -I${SRCDIR}/../../../include -I${SRCDIR}/../bridge -Wall -Wextra -Wno-unused-parameter
// #include "callbacks.h"
import "C"

import (
	"errors"
	"strings"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// An export can name no type of another package, so these repeat bridge's.
type (
	handle = uintptr
	status = uint32
)

// answerText takes what a callback answered. Its failure is an error without a code.
func answerText(answered C.prx_answered) (string, error) {
	if answered.data == nil {
		return "", errors.New("there is no memory for the callback's answer")
	}
	defer C.free(unsafe.Pointer(answered.data))
	text := strings.Clone(unsafe.String((*byte)(unsafe.Pointer(answered.data)), answered.length))
	switch answered.answer {
	case C.PRAXO_ANSWER_FAIL, C.PRAXO_ANSWER_ERROR:
		return "", errors.New(text)
	case C.PRAXO_ANSWER_JSON:
		return text, jsontext.Check(text)
	case C.PRAXO_ANSWER_TEXT, C.PRAXO_ANSWER_NONE:
		return text, bridge.CheckUTF8("the answer", text)
	}
	return "", errors.New("a verdict is no answer here")
}

// rewriteText is the body of an export that makes one text from another. rewrite must not keep its argument.
func rewriteText(what string, data *C.prx_str, length uintptr, out, errorOut *handle, rewrite func(string) (string, error)) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		text, err := bridge.BorrowText(what, data, length, jsontext.Limits{})
		if err != nil {
			return "", err
		}
		return rewrite(text)
	})
}

// readToolSpec takes a spec as an agent does, so that one text serves both.
func readToolSpec(r *wire.Reader, text string) wire.ToolSpec {
	tool, err := core.ReadTool(text, jsontext.Limits{}, false)
	if err != nil {
		r.Fail("%s", fault.From(err, fault.InvalidArgument).Message)
	}
	return tool.ToolSpec
}

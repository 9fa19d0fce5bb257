package agent

// #include "agent.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Sessions and results never change, so each text that they give out is made once.

// SessionBox is what a praxo_session stands for.
type SessionBox struct {
	bridge.Texts
	*core.Session
}

// GiveSession is the body of an export whose output is a praxo_session.
func GiveSession(out, errorOut *handle, build func() (*core.Session, error)) status {
	return bridge.GiveHandle(out, errorOut, func() (*SessionBox, error) {
		session, err := build()
		return &SessionBox{Session: session}, err
	})
}

// sessionLimits let a conversation grow beyond any one message, and nest it inside the session's own JSON.
var sessionLimits = jsontext.Limits{Bytes: 1 << 30, Depth: 1024}

//export prx_session_new
func prx_session_new(text *C.prx_str, out, errorOut *handle) status {
	return GiveSession(out, errorOut, func() (*core.Session, error) {
		return core.ReadSession(jsonOr(text, "{}"), sessionLimits)
	})
}

//export prx_session_id
func prx_session_id(h handle) address {
	return bridge.Get(h, func(s *SessionBox) address { return s.Text(0, nil, func() string { return s.ID }) })
}

//export prx_session_json
func prx_session_json(h handle, length *uintptr) address {
	return bridge.Get(h, func(s *SessionBox) address {
		return s.Text(1, length, func() string { return string(s.AppendJSON(nil)) })
	})
}

//export prx_session_labels
func prx_session_labels(h handle, length *uintptr) address {
	return bridge.Get(h, func(s *SessionBox) address {
		return s.Text(2, length, func() string { return labelsText(s.Labels()) })
	})
}

//export prx_session_free
func prx_session_free(h handle) { bridge.Free[*SessionBox](h) }

type resultBox struct {
	bridge.Texts
	*core.Result
}

func resultText(h handle, slot int, length *uintptr, build func(*core.Result) string) address {
	return bridge.Get(h, func(r *resultBox) address {
		return r.Text(slot, length, func() string { return build(r.Result) })
	})
}

//export prx_result_output
func prx_result_output(h handle, length *uintptr) address {
	return resultText(h, 0, length, func(r *core.Result) string { return r.Output })
}

//export prx_result_run_id
func prx_result_run_id(h handle) address {
	return resultText(h, 1, nil, func(r *core.Result) string { return r.RunID })
}

//export prx_result_pending
func prx_result_pending(h handle, length *uintptr) address {
	return resultText(h, 2, length, func(r *core.Result) string { return string(r.PendingJSON()) })
}

//export prx_result_json
func prx_result_json(h handle, length *uintptr) address {
	return resultText(h, 3, length, func(r *core.Result) string { return string(r.AppendJSON(nil)) })
}

//export prx_result_cost
func prx_result_cost(h handle) address {
	return bridge.Get(h, func(r *resultBox) address {
		if r.Usage.Cost == "" {
			return 0
		}
		return r.Text(4, nil, func() string { return string(r.Usage.Cost) })
	})
}

//export prx_result_model
func prx_result_model(h handle) address {
	return resultText(h, 5, nil, func(r *core.Result) string { return r.Model })
}

//export prx_result_labels
func prx_result_labels(h handle, length *uintptr) address {
	return resultText(h, 6, length, func(r *core.Result) string { return labelsText(r.Labels()) })
}

//export prx_result_steps
func prx_result_steps(h handle) C.int64_t {
	return bridge.Get(h, func(r *resultBox) C.int64_t { return C.int64_t(r.Steps) })
}

//export prx_result_input_tokens
func prx_result_input_tokens(h handle) C.int64_t {
	return bridge.Get(h, func(r *resultBox) C.int64_t { return C.int64_t(r.Usage.InputTokens) })
}

//export prx_result_output_tokens
func prx_result_output_tokens(h handle) C.int64_t {
	return bridge.Get(h, func(r *resultBox) C.int64_t { return C.int64_t(r.Usage.OutputTokens) })
}

//export prx_result_session
func prx_result_session(h handle, out, errorOut *handle) status {
	return GiveSession(out, errorOut, bridge.With(h, "result", func(r *resultBox) (*core.Session, error) {
		return r.Session(), nil
	}))
}

//export prx_result_free
func prx_result_free(h handle) { bridge.Free[*resultBox](h) }

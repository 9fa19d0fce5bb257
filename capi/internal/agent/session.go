package agent

// #include "agent.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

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

//export prx_session_free
func prx_session_free(h handle) { bridge.Free[*SessionBox](h) }

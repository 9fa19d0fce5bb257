package main

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

type sessionBox struct {
	texts
	*core.Session
}

// giveSession is the body of an export whose output is a praxo_session.
func giveSession(out, errorOut *handle, build func() (*core.Session, error)) C.praxo_status {
	return giveHandle(out, errorOut, func() (*sessionBox, error) {
		session, err := build()
		return &sessionBox{Session: session}, err
	})
}

// sessionLimits let a conversation grow beyond any one message, and nest it inside the session's own JSON.
var sessionLimits = jsontext.Limits{Bytes: 1 << 30, Depth: 1024}

//export prx_session_new
func prx_session_new(text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveSession(out, errorOut, func() (*core.Session, error) {
		return core.ReadSession(jsonOr(text, "{}"), sessionLimits)
	})
}

// jsonOr copies a caller's JSON, whose reader checks it. NULL and "" give otherwise.
func jsonOr(text *C.prx_str, otherwise string) string {
	return cmp.Or(C.GoString((*C.char)(text)), otherwise)
}

//export prx_session_id
func prx_session_id(h handle) C.prx_address {
	return get(h, func(s *sessionBox) C.prx_address { return s.text(0, nil, func() string { return s.ID }) })
}

//export prx_session_json
func prx_session_json(h handle, length *C.size_t) C.prx_address {
	return get(h, func(s *sessionBox) C.prx_address {
		return s.text(1, length, func() string { return string(s.AppendJSON(nil)) })
	})
}

//export prx_session_free
func prx_session_free(h handle) { free[*sessionBox](h) }

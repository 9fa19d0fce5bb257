package main

// #include "bridge.h"
import "C"

import (
	"context"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func appendSessionInfo(s core.SessionInfo, dst []byte) []byte {
	return s.AddTo(wire.Open(dst)).Int("messageCount", int64(s.MessageCount)).
		Time("createdAt", s.CreatedAt).Time("updatedAt", s.UpdatedAt).Close()
}

func readPage(r *wire.Reader, text string) (p core.Page) {
	fields{"limit": &p.Limit, "offset": &p.Offset}.read(r, "the object", text)
	return p
}

//export prx_store_sessions
func prx_store_sessions(h handle, tenant, pageText *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		return asTenant(h, tenant, func(t tenancy) (string, error) {
			page, err := readOptional("the page", pageText, readPage)
			if err != nil {
				return "", err
			}
			sessions, err := t.Sessions(t.ctx, t.tenant, page)
			return listJSON(sessions, appendSessionInfo), err
		})
	})
}

//export prx_store_session
func prx_store_session(h handle, tenant, sessionID *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveSession(out, errorOut, func() (*core.Session, error) {
		return onStored(h, tenant, sessionID, func(t tenancy, id string) (*core.Session, error) {
			return t.LoadSession(t.ctx, t.tenant, id)
		})
	})
}

//export prx_store_import_session
func prx_store_import_session(h, sessionHandle handle, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		s, err := hold[*storeBox](h, "store")
		if err != nil {
			return err
		}
		defer s.release()
		session, err := lookup[*sessionBox](sessionHandle, "session")
		if err != nil {
			return err
		}
		return s.ImportSession(context.Background(), session.Session)
	})
}

//export prx_store_fork_session
func prx_store_fork_session(h handle, tenant, sessionID *C.prx_str, turns C.int64_t, newIDText *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveSession(out, errorOut, func() (*core.Session, error) {
		return onStored(h, tenant, sessionID, func(t tenancy, id string) (*core.Session, error) {
			newID, err := optionalText("the new id", newIDText)
			if err != nil {
				return nil, err
			}
			return t.Fork(t.ctx, t.tenant, id, int(turns), newID)
		})
	})
}

//export prx_store_delete_session
func prx_store_delete_session(h handle, tenant, sessionID *C.prx_str, errorOut *handle) C.praxo_status {
	return changeStored(h, tenant, sessionID, errorOut, func(t tenancy, id string) error { return t.DeleteSession(t.ctx, t.tenant, id) })
}

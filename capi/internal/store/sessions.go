package store

// #include "bridge.h"
import "C"

import (
	"context"

	"github.com/libpraxo/libpraxo/capi/internal/agent"
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

func readPage(r *wire.Reader, text string) (p core.Page) {
	r.Decode("page", text, &p)
	return checkPage(r, p)
}

func checkPage(r *wire.Reader, p core.Page) core.Page {
	if p.Limit < 0 || p.Offset < 0 {
		r.Fail("limit and offset must not be negative")
	}
	return p
}

//export prx_store_sessions
func prx_store_sessions(h handle, tenant, pageText *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, withTenant(h, tenant, func(t tenantStore) (string, error) {
		page, err := bridge.ReadOptional("the page", pageText, readPage)
		if err != nil {
			return "", err
		}
		return bridge.MarshalList(t.Sessions(t.ctx, t.tenant, page))
	}))
}

//export prx_store_session
func prx_store_session(h handle, tenant, sessionID *C.prx_str, out, errorOut *handle) status {
	return agent.GiveSession(out, errorOut, withID(h, tenant, sessionID, func(t tenantStore, id string) (*core.Session, error) {
		return t.LoadSession(t.ctx, t.tenant, id)
	}))
}

//export prx_store_import_session
func prx_store_import_session(h, sessionHandle handle, errorOut *handle) status {
	return bridge.GuardWith(h, "store", errorOut, func(s *storeBox) error {
		session, err := bridge.Lookup[*agent.SessionBox](sessionHandle, "session")
		if err != nil {
			return err
		}
		return s.ImportSession(context.Background(), session.Session)
	})
}

//export prx_store_fork_session
func prx_store_fork_session(h handle, tenant, sessionID *C.prx_str, turns C.int64_t, newIDText *C.prx_str, out, errorOut *handle) status {
	return agent.GiveSession(out, errorOut, withID(h, tenant, sessionID, func(t tenantStore, id string) (*core.Session, error) {
		newID, err := bridge.OptionalText("the new id", newIDText)
		if err != nil {
			return nil, err
		}
		return t.Fork(t.ctx, t.tenant, id, int(turns), newID)
	}))
}

//export prx_store_delete_session
func prx_store_delete_session(h handle, tenant, sessionID *C.prx_str, errorOut *handle) status {
	return changeStored(h, tenant, sessionID, errorOut, func(t tenantStore, id string) error { return t.DeleteSession(t.ctx, t.tenant, id) })
}

// Package store exports stores (praxo_store.h) and memories.
package store

// #cgo CFLAGS: -I${SRCDIR}/../../../include -I${SRCDIR}/../bridge -Wall -Wextra -Wno-unused-parameter
// #include "bridge.h"
import "C"

import (
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/capi/internal/agent"
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// An export can name no type of another package, so these repeat bridge's.
type (
	handle = uintptr
	status = uint32
)

// owner keeps a store or a memory open. It is an agent, because an agent already counts who uses it: each handle and
// each call in flight holds it once. What was opened by itself has an agent that does nothing else.
type owner struct{ agent *core.Agent }

func newOwner(onClose func()) (owner, error) {
	a, err := core.NewAgent(core.Config{})
	if err == nil {
		a.OnClose(onClose)
	}
	return owner{a}, err
}

func (o owner) Hold() bool { return o.agent.Hold() }
func (o owner) Release()   { o.agent.Release() }
func (o owner) Free()      { o.agent.Release() }

type storeBox struct {
	*core.Archive
	owner
}

//export prx_store_open
func prx_store_open(text *C.prx_str, mode C.praxo_open_mode, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*storeBox, error) {
		store, err := bridge.RequiredText("the store", text)
		if err != nil {
			return nil, err
		}
		if mode != C.PRAXO_OPEN_OR_CREATE && mode != C.PRAXO_OPEN_EXISTING {
			return nil, fault.New(fault.InvalidArgument, "%d is no praxo_open_mode", mode)
		}
		if start := jsontext.Trim(store); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, `"`) {
			store = jsontext.Quote(store)
		}
		archive, err := config.OpenArchive(store, bridge.Environment(), mode == C.PRAXO_OPEN_EXISTING)
		if err != nil {
			return nil, err
		}
		owner, err := newOwner(func() { _ = archive.Close() }) // a free cannot report an error
		return &storeBox{archive, owner}, err
	})
}

// giveAgentPart is the body of an export whose output is a part of an agent, which then holds that agent.
// part gives false if the configuration lacks the key.
func giveAgentPart[T any](h handle, key string, out, errorOut *handle, part func(*core.Config, owner) (T, bool)) status {
	return bridge.GiveHandle(out, errorOut, func() (none T, err error) {
		a, err := bridge.Hold[*agent.Box](h, "agent")
		if err != nil {
			return none, err
		}
		if box, found := part(a.Config(), owner{a.Agent}); found {
			return box, nil
		}
		a.Release()
		return none, fault.New(fault.InvalidOptions, "the agent's configuration has no %q", key)
	})
}

//export prx_agent_store
func prx_agent_store(h handle, out, errorOut *handle) status {
	return giveAgentPart(h, "store", out, errorOut, func(c *core.Config, held owner) (*storeBox, bool) {
		return &storeBox{c.Archive, held}, c.Archive != nil
	})
}

//export prx_agent_memory
func prx_agent_memory(h handle, out, errorOut *handle) status {
	return giveAgentPart(h, "memory", out, errorOut, func(c *core.Config, held owner) (*memoryBox, bool) {
		return &memoryBox{c.Memory, held}, c.Memory != nil
	})
}

//export prx_store_memory
func prx_store_memory(h handle, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*memoryBox, error) {
		s, err := bridge.Hold[*storeBox](h, "store")
		if err != nil {
			return nil, err
		}
		return &memoryBox{s.Store, s.owner}, nil
	})
}

//export prx_store_free
func prx_store_free(h handle) { bridge.Free[*storeBox](h) }

// tenantStore is one tenant's part of a store, for the length of a call.
type tenantStore struct {
	*core.Archive
	ctx    context.Context
	tenant string
}

// withTenant gives the work of an export: to run body on a store that cannot close meanwhile.
func withTenant[T any](h handle, tenantText *C.prx_str, body func(tenantStore) (T, error)) func() (T, error) {
	return bridge.With(h, "store", func(s *storeBox) (none T, err error) {
		tenant, err := bridge.OptionalText("the tenant's id", tenantText)
		if err != nil {
			return none, err
		}
		return body(tenantStore{s.Archive, context.Background(), tenant})
	})
}

// withID is withTenant for a call about the run or the session with an id.
func withID[T any](h handle, tenantText, idText *C.prx_str, body func(t tenantStore, id string) (T, error)) func() (T, error) {
	return withTenant(h, tenantText, func(t tenantStore) (none T, err error) {
		id, err := bridge.RequiredText("the id", idText)
		if err != nil {
			return none, err
		}
		return body(t, id)
	})
}

// changeStored is the body of an export that changes a run or a session and has no output.
func changeStored(h handle, tenantText, idText *C.prx_str, errorOut *handle, change func(t tenantStore, id string) error) status {
	return bridge.Guard(errorOut, func() error {
		_, err := withID(h, tenantText, idText, func(t tenantStore, id string) (any, error) { return nil, change(t, id) })()
		return err
	})
}

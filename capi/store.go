package main

// #include "bridge.h"
import "C"

import (
	"context"
	"strings"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

type storeBox struct {
	*core.Archive
	*holders
}

//export prx_store_open
func prx_store_open(text *C.prx_str, mode C.praxo_open_mode, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*storeBox, error) {
		store, err := requiredText("the store", text)
		if err != nil {
			return nil, err
		}
		if mode != C.PRAXO_OPEN_OR_CREATE && mode != C.PRAXO_OPEN_EXISTING {
			return nil, fault.New(fault.InvalidArgument, "%d is no praxo_open_mode", mode)
		}
		if start := jsontext.Trim(store); !strings.HasPrefix(start, "{") && !strings.HasPrefix(start, `"`) {
			store = jsontext.Quote(store)
		}
		archive, err := config.OpenArchive(store, environment(), mode == C.PRAXO_OPEN_EXISTING)
		return &storeBox{archive, newHolders(func() { _ = archive.Close() })}, err // a free has nobody to tell
	})
}

// holdAgent gives an agent's configuration, and keeps the agent from ending, if it has what the key configures.
func holdAgent(h handle, key string, has func(*core.Config) bool) (settings *core.Config, held *holders, err error) {
	err = holding(h, func(a *agentBox) error {
		if settings = a.Config(); !has(settings) {
			return fault.New(fault.InvalidOptions, "the agent's configuration has no %q", key)
		}
		a.Hold()
		held = newHolders(a.Release)
		return nil
	})
	return settings, held, err
}

//export prx_agent_store
func prx_agent_store(h handle, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*storeBox, error) {
		settings, held, err := holdAgent(h, "store", func(c *core.Config) bool { return c.Archive != nil })
		if err != nil {
			return nil, err
		}
		return &storeBox{settings.Archive, held}, nil
	})
}

//export prx_agent_memory
func prx_agent_memory(h handle, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*memoryBox, error) {
		settings, held, err := holdAgent(h, "memory", func(c *core.Config) bool { return c.Memory != nil })
		if err != nil {
			return nil, err
		}
		return &memoryBox{settings.Memory, held}, nil
	})
}

//export prx_store_memory
func prx_store_memory(h handle, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*memoryBox, error) {
		s, err := hold[*storeBox](h, "store")
		if err != nil {
			return nil, err
		}
		return &memoryBox{s.Store, newHolders(s.release)}, nil
	})
}

//export prx_store_free
func prx_store_free(h handle) { free[*storeBox](h) }

// tenancy is one tenant's part of a store, for the length of a call.
type tenancy struct {
	*core.Archive
	ctx    context.Context
	tenant string
}

// asTenant runs body on a store that cannot close meanwhile.
func asTenant[T any](h handle, tenantText *C.prx_str, body func(tenancy) (T, error)) (none T, err error) {
	s, err := hold[*storeBox](h, "store")
	if err != nil {
		return none, err
	}
	defer s.release()
	tenant, err := optionalText("the tenant's id", tenantText)
	if err != nil {
		return none, err
	}
	return body(tenancy{s.Archive, context.Background(), tenant})
}

// onStored is asTenant for a call about the run or the session with an id.
func onStored[T any](h handle, tenantText, idText *C.prx_str, body func(t tenancy, id string) (T, error)) (T, error) {
	return asTenant(h, tenantText, func(t tenancy) (none T, err error) {
		id, err := requiredText("the id", idText)
		if err != nil {
			return none, err
		}
		return body(t, id)
	})
}

// changeStored is the body of an export that changes a run or a session and has no output.
func changeStored(h handle, tenantText, idText *C.prx_str, errorOut *handle, change func(t tenancy, id string) error) C.praxo_status {
	return guard(errorOut, func() error {
		_, err := onStored(h, tenantText, idText, func(t tenancy, id string) (any, error) { return nil, change(t, id) })
		return err
	})
}

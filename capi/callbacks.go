package main

// #include "bridge.h"
import "C"

import (
	"sync"
	"unsafe"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// binding is a C.prx_binding as numbers. A host's user data need not be an address, so Go must not take it for one.
type binding struct{ fn, user, freeUser C.prx_address }

func bindingOf(host core.Host) *binding { return *(**binding)(unsafe.Pointer(&host)) }

func destroy(given *C.prx_binding) {
	if b := (*binding)(unsafe.Pointer(given)); b.freeUser != 0 {
		C.prx_call_user(b.freeUser, b.user)
	}
	C.free(unsafe.Pointer(given))
}

// callbacks are the bindings of one agent.
type callbacks struct {
	mu       sync.Mutex
	bindings []*C.prx_binding
}

func (c *callbacks) keep(b *C.prx_binding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bindings = append(c.bindings, b)
}

// end calls the destructors, after the last callback. On a library thread, where a parallel callback has let
// go of an agent, it leaves them to the next agent that ends on a host thread.
func (c *callbacks) end() {
	if C.prx_on_library_thread() != 0 {
		inFlight.Lock()
		defer inFlight.Unlock()
		inFlight.orphans = append(inFlight.orphans, c)
		return
	}
	for _, b := range c.bindings {
		awaitCalls(core.Host(addressOf(b)))
	}
	for _, b := range c.bindings {
		destroy(b)
	}
	destroyOrphans()
}

// inFlight counts the parallel callbacks that are running, by binding.
var inFlight struct {
	sync.Mutex
	calls   map[core.Host]*flight
	orphans []*callbacks
}

type flight struct {
	count int
	over  chan struct{}
}

// callParallel performs a tool's task on a library thread.
func callParallel(host core.Host, task C.prx_address, then func()) {
	inFlight.Lock()
	defer inFlight.Unlock()
	f := inFlight.calls[host]
	if f == nil {
		if inFlight.calls == nil {
			inFlight.calls = map[core.Host]*flight{}
		}
		f = &flight{over: make(chan struct{})}
		inFlight.calls[host] = f
	}
	f.count++
	fault.Go(func() {
		defer func() {
			inFlight.Lock()
			defer inFlight.Unlock()
			if f.count--; f.count == 0 {
				delete(inFlight.calls, host)
				close(f.over)
			}
		}()
		defer then()
		C.prx_perform_parallel(task)
	}, nil)
}

func awaitCalls(host core.Host) {
	inFlight.Lock()
	f := inFlight.calls[host]
	inFlight.Unlock()
	if f != nil {
		<-f.over
	}
}

func destroyOrphans() {
	inFlight.Lock()
	orphans := inFlight.orphans
	inFlight.orphans = nil
	inFlight.Unlock()
	for _, c := range orphans {
		c.end()
	}
}

package agent

// #include "agent.h"
import "C"

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// binding is a C.prx_binding as numbers. A host's user data need not be an address, so Go must not take it for one.
type binding struct{ fn, user, freeUser address }

func (b *binding) host() core.Host      { return core.Host(bridge.AddressOf(b)) }
func bindingOf(host core.Host) *binding { return *(**binding)(unsafe.Pointer(&host)) }

// destroy calls the host's destructor, and frees a binding that is in C memory.
func (b *binding) destroy() {
	callUser(b.freeUser, b.user)
	C.free(unsafe.Pointer(b))
}

// callUser calls a praxo_free_fn or a praxo_wake_fn, unless it is NULL.
func callUser(fn, user address) {
	if fn != 0 {
		C.prx_call_user(C.prx_address(fn), C.prx_address(user))
	}
}

// callbacks are the bindings of one agent.
type callbacks struct {
	mu       sync.Mutex
	bindings []*binding
}

func (c *callbacks) keep(b *binding) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.bindings = append(c.bindings, b)
}

// end calls the destructors, after the last callback. A parallel callback that freed its agent cannot wait for
// itself, so on a library thread they are postponed until the next agent ends on a host thread.
func (c *callbacks) end() {
	parallel.Lock()
	if C.prx_on_library_thread() != 0 {
		parallel.postponed = append(parallel.postponed, c)
		parallel.Unlock()
		return
	}
	for slices.ContainsFunc(c.bindings, func(b *binding) bool { return parallel.running[b.host()] > 0 }) {
		parallelReturned.Wait()
	}
	postponed := parallel.postponed
	parallel.postponed = nil
	parallel.Unlock()
	for _, b := range c.bindings {
		b.destroy()
	}
	for _, other := range postponed {
		other.end()
	}
}

// parallel counts the callbacks that are running on library threads, by binding.
var parallel struct {
	sync.Mutex
	running   map[core.Host]int
	postponed []*callbacks
}

var parallelReturned = sync.Cond{L: &parallel}

// callParallel performs a tool's task on a library thread.
func callParallel(host core.Host, task address, then func()) {
	parallel.Lock()
	defer parallel.Unlock()
	if parallel.running == nil {
		parallel.running = map[core.Host]int{}
	}
	parallel.running[host]++
	fault.Go(func() {
		defer func() {
			parallel.Lock()
			defer parallel.Unlock()
			if parallel.running[host]--; parallel.running[host] == 0 {
				delete(parallel.running, host)
				parallelReturned.Broadcast()
			}
		}()
		defer then()
		C.prx_perform_parallel(C.prx_address(task))
	}, nil)
}

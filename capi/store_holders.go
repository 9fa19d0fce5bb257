package main

import "sync/atomic"

// holders counts the handles and the calls in flight that keep a store, or the agent that owns it, open.
type holders struct {
	count atomic.Int64
	close func()
}

// newHolders starts with one holder. The last to let go calls close.
func newHolders(close func()) *holders {
	h := &holders{close: close}
	h.count.Store(1)
	return h
}

// join adds a holder, unless the last has let go.
func (h *holders) join() bool {
	for {
		n := h.count.Load()
		if n == 0 || h.count.CompareAndSwap(n, n+1) {
			return n != 0
		}
	}
}

func (h *holders) release() {
	if h.count.Add(-1) == 0 {
		h.close()
	}
}

// hold is lookup for a value that then stays open until the caller releases it.
func hold[T interface{ join() bool }](h handle, what string) (T, error) {
	value, err := lookup[T](h, what)
	if err == nil && !value.join() {
		err = errFreed(what)
	}
	return value, err
}

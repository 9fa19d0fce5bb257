package core

import (
	"slices"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/fault"
)

// holders counts who keeps an agent open: its owner, its runs in flight and its parents. The last ends it.
type holders struct {
	count   atomic.Int64
	closers []func()
}

// add changes the count unless it is floor.
func (h *holders) add(change, floor int64) bool {
	for {
		n := h.count.Load()
		if n == floor {
			return false
		}
		if h.count.CompareAndSwap(n, n+change) {
			return true
		}
	}
}

func (h *holders) Hold() error {
	if !h.add(+1, 0) {
		return fault.New(fault.InvalidHandle, "the agent is closed")
	}
	return nil
}

func (h *holders) TryRelease() bool { return h.add(-1, 1) }

func (h *holders) Release() {
	if h.count.Add(-1) == 0 {
		for _, closer := range slices.Backward(h.closers) {
			_ = fault.Guard(closer) // one that fails must not keep the others from running
		}
	}
}

// OnClose adds something to do when the agent ends. The last added runs first, on the goroutine that lets go last.
func (a *Agent) OnClose(closer func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.holders.closers = append(a.holders.closers, closer)
}

// Close lets go of the agent. It ends with the last of its runs.
func (a *Agent) Close() {
	if !a.closed.Swap(true) {
		a.Release()
	}
}

// Hold keeps the agent from ending until Release. It reports false if the agent has ended.
func (a *Agent) Hold() bool { return a.holders.Hold() == nil }

// Release undoes a Hold.
func (a *Agent) Release() { a.holders.Release() }

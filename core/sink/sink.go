// Package sink holds the contract's event sinks: recording, filter and multi.
package sink

import (
	"context"
	"slices"
	"sync"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Sink receives events. It is the same interface as core.Sink.
type Sink interface {
	Emit(ctx context.Context, event wire.Event) error
}

// Recorder keeps every event. The zero value is ready, and it is safe for concurrent use.
type Recorder struct {
	mu     sync.Mutex
	events []wire.Event
}

// Emit records an event.
func (r *Recorder) Emit(_ context.Context, event wire.Event) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event)
	return nil
}

// Events gives a copy of the events so far, in order.
func (r *Recorder) Events() []wire.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// Filter forwards the events of the listed types. Nil Types forwards all, and an empty list none.
type Filter struct {
	Target Sink
	Types  []string
}

// Emit forwards an event if its type is wanted.
func (f Filter) Emit(ctx context.Context, event wire.Event) error {
	if f.Types != nil && !slices.Contains(f.Types, event.Type) {
		return nil
	}
	return f.Target.Emit(ctx, event)
}

// Multi gives each event to several sinks.
type Multi []Sink

// Emit calls the sinks in order, and stops at the first error.
func (m Multi) Emit(ctx context.Context, event wire.Event) error {
	for _, each := range m {
		if err := each.Emit(ctx, event); err != nil {
			return err
		}
	}
	return nil
}

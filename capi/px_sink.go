package main

// #include "px_bridge.h"
import "C"

import (
	"context"

	"github.com/libpraxo/libpraxo/core/sink"
	"github.com/libpraxo/libpraxo/core/wire"
)

// pxRecorder records the kinds of events in the arena.
type pxRecorder struct{ sink *C.PxSink }

func (r pxRecorder) Emit(_ context.Context, event wire.Event) error {
	pxAppendText(r.sink.arena, &r.sink.kinds, &r.sink.kind_count, event.Type)
	return nil
}

// pxSink gives the core's sink for one in the arena. NULL is a sink that drops every event.
func pxSink(s *C.PxSink) sink.Sink {
	if s == nil {
		return sink.Multi{}
	}
	var children sink.Multi
	for _, child := range pxList(s.children, s.child_count) {
		children = append(children, pxSink(child))
	}
	switch s._type {
	case C.PRX_PX_FILTER:
		return sink.Filter{Target: children, Types: pxTexts(s.kinds, s.kind_count)}
	case C.PRX_PX_MULTI:
		return children
	}
	return pxRecorder{s}
}

//export prx_px_sink_emit
func prx_px_sink_emit(s *C.PxSink, kind *C.prx_str) {
	// Only lack of memory fails here, and px_sink_emit has no way to say so.
	_ = attempt(func() error { return pxSink(s).Emit(context.Background(), wire.Event{Type: pxText(kind)}) })
}

package dropin

// #include "dropin.h"
import "C"

import (
	"context"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/sink"
	"github.com/libpraxo/libpraxo/core/wire"
)

// recorder records the kinds of events in the arena.
type recorder struct{ sink *C.PxSink }

func (r recorder) Emit(_ context.Context, event wire.Event) error {
	appendText(r.sink.arena, &r.sink.kinds, &r.sink.kind_count, event.Type)
	return nil
}

// readSink gives the core's sink for one in the arena. NULL is a sink that drops every event.
func readSink(s *C.PxSink) sink.Sink {
	if s == nil {
		return sink.Multi{}
	}
	var children sink.Multi
	for _, child := range borrowList(s.children, s.child_count) {
		children = append(children, readSink(child))
	}
	switch s._type {
	case C.PRX_PX_FILTER:
		return sink.Filter{Target: children, Types: copyTexts(s.kinds, s.kind_count)}
	case C.PRX_PX_MULTI:
		return children
	}
	return recorder{s}
}

//export prx_px_sink_emit
func prx_px_sink_emit(s *C.PxSink, kind *C.prx_str) {
	// Only lack of memory fails here, and px_sink_emit has no way to say so.
	_ = bridge.Try(func() error { return readSink(s).Emit(context.Background(), wire.Event{Type: copyText(kind)}) })
}

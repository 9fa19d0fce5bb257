package main

// #include "ops.h"
import "C"

import (
	"cmp"
	"context"
	"time"
	"unsafe"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/sink"
	"github.com/libpraxo/libpraxo/core/wire"
)

// maxSinks bounds the list of a multi, so that a wild count is an error.
const maxSinks = 1 << 16

type sinkBox struct{ sink.Sink }

// callbackSink is a praxo_emit_fn and its user data.
type callbackSink struct{ fn, user C.prx_address }

func (s callbackSink) Emit(_ context.Context, event wire.Event) error {
	text := C.CString(string(event.AppendJSON(nil)))
	defer C.free(unsafe.Pointer(text))
	if _, err := answerText(C.prx_call_emit(s.fn, s.user, text)); err != nil {
		return fault.Wrap(err, fault.Sink, "a sink failed on %.80q", event.Type)
	}
	return nil
}

//export prx_sink_new_recording
func prx_sink_new_recording(out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*sinkBox, error) { return &sinkBox{&sink.Recorder{}}, nil })
}

//export prx_sink_new_filter
func prx_sink_new_filter(h handle, text *C.prx_str, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*sinkBox, error) {
		target, handleErr := lookup[*sinkBox](h, "sink")
		types, typesErr := readOptional("the event types", text, listOf(readName))
		return &sinkBox{sink.Filter{Target: target, Types: types}}, cmp.Or(handleErr, typesErr)
	})
}

//export prx_sink_new_multi
func prx_sink_new_multi(handles *handle, count C.size_t, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*sinkBox, error) {
		if count > maxSinks {
			return nil, fault.New(fault.InvalidArgument, "a multi holds at most %d sinks, not %d", maxSinks, count)
		}
		if handles == nil && count > 0 {
			return nil, errNull("the list of sinks")
		}
		var multi sink.Multi
		for _, h := range unsafe.Slice(handles, count) {
			target, err := lookup[*sinkBox](h, "sink")
			if err != nil {
				return nil, err
			}
			multi = append(multi, target)
		}
		return &sinkBox{multi}, nil
	})
}

//export prx_sink_new_callback
func prx_sink_new_callback(fn, user C.prx_address, out, errorOut *handle) C.praxo_status {
	return giveHandle(out, errorOut, func() (*sinkBox, error) {
		if fn == 0 {
			return nil, errNull("the callback")
		}
		return &sinkBox{callbackSink{fn, user}}, nil
	})
}

func readEvent(r *wire.Reader, text string) (e wire.Event) {
	var at string
	fields{"type": &e.Type, "sessionId": &e.SessionID, "runId": &e.RunID, "data": &e.Data, "at": &at}.read(r, "an event", text)
	if e.Type == "" {
		r.Fail("an event needs a type")
	}
	if e.At = time.Now(); at != "" && e.At.UnmarshalText([]byte(at)) != nil {
		r.Fail("at must be a time in RFC 3339")
	}
	return e
}

//export prx_sink_emit
func prx_sink_emit(h handle, text *C.prx_str, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		s, handleErr := lookup[*sinkBox](h, "sink")
		event, eventErr := readRequired("the event", text, readEvent)
		if err := cmp.Or(handleErr, eventErr); err != nil {
			return err
		}
		return s.Emit(context.Background(), event)
	})
}

//export prx_sink_events
func prx_sink_events(h handle, out, errorOut *handle) C.praxo_status {
	return giveText(out, errorOut, func() (string, error) {
		s, err := lookup[*sinkBox](h, "sink")
		if err != nil {
			return "", err
		}
		recorder, ok := s.Sink.(*sink.Recorder)
		if !ok {
			return "", fault.New(fault.InvalidArgument, "only a recording sink keeps events")
		}
		return listJSON(recorder.Events(), func(e wire.Event, dst []byte) []byte { return e.AppendJSON(dst) }), nil
	})
}

//export prx_sink_free
func prx_sink_free(h handle) { dropHandle[*sinkBox](h) }

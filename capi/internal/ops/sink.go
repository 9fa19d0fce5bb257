package ops

// #include "callbacks.h"
import "C"

import (
	"context"
	"time"
	"unsafe"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/sink"
	"github.com/libpraxo/libpraxo/core/wire"
)

// maxSinks bounds the list of a multi, so that a wild count is an error.
const maxSinks = 1 << 16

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
func prx_sink_new_recording(out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (sink.Sink, error) { return &sink.Recorder{}, nil })
}

//export prx_sink_new_filter
func prx_sink_new_filter(h handle, text *C.prx_str, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, bridge.With(h, "sink", func(target sink.Sink) (sink.Sink, error) {
		types, err := bridge.ReadOptional("the event types", text, bridge.ListOf(bridge.ReadName))
		return sink.Filter{Target: target, Types: types}, err
	}))
}

//export prx_sink_new_multi
func prx_sink_new_multi(handles *handle, count C.size_t, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (sink.Sink, error) {
		if count > maxSinks {
			return nil, fault.New(fault.InvalidArgument, "a multi holds at most %d sinks, not %d", maxSinks, count)
		}
		if handles == nil && count > 0 {
			return nil, bridge.ErrNull("the list of sinks")
		}
		var multi sink.Multi
		for _, h := range unsafe.Slice(handles, count) {
			target, err := bridge.Lookup[sink.Sink](h, "sink")
			if err != nil {
				return nil, err
			}
			multi = append(multi, target)
		}
		return multi, nil
	})
}

//export prx_sink_new_callback
func prx_sink_new_callback(fn, user C.prx_address, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (sink.Sink, error) {
		if fn == 0 {
			return nil, bridge.ErrNull("the callback")
		}
		return callbackSink{fn, user}, nil
	})
}

func readEvent(r *wire.Reader, text string) wire.Event {
	var given struct {
		Type      string    `json:"type"`
		SessionID string    `json:"sessionId"`
		RunID     string    `json:"runId"`
		Data      wire.JSON `json:"data"`
		At        string    `json:"at"`
	}
	if r.Decode("event", text, &given); given.Type == "" {
		r.Fail("an event needs a type")
	}
	e := wire.Event{Type: given.Type, SessionID: given.SessionID, RunID: given.RunID, Data: given.Data, At: time.Now()}
	if given.At != "" && e.At.UnmarshalText([]byte(given.At)) != nil {
		r.Fail("at must be a time in RFC 3339")
	}
	return e
}

//export prx_sink_emit
func prx_sink_emit(h handle, text *C.prx_str, errorOut *handle) status {
	return bridge.GuardWith(h, "sink", errorOut, func(s sink.Sink) error {
		event, err := bridge.ReadRequired("the event", text, readEvent)
		if err != nil {
			return err
		}
		return s.Emit(context.Background(), event)
	})
}

//export prx_sink_events
func prx_sink_events(h handle, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, bridge.With(h, "sink", func(s sink.Sink) (string, error) {
		recorder, ok := s.(*sink.Recorder)
		if !ok {
			return "", fault.New(fault.InvalidArgument, "only a recording sink keeps events")
		}
		return bridge.ListJSON(recorder.Events(), func(e wire.Event, dst []byte) []byte { return e.AppendJSON(dst) }), nil
	}))
}

//export prx_sink_free
func prx_sink_free(h handle) { bridge.DropHandle[sink.Sink](h) }

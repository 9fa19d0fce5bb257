package core

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// events is a set of event types, so that an event nobody wants costs one test.
type events uint16

// In the order of eventNames.
const (
	eventStarted events = 1 << iota
	eventInterrupt
	eventToolCall
	eventCompleted
	eventFailed
	eventPaused
	eventResumed
	eventDecision
	eventToolResult
	eventModelResponse
	eventWarning

	contractEvents = eventPaused - 1
	allEvents      = eventWarning<<1 - 1
)

var eventNames = [...]string{
	wire.RunStarted, wire.ToolInterrupt, wire.ToolCalled, wire.RunCompleted, wire.RunFailed,
	wire.RunPaused, wire.RunResumed, wire.PolicyDecision, wire.ToolResult, wire.ModelResponse, wire.Warning,
}

func eventSet(types []string) (set events, err error) {
	if types == nil {
		return contractEvents, nil
	}
	for _, name := range types {
		if i := slices.Index(eventNames[:], name); i >= 0 {
			set |= 1 << i
		} else if name == "*" {
			set = allEvents
		} else {
			return 0, fault.New(fault.InvalidOptions, "there is no event type %.80q; there are %s", name, strings.Join(eventNames[:], ", "))
		}
	}
	return set, nil
}

// listener is a sink with the events that it wants.
type listener struct {
	sink   Sink
	wanted events
}

// notice is an event on its way round the sinks.
type notice struct {
	event *wire.Event
	kind  events
	m     *machine
	next  int
}

func (m *machine) wants(kind events) bool {
	return (m.events&kind != 0 || m.e.streams&streamDebug != 0) && !m.e.muted
}

// emit raises an event. No machine moves until the sinks have it.
func (m *machine) emit(kind events, data wire.JSON) {
	if !m.wants(kind) {
		return
	}
	name := eventNames[bits.TrailingZeros16(uint16(kind))]
	if m.e.streams&streamDebug != 0 {
		m.part(wire.StreamDebug, name, cmp.Or(data, "{}"))
	}
	if m.events&kind != 0 {
		event := &wire.Event{Type: name, SessionID: m.session.ID, RunID: m.id, Data: data, At: m.plan.Now().UTC()}
		m.e.notices.push(notice{event: event, kind: kind, m: m})
	}
}

func (m *machine) warn(message string) {
	if m.wants(eventWarning) {
		m.emit(eventWarning, wire.Open(nil).String("message", message).JSON())
	}
}

func (m *machine) announceEnd(err *fault.Error) {
	if err == nil {
		m.emit(eventCompleted, "")
	} else if m.wants(eventFailed) {
		m.emit(eventFailed, wire.Open(nil).String("error", err.Error()).String("code", err.Code).JSON())
	}
}

// deliver gives the oldest event to its next sink, or drops it when all have had it.
func (e *engine) deliver() {
	n := e.notices.first()
	for ; n.next < len(n.m.sinks) && !e.muted; n.next++ {
		if l := n.m.sinks[n.next]; l.wanted&n.kind != 0 {
			n.next++
			e.delivering = true
			e.issue(TaskEvent, n.m, l.sink).Event = n.event
			return
		}
	}
	e.notices.pop()
}

func (e *engine) delivered(t *Task, err error) {
	e.delivering = false
	if err == nil {
		return
	}
	failure := fault.Wrap(err, fault.Sink, "the sink failed on %s", t.Event.Type)
	n := e.notices.first()
	if n.kind&(eventCompleted|eventFailed) == 0 { // but every sink hears how the run ended
		n.next = len(n.m.sinks)
	}
	if e.ending && e.trouble == nil && e.root.failure == nil {
		e.trouble, e.root.failedBy = failure, t.ID
	}
	e.root.failBy(t.ID, failure)
}

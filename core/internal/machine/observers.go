package machine

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Events is a set of event types, so that an event nobody wants costs one test.
type Events uint16

// In the order of eventNames.
const (
	eventStarted Events = 1 << iota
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

// EventsOf gives the set of the named types: nil for the contract's five, and "*" for all.
func EventsOf(types []string) (set Events, err error) {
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

func (l *loop) wants(kind Events) bool {
	return l.events&kind != 0 || l.streams(port.StreamDebug)
}

// emit raises an event.
func (l *loop) emit(kind Events, data wire.JSON) {
	if !l.wants(kind) {
		return
	}
	name := eventNames[bits.TrailingZeros16(uint16(kind))]
	if l.streams(port.StreamDebug) {
		l.send(wire.StreamDebug, name, cmp.Or(data, "{}"))
	}
	if l.events&kind != 0 {
		event := &wire.Event{Type: name, SessionID: l.Session.ID, RunID: l.RunID, Data: data}
		l.m.events = append(l.m.events, raised{event: event, kind: kind, by: l})
	}
}

func (l *loop) warn(message string) {
	if l.wants(eventWarning) {
		l.emit(eventWarning, wire.Open(nil).String("message", message).JSON())
	}
}

func (l *loop) announceEnd(err *fault.Error) {
	if err == nil {
		l.emit(eventCompleted, "")
	} else if l.wants(eventFailed) {
		l.emit(eventFailed, wire.Open(nil).String("error", err.Error()).String("code", err.Code).JSON())
	}
}

// raised is an event on its way round the sinks.
type raised struct {
	event *wire.Event
	kind  Events
	by    *loop
	next  int
}

// deliver gives the oldest event to its next sink, or drops it when all have had it.
func (m *Machine) deliver() {
	e := &m.events[0]
	for e.next < len(e.by.sinks) {
		sink := e.by.sinks[e.next]
		if e.next++; sink.Events&e.kind != 0 {
			m.give(Effect{Kind: Emit, Scope: &e.by.Scope, Port: sink.Port, Data: e.event, Blocks: true})
			return
		}
	}
	m.events = slices.Delete(m.events, 0, 1)
}

func (m *Machine) delivered(in *Input) {
	if in.Err == nil {
		return
	}
	e := &m.events[0]
	failure := fault.Wrap(in.Err, fault.Sink, "the sink failed on %s", e.event.Type)
	if e.kind&(eventCompleted|eventFailed) == 0 { // but every sink hears how the run ended
		e.next = len(e.by.sinks)
	}
	if m.closing == announced && m.fatal == nil && m.root.failure == nil {
		m.fatal, m.root.failedTask = failure, in.Task
	}
	m.root.fail(failure, in.Task)
}

func (l *loop) streams(kind port.Streams) bool { return l.m.config.Streams&kind != 0 }

// NewPart makes a part of the scope's stream, without its time. The text of a final subagent is its parent's, and its
// steps follow that one's.
func (s *Scope) NewPart(kind, name string, step int) *port.Part {
	p := &port.Part{Kind: kind, Type: name, RunID: s.RunID, SessionID: s.Session.ID, Step: step, Depth: s.Depth}
	if kind == wire.StreamMessages {
		for l := s.loop; l.final; l = l.parent {
			p.Depth--
		}
		p.Step = s.TextStep(step)
	}
	return p
}

// TextStep gives the step under which the text of one of the scope's steps is streamed.
func (s *Scope) TextStep(step int) int {
	l := s.loop
	for ; l.final; l = l.parent {
		step += l.parent.State.Steps()
	}
	return step + l.State.StepShift()
}

func (l *loop) sendPart(p *port.Part) { l.m.give(Effect{Kind: SendPart, Scope: &l.Scope, Data: p}) }

func (l *loop) send(kind, name string, data wire.JSON) {
	p := l.NewPart(kind, name, l.State.Steps())
	p.Data = data
	l.sendPart(p)
}

// sendWhole sends, as one delta, a text that the model did not stream.
func (l *loop) sendWhole(name, text string, step int) {
	if text != "" && l.streams(port.StreamMessages) {
		p := l.NewPart(wire.StreamMessages, name, step)
		if name == port.PartText {
			text = l.Restore(text)
		}
		p.Text, p.Deltas = []byte(text), []int{len(text)}
		l.sendPart(p)
	}
}

// discard tells the reader to forget the text of a step.
func (l *loop) discard(step int) {
	if l.streams(port.StreamMessages) {
		l.sendPart(l.NewPart(wire.StreamMessages, port.PartDiscard, step))
	}
}

// sendUpdates sends the messages that have joined the history.
func (l *loop) sendUpdates() {
	for ; l.streams(port.StreamUpdates) && l.updates < l.passedMessages(); l.updates++ {
		l.send(wire.StreamUpdates, "message", l.State.Added()[l.updates].JSON())
	}
}

// passedMessages gives how many of the added messages no hook can stop any more.
func (l *loop) passedMessages() int {
	switch s := l.State; {
	case l.awaitsHook(port.OnPrompt):
		return 0
	case s.Draft() != nil && (!s.Ended() || l.isHeldAbove()):
		return len(s.Added()) - 1
	default:
		return len(s.Added())
	}
}

// sendState reports the end of a step, once no call is open.
func (l *loop) sendState() {
	if s := l.State; l.streams(port.StreamValues) && s.OpenCalls() == 0 {
		count := len(s.Added())
		if l.parent == nil {
			count += len(l.m.config.History)
		}
		data := wire.Object(s.Totals().Usage.AppendJSON(wire.Open(nil).Int("steps", int64(s.Steps())).Key("usage")))
		l.send(wire.StreamValues, "state", data.Int("messageCount", int64(count)).JSON())
	}
}

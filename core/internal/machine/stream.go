package machine

import (
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

func (l *loop) streams(kind port.Streams) bool { return l.m.config.Streams&kind != 0 }

// NewPart makes a part of the scope's stream, without its time.
func (s *Scope) NewPart(kind, name string, step int) *port.Part {
	return &port.Part{Kind: kind, Type: name, RunID: s.RunID, SessionID: s.Session.ID, Step: step, Depth: s.Depth}
}

func (l *loop) sendPart(p *port.Part) { l.m.give(Effect{Kind: SendPart, Scope: &l.Scope, Data: p}) }

func (l *loop) send(kind, name string, data wire.JSON) {
	p := l.NewPart(kind, name, l.State.Steps())
	p.Data = data
	l.sendPart(p)
}

// sendWhole sends, as one delta, a text that the model did not stream.
func (l *loop) sendWhole(name, text string) {
	if text != "" && l.streams(port.StreamMessages) {
		p := l.NewPart(wire.StreamMessages, name, l.State.Steps()+1)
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
	for ; l.streams(port.StreamUpdates) && l.updates < len(l.State.Added()); l.updates++ {
		l.send(wire.StreamUpdates, "message", l.State.Added()[l.updates].JSON())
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

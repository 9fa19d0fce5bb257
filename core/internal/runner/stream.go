package runner

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// maxBacklog is how many bytes of parts may be unanswered before a provider has to wait.
const maxBacklog = 256 << 10

// DeltaKind says what a model streams.
type DeltaKind int

// The kinds of delta.
const (
	DeltaText DeltaKind = iota
	DeltaReasoning
	DeltaDiscard
)

// Delta streams part of the answer to a host's TaskModel. It never waits. With takeNext it gives the next ready
// task if that is a part.
func (r *Run) Delta(id uint64, kind DeltaKind, text string, takeNext bool) (next *Task, err error) {
	r.mu.Lock()
	defer r.unlock()
	i := r.find(id)
	if i < 0 || r.out[i].Kind != machine.CallModel {
		return nil, fault.New(fault.InvalidReply, "task %d is no model call that awaits an answer", id)
	}
	if err := r.stream(r.out[i], kind, text); err != nil {
		return nil, err
	}
	if takeNext && r.ready.len() > 0 && r.ready.all()[0].Kind == machine.SendPart {
		next = r.take()
	}
	return next, nil
}

// deltas is what a model has streamed of a turn.
type deltas struct {
	text  []byte // kept for the case that the turn is cut off
	bytes int    // of text and reasoning, discarded or not
	sent  bool   // a reader has had some
	open  string // the start of a marker, which waits for its end
}

// stream takes a delta, and passes it to the reader.
func (r *Run) stream(t *Task, kind DeltaKind, text string) error {
	name := port.PartReasoning
	switch limit := r.Limits().MaxBytes(); {
	case t.givenUp:
		return fault.New(fault.Cancelled, "the model call was cancelled")
	case kind == DeltaDiscard:
		r.discard(t)
		r.pump()
		return nil
	case kind == DeltaText && len(t.deltas.text)+len(text) > limit:
		return fault.New(fault.BodyTooLarge, "the model's answer passes %d bytes", limit)
	case kind == DeltaText:
		name, t.deltas.text = port.PartText, append(t.deltas.text, text...)
	}
	if t.deltas.bytes += len(text); text == "" || !r.hasReader(t) {
		return nil
	}
	if scope := t.effect.Scope; scope.Restores && kind == DeltaText {
		text, t.deltas.open = pii.CutOpenMarker(t.deltas.open + text)
		if text = scope.Restore(text); text == "" {
			return nil
		}
	}
	t.deltas.sent = true
	if ready := r.ready.all(); len(ready) > 0 && (r.commits == nil || len(r.commits.held) == 0) {
		last := ready[len(ready)-1]
		if part := last.Part; part != nil && last.effect.Scope == t.effect.Scope && part.Type == name && part.Step == t.effect.Scope.TextStep(t.Request.Step) {
			r.backlog -= partSize(part)
			part.Text, part.Deltas = append(part.Text, text...), append(part.Deltas, len(text))
			r.backlog += partSize(part)
			return nil
		}
	}
	r.sendDelta(t, name, text)
	r.pump()
	return nil
}

func (r *Run) sendDelta(t *Task, name, text string) {
	part := t.effect.Scope.NewPart(wire.StreamMessages, name, t.Request.Step)
	part.Text, part.Deltas = []byte(text), []int{len(text)}
	r.sendPart(t.effect.Scope, part)
}

// flushDeltas sends what turned out to be no marker.
func (r *Run) flushDeltas(t *Task) {
	if t.deltas.open != "" {
		r.sendDelta(t, port.PartText, t.deltas.open)
	}
}

func (r *Run) hasReader(t *Task) bool {
	return r.config.Streams&port.StreamMessages != 0 && t.effect.Data.(*machine.ModelCall).Covers == 0 && !t.effect.Scope.Withholds
}

// discard withdraws the deltas so far.
func (r *Run) discard(t *Task) {
	if t.deltas.sent {
		r.sendPart(t.effect.Scope, t.effect.Scope.NewPart(wire.StreamMessages, port.PartDiscard, t.Request.Step))
	}
	t.deltas.text, t.deltas.sent, t.deltas.open = t.deltas.text[:0], false, ""
}

func (r *Run) sendPart(scope *machine.Scope, part *port.Part) {
	r.issue(&machine.Effect{Kind: machine.SendPart, Scope: scope, Data: part})
}

// partSize is what a part counts against the bound on unread parts.
func partSize(p *port.Part) int { return 256 + len(p.Text) + 8*len(p.Deltas) + len(p.Data) }

func (r *Run) drained(size int) {
	if r.backlog -= size; r.backlog <= maxBacklog && r.room != nil {
		close(r.room)
		r.room = nil
	}
}

// turnStream is the Stream of a model that runs on a goroutine.
type turnStream struct {
	run  *Run
	task *Task
	ctx  context.Context
}

func (s *turnStream) Wanted() bool { return s.run.hasReader(s.task) }

func (s *turnStream) Text(delta string) error { return s.send(DeltaText, delta) }

func (s *turnStream) Reasoning(delta string) error { return s.send(DeltaReasoning, delta) }

func (s *turnStream) Discard() { _ = s.send(DeltaDiscard, "") } // after a cancellation there is nothing to discard

func (s *turnStream) Warn(message string) {
	s.run.locked(func() {
		if !s.task.givenUp {
			s.run.warn(s.task.effect.Scope, message)
		}
	})
}

func (s *turnStream) send(kind DeltaKind, text string) error {
	room, err := s.offer(kind, text)
	if room == nil {
		return err
	}
	select {
	case <-room:
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

// offer passes a delta on, and gives a channel to wait for if the reader is behind.
func (s *turnStream) offer(kind DeltaKind, text string) (<-chan struct{}, error) {
	r := s.run
	r.mu.Lock()
	defer r.unlock()
	if err := r.stream(s.task, kind, text); err != nil || r.backlog <= maxBacklog {
		return nil, err
	}
	if r.room == nil {
		r.room = make(chan struct{})
	}
	return r.room, nil
}

// unread is the Stream of an instant model, whose whole turn is there at once.
type unread struct{}

func (unread) Wanted() bool           { return false }
func (unread) Text(string) error      { return nil }
func (unread) Reasoning(string) error { return nil }
func (unread) Discard()               {}
func (unread) Warn(string)            {}

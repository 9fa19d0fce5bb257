package core

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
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
	if i < 0 || r.out[i].Kind != TaskModel {
		return nil, fault.New(fault.InvalidReply, "task %d is no model call that awaits an answer", id)
	}
	if err := r.stream(r.out[i], kind, text); err != nil {
		return nil, err
	}
	if takeNext && r.ready.len() > 0 && (*r.ready.first()).Kind == TaskPart {
		next = r.take()
	}
	return next, nil
}

// stream keeps a delta for the case that the turn is cut off, and passes it to the reader.
func (r *Run) stream(t *Task, kind DeltaKind, text string) error {
	if t.withdrawn {
		return fault.New(fault.Cancelled, "the model call was cancelled")
	}
	if kind == DeltaDiscard {
		if t.deltas {
			t.m.discard()
			r.pump()
		}
		t.partial, t.deltas = t.partial[:0], false
		return nil
	}
	name := partReasoning
	if kind == DeltaText {
		if limit := r.Limits().MaxBytes(); len(t.partial)+len(text) > limit {
			return fault.New(fault.BodyTooLarge, "the model's answer passes %d bytes", limit)
		}
		name, t.partial = partText, append(t.partial, text...)
	}
	if t.streamed += len(text); text == "" || t.covers > 0 || r.streams&streamMessages == 0 {
		return nil
	}
	t.deltas = true
	if ready := r.ready.all(); len(ready) > 0 && (r.log == nil || len(r.log.held) == 0) {
		if last := ready[len(ready)-1]; last.Kind == TaskPart && last.m == t.m && last.Part.Type == name && last.Part.Step == t.Request.Step {
			part := last.Part
			r.backlog -= part.size()
			part.Text, part.Deltas = append(part.Text, text...), append(part.Deltas, len(text))
			r.backlog += part.size()
			return nil
		}
	}
	t.m.send(t.m.newDelta(name, text))
	r.pump()
	return nil
}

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

func (s *turnStream) Wanted() bool { return s.run.streams&streamMessages != 0 && s.task.covers == 0 }

func (s *turnStream) Text(delta string) error { return s.send(DeltaText, delta) }

func (s *turnStream) Reasoning(delta string) error { return s.send(DeltaReasoning, delta) }

func (s *turnStream) Discard() { _ = s.send(DeltaDiscard, "") } // after a cancellation there is nothing to discard

func (s *turnStream) Warn(message string) {
	s.run.locked(func() {
		if !s.task.withdrawn {
			s.task.m.warn(message)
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

package runner

import "github.com/libpraxo/libpraxo/core/internal/machine"

// aside marks a task that another task has asked for while it runs: a tool's question, or a model call's key. Its
// answer goes back to that task. The machine never hears of it, so it reaches no record, event or span.
type aside struct {
	asker  *Task
	answer chan Answer // with room for the one that comes
	key    string      // the name that a TaskKey asks for
}

func newAside(asker *Task) *aside { return &aside{asker: asker, answer: make(chan Answer, 1)} }

// askAside gives out the task of an aside.
func (r *Run) askAside(s *aside, kind machine.Kind) *Task {
	t := r.newTask(kind, s.asker.effect.Scope)
	t.aside = s
	r.outbox.push(t)
	return t
}

// answerAside gives the asker its answer, which is Interrupted if the task is no longer wanted.
func (r *Run) answerAside(t *Task, a Answer) {
	switch {
	case t.cancelled != nil:
		a = Answer{Err: t.cancelled.Err, Interrupted: true}
	case r.closed:
		a = Answer{Err: r.cancelled, Interrupted: true}
	case a.Err != nil:
		t.aside.asker.blamed = t.ID
	case a.Verdict != nil:
		a.Verdict = new(*a.Verdict) // the asker reads it outside the lock
	}
	t.aside.answer <- a
}

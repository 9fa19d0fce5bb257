package runner

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
)

// withKeySource lets a model call ask for a key. A subagent that has no source uses the nearest above it, since it may
// have that agent's model.
func (r *Run) withKeySource(ctx context.Context, call *Task) context.Context {
	for scope := call.effect.Scope; scope != nil; scope = scope.Parent {
		switch source := planOf(scope.Agent).KeySource.(type) {
		case nil:
		case port.Host:
			return port.WithKeySource(ctx, hostKeys{r, call, source})
		default:
			return port.WithKeySource(ctx, source)
		}
	}
	return ctx
}

// hostKeys asks the host for a key, by a TaskKey in the middle of a model call. The machine never hears of that task,
// so no key can reach a record, an event or a span.
type hostKeys struct {
	run  *Run
	call *Task
	host port.Host
}

// keyRequest is what a TaskKey is for.
type keyRequest struct {
	name   string
	call   *Task
	answer chan Answer // with room for the one answer
}

// KeyName gives the name whose key a TaskKey asks for.
func (t *Task) KeyName() string { return t.key.name }

func (h hostKeys) Key(ctx context.Context, name string) (string, error) {
	r, request := h.run, &keyRequest{name, h.call, make(chan Answer, 1)}
	r.locked(func() {
		if h.call.cancelled == nil && !h.call.givenUp {
			t := r.newTask(TaskKey, h.call.effect.Scope)
			t.Host, t.hosted, t.key = h.host, true, request
			r.outbox.push(t)
		}
	})
	select {
	case answer := <-request.answer:
		return answer.Text, answer.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// giveKey passes the host's answer to the model call that waits for it.
func (r *Run) giveKey(t *Task, a *Answer) {
	if t.cancelled != nil || r.closed || a.Interrupted { // which says nothing about the key, to other runs that wait for it
		t.key.answer <- Answer{Err: fault.New(fault.Cancelled, "the run was stopped")}
		return
	}
	if a.Err != nil {
		t.key.call.blamed = t.ID
	}
	t.key.answer <- Answer{Text: a.Text, Err: a.Err}
}

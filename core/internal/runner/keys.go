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

// hostKeys asks the host for a key, by a TaskKey in the middle of a model call. That is an aside.
type hostKeys struct {
	run  *Run
	call *Task
	host port.Host
}

// KeyName gives the name whose key a TaskKey asks for.
func (t *Task) KeyName() string { return t.aside.key }

func (h hostKeys) Key(ctx context.Context, name string) (string, error) {
	r, request := h.run, newAside(h.call)
	request.key = name
	r.locked(func() {
		if h.call.cancelled == nil && !h.call.givenUp {
			t := r.askAside(request, TaskKey)
			t.Host, t.hosted = h.host, true
		}
	})
	select {
	case answer := <-request.answer:
		if answer.Interrupted { // which says nothing about the key, to other runs that wait for it
			return "", fault.New(fault.Cancelled, "the run was stopped")
		}
		return answer.Text, answer.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

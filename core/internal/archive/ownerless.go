package archive

import (
	"context"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/internal/state"
)

// Supersede ends a run that its owner has left, for the sake of its session's next message. If the outcome of a call
// is unknown, it pauses the run on that call instead, for up to ttl. harmless says which tools need nobody then; it
// gets the names of the subagents that lead to one, and its own. A run in any other state is left as it is.
func Supersede(ctx context.Context, a *Archive, tenant, runID string, ttl time.Duration, harmless func(names []string) bool) error {
	return a.amend(ctx, tenant, runID, ttl, func(run *Run, s *state.State, add func(record.Placed)) error {
		if run.Info.Status != port.Running || run.Submitted() {
			return nil
		}
		requests, unknown := unknownCalls(s, nil, harmless)
		if !unknown {
			add(record.Placed{Record: &record.End{Error: fault.New(fault.RunAbandoned, "the run had no owner when its session's next message came")}})
			return nil
		}
		add(record.Placed{Record: &record.Resume{}}) // so that the time since the crash does not count as the run's
		for _, request := range requests {
			add(request)
		}
		add(record.Placed{Record: &record.Pause{}})
		return nil
	})
}

// unknownCalls reports whether a call needs a person to say how it ended, and gives the requests that are lacking.
func unknownCalls(s *state.State, above []string, harmless func([]string) bool) (requests []record.Placed, unknown bool) {
	for number := 1; number <= s.OpenCalls(); number++ {
		c := s.Call(number)
		switch names := append(slices.Clip(above), c.Name); {
		case c.Child != nil:
			below, found := unknownCalls(c.Child, names, harmless)
			requests, unknown = append(requests, below...), unknown || found
		case !c.Started || c.Outcome != nil || c.Verdict != nil || harmless(names):
		case c.Unknown:
			unknown = true
		default:
			request := &record.Request{Call: c.Place, PendingID: session.NewID(), Unknown: true, Name: c.Name, Arguments: c.Arguments}
			requests, unknown = append(requests, record.Placed{Path: s.Path(), Record: request}), true
		}
	}
	return requests, unknown
}

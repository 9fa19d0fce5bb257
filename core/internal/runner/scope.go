package runner

import (
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
)

// openScope is the span and the timers of the run, or of a subagent's run.
type openScope struct {
	span      *span
	timers    []*time.Timer
	deadlines []time.Time // when they fire
}

func (r *Run) openScope(scope *machine.Scope) *openScope {
	if r.scopes == nil {
		r.scopes = map[*machine.Scope]*openScope{}
	}
	if r.scopes[scope] == nil {
		r.scopes[scope] = new(openScope)
	}
	return r.scopes[scope]
}

func (r *Run) beginScope(scope *machine.Scope) {
	info := port.SpanInfo{Kind: port.SpanRun, Name: planOf(scope.Agent).Name, Output: outputType(scope.Agent.Settings.Format)}
	r.openScope(scope).span = r.startSpan(scope, info)
}

func (r *Run) setTimer(scope *machine.Scope, timer *machine.Timer) {
	open := r.openScope(scope)
	open.deadlines = append(open.deadlines, time.Now().Add(timer.After))
	open.timers = append(open.timers, r.after(timer.After, func() {
		if r.scopes[scope] != nil {
			r.step(&machine.Input{Kind: machine.Cancel, To: machine.Effect{Scope: scope}, Data: &timer.Then})
			if scope.Parent == nil { // the machine does not say so if it only waits for its last commit
				r.stop(timer.Then.Err)
			}
		}
	}))
}

func (r *Run) endScope(scope *machine.Scope, err *fault.Error) {
	open := r.scopes[scope]
	if open == nil {
		return
	}
	delete(r.scopes, scope)
	for _, timer := range open.timers {
		timer.Stop()
	}
	if open.span != nil {
		r.endSpan(open.span, scope, port.SpanOutcome{Err: err, Usage: scope.State.Totals().Usage, FinishReason: scope.State.FinishReason()})
	}
}

// deadlines gives the times at which a scope or one above it is cancelled.
func (r *Run) deadlines(scope *machine.Scope) (times []time.Time) {
	for ; scope != nil; scope = scope.Parent {
		if open := r.scopes[scope]; open != nil {
			times = append(times, open.deadlines...)
		}
	}
	return times
}

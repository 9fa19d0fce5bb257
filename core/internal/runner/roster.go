package runner

import (
	"slices"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
)

// Roster has an agent's runs, from their start until they have let go of the store. The zero value is empty.
type Roster struct {
	mu       sync.Mutex
	first    *Run
	draining bool
	empty    chan struct{} // closed when the last run leaves; nil if nobody waits
}

// listing is a run's place in its roster, under the roster's lock. The runs are linked so that joining allocates nothing.
type listing struct {
	previous, next *Run
	listed         bool
	known          bool // Drain may still refer to the run
}

func errDrained(what string) *fault.Error {
	return fault.New(fault.Drained, "the agent is being drained: %s", what)
}

// Check fails once the agent has been drained.
func (o *Roster) Check() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.check()
}

func (o *Roster) check() error {
	if o.draining {
		return errDrained("it starts nothing more")
	}
	return nil
}

func (o *Roster) add(r *Run) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.check(); err != nil {
		return err
	}
	if r.listing = (listing{next: o.first, listed: true}); o.first != nil {
		o.first.listing.previous = r
	}
	o.first = r
	return nil
}

func (o *Roster) remove(r *Run) {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := &r.listing
	switch {
	case !l.listed:
		return
	case l.previous == nil:
		o.first = l.next
	default:
		l.previous.listing.next = l.next
	}
	if l.next != nil {
		l.next.listing.previous = l.previous
	}
	if *l = (listing{known: l.known}); o.first == nil && o.empty != nil {
		close(o.empty)
		o.empty = nil
	}
}

// Drain refuses new runs and stops those in flight. It reports whether they did so within the timeout, after which
// it cuts them off. A negative timeout has no end.
func (o *Roster) Drain(timeout time.Duration) (clean bool) {
	o.tell(func(r *Run) { r.draining = true })
	if o.await(timeout) {
		return true
	}
	clean = true
	o.tell(func(r *Run) { clean = !r.cutOff() && clean })
	return o.await(storeGrace) && clean
}

func (o *Roster) tell(change func(*Run)) {
	var runs []*Run
	o.mu.Lock()
	o.draining = true
	for r := o.first; r != nil; r = r.listing.next {
		r.listing.known, runs = true, append(runs, r)
	}
	o.mu.Unlock()
	for _, r := range runs {
		r.locked(func() { change(r) })
	}
}

func (o *Roster) await(wait time.Duration) (empty bool) {
	await(wait, func(willWait bool) <-chan struct{} {
		o.mu.Lock()
		defer o.mu.Unlock()
		if empty = o.first == nil; empty || !willWait {
			return nil
		}
		if o.empty == nil {
			o.empty = make(chan struct{})
		}
		return o.empty
	})
	return empty
}

// halted reports whether the machine must make no further move, since another process will. It still takes answers.
// A run that has no journal, or is ending anyway, goes on.
func (r *Run) halted() bool {
	return r.draining && r.config.Journaled && r.stepper != nil && r.cancelled == nil && !r.state.Ended() && !r.state.Paused()
}

// Drain stops this run as a drain of its agent would, without waiting and with no timeout.
func (r *Run) Drain() { r.locked(func() { r.draining = true }) }

// withdrawTools takes back the calls of a halted run that the host has not begun.
func (r *Run) withdrawTools() {
	ready := r.ready.all()
	r.ready = fifo[*Task]{}
	for _, t := range ready {
		if t.Kind == machine.CallTool && t.cancelled == nil {
			r.withdraw(t)
		} else {
			r.ready.push(t)
		}
	}
	for _, t := range r.out {
		if t.deferred && t.cancelled == nil {
			r.takeBack(t, r.withdraw)
		}
	}
}

// withdraw has it recorded that a call with an intent never started, so that a resume simply runs it.
func (r *Run) withdraw(t *Task) {
	if t.span != nil {
		r.endSpan(t.span, t.effect.Scope, port.SpanOutcome{Err: r.errHandedOver()})
	}
	r.step(&machine.Input{Kind: machine.Decline, To: t.effect, Task: t.ID})
}

// handOver lets go of a halted run once each of its calls is answered or withdrawn, and reports whether it did.
func (r *Run) handOver() bool {
	if !r.halted() || slices.ContainsFunc(r.tasks(), func(t *Task) bool {
		return t.Kind == machine.CallTool && !t.givenUp && !t.interrupted && (!r.overdue || !slices.Contains(r.out, t))
	}) {
		return false
	}
	r.sever()
	r.releaseLease() // now, since the host may be slow to take the last event
	return true
}

func (r *Run) errHandedOver() *fault.Error {
	err := errDrained("the run is stored, and can be resumed")
	err.RunID = r.config.RunID
	return err
}

// cutOff stops the run without waiting for its tools, and reports whether it was still at work.
func (r *Run) cutOff() bool {
	switch {
	case r.done || r.config.Journaled && (r.state.Ended() || r.state.Paused()):
		r.stop(errDrained("the run did not end in time")) // all that is left is its last commit
		return false
	case r.halted() && r.commits.dirty(): // its results and withdrawals are still stored, unless the store is silent
		r.overdue = true
		r.after(storeGrace, func() {
			r.sever()
			r.detach()
		})
	default:
		r.sever()
	}
	return true
}

// sever stops the run at once. A halted one is left to be resumed.
func (r *Run) sever() {
	err := errDrained("the run did not end in time")
	if r.halted() {
		err = r.errHandedOver()
		r.abort(err)
	}
	r.stop(err)
	r.step(&machine.Input{Kind: machine.Cancel, Data: &machine.Cancellation{Err: err, NoGrace: true}})
}

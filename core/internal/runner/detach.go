package runner

import (
	"cmp"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
)

// storeGrace is how long a run that is to stop waits for an answer of the store. A sound store needs far less, so as a
// rule the store knows how a run ended by the time that its caller does.
const storeGrace = 500 * time.Millisecond

// watchStore keeps a silent store from holding up a run that is to stop.
func (r *Run) watchStore() {
	c := r.commits
	if r.cancelled != nil {
		c.presence.stopping()
	}
	r.releaseSenders()
	switch j := c.job; {
	case c.detached && r.done:
		r.settle()
	case j != nil && j.grace == nil && r.cancelled != nil:
		j.grace = r.after(storeGrace, func() {
			if c.job == j {
				r.detach()
			}
		})
	}
}

// limitOpening holds the run to its timeout while the store is read, when no machine is there to do so.
func (r *Run) limitOpening() {
	if timeout := r.config.Agent.Settings.Timeout; timeout > 0 && timeout+storeGrace > 0 {
		r.commits.opening = r.after(timeout+storeGrace, func() {
			if r.commits.opening != nil {
				r.stop(fault.New(fault.Timeout, "the run passed its deadline of %v before it could begin", timeout))
				r.detach()
			}
		})
	}
}

func (c *committer) opened() {
	if c.opening != nil {
		c.opening.Stop()
		c.opening = nil
	}
}

// detach lets the machine come to its end without the store. Its records are kept for settle.
func (r *Run) detach() {
	c := r.commits
	if c.detached || c.job == nil {
		return
	}
	if c.detached = true; r.stepper == nil {
		r.refuse(cmp.Or(r.refusal, r.cancelled))
		return
	}
	r.releaseHeld()
	r.step(&machine.Input{Kind: machine.Abort, Err: r.cancelled})
	if c.reservation != nil {
		c.job.asked = &c.reservation.effect
	}
	if c.job.asked != nil {
		r.step(r.input(machine.Reply, c.job.asked, 0, r.cancelled, nil))
	}
}

// settle does, for a run that has ended for its caller, what is left to do in the store.
func (r *Run) settle() {
	c := r.commits
	if r.stepper = nil; c.late != nil {
		late := c.late
		c.late = nil
		late()
	}
	if c.job == nil && !r.commit() && !r.saveCharges() && !r.releaseLease() {
		r.leave()
	}
	for r.outbox.len() > 0 {
		if t := r.outbox.pop(); t.Kind == taskJob {
			r.spawn(t)
		}
	}
}

// leave tells those who wait that the run is over, and has let go of the store.
func (r *Run) leave() {
	if r.plan.Roster.remove(r); r.commits != nil {
		r.releaseSenders()
		r.commits.opened()
		r.commits.presence.leave()
	}
}

package runner

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/ledger"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// committer takes the journal of a stored run to the store. Records pile up while the machine moves, and one commit
// takes them all before any task that follows them goes out.
type committer struct {
	archive.Writer
	lease  port.Lease // nil before the first commit, and after the last
	held   []*Task
	job    *job   // that is reading or writing the store
	closed bool   // nothing more is written
	head   string // the last hash that is known to be stored

	reservation *reservation // that the next commit decides

	isNew    bool   // the store does not have the run yet
	tryAgain func() // opens the run anew, if another comes in the way of its first commit
	clashes  int
	opening  *time.Timer // the deadline, until the machine has its own
	presence presence

	detached bool   // the run ends without waiting for the store
	late     func() // takes the store's answer, once it has
}

// busy reports whether the machine must wait for the store.
func (c *committer) busy() bool { return c.job != nil && !c.detached }

// dirty reports whether a task must wait for a commit.
func (c *committer) dirty() bool { return (c.Unsaved() || c.job != nil) && !c.detached }

// useStore does work on the store. Nothing cancels it, and the machine does not move meanwhile.
func (r *Run) useStore(work func(ctx context.Context) error, done func(error)) {
	if r.commits == nil {
		r.commits = new(committer)
	}
	c, j := r.commits, &job{work: work}
	j.done = func(err error) {
		if c.detached && !r.done {
			c.late = func() { j.done(err) }
			return
		}
		if c.job = nil; j.grace != nil {
			j.grace.Stop()
		}
		done(err)
	}
	c.job = j
	r.startJob(j)
}

func (r *Run) startJob(j *job) {
	t := r.newTask(taskJob, nil)
	t.job = j
	r.outbox.push(t)
}

// commit stores the unsaved records, and then lets the held tasks go. It reports whether there were any records.
func (r *Run) commit() bool {
	c := r.commits
	if c == nil || c.job != nil || !c.Unsaved() {
		return false
	}
	batch, held := c.Batch(&r.state, r.state.Paused(), r.plan.ApprovalTTL), len(c.held)
	lease, isNew, rows, sent := c.lease, c.isNew, c.Rows(), r.inbox.given
	batch.Agent = r.plan.Name
	r.useStore(func(ctx context.Context) (err error) {
		if !isNew {
			return lease.Commit(ctx, batch)
		}
		lease, err = r.plan.Archive.Begin(ctx, r.config.Session, r.config.RunID, rows, batch)
		return err
	}, func(err error) {
		switch {
		case r.answerReservation(&batch, err):
			return
		case isNew && isClash(err) && c.clashes < maxClashes && r.cancelled == nil:
			r.startOver(fault.From(err, fault.Store))
			return
		case err != nil && isNew:
			r.refuse(fault.From(err, fault.Store))
			return
		case err != nil:
			r.abort(fault.From(err, fault.Store))
			return
		case batch.Status != port.Running:
			c.lease = nil
		case isNew:
			r.takeLease(lease)
		}
		c.Saved()
		r.inbox.forget(sent)
		last := batch.Lines[len(batch.Lines)-1]
		if c.isNew, c.head = false, last.Hash; !c.Unsaved() || c.detached {
			held = len(c.held)
		}
		for _, t := range c.held[:held] {
			r.outbox.push(t)
		}
		if c.held = c.held[held:]; r.config.Streams&port.StreamCheckpoint != 0 {
			part := r.machine.Root().NewPart(wire.StreamCheckpoint, "commit", r.state.Steps())
			part.Data = wire.Open(nil).Int("seq", int64(last.Seq)).String("head", last.Hash).JSON()
			r.sendPart(r.machine.Root(), part)
		}
	})
	return true
}

// startOver forgets a run that the store has not taken. No task has gone out yet.
func (r *Run) startOver(why *fault.Error) {
	for scope := range r.scopes {
		r.endScope(scope, why)
	}
	old := r.commits
	old.presence.leave()
	r.inbox.given = 0
	r.stepper, r.machine, r.state, r.ledger, r.ending = nil, machine.Machine{}, state.State{}, ledger.Ledger{}, false
	r.commits = &committer{tryAgain: old.tryAgain, clashes: old.clashes + 1}
	r.limitOpening()
	old.tryAgain()
}

func (r *Run) takeLease(lease port.Lease) {
	r.commits.lease = lease
	lease.OnLost(func() {
		r.after(0, func() { r.abort(fault.New(fault.LeaseLost, "another process has taken over the run")) })
	})
}

// closeJournal gives up on what is not stored.
func (r *Run) closeJournal() {
	if c := r.commits; c != nil {
		r.releaseHeld()
		c.Discard()
		c.closed = true
	}
}

// releaseHeld lets the held tasks go without their commit. The run is being cancelled, so none but an event will start.
func (r *Run) releaseHeld() {
	for _, t := range r.commits.held {
		if t.Kind != machine.SendPart {
			r.outbox.push(t)
		}
	}
	r.commits.held = nil
}

// releaseLease releases a lease that no commit ended, and reports whether there was one.
func (r *Run) releaseLease() bool {
	if r.commits == nil || r.commits.job != nil || r.commits.lease == nil {
		return false
	}
	r.useStore(r.commits.lease.Release, func(error) {}) // if this fails too, the lease runs out
	r.commits.lease = nil
	return true
}

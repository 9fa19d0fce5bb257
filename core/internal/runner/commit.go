package runner

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// committer takes the journal of a stored run to the store. Records pile up while the machine moves, and one commit
// takes them all before any task that follows them goes out.
type committer struct {
	archive.Writer
	lease   port.Lease // nil before the first commit, and after the last
	held    []*Task
	writing bool   // the store is being read or written
	closed  bool   // nothing more is written
	head    string // the last hash that is known to be stored

	reservation *reservation // that the next commit decides

	isNew  bool // the store does not have the run yet
	stored int  // for a new run: how many messages its session had
}

func (c *committer) dirty() bool { return c.Unsaved() || c.writing }

// useStore does work on the store. Nothing cancels it, and the machine does not move meanwhile.
func (r *Run) useStore(work func(ctx context.Context) error, done func(error)) {
	if r.commits == nil {
		r.commits = new(committer)
	}
	r.commits.writing = true
	r.startJob(&job{work: work, done: func(err error) {
		r.commits.writing = false
		done(err)
	}})
}

func (r *Run) startJob(j *job) {
	t := r.newTask(taskJob, nil)
	t.job = j
	r.outbox.push(t)
}

// commit stores the unsaved records, and then lets the held tasks go. It reports whether there were any records.
func (r *Run) commit() bool {
	c := r.commits
	if c == nil || !c.Unsaved() {
		return false
	}
	batch, held := c.Batch(&r.state, r.state.Paused(), r.plan.ApprovalTTL), len(c.held)
	lease, isNew := c.lease, c.isNew
	r.useStore(func(ctx context.Context) (err error) {
		if !isNew {
			return lease.Commit(ctx, batch)
		}
		lease, err = r.plan.Archive.Begin(ctx, r.config.Session, r.config.RunID, c.stored, batch)
		return err
	}, func(err error) {
		switch {
		case r.answerReservation(&batch, err):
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
		last := batch.Lines[len(batch.Lines)-1]
		if c.isNew, c.head = false, last.Hash; !c.Unsaved() {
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

func (r *Run) takeLease(lease port.Lease) {
	r.commits.lease = lease
	lease.OnLost(func() {
		r.after(0, func() { r.abort(fault.New(fault.LeaseLost, "another process has taken over the run")) })
	})
}

// closeJournal gives up on what is not stored. The run is being cancelled, so no held task but an event will start.
func (r *Run) closeJournal() {
	if c := r.commits; c != nil {
		for _, t := range c.held {
			if t.Kind != machine.SendPart {
				r.outbox.push(t)
			}
		}
		c.Discard()
		c.closed, c.held = true, nil
	}
}

// releaseLease releases a lease that no commit ended, and reports whether there was one.
func (r *Run) releaseLease() bool {
	if r.commits == nil || r.commits.lease == nil {
		return false
	}
	r.useStore(r.commits.lease.Release, func(error) {}) // if this fails too, the lease runs out
	r.commits.lease = nil
	return true
}

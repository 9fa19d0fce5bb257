package core

import (
	"context"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// log is the journal of a stored run on its way to the store. Records pile up while the machine moves, and one
// commit takes them all before any task that follows them goes out.
type log struct {
	e       *engine
	archive *Archive
	chain   *journal.Chain
	lease   Lease // nil before the first commit, and after the last

	unsaved []string
	held    []*Task
	writing bool
	closed  bool   // nothing more is written
	head    string // the last hash that is known to be stored

	fresh  bool        // the store does not have the run yet
	stored int         // for a fresh run: how many messages its session had
	seed   []wire.JSON // and those that the caller's session has beyond them
	memory *wire.MemoryRecord

	expiry  time.Time       // of the pause that the run was taken from
	waiting map[string]bool // the ids that were pending in it
}

// keepExpiry makes an expiry hold for as long as one of the calls that are pending now still is.
func (l *log) keepExpiry(expiry time.Time) {
	l.expiry, l.waiting = expiry, map[string]bool{}
	for _, p := range l.e.root.allPending() {
		l.waiting[p.ID] = true
	}
}

// expiresIn gives how long a pause for these calls may last, or 0 for ever.
func (l *log) expiresIn(pending []Pending) time.Duration {
	if !l.expiry.IsZero() && slices.ContainsFunc(pending, func(p Pending) bool { return l.waiting[p.ID] }) {
		return max(time.Until(l.expiry), time.Microsecond)
	}
	return l.e.root.plan.ApprovalTTL
}

func (l *log) dirty() bool { return len(l.unsaved) > 0 || l.writing }

func (l *log) add(m *machine, r *journal.Record) {
	if !l.closed {
		r.At, r.Path = l.e.root.plan.Now(), m.path
		l.unsaved = append(l.unsaved, string(r.AppendJSON(make([]byte, 0, 512))))
	}
}

// write hands out work on the store. It belongs to no machine, so nothing calls it off.
func (l *log) write(work func(ctx context.Context) error, done func(error)) {
	l.writing = true
	t := l.e.newTask(taskJob, nil, nil)
	t.job = &job{work: work, done: func(err error) {
		l.writing = false
		done(err)
	}}
	l.e.outbox.push(t)
}

func (l *log) batch() Batch {
	batch := Batch{Status: Running, Lines: make([]journal.Line, len(l.unsaved)), Messages: l.seed}
	for i, record := range l.unsaved {
		batch.Lines[i] = l.chain.Seal(record)
	}
	l.unsaved, l.seed = nil, nil
	switch root := &l.e.root; {
	case root.ended:
		if batch.Status = Failed; root.failure == nil {
			batch.Status, batch.Memory = Completed, l.memory
		}
		for _, e := range root.added {
			batch.Messages = append(batch.Messages, e.JSON())
		}
	case l.e.paused:
		pending := root.allPending()
		batch.Status, batch.Pending, batch.ExpiresIn = Paused, pendingJSON(pending), l.expiresIn(pending)
	}
	return batch
}

// commit is the journal's turn when the machines can move no further. It stores the unsaved records, and then lets
// the held tasks go. A replay stores nothing, and has its next answer read out instead.
func (l *log) commit() {
	if l.e.replay != nil {
		l.e.replay.next(l.e)
		return
	}
	if l.writing || len(l.unsaved) == 0 {
		return
	}
	root, batch, gated := &l.e.root, l.batch(), len(l.held)
	lease, fresh, session, id := l.lease, l.fresh, root.session, root.id
	l.write(func(ctx context.Context) (err error) {
		if !fresh {
			return lease.Commit(ctx, batch)
		}
		lease, err = l.archive.Begin(ctx, session, id, l.stored, batch)
		return err
	}, func(err error) {
		switch {
		case err != nil && fresh:
			l.e.refuse(fault.From(err, fault.Store))
			return
		case err != nil:
			l.e.abort(fault.From(err, fault.Store))
			return
		case batch.Status != Running:
			l.lease = nil
		case fresh:
			l.own(lease)
		}
		last := batch.Lines[len(batch.Lines)-1]
		l.fresh, l.head = false, last.Hash
		if len(l.unsaved) == 0 {
			gated = len(l.held)
		}
		l.release(min(gated, len(l.held)))
		if l.e.streams&streamCheckpoint != 0 {
			root.part(wire.StreamCheckpoint, "commit", wire.Open(nil).Int("seq", int64(last.Seq)).String("head", last.Hash).JSON())
		}
	})
}

func (l *log) own(lease Lease) {
	l.lease = lease
	e := l.e
	lease.OnLost(func() {
		e.after(0, func() { e.abort(fault.New(fault.LeaseLost, "another process has taken over the run")) })
	})
}

func (l *log) release(n int) {
	for _, t := range l.held[:n] {
		l.e.outbox.push(t)
	}
	l.held = l.held[n:]
}

// abandon gives up on what is not stored. The machines are halted, so no held task but an event will start.
func (l *log) abandon() {
	l.closed, l.unsaved = true, nil
	for _, t := range l.held {
		if t.Kind != TaskPart {
			l.e.outbox.push(t)
		}
	}
	l.held = nil
}

// letGo releases a lease that no commit ended, and reports whether that is under way.
func (l *log) letGo() bool {
	lease := l.lease
	if l.lease = nil; lease != nil {
		// If this fails too, the lease runs out.
		l.write(lease.Release, func(error) {})
	}
	return lease != nil
}

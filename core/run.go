package core

import (
	"context"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Run is a run in flight: the runner around an engine. It performs the tasks that Go can, and hands out the rest.
// A host's task involves no goroutine. It is safe for concurrent use.
type Run struct {
	mu sync.Mutex
	engine
	agent *Agent // nil once the run has let go of it

	ready   fifo[*Task] // the host's, not yet taken
	out     []*Task     // taken by the host, or with a goroutine
	backlog int         // bytes of parts not yet answered
	room    chan struct{}

	wake   chan struct{} // closed when a task is ready; nil if nobody waits
	queue  *Queue
	tag    any
	queued bool

	outcome *Result
	over    bool // TaskDone was handed out
	closed  bool
	shared  bool          // a goroutine, a timer or a queue has known it, and may still
	stopped chan struct{} // closed when a closed run has let go of the store; nil if nobody waits

	// First memory for the slices that nearly every run needs.
	few struct{ outbox, ready, out [2]*Task }
}

// spareRuns are runs to use again. A run is most of the garbage that a short one makes.
var spareRuns = sync.Pool{New: func() any { return new(Run) }}

// Recycle may follow Close, when nothing will use the run or its tasks again. Its Result stays valid.
func (r *Run) Recycle() {
	if !r.shared && r.done {
		spare := r.spare
		*r = Run{}
		r.spare = spare
		spareRuns.Put(r)
	}
}

func (a *Agent) open(options *Options, begin func(*engine) error) (*Run, error) {
	if options == nil {
		options = &noOptions
	}
	if !a.Hold() {
		return nil, errClosed()
	}
	p := a.plan()
	r := spareRuns.Get().(*Run)
	r.agent = a
	r.options, r.streams, r.tracer, r.clock = options, options.Stream, p.Tracer, r
	r.outbox.items, r.ready.items, r.out = r.few.outbox[:0], r.few.ready[:0], r.few.out[:0]
	r.root.added = make([]*wire.Entry, 0, 4) // the result keeps it
	r.root.e = &r.engine
	r.root.govern(p)
	var err error
	r.locked(func() {
		if err = begin(&r.engine); err != nil {
			r.refuse(fault.From(err, fault.InvalidOptions))
		}
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// locked changes the run under its lock, lets it move, and tells whoever waits.
func (r *Run) locked(change func()) {
	r.mu.Lock()
	defer r.unlock()
	change()
	r.pump()
}

// unlock must be deferred. A panic under the lock would leave the run stuck, so it ends the run.
func (r *Run) unlock() {
	if value := recover(); value != nil {
		r.trouble = fault.New(fault.Internal, "panic: %v", value)
		r.root.started, r.done = false, true
		for _, t := range r.out {
			r.tell(t)
			t.withdrawn = true
		}
		if r.log != nil && r.log.lease != nil {
			lease := r.log.lease
			fault.Go(func() { _ = lease.Release(context.Background()) }, nil) // if this fails, the lease runs out
		}
		r.finished()
	}
	if r.wake != nil && (r.hasTask() || r.done || r.closed) {
		close(r.wake)
		r.wake = nil
	}
	var report *Queue
	if r.queue != nil && !r.queued && !r.closed && r.hasTask() {
		report, r.queued = r.queue, true
	}
	r.mu.Unlock()
	if report != nil {
		report.push(r)
	}
}

func (r *Run) hasTask() bool { return r.ready.len() > 0 || r.done && !r.over }

// pump lets the engine move, and sends each of its tasks where it belongs, until nothing more can happen.
func (r *Run) pump() {
	for again := !r.done; again; {
		r.advance()
		again = false
		for r.outbox.len() > 0 {
			again = r.dispatch(r.outbox.pop()) || again
		}
		if r.halts {
			r.halts, again = false, true
			r.callOff()
		}
		if r.done {
			r.finished()
			return
		}
	}
}

func (r *Run) finished() {
	r.outcome = r.result()
	if r.stopped != nil {
		close(r.stopped)
		r.stopped = nil
	}
}

// share notes that something else will refer to the run. Only the first call writes, and that one holds the lock.
func (r *Run) share() {
	if !r.shared {
		r.shared = true
	}
}

func (r *Run) after(wait time.Duration, then func()) *time.Timer {
	r.share()
	return time.AfterFunc(wait, func() {
		_ = fault.Guard(func() { // locked has ended the run
			r.locked(func() {
				if !r.done {
					then()
				}
			})
		})
	})
}

// Limits gives the bounds on the JSON that the run takes.
func (r *Run) Limits() jsontext.Limits { return r.root.plan.JSON }

// Cancel fails the run with AGENT_CANCELLED. Running tools are told, and their results awaited.
func (r *Run) Cancel() {
	r.locked(func() {
		// A run that has ended or paused may still be waiting for a sink.
		r.cancelled, r.halts = r.cancelled || !r.done, true
		if !r.done && !r.paused {
			r.root.halt(fault.New(fault.Cancelled, "the run was cancelled"))
		}
	})
}

// Result gives the outcome of a run that is over. The result is nil if the run never started. failedTask is the
// task whose failure ended it, or 0.
func (r *Run) Result() (result *Result, failedTask uint64, err *fault.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.done:
		return nil, 0, fault.New(fault.InvalidArgument, "the run is not over")
	case r.outcome == nil:
		return nil, 0, r.trouble
	}
	return r.outcome, r.root.failedBy, r.outcome.Err
}

// Wait takes the run to its end and closes it. read, which may be nil, gets the stream; an error from it cancels
// the run, as the end of ctx does.
func (r *Run) Wait(ctx context.Context, read func(*Part) error) (*Result, error) {
	defer r.Close()
	defer context.AfterFunc(ctx, r.Cancel)()
	for t := r.Next(-1); t != nil && t.Kind != TaskDone; t = r.Next(-1) {
		var answer Answer
		if t.Kind != TaskPart && t.Kind != TaskCancel {
			answer.Err = t.Host.unperformed()
		} else if t.Kind == TaskPart && read != nil && read(t.Part) != nil {
			r.Cancel()
		}
		_, _ = r.Reply(t.ID, &answer, false) // it fails only if the run was closed, which the next turn finds
	}
	result, _, err := r.Result()
	if err != nil {
		return result, err
	}
	return result, nil
}

// Close lets go of the run. An unfinished one stops with no ending event, and if it is stored, Close waits until
// it can be resumed. If the agent ends with it, Close waits for that too.
func (r *Run) Close() {
	var agent *Agent
	var stopped chan struct{}
	r.locked(func() {
		agent, r.agent, r.closed = r.agent, nil, true
		if r.done {
			return
		}
		if r.log != nil && r.stopped == nil {
			r.stopped = make(chan struct{})
		}
		stopped, r.muted, r.halts = r.stopped, true, true
		r.abort(fault.New(fault.Cancelled, "the run was closed"))
	})
	if stopped != nil {
		<-stopped
	}
	if agent != nil {
		agent.Release()
	}
}

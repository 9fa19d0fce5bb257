// Package runner does what a machine asks for. It holds a run's lock, its goroutines and its timers, stores records
// before the tasks that follow them start, and queues the host's tasks, for which no goroutine is needed.
package runner

import (
	"context"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/ledger"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Stepper is a machine, or something that stands before one and answers some of its effects.
type Stepper interface {
	Step(in *machine.Input) []machine.Effect
}

// Owner is the agent, which a run keeps open.
type Owner interface {
	Hold() error
	Release()
	// TryRelease releases the agent unless that would end it, which may wait.
	TryRelease() bool
}

// Run is a run in flight. It is safe for concurrent use.
type Run struct {
	mu      sync.Mutex
	owner   Owner // nil once the run has released it
	plan    *Plan
	options *port.Options
	config  machine.Config
	state   state.State
	machine machine.Machine
	stepper Stepper    // nil while the store is read, and once the run is refused
	commits *committer // nil for a run that is not stored
	scopes  map[*machine.Scope]*openScope
	tracer  tracer
	ledger  ledger.Ledger // of its own budgets
	listing listing
	inbox   inbox
	partial *partial // nil until structured text is streamed

	values context.Context // of the options' context; nil if they have none
	unbind func() bool

	lastID    uint64
	immediate machine.Effect // a blocking effect that is answered on the spot
	outbox    fifo[*Task]    // not yet dispatched
	ready     fifo[*Task]    // the host's, not yet taken
	out       []*Task        // taken by the host, or with a goroutine
	spare     *Task
	backlog   int // bytes of parts not yet answered
	room      chan struct{}

	wake   chan struct{} // closed when a task is ready; nil if nobody waits
	queue  *Queue
	tag    any
	queued bool

	cancelled  *fault.Error // why, if the run was cancelled, closed or out of time
	cancelling bool         // some tasks have yet to hear of that
	draining   bool         // it is being drained, alone or with its agent
	overdue    bool         // and its running tools are no longer awaited
	ending     bool         // the journal is to be closed
	rootErr    *fault.Error // for the root's span, which ends then
	done       bool
	result     *Result      // nil if the run was refused
	refusal    *fault.Error // why it could not start or go on
	failedTask uint64
	over       bool // TaskDone was handed out
	closed     bool
	shared     bool          // a goroutine, a timer or a queue has known the run, and may still
	stopped    chan struct{} // closed when a closed run has let go of the store; nil if nobody waits

	// Memory for what nearly every run and reply needs, so that they allocate nothing.
	scratch struct {
		outbox, ready, out [2]*Task
		input              machine.Input
		start              record.Start
		turn               machine.Turn
		tool               machine.ToolOutcome
		decision           port.Decision
	}
}

// spareRuns are runs to use again. A run is most of the garbage that a short one makes.
var spareRuns = sync.Pool{New: func() any { return new(Run) }}

// Recycle may follow Close, when nothing will use the run or its tasks again. Its Result stays valid.
func (r *Run) Recycle() {
	if !r.shared && r.done && !r.listing.known {
		spare := r.spare
		*r = Run{}
		r.spare = spare
		spareRuns.Put(r)
	}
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
		r.refusal = fault.New(fault.Internal, "panic: %v", value)
		for _, t := range r.out {
			r.notifyCancel(t)
			t.givenUp = true
		}
		if r.commits != nil && r.commits.lease != nil {
			lease := r.commits.lease
			fault.Go(func() { _ = lease.Release(context.Background()) }, nil) // if this fails, the lease runs out
		}
		r.finish(nil)
		r.leave()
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

// share notes that something else will refer to the run. Only the first call writes, and that one holds the lock.
func (r *Run) share() {
	if !r.shared {
		r.shared = true
	}
}

// after calls then under the lock, unless the run is done by that time.
func (r *Run) after(wait time.Duration, then func()) *time.Timer {
	r.share()
	return time.AfterFunc(wait, func() {
		_ = fault.Guard(func() { // unlock has ended the run
			r.locked(func() {
				if !r.done {
					then()
				}
			})
		})
	})
}

// Limits gives the bounds on the JSON that the run takes.
func (r *Run) Limits() jsontext.Limits { return r.plan.Agent.JSON }

// Cancel fails the run with AGENT_CANCELLED. Running tools are told, and their results awaited.
func (r *Run) Cancel() { r.cancel(fault.New(fault.Cancelled, "the run was cancelled")) }

func (r *Run) cancel(err *fault.Error) {
	r.locked(func() {
		if !r.done {
			r.stop(err)
			r.step(&machine.Input{Kind: machine.Cancel, Data: &machine.Cancellation{Err: err}})
		}
	})
}

// abort ends the run for this process alone. Nothing more is stored, so the journal stays as a crash would leave it.
func (r *Run) abort(err *fault.Error) {
	r.stop(err)
	r.closeJournal()
	r.step(&machine.Input{Kind: machine.Abort, Err: err})
}

// refuse ends a run that could not start or go on, with no event and no result.
func (r *Run) refuse(err *fault.Error) {
	if !r.done {
		r.refusal, r.stepper, r.ending = err, nil, true
	}
	if r.commits != nil {
		r.commits.held = nil
	}
	r.closeJournal()
	for scope := range r.scopes {
		r.endScope(scope, err)
	}
}

// Result gives the outcome of a run that is over. The result is nil if the run never started. failedTask is the
// task whose failure ended it, or 0.
func (r *Run) Result() (result *Result, failedTask uint64, err *fault.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.done:
		return nil, 0, fault.New(fault.InvalidArgument, "the run is not over")
	case r.result == nil:
		return nil, 0, r.refusal
	}
	return r.result, r.failedTask, r.result.Err
}

// Wait takes the run to its end and closes it. read, which may be nil, gets the stream; an error from it cancels
// the run, as the end of ctx does. Tasks start before Wait does, so their context is that of the options.
func (r *Run) Wait(ctx context.Context, read func(*port.Part) error) (*Result, error) {
	defer r.Close()
	defer context.AfterFunc(ctx, func() { r.cancel(ended(ctx)) })()
	for t := r.Next(-1); t != nil && t.Kind != machine.Done; t = r.Next(-1) {
		var answer Answer
		if !t.isNotice() {
			answer.Err = port.ErrUnperformed()
		} else if t.Kind == machine.SendPart && read != nil && read(t.Part) != nil {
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
// it can be resumed, unless the store is slow to answer. If the agent ends with it, Close waits for that too.
func (r *Run) Close() {
	var owner Owner
	var stopped chan struct{}
	r.locked(func() {
		if owner, r.owner, r.closed = r.owner, nil, true; r.done {
			return
		}
		if r.commits != nil && r.stopped == nil {
			r.stopped = make(chan struct{})
		}
		stopped = r.stopped
		r.abort(fault.New(fault.Cancelled, "the run was closed"))
	})
	if stopped != nil {
		<-stopped
	}
	if owner != nil {
		owner.Release()
	}
}

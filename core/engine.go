package core

import (
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// engine is a whole run as a state machine: the root machine and its subagents, with one journal, one order of
// events and one series of tasks. It does no I/O and starts no goroutine. advance fills the outbox, and answer
// takes what the world said.
type engine struct {
	root    machine
	options *Options
	streams Streams
	tracer  Tracer
	clock   clock

	log    *log          // nil for a run that is not stored
	replay *replay       // nil unless a journal stands in for models and tools
	single *wire.Request // nil unless the run is this one model call

	lastID uint64
	outbox fifo[*Task]
	spare  *Task

	notices    fifo[notice]
	delivering bool
	muted      bool // nobody is left to hear events or read parts

	opening   bool // the store is being read, so the machine cannot move yet
	halts     bool // a machine was halted since the runner last looked
	paused    bool
	cancelled bool
	ending    bool         // the last event is on its way
	trouble   *fault.Error // what went wrong outside the journal: the store, or the last event
	done      bool

	question Action // reused for instant policies
}

// clock calls back later, as an answer would.
type clock interface {
	after(wait time.Duration, then func()) *time.Timer
}

func (e *engine) after(wait time.Duration, then func()) *time.Timer { return e.clock.after(wait, then) }

// issue makes a task. In a stored run it is held back until the records before it are committed.
func (e *engine) issue(kind TaskKind, m *machine, target any) *Task {
	t := e.newTask(kind, m, target)
	if e.log != nil && e.log.dirty() {
		e.log.held = append(e.log.held, t)
	} else {
		e.outbox.push(t)
	}
	return t
}

func (e *engine) newTask(kind TaskKind, m *machine, target any) *Task {
	t := e.spare
	if e.spare = nil; t == nil {
		t = new(Task)
	}
	e.lastID++
	t.ID, t.Kind, t.m, t.target = e.lastID, kind, m, target
	t.Host, _ = target.(Host)
	return t
}

// recycle takes back a task that nothing refers to any more.
func (e *engine) recycle(t *Task) {
	*t = Task{}
	e.spare = t
}

// advance makes every move that needs no further answer.
func (e *engine) advance() {
	for !e.opening && !e.done && e.move() {
	}
	if e.log != nil && !e.opening {
		e.log.commit()
	}
}

func (e *engine) move() bool {
	root := &e.root
	switch {
	case e.delivering || e.log != nil && e.log.writing:
		return false
	case e.notices.len() > 0:
		e.deliver()
		return true
	case root.ended || e.paused || !root.started:
		return e.finish()
	case e.single != nil && root.steps > 0 && root.failure == nil && !root.overBudget(0):
		e.endSingle()
		return true
	case root.step():
		return true
	case root.parked && root.failure == nil:
		e.paused = true
		root.record(&journal.Record{Kind: journal.Pause})
		return true
	}
	return false
}

// finish sees the last commit through, then the last event.
func (e *engine) finish() bool {
	if e.log != nil && (e.log.dirty() || e.log.letGo()) {
		return false
	}
	if e.ending {
		e.done = true
		return true
	}
	e.ending = true
	root := &e.root
	root.rest()
	switch {
	case e.paused && e.trouble == nil:
		root.emit(eventPaused, wire.Open(nil).Raw("pending", pendingJSON(root.allPending())).JSON())
	case root.started:
		root.announceEnd(e.failure())
	}
	return true
}

func (e *engine) failure() *fault.Error {
	if e.trouble != nil {
		return e.trouble
	}
	if e.paused {
		return nil
	}
	return e.root.failure
}

// abort ends the run for this process alone. Nothing more is stored, so the journal stays as a crash would leave it.
func (e *engine) abort(err *fault.Error) {
	if e.trouble == nil {
		e.trouble = err
	}
	if e.log != nil {
		e.log.abandon()
	}
	e.root.halt(err)
}

// refuse ends a run that could not start or go on, with no event and no result.
func (e *engine) refuse(err *fault.Error) {
	e.muted = true
	e.abort(err)
	e.root.started = false
}

// answer takes the answer to a task.
func (e *engine) answer(t *Task, a *Answer) {
	m := t.m
	switch t.Kind {
	case TaskPart, TaskCancel:
		return
	case TaskEvent:
		e.delivered(t, a.Err)
		return
	case TaskTool:
		m.out--
		m.toolAnswered(t, a)
		return
	}
	if m != nil {
		m.out--
		m.busy = false
	}
	switch t.Kind {
	case TaskModel:
		m.modelAnswered(t, a)
	case TaskPolicy:
		m.hear(t.ID, a.Decision, a.Err)
	case TaskApproval:
		m.approvalAnswered(t, a)
	case TaskRepair:
		m.repairAnswered(t, a)
	case taskJob:
		t.job.done(a.Err)
	}
}

// unstarted takes back a task of a halted machine that nobody has seen.
func (e *engine) unstarted(t *Task) {
	m := t.m
	if t.Kind != TaskTool {
		e.answer(t, &Answer{Err: m.failure})
		return
	}
	m.out--
	result := errorResult(t.call.ID, "the call did not run: the run ended with "+m.failure.Code)
	m.land(t.call, result, m.failure)
	if t.span != nil {
		m.endToolSpan(t.span, result, m.failure)
	}
}

// endSingle ends a run of one model call with the response as its output.
func (e *engine) endSingle() {
	root := &e.root
	response := wire.Response{Message: root.added[len(root.added)-1].Message, Usage: root.usage, FinishReason: root.finish}
	if root.unsettled > 0 { // the calls are the caller's to run, and a session holds none without its result
		root.unsettled, root.added = 0, root.added[:len(root.added)-1]
	}
	root.conclude(&journal.Record{Kind: journal.End, Text: string(response.AppendJSON(nil))})
}

func pendingJSON(pending []Pending) wire.JSON {
	return wire.JSON(wire.AppendList(nil, pending, Pending.AppendJSON))
}

package core

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// machine is the loop of one agent in a run: the root's, or a subagent's. It does no I/O. Each call of step makes
// one move, which records a fact, raises an event or hands out a task.
type machine struct {
	state
	e         *engine
	parent    *machine
	path      string
	depth     int
	id        string
	memoryKey string // what a store adds to the session's id to keep a subagent's memory apart
	session   wire.SessionRef
	base      []*wire.Entry // the history before the prompt

	// What governs it; a subagent's includes its parent's.
	plan          *plan
	terms         *terms
	models        []Model
	policies      []Policy
	approver      Approver
	approverDepth int
	above         int // how many of the policies belong to agents above the approver's
	sinks         []listener
	events        events
	view          *prompt.View
	tools         *toolset // nil until the sources have been asked

	// Where it stands in this process. None of this outlives a pause.
	prepared     bool
	busy         bool // a task is out that everything else waits for
	out          int  // all its tasks that are out
	calling      int  // model calls that are out, those of subagents too
	halted       bool // those tasks are no longer wanted
	parked       bool // it can go no further without a verdict
	lent         bool
	remembered   bool
	failedBy     uint64
	partial      string
	poll         poll
	batch        batch
	window       prompt.Window
	sessionLimit int           // the context budget that an earlier run found
	outage       string        // what the model is told of tool sources that are down
	spent        time.Duration // before the last pause or crash
	streamed     int           // how much of added was sent as updates
	attempt      attempt
	deadline     *time.Timer
	due          time.Time // when that fires
	span         Span
}

// govern puts the machine under a plan, and under its parent's.
func (m *machine) govern(p *plan) {
	m.plan, m.terms, m.models, m.view = p, p.terms, p.models, p.view
	m.policies, m.approver, m.sinks, m.events = p.Policies, p.Approver, p.sinks, p.events
	m.approverDepth = m.depth
	if len(p.Sources) == 0 && p.checked.Load() || m.e.replay != nil {
		m.tools = p.tools
	}
	if parent := m.parent; parent != nil {
		m.policies, m.sinks = slices.Concat(parent.policies, m.policies), slices.Concat(m.sinks, parent.sinks)
		m.events, m.view = m.events|parent.events, m.view.Under(parent.view)
		// A child's own approver must not answer for its parent's rules.
		if m.above = len(parent.policies); parent.approver != nil {
			m.approver, m.above, m.approverDepth = parent.approver, parent.above, parent.approverDepth
		}
	}
}

// record adds a fact to the state and, in a stored run, to the journal.
func (m *machine) record(r *journal.Record) {
	m.apply(r)
	if m.e.log != nil {
		m.e.log.add(m, r)
	}
	if m.e.streams&streamUpdates != 0 {
		for ; m.streamed < len(m.added); m.streamed++ {
			m.part(wire.StreamUpdates, "message", m.added[m.streamed].JSON())
		}
	}
}

// step makes one move, and reports whether it did.
func (m *machine) step() bool {
	if m.ended {
		return false
	}
	if m.failure == nil && m.overBudget(0) {
		m.failure = fault.New(fault.MaxTokens, "the run used %d tokens; its limit is %d", m.tokens(), m.terms.maxTokens)
	}
	switch {
	case m.failure != nil:
		return m.windDown()
	case m.busy || m.parked:
		return false
	case !m.prepared:
		m.prepare()
	case m.unsettled > 0:
		return m.stepTurn()
	case m.answered:
		m.stepAnswer()
	default:
		m.stepModel()
	}
	return true
}

// begin starts the machine's clocks. elapsed is how long it ran before a pause or a crash.
func (m *machine) begin(elapsed time.Duration) {
	if m.e.replay != nil {
		return
	}
	m.span = m.startSpan(&SpanInfo{Kind: SpanRun, Name: m.plan.Name})
	if timeout := m.terms.timeout; timeout > 0 {
		m.due = m.plan.Now().Add(timeout - elapsed)
		m.deadline = m.e.after(timeout-elapsed, func() {
			m.halt(fault.New(fault.Timeout, "the run passed its deadline of %v", timeout))
		})
	}
}

// rest stops what begin started.
func (m *machine) rest() {
	if m.deadline != nil {
		m.deadline.Stop()
	}
	if m.span != nil {
		m.span.End(&SpanOutcome{Err: m.hidden(m.failure), Usage: m.usage, FinishReason: m.finish})
		m.span = nil
	}
}

// ask hands out a task that the machine waits for.
func (m *machine) ask(kind TaskKind, target any) *Task {
	m.busy = true
	m.out++
	return m.e.issue(kind, m, target)
}

// fail makes the machine end with err, once its tasks are back. The first failure stands.
func (m *machine) fail(err *fault.Error) {
	if m.failure == nil && !m.ended {
		m.failure = err
	}
}

// failBy is fail for the failure of a task.
func (m *machine) failBy(task uint64, err *fault.Error) {
	if m.failure == nil && !m.ended {
		m.failure, m.failedBy = err, task
	}
}

// halt is fail, and also calls off the tasks that are out.
func (m *machine) halt(err *fault.Error) {
	if m.ended {
		return
	}
	m.fail(err)
	m.halted, m.e.halts = true, true
	m.walk(func(_ *machine, c *call) {
		if c.child != nil {
			c.child.fail(err)
			c.child.halted = true
		}
	})
}

// windDown ends a failed machine: its subagents first, and only when no task is out.
func (m *machine) windDown() bool {
	moved, waiting := false, m.out > 0
	calls := m.open()
	for i := range calls {
		c := &calls[i]
		if c.child == nil || c.child.plan == nil {
			continue
		}
		if c.child.failure == nil && !c.child.ended {
			c.child.halt(fault.New(fault.Cancelled, "the parent run failed"))
		}
		if m.stepChild(c) {
			moved = true
		} else {
			waiting = true
		}
	}
	if moved || waiting {
		return moved
	}
	record := journal.Record{Kind: journal.End, Error: m.failure, Text: m.partial}
	if m.partial != "" {
		record.Message = &wire.Entry{Message: wire.Message{Role: wire.Assistant, Content: m.partial}}
	}
	m.conclude(&record)
	return true
}

// conclude records the end. The root's ending event waits for the commit, so the engine raises that one.
func (m *machine) conclude(end *journal.Record) {
	m.record(end)
	if m.parent != nil {
		m.rest()
		m.announceEnd(m.failure)
	}
}

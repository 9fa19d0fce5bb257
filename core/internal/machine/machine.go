// Package machine is the agent loop as a state machine. Step takes an input and gives effects as plain data. The
// package has no I/O, goroutine, lock, timer or clock, and changes a run's state only by applying records.
package machine

import (
	"cmp"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Config describes one run.
type Config struct {
	Agent      *Agent
	State      *state.State // empty, or restored for a Resume
	RunID      string
	Origin     string // of a retry: the run whose idempotency keys its calls keep
	Session    wire.SessionRef
	History    []*wire.Entry // the session before the prompt
	Attributes wire.JSON
	Labels     []string // that the options add
	Streams    port.Streams
	Single     *wire.Request // unless nil, the run is this one model call

	Journaled  bool // records are given out as effects, and the run can pause
	Traced     bool // every scope's Begin and End are given out
	OpenTools  bool // ResolveTool is asked about a call that no tool takes
	Arbitrated bool // Arbitrate has the last word on every decision
}

// Machine is a whole run: the root's loop and those of its subagents, with one journal and one order of events.
type Machine struct {
	config  *Config
	root    loop
	effects []Effect
	blocked int // effects that block and are out
	events  []raised
	elapsed map[string]time.Duration // before the last pause or crash
	facts   *port.Facts              // of the session and the run; nil if no policy has any
	newSalt string

	paused  bool
	closing closing
	fatal   *fault.Error // what went wrong outside the journal: the store, or the last event
	outcome Outcome

	firstEffects [2]Effect // memory for a Step that gives few
}

// closing is how far a run that has ended or paused has come.
type closing int

const (
	running   closing = iota
	storing           // the last records are on their way to the store
	announced         // the last event is on its way to the sinks
	done
)

// Init makes a zero Machine that of a run. The config must not change afterwards.
func (m *Machine) Init(config *Config) {
	m.config, m.effects = config, m.firstEffects[:0]
	m.root.Agent, m.root.State, m.root.RunID, m.root.Session = config.Agent, config.State, config.RunID, config.Session
	m.root.name = config.Agent.Name
	m.root.init(m, nil)
}

// Root gives the scope of the run itself.
func (m *Machine) Root() *Scope { return &m.root.Scope }

// Step takes an input, and gives the effects that follow from it. The slice is valid until the next Step.
func (m *Machine) Step(in *Input) []Effect {
	m.effects = m.effects[:0]
	l := &m.root
	if in.To.Scope != nil {
		l = in.To.Scope.loop
	}
	if in.To.Blocks {
		m.blocked--
	}
	switch in.Kind {
	case Proceed:
		for m.blocked == 0 && m.move() {
		}
	case Start:
		l.begin()
		l.start(in.Data.(*record.Start))
	case Resume:
		m.resume(in.Data.(*Resumption))
	case Reply, Unstarted, Decline:
		l.answered(in)
	case Warn:
		l.warn(in.Data.(string))
	case Send:
		l.takeSent(in.Data.(*record.Sent))
	case Cancel:
		if !m.paused {
			l.cancel(in.Data.(*Cancellation))
		}
	case Abort:
		m.fatal = cmp.Or(m.fatal, fault.From(in.Err, fault.Store))
		l.cancel(&Cancellation{Err: m.fatal})
	}
	return m.effects
}

func (m *Machine) give(e Effect) {
	if m.effects = append(m.effects, e); e.Blocks {
		m.blocked++
	}
}

// move makes one move, and reports whether it did. No loop moves until the sinks have every event.
func (m *Machine) move() bool {
	switch root := &m.root; {
	case len(m.events) > 0:
		m.deliver()
	case root.State.Ended() || m.paused:
		return m.close()
	case root.move():
	case root.parked && root.failure == nil:
		m.paused = true
		commit(root, &record.Pause{})
	default:
		return false
	}
	return true
}

// close sees the last commit through, then the last event.
func (m *Machine) close() bool {
	root := &m.root
	switch m.closing {
	case running:
		if root.begun || m.config.Journaled {
			m.give(Effect{Kind: End, Scope: &root.Scope, Data: root.failure, Blocks: true})
		}
	case storing:
		if m.paused && m.fatal == nil {
			root.emit(eventPaused, wire.Open(nil).Raw("pending", port.PendingJSON(root.State.Pending(root.RunID, root.Session))).JSON())
		} else {
			root.announceEnd(cmp.Or(m.fatal, root.failure))
		}
	case announced:
		m.outcome = Outcome{State: root.State, Output: root.State.Output(), Err: m.fatal, FailedTask: root.failedTask, Paused: m.paused}
		if !m.paused {
			m.outcome.Err = cmp.Or(m.fatal, root.failure)
		}
		m.give(Effect{Kind: Done, Scope: &root.Scope, Data: &m.outcome})
	case done:
		return false
	}
	m.closing++
	return true
}

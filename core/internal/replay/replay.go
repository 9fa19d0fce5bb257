// Package replay is a second runner: it drives a machine with a journal's records as the answers. Only the policies
// are really asked, through the runner that it stands behind. The machine does not know of it.
package replay

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/ledger"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Replay is one pass through a stored run.
type Replay struct {
	config  machine.Config
	machine *machine.Machine
	journal index

	out       []machine.Effect // for the runner
	asked     int              // those of them that await a reply
	waiting   []machine.Effect // for their turn to be answered from the journal
	cancelled map[*machine.Scope]bool
	started   map[place]bool // the calls that this pass has started
	resumed   int            // the position up to which pauses have been gone through
	ids       int
	denied    map[place]bool // the calls that ran then, and would not now
	ledger    ledger.Ledger
	now       time.Time // of the last decision
	hooks     [port.Points][]any

	interrupted bool // by the caller
	report      report
}

// New starts the replay of verified records under the config's agent.
func New(config machine.Config, records []journal.Record) *Replay {
	r := &Replay{config: config, journal: newIndex(records), cancelled: map[*machine.Scope]bool{}, started: map[place]bool{}, denied: map[place]bool{}}
	r.hooks = r.journal.standInHooks()
	r.config.Agent, r.config.State = r.standInFor(config.Agent, map[*machine.Agent]*machine.Agent{}), new(state.State)
	if models := r.journal.models(); models != nil && (len(config.Agent.Models) == 0 || r.journal.namesModel()) {
		r.config.Agent.Models = models
	}
	r.report.listed = map[place]bool{}
	r.config.Journaled, r.config.OpenTools, r.config.Arbitrated = true, true, true
	r.restart(machine.Start, record.Read(&records[0]))
	r.send()
	return r
}

// restart makes a new machine for the state, as a new process would.
func (r *Replay) restart(kind machine.InputKind, data any) {
	r.machine = new(machine.Machine)
	r.machine.Init(&r.config)
	r.step(&machine.Input{Kind: kind, Data: data})
}

// fromJournal is the port of the parts that the journal stands in for.
type fromJournal struct{ real bool }

// standInFor gives an agent that asks for all that a journal may hold, and has no effect of its own.
func (r *Replay) standInFor(real *machine.Agent, made map[*machine.Agent]*machine.Agent) *machine.Agent {
	if made[real] != nil {
		return made[real]
	}
	a, tools := new(*real), slices.Clone(real.Tools.All)
	for i, t := range tools {
		if t.Child != nil {
			tools[i] = new(*t)
			tools[i].Child = r.standInFor(t.Child, made)
		}
	}
	a.Policies = slices.Clone(a.Policies)
	for i := range a.Policies { // so that other loops can move while a decision waits for its turn
		a.Policies[i].Instant = false
	}
	if len(a.Models) == 0 {
		a.Models = []machine.Model{{Provider: "callback", ID: "callback:", Price: asRecorded}}
	}
	a.Tools, a.ListsTools, a.HasSources = machine.NewToolset(tools, a.Settings.Selection, real.Tools.Search), false, false
	a.Sinks, a.Memory, a.Recalls, a.Hooks = nil, nil, true, r.hooks
	a.Approver, a.Repairer, made[real] = fromJournal{}, fromJournal{real.Repairer != nil}, a
	return a
}

// Step takes an input from the runner, and gives the effects that the journal does not answer.
func (r *Replay) Step(in *machine.Input) []machine.Effect {
	r.out = nil
	switch in.Kind {
	case machine.Reply, machine.Unstarted:
		r.asked--
	case machine.Cancel, machine.Abort:
		r.interrupted = true
	}
	for r.step(in); in.Kind == machine.Proceed && r.answerNext(); {
		r.step(in)
	}
	return r.out
}

func (r *Replay) step(in *machine.Input) {
	for _, e := range r.machine.Step(in) {
		switch e.Kind {
		case machine.SetTimer:
		case machine.Commit:
			r.observe(e.Scope, e.Data.(*record.Placed).Record)
		case machine.Charge:
			r.charge(e.Scope, e.Data.([]machine.Claim))
		case machine.Imply, machine.Derive:
			r.ask(e)
		case machine.CancelTasks:
			r.cancelled[e.Scope] = true
			r.out = append(r.out, e)
		default:
			if e.Kind != machine.End || e.Blocks {
				r.waiting = append(r.waiting, e)
			}
		}
	}
}

// ask passes an effect on to the runner.
func (r *Replay) ask(e machine.Effect) {
	r.asked++
	r.out = append(r.out, e)
}

// answerNext answers the waiting effect that the journal answers first, once no policy is being asked. Parallel calls
// and subagents then meet shared limits and each other's labels and failures as they did when the run was recorded.
func (r *Replay) answerNext() bool {
	i := slices.IndexFunc(r.waiting, func(e machine.Effect) bool { return e.Blocks || r.cancelled[e.Scope] || r.rank(e) < 0 })
	if i < 0 && (len(r.waiting) == 0 || r.asked > 0) {
		return false
	}
	if i < 0 {
		i = 0
		for j, e := range r.waiting {
			if r.rank(e) < r.rank(r.waiting[i]) {
				i = j
			}
		}
	}
	e, at := r.waiting[i], r.rank(r.waiting[i])
	r.waiting = slices.Delete(r.waiting, i, i+1)
	switch e.Kind {
	case machine.Done:
		return r.resumeOrReport(*e.Data.(*machine.Outcome))
	case machine.AskPolicy:
		action := e.Data.(*port.Action)
		action.Labels = wire.Union(action.Labels, e.Scope.State.Labels()) // some may have come while it waited
		r.ask(e)
		return true
	case machine.Refuse: // a recorded edit does not fit the tool as it is now
		r.cancel(nil, e.Data.(*fault.Error))
	default:
		in := r.answer(e)
		in.To = e
		if r.step(&in); e.Kind == machine.CallModel && e.Scope.Parent == nil {
			r.send()
		}
	}
	// Answers that stand side by side came during one commit, and nothing moved between them.
	if at >= 0 && slices.ContainsFunc(r.waiting, func(next machine.Effect) bool { return r.rank(next) == at+1 }) {
		return r.answerNext()
	}
	return true
}

func (r *Replay) cancel(scope *machine.Scope, err *fault.Error) {
	r.step(&machine.Input{Kind: machine.Cancel, To: machine.Effect{Scope: scope}, Data: &machine.Cancellation{Err: err}})
}

// resumeOrReport goes on from a pause with the verdicts that the recorded run was resumed with, if there are any.
// Otherwise it ends the replay, and reports false.
func (r *Replay) resumeOrReport(outcome machine.Outcome) bool {
	if outcome.Paused && !r.interrupted {
		if verdicts := r.nextVerdicts(); len(verdicts) > 0 {
			r.restart(machine.Resume, &machine.Resumption{Verdicts: verdicts})
			return true
		}
	}
	if !r.interrupted && outcome.FailedTask == 0 { // otherwise the replay itself has failed
		outcome = machine.Outcome{State: outcome.State, Output: r.finishReport(outcome)}
	}
	r.out = append(r.out, machine.Effect{Kind: machine.Done, Data: &outcome})
	return false
}

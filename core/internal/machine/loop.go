package machine

import (
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// loop is the loop of one agent in a run: the root's, or a subagent's. Each move records a fact, raises an event or
// asks for something. What must outlive the process is in its State; all that is here is lost at a pause.
type loop struct {
	Scope
	m      *Machine
	parent *loop
	path   string
	number int    // of the call that it answers
	name   string // of its agent, or else of its tool
	final  bool   // its answer is its parent's

	// What governs it, with what it inherits.
	sinks         []Sink
	events        Events
	approver      any
	approverDepth int
	tools         *Toolset // nil until its sources have been asked
	outage        string

	begun      bool // the runner was told, and must be told of the end
	listed     bool
	inherited  bool
	prepared   bool
	busy       bool // an effect is out that all else in this loop waits for
	out        int  // its effects that await a reply
	parked     bool // it can go no further without a verdict
	remembered bool
	updates    int // how many added messages the stream has had

	implied []string // by calls that were made under other label rules; nil until asked
	values  *prompt.Vault
	valued  int // how many added messages it has taken
	valid   *validAnswer

	failure    *fault.Error // it will end with this
	failedTask uint64

	window prompt.Window
	model  modelStep
	round  *policyRound // nil where nobody has a say
	turn   turn
}

// init puts the loop under its agent, and under its parent's.
func (l *loop) init(m *Machine, parent *loop) {
	a := l.Agent
	l.m, l.parent, l.loop = m, parent, l
	l.View, l.Policies, l.sinks, l.approver, l.approverDepth = a.View, a.Policies, a.Sinks, a.Approver, l.Depth
	if !a.HasSources {
		l.tools = a.Tools.under(a.Settings.Selection)
	}
	if parent != nil {
		l.View, l.Policies, l.sinks = l.View.Under(parent.View), slices.Concat(parent.Policies, l.Policies), slices.Concat(l.sinks, parent.sinks)
		if parent.approver != nil {
			l.approver, l.approverDepth = parent.approver, parent.approverDepth
		}
	}
	l.HooksResults = a.Hooks[port.OnResult] != nil || l.isScreened()
	l.Withholds, l.Restores = len(a.Hooks[port.OnOutput]) > 0 || l.isHeldAbove(), l.restoresOutput() || l.final && parent.Restores
	if len(l.Policies) > 0 || m.config.Arbitrated {
		l.round = new(policyRound)
	}
	for _, sink := range l.sinks {
		l.events |= sink.Events
	}
	if l.State != nil {
		l.failure, l.updates = l.State.Failure(), l.passedMessages()
	}
}

// isScreened reports whether the loop is a subagent whose answer must pass hooks as a result.
func (l *loop) isScreened() bool { return l.parent != nil && l.parent.HooksResults }

// commit applies a record and, in a stored run, gives out a copy for the journal. It is generic so that a record
// goes on the heap only then.
func commit[R any, P interface {
	*R
	record.Record
}](l *loop, r P) {
	if l.m.config.State.Apply(l.path, r); l.m.config.Journaled {
		l.m.give(Effect{Kind: Commit, Scope: &l.Scope, Data: &record.Placed{Path: l.path, Record: P(new(*r))}})
	}
	if l.streams(port.StreamUpdates) && l.State != nil {
		l.sendUpdates()
	}
}

func (l *loop) start(r *record.Start) {
	r.Hooks = len(l.Agent.Hooks[port.OnPrompt])
	if commit(l, r); l.parent != nil {
		l.State = l.parent.State.Call(l.number).Child
		l.sendUpdates()
	}
	l.emit(eventStarted, "")
}

// begin starts the loop's span and its timeout.
func (l *loop) begin() {
	if l.m.config.Traced {
		l.begun = true
		l.m.give(Effect{Kind: Begin, Scope: &l.Scope})
	}
	if timeout := l.Agent.Settings.Timeout; timeout > 0 {
		l.setTimer(timeout, Cancellation{Err: fault.New(fault.Timeout, "the run passed its deadline of %v", timeout)})
	}
}

func (l *loop) setTimer(timeout time.Duration, then Cancellation) {
	l.begun = true
	l.m.give(Effect{Kind: SetTimer, Scope: &l.Scope, Data: &Timer{timeout - l.m.elapsed[l.path], then}})
}

// move makes one move, and reports whether it did.
func (l *loop) move() bool {
	s := l.State
	if s.Ended() {
		return false
	}
	if l.overBudget(0) {
		l.fail(fault.New(fault.MaxTokens, "the run used %d tokens; its limit is %d", s.Tokens(), l.Agent.Settings.MaxTokens), 0)
	}
	switch {
	case l.failure != nil:
		return l.endFailed()
	case l.busy || l.parked:
		return false
	case !l.prepared:
		l.prepare()
	case l.m.config.Single != nil && s.Steps() > 0:
		response := wire.Response{Message: s.Added()[1].Message, Usage: s.Totals().Usage, FinishReason: s.FinishReason()}
		l.end(record.End{Output: string(response.AppendJSON(nil))})
	case len(s.Waiting()) > 0 && l.moveInbox():
	case s.OpenCalls() > 0:
		return l.moveTurn()
	case s.Final() != nil:
		l.takeFinal(s.Final())
	case s.Answered():
		l.moveAnswer()
	default:
		l.moveModel()
	}
	return true
}

// prepare gathers what the first request needs.
func (l *loop) prepare() {
	a := l.Agent
	recall := l.State.Recall()
	switch {
	case a.ListsTools && !l.listed:
		l.ask(Effect{Kind: ListTools, Blocks: a.ListsAtOnce})
	case l.tools.missing != "" && l.outage == "" && !l.m.config.OpenTools:
		l.fail(fault.New(fault.ToolNotFound, "the selection names %s, but there is no such tool", l.tools.missing), 0)
	case !l.inherited && l.hasUseForSession():
		l.inherited = l.inherit()
	case l.awaitsHook(port.OnPrompt):
		l.askHook(&port.HookCall{Point: port.OnPrompt, Text: state.PromptText(l.State.Added()[0])})
	case a.Recalls && recall == nil && l.State.Steps() == 0:
		l.ask(Effect{Kind: Recall, Port: a.Memory})
	default:
		l.openWindow()
	}
}

// openWindow ends the preparation.
func (l *loop) openWindow() {
	a, recall := l.Agent, l.State.Recall()
	l.prepared = true
	l.window.Source = prompt.Source{View: l.View, System: a.Settings.System, MaxTokens: a.ContextTokens, KeepRecent: a.KeepRecent, Summarize: a.Summarize}
	if l.window.History, l.window.Skills = l.history(), l.skills(); l.m.config.Single == nil {
		l.window.Instructions = l.tools.instructions
	}
	if l.window.Notes = prompt.Notes(l.outage); recall != nil && recall.Text != "" {
		l.window.Notes = slices.Insert(l.window.Notes, 0, &wire.Entry{Message: wire.Message{Role: wire.System, Content: recall.Text, Hidden: recall.Hidden}})
	}
	if limit := prompt.LastLimit(l.window.History); limit != nil && limit.Model == a.Models[0].PolicyName() && l.m.config.Single == nil {
		l.model.sessionLimit = limit.MaxTokens
	}
}

func (l *loop) takeListing(listing *Listing) {
	l.tools, l.outage, l.listed = listing.Tools.under(l.Agent.Settings.Selection), listing.Outage, true
	for _, text := range listing.Warnings {
		l.warn(text)
	}
}

// ask gives out an effect that the whole loop waits for.
func (l *loop) ask(e Effect) {
	l.busy, l.out, e.Scope = true, l.out+1, &l.Scope
	l.m.give(e)
}

// answered takes the reply to an effect.
func (l *loop) answered(in *Input) {
	switch kind := in.To.Kind; kind {
	case End:
		return
	case Emit:
		l.m.delivered(in)
		return
	default:
		l.out, l.busy = l.out-1, l.busy && (kind == CallTool || kind == CallHook && in.To.Call > 0)
	}
	if in.Kind == Unstarted {
		in.Err = l.failure
	}
	switch kind := in.To.Kind; {
	case kind == CallModel:
		l.modelAnswered(in)
	case kind == CallTool:
		l.toolAnswered(in)
	case kind == AskPolicy:
		l.policyAnswered(in)
	case kind == AskApprover:
		l.approverAnswered(in)
	case kind == AskRepairer:
		l.repairerAnswered(in)
	case kind == CallHook:
		l.hookAnswered(in)
	case kind == Reserve:
		l.reserved(in)
	case kind == Derive:
		p := l.turn.call(in.To.Call)
		if p.tracked == nil {
			p.tracked = new(tracked)
		}
		if p.tracked.facts, p.derived = in.Data.([]wire.Fact), true; in.Err != nil {
			l.warn(in.Err.Error())
		}
	case in.Err != nil:
		l.fail(fault.From(in.Err, fault.Internal), 0)
	case kind == Arbitrate:
		l.round.final = in.Data.(*record.Decision)
	case kind == ReadSums:
		l.round.sums = in.Data.([]wire.Amount)
	case kind == Imply:
		l.implied = append([]string{}, in.Data.([]string)...)
	case kind == OpenModel:
		l.choose(in.Data.(*Model), l.State.Steps()+1)
	case kind == NewID && in.To.Call == 0:
		l.m.newSalt = in.Data.(string)
	case kind == NewID:
		l.turn.call(in.To.Call).pendingID = in.Data.(string)
	case kind == ResolveTool:
		l.turn.resolve(in.To.Call, in.Data.(*Resolution))
	case kind == ListTools:
		l.takeListing(in.Data.(*Listing))
	case kind == Recall:
		commit(l, new(in.Data.(record.Recall)))
	}
}

// fail makes the loop end with err, once its effects are answered. The first failure stands.
func (l *loop) fail(err *fault.Error, task uint64) {
	if l.failure == nil && !l.State.Ended() {
		l.failure, l.failedTask = err, task
	}
}

// cancel is fail that also cancels the effects that are out, in the subagents too.
func (l *loop) cancel(c *Cancellation) {
	if l.State.Ended() {
		return
	}
	l.fail(c.Err, 0)
	l.m.give(Effect{Kind: CancelTasks, Scope: &l.Scope, Data: &Cancellation{l.failure, c.NoGrace}})
	for i := range l.turn.calls {
		if child := l.turn.calls[i].child; child != nil {
			child.cancel(c)
		}
	}
}

// endFailed ends a loop that has failed: its subagents first, and only when no effect is out.
func (l *loop) endFailed() bool {
	if slices.ContainsFunc(l.turn.running, l.settle) {
		return true
	}
	moved, waiting := false, l.out > 0
	for i := range l.turn.calls {
		child := l.turn.calls[i].child
		if child == nil {
			continue
		}
		if child.failure == nil {
			child.cancel(&Cancellation{Err: fault.New(fault.Cancelled, "the parent run failed")})
		}
		if l.moveChild(i + 1) {
			moved = true
		} else {
			waiting = true
		}
	}
	if moved || waiting {
		return moved
	}
	end := record.End{Error: l.failure}
	if text := l.model.partial; text != "" && !l.Withholds {
		end.Output, end.Message = l.Restore(text), &wire.Entry{Message: wire.Message{Role: wire.Assistant, Content: text}}
	}
	l.end(end)
	return true
}

// end records the end. The root's last event waits for the commit, so Machine.close raises that one.
func (l *loop) end(r record.End) {
	if commit(l, &r); l.parent != nil {
		l.stop()
		l.announceEnd(l.failure)
	}
}

// stop ends a subagent's span and timers.
func (l *loop) stop() {
	if l.begun {
		l.begun = false
		l.m.give(Effect{Kind: End, Scope: &l.Scope, Data: l.failure})
	}
}

package machine

import (
	"cmp"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/wire"
)

// turn is how far the calls of the open turn have come in this process. They are worked on in groups: one call, or
// a stretch of parallel calls. All of a group passes the gates before any of it runs, and the next group meets the
// gates only when this one has its results, so a policy always judges the world as the call will find it.
type turn struct {
	step       int
	calls      []progress
	groupStart int // the first call of the group
	groupEnd   int // the last call of the group
	gated      int // the last call that has been through the gates
	started    int // the last call that has been started, or cannot be
	running    []int
	parked     bool // a call of the group awaits a resume

	// What the calls of the group that have passed the policies will do when they start.
	expected  []string // labels
	held      map[port.Account]wire.Amount
	feeders   []*progress
	scanned   int   // the last call that feeders has been shown
	reserving []int // calls that count as running, and wait for their charges
}

// progress is how far one call has come.
type progress struct {
	tool       *Tool
	resolution *Resolution
	arguments  wire.JSON // as the schema read them, until the decision records them
	checked    bool      // the arguments satisfy the schema
	askedAbove int       // how many agents up the rule is that asks for approval
	pendingID  string    // drawn, and not yet recorded
	declined   bool      // by the approver
	announced  bool      // tool.call was raised
	refusal    *fault.Error
	limitedBy  *loop // whose call limit refused it
	child      *loop
	answerer   *loop // the child, once it has ended and its answer is held
	call       ToolCall

	decided, stale bool // in this process; and on what no longer holds
	launched, done bool
	hooking        bool     // a hook has its result
	derived        bool     // its facts are known
	tracked        *tracked // nil until a policy or a fact has a use for it
}

// tracked is what a call has to do with labels, facts and budgets.
type tracked struct {
	seen          []string // the labels that its decision read
	labels, feeds []string
	claims        []Claim
	facts         []wire.Fact
}

// untracked is never written.
var untracked tracked

func (p *progress) track() *tracked {
	if p.tracked == nil {
		return &untracked
	}
	return p.tracked
}

// admit notes what a call that was not denied will do when it starts.
func (t *turn) admit(p *progress, r *policyRound, d *record.Decision) {
	if p.tracked = nil; len(d.Labels)+len(r.tracked.Labels)+len(r.tracked.Feeds)+len(r.claims) > 0 {
		p.tracked = &tracked{seen: d.Labels, labels: r.tracked.Labels, feeds: r.tracked.Feeds}
		t.expected = wire.Union(t.expected, r.tracked.Labels)
		t.hold(p, r.claims, d.Sums)
	}
}

func (t *turn) call(number int) *progress { return &t.calls[number-1] }

func (t *turn) resolve(number int, r *Resolution) {
	p := t.call(number)
	p.resolution, p.tool, p.arguments = r, r.Tool, r.Arguments
	t.groupEnd = max(t.groupEnd, r.GroupEnd)
}

func (l *loop) openTurn() {
	t, count := &l.turn, l.State.OpenCalls()
	*t = turn{step: l.State.Steps(), calls: slices.Grow(t.calls[:0], count)[:count], running: t.running[:0]}
	clear(t.calls)
	for number := 1; number <= count; number++ {
		t.calls[number-1].tool = l.tools.find(l.State.ToolName(number))
	}
}

// moveTurn makes one move on the calls of the open turn.
func (l *loop) moveTurn() bool {
	t := &l.turn
	if t.step != l.State.Steps() {
		l.openTurn()
	}
	if t.started == t.groupEnd && len(t.running) == 0 && !t.parked {
		parallel := func(number int) bool {
			tool := t.call(number).tool
			return tool != nil && tool.Parallel && !tool.Final // only one can give the answer
		}
		t.groupStart, t.expected = t.groupEnd+1, nil
		for t.groupEnd++; t.groupEnd < len(t.calls) && parallel(t.groupEnd) && parallel(t.groupEnd+1); t.groupEnd++ {
		}
	}
	for ; t.gated < t.groupEnd; t.gated++ {
		switch l.gate(t.gated + 1) {
		case moved:
			return true
		case refused:
			p := t.call(t.gated + 1)
			l.recordError(new(l.State.Call(t.gated+1)), p.refusal.Message, p.refusal)
			if p.limitedBy != nil { // an ancestor must not take its own limit for a mere failure of its subagent
				p.limitedBy.fail(p.refusal, 0)
			}
			return true
		case parked:
			t.parked = true
		case waits:
			t.groupEnd = t.gated
			return true
		}
	}
	for ; t.started < t.groupEnd; t.started++ {
		c, p := l.State.Call(t.started+1), t.call(t.started+1)
		switch {
		case c.Result != nil || c.PendingID != "" || p.launched:
			continue
		case c.Outcome != nil: // it ran before a crash
			p.launched, t.running = true, append(t.running, c.Place.Number)
			continue
		case !l.hasRoom(p.tool):
		case l.outdated(&c, p):
			t.decideAgain(c.Place.Number)
			return true
		default:
			l.startCall(&c, p)
			return true
		}
		break
	}
	if t.reserving != nil {
		l.reserve()
		return true
	}
	for _, number := range t.running {
		if t.call(number).child != nil && l.moveChild(number) || l.settle(number) {
			return true
		}
	}
	return len(t.running) == 0 && (!t.parked || l.lookAhead())
}

// lookAhead takes the later calls through the gates without running them, so that one pause shows all that a
// person must decide. Then the loop is parked.
func (l *loop) lookAhead() bool {
	for t := &l.turn; t.gated < len(t.calls); t.gated++ {
		if d := l.State.Call(t.gated + 1).Decision; d.Effect == port.Deny && (l.Agent.ReportToolErrors || d.Hint != "") {
			continue // its turn has not come, and by then the rules may be others
		}
		if passage := l.gate(t.gated + 1); passage == moved {
			return true
		} else if passage == refused || passage == waits {
			break
		}
	}
	l.parked = true
	return true
}

func (l *loop) hasRoom(tool *Tool) bool {
	running, same := l.turn.running, 0
	if tool.MaxConcurrent <= 0 {
		return len(running) < l.Agent.MaxParallelTools
	}
	for _, number := range running {
		if l.turn.call(number).tool == tool {
			same++
		}
	}
	return len(running) < l.Agent.MaxParallelTools && same < tool.MaxConcurrent
}

// startCall announces a call that has passed the gates, and at the next move starts it.
func (l *loop) startCall(c *state.Call, p *progress) {
	if c.Child == nil && !p.announced && l.wants(eventToolCall) {
		p.announced = true
		l.emit(eventToolCall, callData(c.Name, c.Arguments).JSON())
		return
	}
	l.turn.started++
	p.launched, l.turn.running = true, append(l.turn.running, c.Place.Number)
	if len(p.track().claims) > 0 {
		l.turn.reserving = append(l.turn.reserving, c.Place.Number)
		return
	}
	if c.Child == nil {
		var intent record.Intent
		l.fillIntent(&intent, c, p)
		commit(l, &intent)
	}
	l.launch(c, p)
}

func (l *loop) fillIntent(intent *record.Intent, c *state.Call, p *progress) {
	if intent.Call, intent.Name, intent.Arguments = c.Place, c.Name, c.Arguments; p.tracked != nil {
		intent.Labels = p.tracked.labels
	}
	if l.m.config.Journaled {
		intent.Key = string(l.AppendKey(nil, c.Place))
	}
}

// launch gives out a call whose intent is recorded.
func (l *loop) launch(c *state.Call, p *progress) {
	if c.Child == nil && l.streams(port.StreamTasks) {
		l.send(wire.StreamTasks, "tool.started", callData(c.Name, c.Arguments).String("id", c.ID).JSON())
	}
	switch timeout := cmp.Or(p.tool.Timeout, l.Agent.ToolTimeout); {
	case l.failure != nil: // while its charges were being stored
		l.finishUnstarted(c)
	case p.tool.Child != nil:
		l.startChild(c, timeout)
	default:
		p.call = ToolCall{c.ToolCall, c.Place, p.tool.Parallel, timeout}
		l.out++
		l.m.give(Effect{Kind: CallTool, Scope: &l.Scope, Port: p.tool.Port, Call: c.Place.Number, Data: &p.call})
	}
}

func (l *loop) finishUnstarted(c *state.Call) {
	l.finishCall(c, &record.Result{Message: state.NoResult(c.ID, false, l.failure), Fatal: l.failure})
}

func (l *loop) toolAnswered(in *Input) {
	c := l.State.Call(in.To.Call)
	switch outcome, _ := in.Data.(*ToolOutcome); {
	case in.Kind == Unstarted:
		l.finishUnstarted(&c)
	case in.Kind == Decline: // it is left to a resume
		l.turn.leave(in.To.Call)
		commit(l, &record.Intent{Call: c.Place, Name: c.Name, Arguments: c.Arguments, Dropped: true})
	case in.Err != nil:
		l.failCall(&c, fault.From(in.Err, fault.Tool), in.Task)
	case outcome.Fatal != nil:
		l.finishCall(&c, &record.Result{Message: port.ResultMessage(c.ID, outcome.Result), Fatal: outcome.Fatal})
	default:
		l.takeResult(&c, l.turn.call(in.To.Call), port.ResultMessage(c.ID, outcome.Result))
	}
}

// FailureResult gives what a model is told of a call's failure. The message may hold a password, and every later run
// would show the model this history.
func FailureResult(failure *fault.Error) port.ToolResult {
	return port.ErrorResult(cmp.Or(failure.ForModel, "the call failed with "+failure.Code+", and may have had effects"))
}

// TimedOut is the failure of a call that took too long.
func TimedOut(timeout time.Duration) *fault.Error {
	err := fault.New(fault.ToolTimeout, "it gave no result within %v", timeout)
	err.ForModel = err.Message + ", and may have had effects"
	return err
}

// failCall ends a call that was started and failed: the model is told, or the run ends.
func (l *loop) failCall(c *state.Call, failure *fault.Error, task uint64) {
	r := &record.Result{Message: port.ResultMessage(c.ID, FailureResult(failure))}
	if l.Agent.ReportToolErrors && l.failure == nil {
		r.Reported = failure.Error()
		l.warn(r.Reported)
	} else {
		l.fail(failure, task)
		r.Fatal = l.failure
	}
	l.finishCall(c, r)
}

// finishCall ends a call that was started.
func (l *loop) finishCall(c *state.Call, r *record.Result) {
	l.turn.leave(c.Place.Number)
	if l.turn.call(c.Place.Number).child = nil; l.streams(port.StreamTasks) {
		l.send(wire.StreamTasks, "tool.finished", resultData(c, l.markFinal(c.Place.Number, r)))
	}
	l.recordResult(c, r)
}

func (t *turn) leave(number int) {
	if i := slices.Index(t.running, number); i >= 0 {
		t.running = slices.Delete(t.running, i, i+1)
	}
}

func (l *loop) recordError(c *state.Call, message string, fatal *fault.Error) {
	l.recordResult(c, &record.Result{Message: port.ResultMessage(c.ID, port.ErrorResult(message)), Fatal: fatal})
}

// recordResult gives a call its result, whether it ran or not.
func (l *loop) recordResult(c *state.Call, r *record.Result) {
	if r.Call, r.Name = c.Place, c.Name; c.Edits > 0 {
		r.Message.EditedArguments = c.Arguments
	}
	if len(l.View.Restores) > 0 {
		l.hideRestored(c.Place.Number, r.Message)
	}
	p := l.turn.call(c.Place.Number)
	if p.done = true; !p.launched && p.tracked != nil {
		l.turn.expect()
		l.turn.release(p)
	}
	l.fail(r.Fatal, 0)
	shown := l.markFinal(c.Place.Number, r)
	if commit(l, r); l.wants(eventToolResult) {
		l.emit(eventToolResult, resultData(c, shown))
	}
	l.sendState()
}

func callData(name string, arguments wire.JSON) wire.Object {
	return wire.Open(make([]byte, 0, len(name)+len(arguments)+32)).String("name", name).Raw("arguments", arguments)
}

func resultData(c *state.Call, result *wire.Entry) wire.JSON {
	return wire.Open(nil).String("id", c.ID).String("name", c.Name).Raw("result", wire.JSON(result.Content)).
		Bool("isError", result.IsError).JSON()
}

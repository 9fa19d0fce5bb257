package machine

import (
	"cmp"
	"fmt"
	"math"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// modelStep is where a loop stands on the way to its next turn.
type modelStep struct {
	attempt
	call         ModelCall // the last
	begun        int       // the last step that it has set out on
	calling      int       // model calls that are out, those of subagents too
	lastModel    *Model    // who was sent the last request for a turn
	sessionLimit int       // the context budget that an earlier run found
	partial      string    // streamed text that was cut off
	found        *found    // nil without a tool search

	// What hooks chose last.
	chosen    []Model // with the fallbacks
	chosenFor int     // which step
	system    *wire.Entry
	tools     *Toolset
}

// attempt is where one request stands among the fallbacks.
type attempt struct {
	summarizes bool
	model      int
	allowed    bool         // by the policies
	claims     []Claim      // of the model that is allowed
	first      *fault.Error // the first failure
	firstTask  uint64
	overflowed bool // a model has found the request too long
}

// moveModel works towards the next model call: policy, context budget, call limit, call.
func (l *loop) moveModel() {
	s, settings := l.State, l.Agent.Settings
	if l.model.begun = s.Steps() + 1; s.Steps() >= settings.MaxSteps {
		l.fail(fault.New(fault.MaxSteps, "the model gave no answer in %d steps", settings.MaxSteps), 0)
		return
	}
	if l.awaitsHook(port.OnSystem) {
		l.askHook(&port.HookCall{Point: port.OnSystem, Text: l.systemText()})
		return
	}
	if (l.window.System != settings.System || s.Choice(s.Steps()+1) != nil) && !l.followChoice() {
		return
	}
	summary, _ := s.Summary()
	contextLimit, _ := s.ContextLimit()
	err := l.window.Fit(s.Working(), cmp.Or(contextLimit, l.model.sessionLimit))
	summarize := err == nil && l.window.NeedsSummary(summary)
	if err == nil && l.awaitsHook(port.OnStep) { // before a summary, which goes to the model that they choose
		call := &port.HookCall{Point: port.OnStep, Request: wire.Request{Messages: l.window.Peek(summary), Step: s.Steps() + 1}}
		l.offer(&call.Request)
		l.askHook(call)
		return
	}
	l.model.summarizes = summarize
	model := &l.candidates()[l.model.model]
	if !l.model.allowed && len(l.Policies) > 0 && !l.allowModel(model) {
		return
	}
	for a := l; a != nil && err == nil; a = a.parent {
		err = limit.Model(a.State.Totals().ModelCalls+a.model.calling, a.Agent.Settings.ModelCallLimit)
	}
	if err != nil {
		l.fail(fault.From(err, fault.Internal), 0)
		return
	}
	call := &l.model.call
	*call = ModelCall{Model: model, Metered: model.Price != nil || l.model.claims != nil}
	switch {
	case summarize:
		call.Request.Messages, call.Covers = l.window.SummaryRequest(summary)
	case l.m.config.Single != nil:
		call.Request = *l.m.config.Single
		call.Request.Messages, _ = l.window.Messages(nil)
	default:
		l.offer(&call.Request)
		call.Request.Sent = s.Joined()
		if call.Request.Messages, call.Kept = l.window.Messages(summary); l.model.lastModel != model {
			call.Kept, l.model.lastModel = 0, model
		}
	}
	call.Request.Step = s.Steps() + 1
	l.countCalling(+1)
	l.ask(Effect{Kind: CallModel, Port: model.Port, Data: call})
}

// offer gives a request for a turn its tools and its format.
func (l *loop) offer(request *wire.Request) {
	tools := l.tools
	if step := l.State.Steps() + 1; l.State.Choice(step) != nil {
		l.model.tools = cmp.Or(l.model.tools, tools).under(l.selection(step))
		tools = l.model.tools
	}
	if request.Tools, request.ResponseFormat = tools.offered, l.Agent.Settings.Format; l.State.Repairs() > 0 && request.ResponseFormat != nil && tools.offered != nil {
		request.ToolChoice = "none" // many servers enforce a schema only where no tool can be called
	}
	if tools.searches {
		request.Tools = l.offerFound(tools)
	}
}

func (l *loop) candidates() []Model {
	switch {
	case l.model.summarizes && l.Agent.Summarizer != nil:
		return l.Agent.Summarizer
	case l.model.chosenFor == l.State.Steps()+1:
		return l.model.chosen
	}
	return l.Agent.Models
}

// countCalling keeps subagents that call models at the same time within a limit that they share.
func (l *loop) countCalling(change int) {
	for ; l != nil; l = l.parent {
		l.model.calling += change
	}
}

func (l *loop) modelAnswered(in *Input) {
	l.countCalling(-1)
	turn, _ := in.Data.(*Turn)
	if turn == nil {
		turn = new(Turn)
	}
	err, u, root := fault.From(in.Err, fault.Model), turn.Usage, l.m.root.State
	if room := math.MaxInt64 - root.Tokens(); u.OutputTokens > room || u.InputTokens > room-u.OutputTokens ||
		u.CachedTokens > math.MaxInt64-root.Totals().Usage.CachedTokens {
		turn.Usage, err = wire.Usage{}, fault.New(fault.InvalidUsage, "the usage that the model reported overflows the run's total")
	}
	if turn.Truncated && err == nil {
		if turn.ContextLimit = l.shrink(); turn.ContextLimit == 0 {
			l.warn("the server has cut the request or the reply to its context size, and the request cannot be made shorter")
		}
	}
	if err == nil && turn.ContextLimit == 0 {
		l.takeTurn(turn)
		l.model.attempt = attempt{}
		return
	}
	step := l.State.Steps() + 1
	if turn.Usage != (wire.Usage{}) {
		spent := record.Spent{Step: step, Cost: record.Cost{Model: l.model.call.Model.ID, Usage: turn.Usage}}
		l.charge(&spent.Cost)
		commit(l, &spent)
	}
	if l.failure != nil {
		if l.model.call.Covers == 0 {
			l.model.partial = turn.Text
		}
		return
	}
	if turn.Sent {
		l.discard(step)
	}
	if turn.ContextLimit > 0 {
		l.overflow(turn.ContextLimit)
	} else {
		l.fallBack(err, in.Task)
	}
}

// fallBack moves on from a model that has failed. If none is left, the run fails with the first failure.
func (l *loop) fallBack(err *fault.Error, task uint64) {
	a := &l.model.attempt
	if a.first == nil {
		a.first, a.firstTask = err, task
	}
	a.overflowed = a.overflowed || err.Code == fault.ModelContextOverflow
	switch ownSummarizer := a.summarizes && l.Agent.Summarizer != nil && a.model == 0; {
	case err.Code == fault.InvalidUsage:
		l.fail(a.first, a.firstTask)
	case !ownSummarizer && l.nextModel():
		l.warn("the model failed, and the next is tried: " + err.Error())
	default:
		l.giveUp(a.first, a.firstTask)
	}
}

// giveWay moves on from a model that is denied. If none is left, the run fails with the denial.
func (l *loop) giveWay(denial *fault.Error) {
	if first := l.model.first; first != nil {
		denial.Message += "; the model before it failed with " + first.Error()
	}
	if !l.nextModel() {
		l.giveUp(denial, 0)
	}
}

// nextModel moves on to the next model, and reports whether there is one.
func (l *loop) nextModel() bool {
	a := &l.model.attempt
	if a.model+1 == len(l.candidates()) {
		return false
	}
	a.model, a.allowed = a.model+1, false // a policy may allow one model and not another
	return true
}

// giveUp shortens a request that was too long, and otherwise fails. The fallbacks came first, as one with a larger
// context loses nothing.
func (l *loop) giveUp(err *fault.Error, task uint64) {
	if l.model.overflowed {
		if limit := l.shrink(); limit > 0 {
			l.overflow(limit)
			return
		}
	}
	l.fail(err, task)
}

// shrink gives the context budget to try after an overflow, or 0. The request of a single call is its caller's.
func (l *loop) shrink() int {
	if l.m.config.Single != nil || l.failure != nil {
		return 0
	}
	summary, _ := l.State.Summary()
	_, again := l.State.ContextLimit()
	return l.window.Shrink(l.State.Working(), summary, again)
}

// overflow starts the step again from the first model, under a smaller context budget.
func (l *loop) overflow(limit int) {
	l.model.attempt = attempt{}
	commit(l, &record.Overflow{Step: l.State.Steps() + 1, MaxTokens: limit})
	l.warn(fmt.Sprintf("the request was too long for the model, and is tried again within about %d tokens", limit))
}

// takeTurn records a summary or a turn.
func (l *loop) takeTurn(turn *Turn) {
	s, call, message := l.State, &l.model.call, turn.Message
	step, cost := s.Steps()+1, record.Cost{Model: call.Model.ID, Usage: turn.Usage, FinishReason: turn.FinishReason}
	if turn.UsageMissing {
		cost.Estimated = prompt.RequestTokens(&call.Request) + prompt.ReplyTokens(&message.Message)
	}
	if l.model.claims != nil {
		l.charge(&cost)
	}
	summary, newSummary := s.Summary()
	if call.Covers > 0 {
		text := cmp.Or(message.Text(), l.window.Summary(summary).Text)
		commit(l, &record.Summary{Step: step, Cost: cost, Summary: wire.Summary{Covers: call.Covers, Text: text}})
		return
	}
	message.PolicyState, message.Hidden, message.Synthetic, message.Final = nil, nil, false, false
	if message.Role, message.Summary, message.ContextLimit = wire.Assistant, nil, nil; newSummary {
		message.Summary = summary
	}
	if tokens, isNew := s.ContextLimit(); isNew {
		message.ContextLimit = &wire.ContextLimit{Model: l.Agent.Models[0].PolicyName(), MaxTokens: tokens}
	}
	for i := range message.ToolCalls {
		c := &message.ToolCalls[i]
		c.Name = cmp.Or(c.Name, "unnamed") // a history with a nameless call could not be read back
		var err *fault.Error
		if c.Arguments, err = state.ReadArguments(cmp.Or(c.Arguments, "{}"), l.Agent.JSON); err != nil {
			c.Arguments, c.Invalid = "{}", err.Message
		}
	}
	dropped := false
	for a := l; a != nil && !dropped; a = a.parent {
		dropped = a.overBudget(cost.Usage.InputTokens + cost.Usage.OutputTokens + cost.Estimated)
	}
	if l.Restores && len(message.ToolCalls) == 0 {
		message.Hidden = l.hiddenIn(message.Text())
	}
	held := l.Withholds && len(message.ToolCalls) == 0
	if (turn.Text == "" || l.Withholds) && !dropped && !held {
		if !turn.Sent {
			l.sendWhole(port.PartReasoning, message.Reasoning, step)
		}
		l.sendWhole(port.PartText, message.Text(), step)
	}
	answer := record.Answer{Step: step, Cost: cost, Name: call.Model.Name, Turn: message, Dropped: dropped, Held: held}
	if held {
		answer.Hooks = len(l.Agent.Hooks[port.OnOutput])
	}
	commit(l, &answer)
	if l.wants(eventModelResponse) {
		data := wire.Object(cost.Usage.AppendJSON(wire.Open(nil).Int("step", int64(step)).Key("usage")))
		l.emit(eventModelResponse, data.Text("finishReason", cost.FinishReason).String("model", cost.Model).JSON())
	}
	l.sendState()
}

func (l *loop) overBudget(more int64) bool {
	return l.Agent.Settings.MaxTokens > 0 && l.State.Tokens()+more > l.Agent.Settings.MaxTokens
}

package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// placeOf says where the answer to an effect stands.
func placeOf(e machine.Effect) place {
	switch s := e.Scope.State; {
	case e.Kind == machine.CallTool:
		return ofCall(journal.Result, s, e.Call)
	case e.Kind == machine.AskApprover:
		return ofCall(journal.Approval, s, e.Call)
	case e.Kind == machine.AskRepairer:
		return ofCall(journal.Repair, s, 0)
	case e.Data.(*machine.ModelCall).Covers > 0:
		return ofNextStep(journal.Summary, s)
	default:
		return ofNextStep(journal.Answer, s)
	}
}

// rank gives the position in the journal of an effect's answer, or else of its scope's end. It is -1 for an effect
// that need not wait for its turn.
func (r *Replay) rank(e machine.Effect) int {
	if e.Kind <= machine.Done || e.Kind == machine.CallHook || r.declines(e) {
		return -1
	}
	if e.Kind == machine.AskPolicy {
		return r.decisionRank(e)
	}
	if i := r.journal.next(ofCall(journal.Outcome, e.Scope.State, e.Call)); i >= 0 && e.Kind == machine.CallTool {
		return i
	}
	if i := r.journal.next(placeOf(e)); i >= 0 {
		return i
	}
	if i := r.journal.next(place{journal.End, e.Scope.State.Path(), 0, 0}); i >= 0 {
		return i
	}
	return math.MaxInt
}

// decisionRank gives the position of the last decision on an effect's action before the next pause, or -1.
func (r *Replay) decisionRank(e machine.Effect) int {
	action, rank := e.Data.(*port.Action), -1
	for _, i := range r.journal.positions[ofDecision(e)] {
		if d := &r.journal.records[i]; r.journal.pause[i] <= r.resumed && d.Arguments == action.Arguments && d.Model == action.Model {
			rank = i
		}
	}
	// A question may leave no record, as when a call turns out to wait for a fact. It must not hold up its turn's calls.
	turn := place{path: e.Scope.State.Path(), step: e.Scope.State.Steps()}
	intents := r.journal.intents[turn]
	for len(intents) > 0 && r.started[ofCall(journal.Intent, e.Scope.State, r.journal.records[intents[0]].Call)] {
		intents = intents[1:]
	}
	if r.journal.intents[turn] = intents; len(intents) > 0 && e.Call > 0 {
		return min(rank, intents[0])
	}
	return rank
}

// ofDecision gives the place of the decisions on the call or the model call that an effect is about.
func ofDecision(e machine.Effect) place {
	if e.Call == 0 {
		return ofNextStep(journal.Decision, e.Scope.State)
	}
	return ofCall(journal.Decision, e.Scope.State, e.Call)
}

// declines reports whether the recorded run had no approver or repairer to answer the effect.
func (r *Replay) declines(e machine.Effect) bool {
	switch s := e.Scope; e.Kind {
	case machine.AskRepairer:
		i := r.journal.next(placeOf(e))
		return i >= 0 && r.journal.records[i].Message != nil || i < 0 && !e.Port.(fromJournal).real
	case machine.AskApprover:
		i := r.journal.next(placeOf(e))
		if i < 0 { // a subagent may have waited in vain while its parent went on
			return s.Parent == nil || !s.Parent.Agent.ReportToolErrors || !endedExternally(r.journal.end(s.State))
		}
		asked := max(r.journal.next(ofCall(journal.Request, s.State, e.Call)), r.resumed)
		return r.journal.pause[i] > asked || r.journal.records[i].Depth > e.Data.(*machine.Question).Depth
	}
	return false
}

// nextVerdicts gives the first verdict on a pending call that follows a pause, with those that were given with it.
func (r *Replay) nextVerdicts() map[string]port.Verdict {
	ids := map[int]string{}
	r.config.State.Walk(func(owner *state.State, c state.Call) {
		if i := r.journal.next(ofCall(journal.Approval, owner, c.Place.Number)); i >= 0 && c.PendingID != "" && r.journal.pause[i] > r.resumed {
			ids[i] = c.PendingID
		}
	})
	if len(ids) == 0 {
		return nil
	}
	verdicts := map[string]port.Verdict{}
	for r.resumed = slices.Min(slices.Collect(maps.Keys(ids))); r.resumed < len(r.journal.records); r.resumed++ {
		recorded := &r.journal.records[r.resumed]
		if id, pending := ids[r.resumed]; pending {
			verdicts[id] = r.takeVerdict(place{journal.Approval, recorded.Path, recorded.Step, recorded.Call})
		} else if recorded.Kind != journal.Approval && recorded.Kind != journal.Resume {
			break
		}
	}
	r.resumed--
	return verdicts
}

func (r *Replay) takeVerdict(at place) port.Verdict {
	return record.Read(r.journal.take(at)).(*record.Approval).Verdict
}

// answer gives the journal's answer to an effect.
func (r *Replay) answer(e machine.Effect) machine.Input {
	s, in := e.Scope.State, machine.Input{Kind: machine.Reply}
	switch {
	case e.Kind == machine.End:
	case e.Kind == machine.Reserve:
		r.reserve(e)
		in.Data = true
	case r.cancelled[e.Scope]:
		in.Kind = machine.Unstarted
	case e.Kind == machine.ReadSums:
		in.Data = r.readSums(e)
	case e.Kind == machine.CallHook:
		in.Data = r.answerHook(e)
	case e.Kind == machine.NewID && e.Call == 0:
		in.Data = r.journal.salt()
	case e.Kind == machine.NewID:
		r.ids++
		in.Data = strconv.Itoa(r.ids)
	case e.Kind == machine.Recall:
		in.Data = *record.Read(cmp.Or(r.journal.last(place{journal.Recall, s.Path(), 0, 0}), &journal.Record{Kind: journal.Recall})).(*record.Recall)
	case e.Kind == machine.ResolveTool:
		in.Data = r.standInTool(e.Scope, e.Call)
	case e.Kind == machine.Arbitrate:
		in.Data = r.compare(s, e.Data.(record.Decision))
	case e.Kind == machine.CallModel:
		return r.answerModel(e)
	case r.declines(e):
		in.Kind = machine.Decline
	case r.journal.next(placeOf(e)) < 0:
		r.runOut(e.Scope, 0)
		in.Kind = machine.Unstarted
	case e.Kind == machine.CallTool:
		result := r.journal.last(placeOf(e))
		if r.journal.last(ofCall(journal.Intent, s, e.Call)) == nil {
			r.report.differ(s, s.Steps(), s.Call(e.Call).ToolCall, "the call is refused: "+result.Message.Content, "the call runs")
		}
		message := result.Message
		in.Data = &machine.ToolOutcome{
			Result: port.ToolResult{Content: wire.JSON(message.Content), Blocks: message.ContentBlocks, IsError: message.IsError}, Fatal: result.Error,
		}
	case e.Kind == machine.AskApprover:
		in.Data = new(r.takeVerdict(placeOf(e)))
	case e.Kind == machine.AskRepairer:
		in.Data = r.journal.take(placeOf(e)).Text
	}
	return in
}

func (r *Replay) answerModel(e machine.Effect) machine.Input {
	s, turn := e.Scope.State, new(machine.Turn)
	in, failed := machine.Input{Kind: machine.Reply, Data: turn}, fault.New(fault.Model, "it failed when the run was recorded")
	if i := r.journal.next(ofNextStep(journal.Overflow, s)); i >= 0 && i < r.rank(e) {
		in.Err, turn.ContextLimit = failed, r.journal.take(ofNextStep(journal.Overflow, s)).MaxTokens
		return in
	}
	if r.fellBack(e) {
		in.Err = failed
		return in
	}
	for spent := r.journal.take(ofNextStep(journal.Spent, s)); spent != nil; spent = r.journal.take(ofNextStep(journal.Spent, s)) {
		turn.Usage = turn.Usage.Plus(spent.Usage)
	}
	recorded := r.journal.take(placeOf(e))
	if recorded == nil {
		r.runOut(e.Scope, turn.Usage.InputTokens+turn.Usage.OutputTokens)
		in.Kind = machine.Unstarted
		return in
	}
	turn.Usage, turn.FinishReason, turn.UsageMissing = turn.Usage.Plus(recorded.Usage), recorded.FinishReason, recorded.Estimated > 0
	if price := e.Data.(*machine.ModelCall).Model.Price; price != nil && price != asRecorded && !turn.UsageMissing {
		turn.Usage.Cost = price.Of(turn.Usage)
	}
	if turn.Message = (&wire.Entry{Message: wire.Message{Content: recorded.Text}}); recorded.Message != nil {
		turn.Message = recorded.Message
	}
	return in
}

// fellBack reports whether the recorded step went on from the effect's model to one of its fallbacks.
func (r *Replay) fellBack(e machine.Effect) bool {
	s, call, models := e.Scope.State, e.Data.(*machine.ModelCall), e.Scope.Agent.Models
	last := cmp.Or(r.journal.last(ofNextStep(journal.Decision, s)), r.journal.last(ofNextStep(journal.Answer, s)))
	for len(models) > 1 && &models[0] != call.Model && s.Choice(s.Steps()+1) == nil {
		models = models[1:]
	}
	answered := func(m machine.Model) bool {
		return m.ID == last.Model || last.Model == "" && m.PolicyName() == last.Name
	}
	return last != nil && call.Covers == 0 && !answered(*call.Model) && slices.ContainsFunc(models[1:], answered)
}

// standInTool gives a tool for a call that the recorded run had one for, since a replay needs none of its own.
func (r *Replay) standInTool(scope *machine.Scope, number int) *machine.Resolution {
	s := scope.State
	result := r.journal.last(ofCall(journal.Result, s, number))
	resolution := &machine.Resolution{Tool: new(machine.Tool), GroupEnd: r.journal.groupEnd[ofCall(journal.Result, s, number)]}
	resolution.Tool.Final = result != nil && result.Final
	if decision := r.journal.last(ofCall(journal.Decision, s, number)); decision != nil {
		resolution.Tool.RequiresApproval, resolution.Tool.Risk = decision.ByTool, decision.Risk
		if s.Call(number).Edits == 0 { // as the schema read them
			resolution.Arguments = r.journal.records[r.journal.next(ofCall(journal.Decision, s, number))].Arguments
		}
	} else if result != nil && result.Error == nil { // by a schema that is not at hand
		resolution.Refusal = wire.JSON(result.Message.Content)
	} else if result != nil && result.Error.Code == fault.ToolNotFound {
		return new(machine.Resolution)
	}
	if start := r.journal.last(place{journal.Start, string(state.AppendPlace([]byte(s.Path()), s.Call(number).Place)), 0, 0}); start != nil {
		resolution.Tool.Sheds = start.Sheds
		resolution.Tool.Child = r.standInFor(&machine.Agent{ // it has nothing to refuse
			Name:     start.Name,
			Settings: &machine.Settings{MaxSteps: math.MaxInt}, View: &prompt.View{MaxResult: math.MaxInt}, Tools: new(machine.Toolset),
			ReportToolErrors: scope.Agent.ReportToolErrors, MaxParallelTools: math.MaxInt, MaxSubagentDepth: math.MaxInt, Plan: scope.Agent.Plan,
		}, map[*machine.Agent]*machine.Agent{})
	}
	return resolution
}

// runOut ends a scope that needs more than the journal has. spent is what its failed model calls used.
func (r *Replay) runOut(scope *machine.Scope, spent int64) {
	s, end, why := scope.State, r.journal.end(scope.State), fault.New(fault.Paused, "the journal ends here")
	switch limit := scope.Agent.Settings.MaxTokens; {
	case end == nil:
		r.report.exhausted, scope = true, nil
	case endedExternally(end), end.Error != nil && end.Error.Code == fault.MaxTokens && limit > 0 && s.Tokens()+spent > limit:
		why = end.Error
	default:
		r.report.differ(s, s.Steps()+1, wire.ToolCall{}, describeEnd(end.Text, end.Error), "the run goes on")
	}
	r.cancel(scope, why)
}

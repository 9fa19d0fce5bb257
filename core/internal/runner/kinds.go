package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/think"
	"github.com/libpraxo/libpraxo/core/wire"
)

// taskKind is how one kind of task is performed by Go code, and what the machine is given of its answer.
type taskKind struct {
	perform func(ctx context.Context, t *Task, stream port.Stream, a *Answer)
	data    func(a Answer) any // nil if the answer has no data, or reply reads it
}

// kinds has a row for each kind of task.
var kinds = map[machine.Kind]taskKind{
	machine.CallModel: {perform: func(ctx context.Context, t *Task, stream port.Stream, a *Answer) {
		response, err := t.effect.Port.(port.Model).Generate(ctx, &t.Request, stream)
		if a.Err = err; response != nil {
			a.Response = *response
			a.Response.Message.ToolCalls = slices.Clone(response.Message.ToolCalls) // a model may give the same response again
		} else if err == nil {
			a.Err = fault.New(fault.Model, "the model gave no response")
		}
	}},
	machine.CallTool: {perform: func(ctx context.Context, t *Task, stream port.Stream, a *Answer) {
		call := t.Call()
		call.User = (*toolUser)(stream.(*turnStream))
		call.IdempotencyKey = string(t.AppendKey(nil))
		a.Result, a.Err = t.effect.Port.(port.Invoker).Invoke(ctx, &call)
	}},
	machine.AskPolicy: {func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		a.Decision, a.Err = t.effect.Port.(port.Policy).Check(ctx, new(t.Action()))
	}, func(a Answer) any { return new(a.Decision) }},
	machine.AskApprover: {func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		a.Verdict = new(port.Verdict)
		*a.Verdict, a.Err = t.effect.Port.(port.Approver).Approve(ctx, new(t.Pending()))
	}, func(a Answer) any { return cmp.Or(a.Verdict, new(port.Verdict)) }},
	machine.Emit: {perform: func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		a.Err = t.effect.Port.(port.Sink).Emit(ctx, *t.Event)
	}},
	machine.AskRepairer: {func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		a.Text, a.Err = t.effect.Port.(port.Repairer).Repair(ctx, t.Repair)
	}, func(a Answer) any { return a.Text }},
	machine.CallHook: {perform: func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		a.Hook, a.Err = t.effect.Port.(port.Hook).Inspect(ctx, t.Hook)
	}},

	machine.ListTools: {perform: func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		a.data, a.Err = planOf(t.effect.Scope.Agent).listTools(ctx, t.options.MCPHeaders)
	}},
	machine.Recall: {perform: func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		s := t.effect.Scope
		records, err := t.effect.Port.(port.Memory).Search(ctx, s.Session.TenantID, memoryID(s), "", planOf(s.Agent).Recall)
		origin := prompt.OriginOf(records)
		a.data, a.Err = record.Recall{Text: prompt.Recall(records), Labels: origin.Labels, Hidden: origin.Hidden}, err
	}},
	machine.Remember: {perform: func(ctx context.Context, t *Task, _ port.Stream, a *Answer) {
		s := t.effect.Scope
		_, a.Err = t.effect.Port.(port.Memory).Put(ctx, s.Session.TenantID, memoryID(s), t.effect.Data.(wire.MemoryRecord))
	}},
	taskJob: {perform: func(ctx context.Context, t *Task, _ port.Stream, a *Answer) { a.Err = t.job.work(ctx) }},
}

// memoryID gives the session that a scope's memory is kept under. A store is shared, so there a subagent has a
// session of its own, behind a NUL that no caller's id can hold.
func memoryID(s *machine.Scope) string {
	if _, shared := s.Agent.Memory.(port.Store); shared {
		return s.Session.ID + s.Names
	}
	return s.Session.ID
}

// perform does a task whose port is Go code.
func perform(ctx context.Context, t *Task, stream port.Stream) (a *Answer) {
	a = new(Answer)
	defer fault.Recover(&a.Err)
	kinds[t.Kind].perform(ctx, t, stream, a)
	return a
}

// reply gives the machine the answer to a task.
func (r *Run) reply(t *Task, a *Answer) {
	if t.aside != nil {
		r.answerAside(t, *a)
		return
	}
	in := r.input(machine.Reply, &t.effect, cmp.Or(t.blamed, t.ID), a.Err, a.data)
	switch t.Kind {
	case machine.SendPart, TaskCancel:
		return
	case taskJob:
		t.job.done(a.Err)
		return
	case machine.CallModel:
		in.Data, in.Err = r.readTurn(t, a)
	case machine.CallTool:
		in.Data, in.Err = r.readResult(t, a)
	case machine.CallHook:
		in.Data, in.Err = readHook(t, a)
	case machine.Recall, machine.Remember:
		if a.Err != nil {
			failure := fault.Within(a.Err, fault.Store, "memory")
			if in.Err = failure; r.commits != nil && t.cancelled == nil { // a resume can try again
				r.abort(failure)
			}
		}
	default:
		if data := kinds[t.Kind].data; data != nil {
			in.Data = data(*a)
		}
		if a.Declined && t.Kind == machine.AskApprover {
			in.Kind = machine.Decline
		}
	}
	r.step(in)
}

// readResult checks a tool's result.
func (r *Run) readResult(t *Task, a *Answer) (*machine.ToolOutcome, error) {
	limits, result, err := t.effect.Scope.Agent.JSON, a.Result, a.Err
	if err == nil {
		result.Content = cmp.Or(result.Content, "null")
		if !a.Quoted || len(result.Content) > limits.MaxBytes() {
			err = limits.Check(string(result.Content))
		}
		if err != nil && fault.Code(err) == fault.JSONInvalid {
			// The tool has acted, so one broken character, as in a file's name, must not lose its result.
			result.Content = wire.JSON(jsontext.ToValidUnicode(string(result.Content)))
			err = limits.Check(string(result.Content))
		}
		if err != nil {
			err = fault.Wrap(err, fault.Tool, "its result")
		} else if len(result.Blocks) > 0 {
			result.Content, result.Blocks = media.Result(result.Content, result.Blocks)
		}
	}
	if err != nil {
		failure := fault.Within(err, fault.Tool, "tool %q", t.call.Name)
		r.endToolSpan(t, machine.FailureResult(failure), failure)
		return nil, failure
	}
	r.endToolSpan(t, result, nil)
	r.scratch.tool.Result = result
	return &r.scratch.tool, nil
}

// readTurn makes a model's response fit for the history, or estimates what a call that was cut off has cost.
func (r *Run) readTurn(t *Task, a *Answer) (*machine.Turn, error) {
	response, turn, err := &a.Response, &r.scratch.turn, a.Err
	*turn = machine.Turn{
		Usage: response.Usage, FinishReason: response.FinishReason, UsageMissing: response.UsageMissing, Truncated: response.Truncated,
		Text: string(t.deltas.text), Sent: t.deltas.sent,
	}
	if u := &turn.Usage; min(u.InputTokens, u.OutputTokens, u.CachedTokens, u.CacheWriteTokens, u.ReasoningTokens) < 0 || strings.HasPrefix(string(u.Cost), "-") {
		*u, err = wire.Usage{}, fault.New(fault.InvalidUsage, "the model reported negative usage")
	}
	if err != nil {
		if t.deltas.bytes > 0 && turn.Usage == (wire.Usage{}) { // the server charges for what it had begun
			turn.Usage = wire.Usage{InputTokens: prompt.RequestTokens(&t.Request), OutputTokens: int64(t.deltas.bytes/compact.BytesPerToken + 1), Estimated: true}
		}
		if turn.Usage != (wire.Usage{}) {
			price(t, &turn.Usage, &turn.Usage)
		}
		r.endModelSpan(t, turn, fault.From(err, fault.Model))
		return turn, err
	}
	message := new(wire.Entry)
	message.Message = response.Message
	if turn.Message = message; t.hosted && message.Content == "" && len(message.ContentBlocks) == 0 {
		message.Content = turn.Text
	}
	if response.Unparsed && message.Reasoning == "" {
		if reasoning, answer := think.Split(message.Content); answer != message.Content {
			r.discard(t) // a reader who has had the reasoning as text gets the turn again
			message.Reasoning, message.Content, turn.Text, turn.Sent = reasoning, answer, "", false
		}
	}
	if t.hosted && turn.Usage == (wire.Usage{}) && t.effect.Data.(*machine.ModelCall).Metered {
		turn.UsageMissing = true
	}
	if price(t, &turn.Usage, &turn.Usage); turn.UsageMissing && turn.Usage.Cost != "" { // or a silent server would cost nothing
		turn.Usage.Estimated = true
		price(t, &turn.Usage, new(turn.Usage.Plus(wire.Usage{InputTokens: prompt.RequestTokens(&t.Request), OutputTokens: prompt.ReplyTokens(&message.Message)})))
	}
	r.flushDeltas(t)
	nameCalls(message.ToolCalls, planOf(t.effect.Scope.Agent).NewID)
	r.endModelSpan(t, turn, nil)
	return turn, nil
}

// price gives a model call's usage the cost of so many tokens, if the model has a price.
func price(t *Task, usage, tokens *wire.Usage) {
	if p := t.effect.Data.(*machine.ModelCall).Model.Price; p != nil {
		usage.Cost = p.Of(*tokens)
	}
}

// nameCalls gives each call an id of its own. A new one has 9 letters or digits, which every provider accepts.
func nameCalls(calls []wire.ToolCall, newID func() string) {
	var taken map[string]bool
	if len(calls) > 1 {
		taken = make(map[string]bool, len(calls))
	}
	for i := range calls {
		if calls[i].ID == "" || taken[calls[i].ID] {
			id := "000000000" + strings.ReplaceAll(newID(), "-", "")
			calls[i].ID = id[len(id)-9:]
		}
		if taken != nil {
			taken[calls[i].ID] = true
		}
	}
}

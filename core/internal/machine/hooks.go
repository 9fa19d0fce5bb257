package machine

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

// HookReply is a hook's answer, whose Value is checked JSON.
type HookReply struct {
	port.HookAnswer
	// For a step's change that names a model: that model, and whether the Value has it without its secrets.
	Model  *Model
	Secret bool
}

// hookAt gives the hook that is asked after so many have answered, or nil, and how many agents up it is. A result
// passes the loop's own hooks, and then those of each ancestor.
func (l *loop) hookAt(point port.Point, answered int) (hook any, above int) {
	for a := l; a != nil && (a == l || point == port.OnResult); a = a.parent {
		hooks := a.Agent.Hooks[point]
		if answered < len(hooks) {
			return hooks[answered], above
		}
		answered, above = answered-len(hooks), above+1
	}
	return nil, 0
}

// awaitsHook reports whether a hook has yet to see the prompt, the next step or the answer.
func (l *loop) awaitsHook(point port.Point) bool {
	return len(l.Agent.Hooks[point]) > l.State.Hooked(point) && (point != port.OnPrompt || l.State.Steps() == 0)
}

// checkHooks fails if the loop holds something for a hook that its agent lacks, since that would pass unseen.
func (l *loop) checkHooks() *fault.Error {
	lacking := ""
	for _, point := range []port.Point{port.OnPrompt, port.OnOutput} {
		if l.State.Due(point) && l.State.Hooked(point) >= len(l.Agent.Hooks[point]) && (point == port.OnOutput || l.State.Steps() == 0) {
			lacking = port.PointNames[point]
		}
	}
	for number := 1; number <= l.State.OpenCalls(); number++ {
		c := l.State.Call(number)
		if hook, _ := l.hookAt(port.OnResult, c.Hooked); c.Outcome != nil && c.Hooked < c.HooksDue && hook == nil {
			lacking = port.PointNames[port.OnResult]
		}
	}
	if slices.ContainsFunc(l.State.Waiting(), func(sent state.Sent) bool { return sent.HooksDue > max(sent.Hooked, len(l.Agent.Hooks[port.OnPrompt])) }) {
		lacking = "message"
	}
	if lacking == "" || l.m.config.OpenTools {
		return nil
	}
	return fault.New(fault.InvalidOptions, "the run's %s has yet to pass a hook that this agent lacks", lacking)
}

func (l *loop) hookEffect(hook any, number int, call *port.HookCall) Effect {
	call.RunID, call.Session, call.Attributes, call.Agent, call.Labels = l.RunID, l.Session, l.m.config.Attributes, l.name, l.State.Labels()
	if call.Step = l.State.Steps(); call.Point.BeforeStep() {
		call.Step++
	}
	return Effect{Kind: CallHook, Scope: &l.Scope, Port: hook, Call: number, Data: call}
}

// askHook asks the next hook about the prompt, the step or the answer.
func (l *loop) askHook(call *port.HookCall) {
	if call.Point == port.OnPrompt && l.parent != nil {
		call.Call = l.parent.State.Call(l.number).ToolCall
	}
	if format := l.Agent.Settings.Format; format != nil && call.Point.OfAnswer() {
		call.Schema = format.Schema
	}
	l.ask(l.hookEffect(l.Agent.Hooks[call.Point][l.State.Hooked(call.Point)], 0, call))
}

func (l *loop) hookAnswered(in *Input) {
	call, answered := in.To.Data.(*port.HookCall), 0
	if call.Point == port.OnResult {
		l.turn.call(in.To.Call).hooking, answered = false, l.State.Call(in.To.Call).Hooked
	}
	if l.failure != nil {
		return
	}
	_, above := l.hookAt(call.Point, answered)
	r, err := record.Hook{Call: record.Call{Step: call.Step, Number: in.To.Call}, Point: call.Point, Above: above}, in.Err
	if err == nil {
		err = l.readHook(&r, in.Data.(*HookReply))
	}
	name := port.PointNames[call.Point]
	if call.Point == port.OnPrompt && l.prepared {
		r.Sent, name = l.unhooked().Number, "message"
	}
	switch {
	case err != nil:
		l.failUp(above, fault.Wrap(err, fault.Hook, "the %s hook failed", port.PointNames[call.Point]), in.Task)
	case r.Verdict == port.Block:
		r.Error = fault.New(fault.Blocked, "%s", cmp.Or(r.Reason, "a hook blocked the "+name)) // the reason alone, for a host to show its user
		commit(l, &r)
		l.failUp(above, r.Error, 0)
	case r.Verdict == port.Again && call.Point == port.OnPrompt:
		r.Error = fault.New(fault.InvalidArgument, "invalid arguments: %s", r.Reason)
		commit(l, &r)
		l.fail(r.Error, 0)
	case r.Verdict == port.Again && call.Point == port.OnValidate:
		l.repair([]schema.Violation{{Path: "$", Message: r.Reason}})
	default:
		if commit(l, &r); r.Verdict == port.Again && call.Point == port.OnOutput {
			l.answerAgain(r.Reason)
		}
	}
}

// failUp fails the loop and so many above it. A guard fails the agent that it belongs to, whatever that agent does
// about the failures of subagents.
func (l *loop) failUp(above int, err *fault.Error, task uint64) {
	for ; above >= 0; l, above = l.parent, above-1 {
		l.fail(err, task)
	}
}

// readHook puts an answer into its record, if it fits the point.
func (l *loop) readHook(r *record.Hook, reply *HookReply) error {
	r.HookAnswer = port.HookAnswer{Verdict: reply.Verdict, Reason: reply.Reason}
	switch {
	case reply.Verdict == port.Pass, reply.Verdict == port.Block, reply.Verdict == port.Again && (r.Point == port.OnResult || r.Point.OfAnswer()):
		return nil
	case reply.Verdict == port.Again && r.Point == port.OnPrompt && l.parent != nil: // its parent's model wrote it
		return nil
	case reply.Verdict == port.Again:
		return fault.New(fault.Hook, "it asked for a retry, but the model has done nothing to try again")
	case reply.Verdict != port.Replace || r.Point == port.OnValidate:
		return fault.New(fault.Hook, "%.40q is no answer for it", reply.Verdict)
	}
	switch r.Value = reply.Value; {
	case r.Point == port.OnStep:
		return l.readChange(r, reply)
	case r.Point == port.OnResult:
	case r.Point == port.OnOutput && l.Agent.Settings.Output != nil:
		text, violations, err := structured.Check(l.Agent.Settings.Output, string(r.Value))
		if err == nil && len(violations) > 0 {
			err = fault.New(fault.Hook, "what it gave does not satisfy the schema: %s", schema.Describe(violations))
		}
		r.Value = wire.JSON(jsontext.Quote(text))
		return err
	case r.Value[0] != '"':
		return fault.New(fault.Hook, "what it gave is no text")
	}
	return nil
}

// readChange narrows a step's selection to what the run and the earlier hooks permit.
func (l *loop) readChange(r *record.Hook, reply *HookReply) error {
	change, err := port.ReadStepChange(r.Value)
	if err != nil {
		return err
	}
	if names := change.ToolSelection; names != nil {
		if i := slices.IndexFunc(*names, func(name string) bool { return l.tools.find(name) == nil }); i >= 0 && l.outage == "" && !l.m.config.OpenTools {
			return fault.New(fault.Hook, "there is no tool named %.200q", (*names)[i])
		}
		permitted := l.selection(r.Step)
		*names = slices.DeleteFunc(*names, func(name string) bool { return permitted != nil && !slices.Contains(permitted, name) })
	}
	if r.Value = change.JSON(); reply.Model != nil {
		r.Model, r.Secret = reply.Model.ID, reply.Secret
		l.choose(reply.Model, r.Step)
	}
	return nil
}

// selection gives the tools that a step may call, or nil for all.
func (l *loop) selection(step int) []string {
	choice := l.State.Choice(step)
	if choice == nil || choice.ToolSelection == nil {
		return l.Agent.Settings.Selection
	}
	return append([]string{}, *choice.ToolSelection...) // an empty one is not nil
}

// choose puts a model in the place of the agent's own for one step.
func (l *loop) choose(model *Model, step int) {
	l.model.chosen, l.model.chosenFor = slices.Concat([]Model{*model}, l.Agent.Models[1:]), step
}

// systemText gives the next step's system prompt, as the hooks have left it so far.
func (l *loop) systemText() string {
	if choice := l.State.Choice(l.State.Steps() + 1); choice != nil && choice.SystemPrompt != nil {
		return *choice.SystemPrompt
	}
	if system := l.Agent.Settings.System; system != nil {
		return system.Content
	}
	return ""
}

// followChoice readies the system prompt and the model that hooks have chosen for the next step. It reports whether
// it is done, and otherwise has asked for the model.
func (l *loop) followChoice() bool {
	step := l.State.Steps() + 1
	choice, system := l.State.Choice(step), l.Agent.Settings.System
	if choice != nil && choice.SystemPrompt != nil {
		if system = nil; *choice.SystemPrompt != "" {
			if l.model.system == nil || l.model.system.Content != *choice.SystemPrompt {
				l.model.system = &wire.Entry{Message: wire.Message{Role: wire.System, Content: *choice.SystemPrompt}}
			}
			system = l.model.system
		}
	}
	if l.window.SetSystem(system); choice != nil && choice.Model != "" && l.model.chosenFor != step {
		l.ask(Effect{Kind: OpenModel, Data: choice.Model, Blocks: true})
		return false
	}
	return true
}

// takeResult ends a call that gave a result, or holds the result for the hooks and the facts.
func (l *loop) takeResult(c *state.Call, p *progress, message *wire.Entry) {
	if !l.HooksResults && !l.mayFeed(p, message) {
		l.finishCall(c, &record.Result{Message: message})
		return
	}
	p.answerer, p.child = p.child, nil
	outcome := record.Outcome{Call: c.Place, Name: c.Name, Message: message}
	for a := l; a != nil; a = a.parent {
		outcome.Hooks += len(a.Agent.Hooks[port.OnResult])
	}
	commit(l, &outcome)
}

// mayFeed reports whether facts may follow from a result. Of a call that began in another process, nothing is known.
func (l *loop) mayFeed(p *progress, result *wire.Entry) bool {
	return l.m.facts != nil && !result.IsError && (!p.decided || len(p.track().feeds) > 0)
}

// settle makes one move with a result that is held, and reports whether it did. Hooks see parallel calls side by side.
func (l *loop) settle(number int) bool {
	return l.State.Holds(number) && !l.turn.call(number).hooking && l.settleHeld(new(l.State.Call(number)), l.turn.call(number))
}

func (l *loop) settleHeld(c *state.Call, p *progress) bool {
	number := c.Place.Number
	result := port.ToolResult{Content: wire.JSON(c.Outcome.Content), Blocks: c.Outcome.ContentBlocks, IsError: c.Outcome.IsError}
	switch hook, _ := l.hookAt(port.OnResult, c.Hooked); {
	case hook != nil && l.failure != nil:
		l.finishCall(c, &record.Result{Message: state.Withheld(c.ID, l.failure), Fatal: l.failure})
	case hook != nil:
		p.hooking, l.out = true, l.out+1
		l.m.give(l.hookEffect(hook, number, &port.HookCall{Point: port.OnResult, Call: c.ToolCall, Result: result}))
	case p.answerer != nil && p.answerer.busy:
		return false
	case p.answerer != nil && p.answerer.Agent.Memory != nil && !p.answerer.remembered && !result.IsError && l.failure == nil:
		answer := c.Outcome.Content // a subagent remembers its answer as the hooks have left it
		if answer[0] == '"' && p.answerer.Agent.Settings.Output == nil {
			answer = jsontext.Unquote(answer)
		}
		p.answerer.remember(answer)
	case !p.derived && l.mayFeed(p, c.Outcome):
		l.ask(Effect{Kind: Derive, Call: number, Data: &Derivation{l.toolAction(c, p, c.Arguments), result.Content}, Blocks: true})
	default:
		r := &record.Result{Message: c.Outcome}
		if len(p.track().facts) > 0 {
			r.Facts = l.m.facts.Add(p.track().facts)
		}
		l.finishCall(c, r)
	}
	return true
}

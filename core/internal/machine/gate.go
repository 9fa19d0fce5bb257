package machine

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// passage is what happened to a call at the gates.
type passage int

const (
	moved    passage = iota // a move was made; ask again
	passed                  // it may run
	finished                // it has its result
	parked                  // it awaits a verdict that only a resume can bring
	waits                   // it can be decided on only once the earlier calls of its group have ended
	refused                 // it ends the run, with progress.refusal
)

// gate takes a call one move further through selection, schema, policy, call limit and approval.
func (l *loop) gate(number int) passage {
	c, p := l.State.Call(number), l.turn.call(number)
	switch {
	case c.Result != nil:
		p.done = true
		return finished
	case p.launched || c.Outcome != nil:
		return passed
	case p.tool != nil && p.tool.Final && l.State.Final() != nil:
		l.recordError(&c, "the call did not run: an earlier one has given the answer", nil)
		return moved
	case p.refusal != nil:
		return refused
	case c.Verdict != nil && c.Verdict.Decision == port.Respond:
		if message := port.ResultMessage(c.ID, port.ToolResult{Content: c.Verdict.Result}); c.Started && (l.HooksResults || l.m.facts != nil) {
			l.takeResult(&c, p, message) // it is the tool's own, which a crash had lost
		} else {
			l.recordResult(&c, &record.Result{Message: message})
		}
		return moved
	case c.Verdict != nil && c.Verdict.Decision == port.Reject:
		why := strings.TrimSuffix(": "+c.Verdict.Reason, ": ")
		return l.refuse(&c, fault.New(fault.ApprovalDenied, "the call of tool %q was rejected%s", c.Name, why))
	case p.tool == nil && p.resolution == nil && l.m.config.OpenTools:
		l.ask(Effect{Kind: ResolveTool, Call: number, Blocks: true})
		return moved
	case c.Started && p.tool != nil && p.tool.Child != nil:
		return passed // a subagent goes on from its own records
	case c.Started && (p.tool == nil || !p.tool.Idempotent):
		return l.seekVerdict(&c, true)
	case !p.checked:
		return l.checkCall(&c, p)
	case c.Decision.Effect == "" || p.stale:
		return l.decideCall(&c, p)
	case c.Decision.Effect == port.Deny:
		return l.refuse(&c, denial("tool "+strconv.Quote(c.Name), c.Decision))
	case c.Decision.Effect == port.Ask && (!c.Approved || l.outranked(c.Verdict, p)):
		return l.seekVerdict(&c, false)
	}
	return passed
}

func (l *loop) checkCall(c *state.Call, p *progress) passage {
	err := limit.Check(l.Agent.Settings.Selection, c.Name)
	if err == nil && l.State.Choice(c.Place.Step) != nil {
		err = limit.Check(l.selection(c.Place.Step), c.Name)
	}
	if err != nil {
		return l.refuse(c, fault.From(err, fault.ToolNotSelected))
	}
	if p.tool == nil {
		return l.refuse(c, fault.New(fault.ToolNotFound, "there is no tool named %.200q", c.Name))
	}
	if p.resolution != nil && p.resolution.Refusal != "" {
		l.recordResult(c, &record.Result{Message: port.ResultMessage(c.ID, port.ToolResult{Content: p.resolution.Refusal, IsError: true})})
		return moved
	}
	problem := c.Invalid
	if problem == "" {
		p.arguments, problem = l.readArguments(p.tool, c.Name, cmp.Or(p.arguments, c.Arguments))
	}
	switch {
	case problem == "":
		if p.checked = true; c.Decision.Effect == "" {
			return l.decideCall(c, p)
		}
	case c.Verdict != nil && c.Verdict.Decision == port.Edit:
		// Whoever recorded the edit could not know. The call waits again, as it was before the edit.
		l.requestVerdict(c, record.Request{Arguments: c.Unedited, Voided: state.InvalidEdit(c.Name, problem).Message})
	default:
		l.recordError(c, "invalid arguments: "+problem, nil)
	}
	return moved
}

// readArguments gives canonical arguments as the rules and the tool get them, or says what is wrong with them.
func (l *loop) readArguments(t *Tool, name string, arguments wire.JSON) (read wire.JSON, problem string) {
	restores := l.View.Restores != nil && l.View.RestoresFor(name)
	if restores {
		var err *fault.Error // a restored key may repeat another
		if arguments, err = state.ReadArguments(wire.JSON(l.vault().JSON(string(arguments))), l.Agent.JSON); err != nil {
			return "", err.Message
		}
	}
	marker := l.View.Marker(arguments)
	if below := &l.Agent.Below; marker == "" && below.Redactors != nil {
		marker = below.Marker(arguments)
	}
	if marker != "" && restores {
		return "", "a marker is not one that you were shown: copy it exactly, with its brackets. The call did not run"
	} else if marker != "" && len(l.View.Restores) > 0 {
		return "", "a marker stands for a value that is hidden from you, and this tool cannot be given it. The call did not run"
	} else if marker != "" {
		return "", marker + " stands for a value that is hidden from you, and no tool can be given it. The call did not run"
	}
	violations, err := t.Schema.CanonicalArguments(string(arguments))
	if err != nil {
		return "", fault.From(err, fault.JSONInvalid).Message
	}
	if len(violations) == 0 {
		return arguments, ""
	}
	if coerced, ok := t.Schema.Coerce(string(arguments)); ok && l.View.Marker(wire.JSON(coerced)) == "" {
		return wire.JSON(coerced), ""
	}
	return "", schema.Describe(violations)
}

// refuse keeps a call from running: the model is told, or the run is to end.
func (l *loop) refuse(c *state.Call, why *fault.Error) passage {
	if c.Decision.Hint != "" {
		l.recordResult(c, &record.Result{Message: port.ResultMessage(c.ID, port.ToolResult{
			Content: wire.Open(nil).String("error", why.Message).String("hint", c.Decision.Hint).JSON(), IsError: true,
		})})
		return moved
	}
	if l.Agent.ReportToolErrors {
		l.recordError(c, why.Message, nil)
		return moved
	}
	l.turn.call(c.Place.Number).refusal = why
	return refused
}

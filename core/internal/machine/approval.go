package machine

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
)

// seekVerdict asks the approver about a call, or parks it.
func (l *loop) seekVerdict(c *state.Call, unknown bool) passage {
	switch p := l.turn.call(c.Place.Number); {
	case c.PendingID == "":
		l.requestVerdict(c, record.Request{Arguments: c.Arguments, Unknown: unknown})
	case l.approver != nil && l.approverDepth <= l.Depth-p.askedAbove && !p.declined:
		question := &Question{c.Pending(l.RunID, l.Session), l.Depth - p.askedAbove}
		l.ask(Effect{Kind: AskApprover, Port: l.approver, Call: c.Place.Number, Data: question})
	case l.m.config.Journaled:
		return parked
	default:
		p.refusal = fault.New(fault.InterruptUnhandled, "tool %q needs approval, but there is no approver, and no store to wait in", c.Name)
		return refused
	}
	return moved
}

// requestVerdict gets an id for a call that must wait, and at the next move records the request.
func (l *loop) requestVerdict(c *state.Call, r record.Request) {
	p := l.turn.call(c.Place.Number)
	if p.pendingID == "" {
		l.ask(Effect{Kind: NewID, Call: c.Place.Number, Blocks: true})
		return
	}
	r.Call, r.Name, r.Rule, r.Reason = c.Place, c.Name, c.Decision.Rule, c.Decision.Reason
	r.PendingID, p.pendingID = p.pendingID, ""
	if commit(l, &r); l.wants(eventInterrupt) {
		l.emit(eventInterrupt, callData(c.Name, r.Arguments).JSON())
	}
}

// outranked reports whether a subagent's own approver gave a verdict that is for someone above it to give: the rule
// is an ancestor's, or an ancestor has an approver now.
func (l *loop) outranked(v *record.Approval, p *progress) bool {
	return v.Depth > l.Depth-p.askedAbove || l.approver != nil && v.Depth > l.approverDepth
}

func (l *loop) approverAnswered(in *Input) {
	if in.Kind == Decline {
		l.turn.call(in.To.Call).declined = true
		return
	}
	if in.Err != nil {
		l.fail(fault.Within(in.Err, fault.Approver, "the approver failed"), in.Task)
		return
	}
	approval, err := l.State.Call(in.To.Call).Approval(*in.Data.(*port.Verdict), l.m.root.Agent.JSON)
	if err == nil {
		err = l.readEdit(&approval)
	}
	if approval.Depth = l.approverDepth; err != nil {
		l.fail(err, 0)
	} else {
		commit(l, &approval)
	}
}

// readEdit reads an edit's arguments by the tool's schema, if the tool is known yet.
func (l *loop) readEdit(approval *record.Approval) *fault.Error {
	if t := l.tools.find(approval.Name); t != nil && approval.Decision == port.Edit {
		var problem string
		if approval.Arguments, problem = l.readArguments(t, approval.Name, approval.Arguments); problem != "" {
			return state.InvalidEdit(approval.Name, problem)
		}
	}
	return nil
}

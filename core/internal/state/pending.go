package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Pending describes a call that awaits a verdict. runID is that of the run or subagent's run that made the call.
func (c Call) Pending(runID string, session wire.SessionRef) port.Pending {
	p := port.Pending{
		ID: c.PendingID, Kind: port.PendingApproval, Name: c.Name, Arguments: c.Arguments,
		Rule: c.Decision.Rule, Reason: cmp.Or(c.Voided, c.Decision.Reason), RunID: runID, Session: session,
	}
	if c.Unknown {
		p.Kind, p.Rule, p.Reason = port.PendingUnknown, "", "outcome unknown: the call started, and no result was recorded"
	}
	return p
}

// Pending gives the calls of a run that await a verdict, those of subagents too.
func (s *State) Pending(runID string, session wire.SessionRef) (pending []port.Pending) {
	s.Walk(func(owner *State, c Call) {
		if c.PendingID != "" {
			pending = append(pending, c.Pending(runID+owner.path, session))
		}
	})
	return pending
}

// Approval checks that a verdict fits the pending call, and gives its record. It knows no schema.
func (c Call) Approval(v port.Verdict, limits jsontext.Limits) (r record.Approval, err *fault.Error) {
	if v.Result == "null" && v.Decision != port.Respond {
		v.Result = ""
	}
	switch {
	case !slices.Contains([]string{port.Approve, port.Edit, port.Reject, port.Respond, port.Retry}, v.Decision):
		return r, invalid("a decision is approve, edit, reject, respond or retry, not %.80q", v.Decision)
	case c.Unknown && (v.Decision == port.Approve || v.Decision == port.Edit):
		return r, invalid("the outcome of tool %q is unknown: the decision is respond, reject or retry", c.Name)
	case !c.Unknown && v.Decision == port.Retry:
		return r, invalid("tool %q has not run, so there is nothing to retry", c.Name)
	case (v.Arguments != "") != (v.Decision == port.Edit):
		return r, invalid("arguments go with the decision edit, which needs them")
	case (v.Result != "") != (v.Decision == port.Respond):
		return r, invalid("a result goes with the decision respond, which needs one")
	}
	if err := limits.Check(string(cmp.Or(v.Result, "null"))); err != nil {
		return r, fault.Wrap(err, fault.InterruptDecisionInvalid, "the result")
	}
	if v.Decision == port.Edit {
		if v.Arguments, err = ReadArguments(v.Arguments, limits); err != nil {
			return r, InvalidEdit(c.Name, err.Message)
		}
	}
	return record.Approval{Call: c.Place, Verdict: v, PendingID: c.PendingID, Name: c.Name}, nil
}

// Approvals checks verdicts, which are by pending id, and gives their records in call order.
func (s *State) Approvals(verdicts map[string]port.Verdict, limits jsontext.Limits) (approvals []record.Placed, err *fault.Error) {
	left := maps.Clone(verdicts)
	s.Walk(func(owner *State, c Call) {
		if v, given := left[c.PendingID]; given && c.PendingID != "" && err == nil {
			delete(left, c.PendingID)
			approval := new(record.Approval)
			*approval, err = c.Approval(v, limits)
			approvals = append(approvals, record.Placed{Path: owner.path, Record: approval})
		}
	})
	if err == nil && len(left) > 0 {
		err = invalid("no call is pending under the id %.80q", slices.Min(slices.Collect(maps.Keys(left))))
	}
	return approvals, err
}

// InvalidEdit is the error for edited arguments that a tool cannot take.
func InvalidEdit(name, problem string) *fault.Error {
	return invalid("the edited arguments do not fit tool %q: %s", name, problem)
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InterruptDecisionInvalid, format, args...)
}

// ReadArguments checks that text is a JSON object, and gives it without duplicate keys.
func ReadArguments(text wire.JSON, limits jsontext.Limits) (wire.JSON, *fault.Error) {
	canonical, err := limits.Canonical(string(text))
	if err != nil {
		return "", fault.From(err, fault.JSONInvalid)
	}
	if canonical = jsontext.Trim(canonical); canonical[0] != '{' {
		return "", fault.New(fault.JSONInvalid, "the arguments must be a JSON object")
	}
	return wire.JSON(canonical), nil
}

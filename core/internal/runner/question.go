package runner

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// toolUser is the port.User of a running Go tool. Its questions are asides for the approver, so to the journal they
// are part of the call.
type toolUser turnStream

func (u *toolUser) Warn(message string) { (*turnStream)(u).Warn(message) }

func (u *toolUser) Ask(ctx context.Context, message string, form wire.JSON) (port.Verdict, error) {
	r, tool, question := u.run, u.task, newAside(u.task)
	var id uint64
	r.locked(func() {
		if r.done || tool.cancelled != nil || tool.notified {
			question.answer <- Answer{Err: context.Canceled, Interrupted: true}
		} else {
			id = r.askFor(question, message, form)
		}
	})
	if id != 0 {
		defer r.locked(func() { r.endQuestion(tool, id) })
	}
	select {
	case answer := <-question.answer:
		return verdictOf(&answer)
	case <-ctx.Done():
		return port.Verdict{}, context.Cause(ctx)
	case <-u.ctx.Done():
		return port.Verdict{}, context.Cause(u.ctx)
	}
}

// askFor makes the task for a question, and gives its id, or 0 if there is no approver. The tool's time stops.
func (r *Run) askFor(q *aside, message string, form wire.JSON) uint64 {
	scope := q.asker.effect.Scope
	var approver any
	for s := scope; s != nil; s = s.Parent {
		if s.Agent.Approver != nil { // the highest, as for approvals
			approver = s.Agent.Approver
		}
	}
	if approver == nil {
		q.answer <- Answer{Declined: true}
		return 0
	}
	t := r.askAside(q, machine.AskApprover)
	t.effect.Kind, t.effect.Port, t.effect.Data = t.Kind, approver, &machine.Question{Pending: port.Pending{
		ID: planOf(scope.Agent).NewID(), Kind: port.PendingQuestion, Name: q.asker.call.Name, Arguments: form, Reason: message,
		RunID: scope.RunID, Session: scope.Session,
	}}
	t.Host, t.hosted = approver.(port.Host)
	q.asker.asking++
	q.asker.stopTimer()
	return t.ID
}

// endQuestion withdraws a question that is still open, and starts its tool's time anew.
func (r *Run) endQuestion(tool *Task, id uint64) {
	for _, t := range r.tasks() {
		if t.ID == id && t.cancelled == nil {
			t.cancelled, r.cancelling = &machine.Cancellation{Err: fault.New(fault.Cancelled, "the question was withdrawn")}, true
		}
	}
	if tool.asking--; tool.asking == 0 && !tool.givenUp && slices.Contains(r.out, tool) {
		r.limitTime(tool, tool.call.Timeout)
	}
}

// verdictOf reads the approver's answer to a question.
func verdictOf(a *Answer) (none port.Verdict, err error) {
	switch {
	case a.Interrupted:
		return none, a.Err
	case a.Err != nil:
		return none, fault.Within(a.Err, fault.Approver, "the approver failed")
	case a.Declined:
		return none, nil
	case a.Verdict == nil || !slices.Contains([]string{port.Respond, port.Approve, port.Reject}, a.Verdict.Decision):
		return none, fault.New(fault.InterruptDecisionInvalid, "a question takes the decision respond, approve or reject")
	}
	return *a.Verdict, nil
}

package runner

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// toolUser is the port.User of a running Go tool. Its questions are tasks for the approver that the machine never
// sees: to it, and to the journal, they are part of the call.
type toolUser turnStream

// question is what a task that a tool has asked for knows of its asker.
type question struct {
	tool    *Task
	outcome chan<- questionOutcome // has room for the one that comes
}

type questionOutcome struct {
	verdict port.Verdict
	err     error
}

func (u *toolUser) Warn(message string) { (*turnStream)(u).Warn(message) }

func (u *toolUser) Ask(ctx context.Context, message string, form wire.JSON) (port.Verdict, error) {
	r, tool, outcomes := u.run, u.task, make(chan questionOutcome, 1)
	var id uint64
	r.locked(func() {
		if r.done || tool.cancelled != nil || tool.notified {
			outcomes <- questionOutcome{err: context.Canceled}
		} else {
			id = r.askFor(&question{tool, outcomes}, message, form)
		}
	})
	var outcome questionOutcome
	select {
	case outcome = <-outcomes:
	case <-ctx.Done():
		outcome.err = context.Cause(ctx)
	case <-u.ctx.Done():
		outcome.err = context.Cause(u.ctx)
	}
	if id != 0 {
		r.locked(func() { r.endQuestion(tool, id) })
	}
	return outcome.verdict, outcome.err
}

// askFor makes the task for a question, and gives its id, or 0 if there is no approver. The tool's time stops.
func (r *Run) askFor(q *question, message string, form wire.JSON) uint64 {
	scope := q.tool.effect.Scope
	var approver any
	for s := scope; s != nil; s = s.Parent {
		if s.Agent.Approver != nil { // the highest, as for approvals
			approver = s.Agent.Approver
		}
	}
	if approver == nil {
		q.outcome <- questionOutcome{}
		return 0
	}
	t := r.newTask(machine.AskApprover, scope)
	t.effect.Kind, t.effect.Port, t.effect.Data = t.Kind, approver, &machine.Question{Pending: port.Pending{
		ID: planOf(scope.Agent).NewID(), Kind: port.PendingQuestion, Name: q.tool.call.Name, Arguments: form, Reason: message,
		RunID: scope.RunID, Session: scope.Session,
	}}
	t.Host, t.hosted = approver.(port.Host)
	t.question = q
	q.tool.asking++
	q.tool.stopTimer()
	r.outbox.push(t)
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

// answerQuestion gives a tool the approver's answer.
func answerQuestion(t *Task, a *Answer) {
	var outcome questionOutcome
	switch {
	case t.cancelled != nil:
		outcome.err = t.cancelled.Err
	case a.Err != nil:
		outcome.err, t.question.tool.blamed = fault.Within(a.Err, fault.Approver, "the approver failed"), t.ID
	case a.Declined:
	case a.Verdict == nil || !slices.Contains([]string{port.Respond, port.Approve, port.Reject}, a.Verdict.Decision):
		outcome.err = fault.New(fault.InterruptDecisionInvalid, "a question takes the decision respond, approve or reject")
	default:
		outcome.verdict = *a.Verdict
	}
	t.question.outcome <- outcome
}

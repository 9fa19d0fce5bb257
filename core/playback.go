package core

import (
	"cmp"
	"math"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// answers reports whether the journal answers a task. Policies are asked as in any run.
func (r *replay) answers(t *Task) bool {
	return r != nil && (t.Kind == TaskModel || t.Kind == TaskTool || t.Kind == TaskApproval || t.Kind == TaskRepair)
}

// next gives the turn to the waiting task that the journal answers first, once nothing else is under way. Parallel
// calls and subagents then meet shared limits and each other's failures as they did when the run was recorded.
func (r *replay) next(e *engine) {
	if len(r.waiting) == 0 || e.outbox.len() > 0 {
		return
	}
	i := slices.IndexFunc(r.waiting, (*Task).calledOff)
	if i < 0 {
		if e.root.tasksOut() > len(r.waiting) {
			return
		}
		i = slices.Index(r.waiting, slices.MinFunc(r.waiting, func(a, b *Task) int { return cmp.Compare(r.rank(a), r.rank(b)) }))
	}
	r.turn = r.waiting[i]
	r.waiting = slices.Delete(r.waiting, i, i+1)
	e.outbox.push(r.turn)
}

// tasksOut counts the tasks of the machine and of its running subagents.
func (m *machine) tasksOut() int {
	n := m.out
	for _, c := range m.batch.running {
		if c.child != nil {
			n += c.child.tasksOut()
		}
	}
	return n
}

// placeOf says where the answer to a task stands.
func placeOf(t *Task) place {
	switch m := t.m; {
	case t.Kind == TaskTool:
		return place{journal.Result, m.path, t.call.step, t.call.number}
	case t.Kind == TaskApproval:
		return place{journal.Approval, m.path, t.call.step, t.call.number}
	case t.Kind == TaskRepair:
		return place{journal.Repair, m.path, m.steps, 0}
	case t.covers > 0:
		return place{journal.Summary, m.path, m.steps + 1, 0}
	default:
		return place{journal.Answer, m.path, m.steps + 1, 0}
	}
}

// rank gives the position in the journal of a task's answer, or else of its machine's end.
func (r *replay) rank(t *Task) int {
	if found := r.records[placeOf(t)]; len(found) > 0 {
		return r.position[found[0]]
	}
	if end := r.find(journal.End, t.m, 0, 0); end != nil {
		return r.position[end]
	}
	return math.MaxInt
}

// answer answers a task from the journal, or keeps it until its turn.
func (r *replay) answer(e *engine, t *Task) {
	if t != r.turn {
		r.waiting = append(r.waiting, t)
		return
	}
	r.turn = nil
	m, c := t.m, t.call
	switch t.Kind {
	case TaskModel:
		if r.answerModel(e, t) {
			return
		}
	case TaskTool:
		if result := r.find(journal.Result, m, c.step, c.number); result != nil {
			if r.find(journal.Intent, m, c.step, c.number) == nil {
				r.differ(m, c.step, c, "the call is refused: "+result.Message.Content, "the call runs")
			}
			m.out--
			m.land(c, result.Message, result.Error)
			return
		}
	case TaskApproval:
		if record := r.take(placeOf(t)); record != nil {
			r.countAhead(&e.root, record)
			verdict := Verdict{Decision: record.Decision, Arguments: record.Arguments, Result: record.Result, By: record.By}
			if verdict.Decision == Reject && !m.plan.ReportToolErrors && r.owes(m) {
				// Others ran while this call waited. They come first, and the failure is left to the recorded end.
				verdict = Verdict{Decision: Respond, Result: "null"}
			}
			e.answer(t, &Answer{Verdict: &verdict, depth: record.Depth})
			return
		}
	case TaskRepair:
		if record := r.take(placeOf(t)); record != nil {
			e.answer(t, &Answer{Text: record.Text})
			return
		}
	}
	m.halt(r.runOut(m))
	e.unstarted(t)
}

// answerModel reports false if the journal has no answer.
func (r *replay) answerModel(e *engine, t *Task) bool {
	m := t.m
	if overflows := r.records[place{journal.Overflow, m.path, m.steps + 1, 0}]; len(overflows) > 0 && r.position[overflows[0]] < r.rank(t) {
		m.out--
		m.busy = false
		m.countCalling(-1)
		m.overflow(r.take(place{journal.Overflow, m.path, m.steps + 1, 0}).MaxTokens)
		return true
	}
	if r.fellBack(t) {
		e.answer(t, &Answer{Err: fault.New(fault.Model, "it failed when the run was recorded")})
		return true
	}
	failures := place{journal.Spent, m.path, m.steps + 1, 0}
	for spent := r.take(failures); spent != nil; spent = r.take(failures) {
		m.record(spent)
	}
	record := r.take(placeOf(t))
	if record == nil {
		return false
	}
	response := wire.Response{Message: wire.Message{Content: record.Text}, Usage: record.Usage,
		FinishReason: record.FinishReason, UsageMissing: record.Estimated > 0}
	if record.Message != nil {
		response.Message = record.Message.Message
	}
	e.answer(t, &Answer{Response: response})
	return true
}

// fellBack reports whether the recorded step went on from this task's model to one of its fallbacks.
func (r *replay) fellBack(t *Task) bool {
	m := t.m
	last := cmp.Or(r.find(journal.Decision, m, m.steps+1, 0), r.find(journal.Answer, m, m.steps+1, 0))
	return last != nil && t.covers == 0 && slices.IndexFunc(m.models[m.attempt.model:], func(model Model) bool {
		return nameOf(model) == last.Name
	}) > 0
}

// countAhead counts the calls that the recorded run took through the gates while it waited for a verdict. A replay
// has the verdict at once, and would count them later. One that no longer fits a limit is left for the gates to refuse.
func (r *replay) countAhead(root *machine, verdict *journal.Record) {
	root.walk(func(m *machine, c *call) {
		decisions := r.records[place{journal.Decision, m.path, c.step, c.number}]
		if c.counted || len(decisions) == 0 || Effect(decisions[0].Effect) == Deny || r.position[decisions[0]] > r.position[verdict] {
			return
		}
		for a := m; a != nil; a = a.parent {
			if limit.Tool(a.toolCalls, a.terms.toolCallLimit) != nil {
				return
			}
		}
		m.count(c)
	})
}

// owes reports whether a call of the open turn ran then, and has yet to in the replay.
func (r *replay) owes(m *machine) bool {
	for i := range m.calls {
		if c := &m.calls[i]; !c.started && c.result == nil && r.find(journal.Intent, m, c.step, c.number) != nil {
			return true
		}
	}
	return false
}

// runOut gives the failure of a machine that needs more than the journal has.
func (r *replay) runOut(m *machine) *fault.Error {
	end := r.find(journal.End, m, 0, 0)
	switch {
	case end == nil:
		r.exhausted = true
		m.e.root.halt(fault.New(fault.Paused, "the journal ends here"))
	case befell(end), end.Error != nil && end.Error.Code == fault.MaxTokens && m.overBudget(0):
		return end.Error
	default:
		r.differ(m, m.steps+1, nil, outcome(end.Text, end.Error), "the run goes on")
	}
	return fault.New(fault.Paused, "the journal ends here")
}

package core

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

// stepAnswer deals with a turn that has no calls: structured output, memory, the end.
func (m *machine) stepAnswer() {
	output := m.output
	if m.terms.output != nil {
		text, violations, err := structured.Check(m.terms.output, output)
		if err != nil {
			m.fail(fault.Wrap(err, fault.StructuredOutput, "the answer cannot be checked"))
			return
		}
		if len(violations) > 0 {
			m.repair(violations)
			return
		}
		output = text
	}
	if m.plan.Memory != nil && !m.remembered && m.e.replay == nil {
		m.remember(output)
		return
	}
	m.conclude(&journal.Record{Kind: journal.End, Text: output})
}

func (m *machine) repair(violations []schema.Violation) {
	switch {
	case m.repairs >= m.terms.maxRepairs:
		why := "the answer does not satisfy the schema"
		if m.finish == wire.FinishLength {
			why = "the model's limit on output tokens cut the answer"
		}
		m.fail(fault.New(fault.StructuredOutput, "%s: %s", why, schema.Describe(violations)))
	case m.plan.Repairer != nil || m.e.replay.repaired(m):
		m.ask(TaskRepair, m.plan.Repairer).Repair = &Repair{Output: m.output, Errors: violations, Attempt: m.repairs + 1}
	default:
		m.discard()
		m.record(&journal.Record{Kind: journal.Repair, Step: m.steps, Message: &wire.Entry{Message: wire.Message{
			Role: wire.User, Synthetic: true,
			Content: "That answer does not satisfy the required JSON Schema: " + schema.Describe(violations) +
				"\nAnswer again, with only JSON that satisfies this schema:\n" + string(m.terms.format.Schema),
		}}})
	}
}

func (m *machine) repairAnswered(t *Task, a *Answer) {
	switch {
	case a.Err != nil:
		m.failBy(t.ID, fault.Wrap(a.Err, fault.StructuredOutput, "the repairer failed"))
	case a.Text == "":
		m.fail(fault.New(fault.StructuredOutput, "the repairer gave up on: %s", schema.Describe(t.Repair.Errors)))
	default:
		m.record(&journal.Record{Kind: journal.Repair, Step: m.steps, Text: a.Text})
	}
}

// remember writes the answer to memory. In a stored run that is part of the last commit, so it happens once.
func (m *machine) remember(output string) {
	record := wire.MemoryRecord{Frame: memory.FrameEvent, Content: output}
	if log := m.e.log; log != nil && m.parent == nil {
		log.memory, m.remembered = &record, true
		return
	}
	m.useMemory(func(ctx context.Context, store Memory) error {
		_, err := store.Put(ctx, m.session.TenantID, m.memoryID(), record)
		return err
	}, func() { m.remembered = true })
}

package machine

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

// moveAnswer deals with a turn that has no calls: structured output, memory, the end.
func (l *loop) moveAnswer() {
	output := l.State.Output()
	if wanted := l.Agent.Settings.Output; wanted != nil {
		text, violations, err := structured.Check(wanted, output)
		if err != nil {
			l.fail(fault.Wrap(err, fault.StructuredOutput, "the answer cannot be checked"), 0)
			return
		}
		if len(violations) > 0 {
			l.repair(violations)
			return
		}
		output = text
	}
	if l.Agent.Memory != nil && !l.remembered {
		// A stored run's memory goes in its last commit, so that it is written once.
		l.ask(Effect{
			Kind: Remember, Port: l.Agent.Memory, Data: wire.MemoryRecord{Frame: memory.FrameEvent, Content: output},
			Blocks: l.m.config.Journaled && l.parent == nil,
		})
		return
	}
	l.end(record.End{Output: output})
}

func (l *loop) repair(violations []schema.Violation) {
	switch repairs := l.State.Repairs(); {
	case repairs >= l.Agent.Settings.MaxRepairs:
		why := "the answer does not satisfy the schema"
		if l.State.FinishReason() == wire.FinishLength {
			why = "the model's limit on output tokens cut the answer"
		}
		l.fail(fault.New(fault.StructuredOutput, "%s: %s", why, schema.Describe(violations)), 0)
	case l.Agent.Repairer != nil:
		l.ask(Effect{Kind: AskRepairer, Port: l.Agent.Repairer, Data: &port.Repair{Output: l.State.Output(), Errors: violations, Attempt: repairs + 1}})
	default:
		l.askModelToRepair(violations)
	}
}

func (l *loop) askModelToRepair(violations []schema.Violation) {
	l.discard(l.State.Steps())
	commit(l, &record.Repair{Step: l.State.Steps(), Request: prompt.Repair(schema.Describe(violations), l.Agent.Settings.Format.Schema)})
}

func (l *loop) repairerAnswered(in *Input) {
	violations := in.To.Data.(*port.Repair).Errors
	switch text, _ := in.Data.(string); {
	case in.Kind == Decline:
		l.askModelToRepair(violations)
	case in.Err != nil:
		l.fail(fault.Wrap(in.Err, fault.StructuredOutput, "the repairer failed"), in.Task)
	case text == "":
		l.fail(fault.New(fault.StructuredOutput, "the repairer gave up on: %s", schema.Describe(violations)), 0)
	default:
		commit(l, &record.Repair{Step: l.State.Steps(), Text: text})
	}
}

package machine

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/structured"
	"github.com/libpraxo/libpraxo/core/wire"
)

// moveAnswer deals with a turn that has no calls: structured output, hooks, memory, the end.
func (l *loop) moveAnswer() {
	s := l.State
	written, output, ok := l.readAnswer()
	switch {
	case !ok:
	case l.Agent.Settings.Output != nil && l.awaitsHook(port.OnValidate):
		l.askHook(&port.HookCall{Point: port.OnValidate, Text: output})
	case l.awaitsHook(port.OnOutput):
		l.askHook(&port.HookCall{Point: port.OnOutput, Text: output})
	case l.Agent.Memory != nil && !l.remembered && !l.isScreened() && len(s.Waiting()) == 0:
		l.remember(written)
	default:
		end := record.End{Output: output, Message: s.Draft()}
		if end.Message != nil && end.Message.Text() != written { // the hooks saw nothing else of it
			end.Message = state.Reworded(end.Message, written)
		}
		if l.conclude(end); end.Message != nil && !l.isHeldAbove() {
			l.sendWhole(port.PartReasoning, end.Message.Reasoning, s.Steps())
			l.sendWhole(port.PartText, written, s.AnswerStep())
		}
	}
}

// remember writes an answer to memory. A stored run's goes in its last commit, so that it is written once.
func (l *loop) remember(answer string) {
	answer = prompt.Hide(answer, l.lastHidden())
	kept := prompt.WithOrigin(wire.MemoryRecord{Frame: memory.FrameEvent, Content: answer}, prompt.Origin{Labels: l.State.Labels(), Hidden: l.hiddenIn(answer)})
	l.remembered = true
	l.ask(Effect{Kind: Remember, Port: l.Agent.Memory, Data: kept, Blocks: l.m.config.Journaled && l.parent == nil})
}

// readAnswer gives the answer as the model wrote it and with its markers restored. If it does not satisfy its schema,
// the move is a repair, and ok is false.
func (l *loop) readAnswer() (written, output string, ok bool) {
	written, wanted := l.State.Output(), l.Agent.Settings.Output
	if wanted == nil && l.restoresOutput() {
		return written, l.Restore(written), true
	} else if wanted == nil {
		return written, written, true
	}
	if last := l.valid; last != nil && last.text == written {
		return last.written, last.output, true
	}
	written, violations, err := structured.Check(wanted, written)
	if output = written; l.Restores && written != "" {
		restored := l.vault().JSON(written)
		if coerced, fits := wanted.Coerce(restored); fits && restored != written { // a marker is a string, where the value may be a number
			restored = coerced
		}
		if restored, violations, err = structured.Check(wanted, restored); l.restoresOutput() { // or else an ancestor does
			output = restored
		}
	}
	if err != nil {
		l.fail(fault.Wrap(err, fault.StructuredOutput, "the answer cannot be checked"), 0)
	} else if len(violations) > 0 {
		l.repair(violations)
	} else {
		l.valid, ok = &validAnswer{l.State.Output(), written, output}, true
	}
	return written, output, ok
}

// validAnswer is what readAnswer made of a text, so that the move after each hook need not validate it again.
type validAnswer struct{ text, written, output string }

// answerAgain shows the model why a hook did not take its answer.
func (l *loop) answerAgain(reason string) {
	switch repairs := l.State.Repairs(); {
	case l.Agent.Settings.Output == nil && repairs >= DefaultMaxRepairs:
		l.fail(fault.New(fault.Blocked, "a hook took none of %d answers: %s", repairs+1, reason), 0)
	case l.Agent.Settings.Output != nil && repairs >= l.Agent.Settings.MaxRepairs:
		l.fail(fault.New(fault.StructuredOutput, "a hook took none of %d answers: %s", repairs+1, reason), 0)
	default:
		l.tell(prompt.Again(reason))
	}
}

// tell sends the model back to its answer with a message, which may quote the answer.
func (l *loop) tell(request *wire.Entry) {
	request.Hidden = l.lastHidden()
	commit(l, &record.Repair{Step: l.State.Steps(), Request: request})
}

// lastHidden gives the values that were restored in the answer.
func (l *loop) lastHidden() []wire.Hidden {
	added := l.State.Added()
	return added[len(added)-1].Hidden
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
	if !l.Withholds {
		l.discard(l.State.AnswerStep())
	}
	l.tell(prompt.Repair(schema.Describe(violations), l.Agent.Settings.Format.Schema))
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

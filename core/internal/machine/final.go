package machine

import (
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// markFinal notes in a result that its tool is final, and gives the message that streams and sinks may have.
func (l *loop) markFinal(number int, r *record.Result) (shown *wire.Entry) {
	tool := l.turn.call(number).tool
	r.Final = tool != nil && tool.Final
	if r.Held = l.Withholds && r.Answers(); r.Held {
		return state.FinalNote(r.Message)
	}
	return r.Message
}

// takeFinal makes the answer of a final tool's result. From there on it is as if the model had written it.
func (l *loop) takeFinal(final *state.Final) {
	result := final.Result.Message
	if !final.Subagent { // whose model saw only markers
		result = l.View.Redact(result)
	}
	answer := &wire.Entry{Message: wire.Message{Role: wire.Assistant, Content: l.answerIn(result.Content), Hidden: result.Hidden, Final: true}}
	r := record.Final{Step: l.State.Steps(), Answer: answer, Held: l.Withholds}
	if r.Held {
		r.Hooks = len(l.Agent.Hooks[port.OnOutput])
	}
	commit(l, &r)
	if streamed := final.Subagent && !l.HooksResults; !streamed && !r.Held {
		l.sendWhole(port.PartText, answer.Content, l.State.AnswerStep())
	}
}

// answerIn gives the text of a result: what a string holds, unless the string itself is the structured answer.
func (l *loop) answerIn(result string) string {
	if result = jsontext.Trim(result); result[0] != '"' {
		return result
	}
	if wanted := l.Agent.Settings.Output; wanted != nil {
		if violations, err := wanted.Validate(result); err == nil && len(violations) == 0 {
			return result
		}
	}
	return jsontext.Unquote(result)
}

// isHeldAbove reports whether the loop is a subagent whose answer has yet to pass an ancestor's hooks.
func (l *loop) isHeldAbove() bool { return l.isScreened() || l.final && l.parent.Withholds }

// answeringFor gives a final subagent its parent's schema for the answer, if it has none of its own.
func answeringFor(parent, child *Agent) *Agent {
	if parent.Settings.Output == nil || child.Settings.Output != nil {
		return child
	}
	agent, settings := *child, *child.Settings
	settings.Output, settings.Format, settings.MaxRepairs = parent.Settings.Output, parent.Settings.Format, parent.Settings.MaxRepairs
	agent.Settings = &settings
	return &agent
}

// takeUnfinished deals with what a final subagent had streamed when it failed. That is the text of a run that ends
// with it, and is void in one that goes on.
func (l *loop) takeUnfinished(child *loop) {
	switch text := child.model.partial; {
	case child.Withholds:
	case text != "" && l.failure != nil && l.State.OpenCalls() == 0:
		if l.model.partial = text; l.Restores {
			l.vault().Take(l.View, &wire.Entry{Message: wire.Message{Hidden: child.hiddenIn(text)}})
		}
	case text != "":
		child.discard(child.State.Steps() + 1)
	case child.State.Answered():
		child.discard(child.State.AnswerStep())
	}
}

package machine

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Task says what a subagent makes of its call's arguments.
type Task int

// The kinds of task.
const (
	TaskPrompt    Task = iota // the argument "prompt"
	TaskArguments             // all of them, as JSON
	TaskHandoff               // none: it answers the user's last message
)

// TaskOf gives the task of a subagent, and the schema of its arguments. parameters is the caller's, and may be empty.
func TaskOf(parameters wire.JSON, history, final bool) (Task, wire.JSON) {
	const before, after = `{"type":"object","properties":{"prompt":{"type":"string","description":"`, `"}},"required":["prompt"]}`
	switch {
	case parameters != "":
		return TaskArguments, parameters
	case history && final:
		return TaskHandoff, `{"type":"object","properties":{}}`
	case history:
		return TaskPrompt, before + "The task. The agent sees this conversation too." + after
	}
	return TaskPrompt, before + "The whole task: the agent sees nothing else." + after
}

// taskFor gives the prompt of the subagent behind a call, and how many messages of the conversation come before it.
func (l *loop) taskFor(c *state.Call, tool *Tool) (task *wire.Entry, seen int) {
	var conversation []*wire.Entry
	if tool.History {
		conversation = l.conversation()
	}
	if tool.Task == TaskHandoff {
		return handedOff(conversation)
	}
	text := tool.Task.in(c.Arguments)
	if c.Edits == 0 && l.View.RestoresFor(c.Name) { // its model must not see the values either
		text = cmp.Or(tool.Task.in(l.Written(c.Place.Number)), text)
	}
	return &wire.Entry{Message: wire.Message{Role: wire.User, Content: text, Hidden: l.handedOn(text)}}, len(conversation)
}

func (t Task) in(arguments wire.JSON) string {
	if t == TaskArguments {
		return string(arguments)
	}
	for key, value := range jsontext.Members(string(arguments)) {
		if key == "prompt" && value[0] == '"' {
			return jsontext.Unquote(value)
		}
	}
	return ""
}

// handedOff gives the user's last message as a prompt, and how many messages come before it. If calls have followed
// the message, its text is repeated after them: a prompt comes last, and is what a context budget never drops.
func handedOff(conversation []*wire.Entry) (task *wire.Entry, seen int) {
	last := len(conversation) - 1
	for last > 0 && (conversation[last].Role != wire.User || conversation[last].Synthetic) {
		last--
	}
	asked := conversation[last]
	if last == len(conversation)-1 {
		return &wire.Entry{Message: wire.Message{Role: wire.User, Content: asked.Content, ContentBlocks: asked.ContentBlocks, Hidden: asked.Hidden}}, last
	}
	text := cmp.Or(asked.Text(), "Answer my last message.")
	return &wire.Entry{Message: wire.Message{Role: wire.User, Content: text, Hidden: asked.Hidden}}, len(conversation)
}

// conversation gives the messages before the open turn, without the system prompt and recalled memory.
func (l *loop) conversation() []*wire.Entry {
	working := l.State.Working()
	return slices.Concat(l.window.History, working[:len(working)-1])
}

// history gives the messages before the loop's prompt.
func (l *loop) history() []*wire.Entry {
	if l.parent == nil {
		return l.m.config.History
	}
	if l.State.Seen() <= 0 {
		return nil
	}
	conversation := l.parent.conversation()
	return withoutFinalCalls(conversation[:min(l.State.Seen(), len(conversation))])
}

// withoutFinalCalls leaves out each turn that only called a final tool, and keeps its answer. A subagent lacks that
// tool, and would take the turns for the way in which this conversation is answered.
func withoutFinalCalls(messages []*wire.Entry) []*wire.Entry {
	kept, places := make([]*wire.Entry, 0, len(messages)), make([]int, len(messages))
	var summary *wire.Summary
	for i := 0; i < len(messages); i++ {
		e := messages[i]
		places[i] = len(kept)
		if s := e.Summary; s != nil && s.Covers > 0 && s.Covers <= i {
			summary = &wire.Summary{Covers: places[s.Covers], Text: s.Text}
		}
		if len(e.ToolCalls) == 1 && i+1 < len(messages) && state.IsFinalNote(messages[i+1]) {
			i++
			places[i] = len(kept)
			continue
		}
		if summary != nil && (e.Summary == nil || *e.Summary != *summary) { // it counts messages, and may have stood on a turn that is left out
			e = &wire.Entry{Message: e.Message}
			e.Summary = summary
		}
		kept, summary = append(kept, e), nil
	}
	return kept
}

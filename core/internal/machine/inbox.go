package machine

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
)

// Listens reports whether the run would go on with a message that it is sent now.
func (m *Machine) Listens() bool { return !m.paused && m.root.failure == nil && !m.root.State.Ended() }

// takeSent records a message at once, whatever the loop is doing, so that a crash cannot lose it.
func (l *loop) takeSent(sent *record.Sent) {
	sent.Number, sent.Hooks = l.State.SentCount()+1, len(l.Agent.Hooks[port.OnPrompt])
	commit(l, sent)
}

// unhooked gives the next message that a hook has yet to see, or nil.
func (l *loop) unhooked() *state.Sent { return l.State.Unhooked(len(l.Agent.Hooks[port.OnPrompt])) }

// moveInbox makes one move with the waiting messages, and reports whether it did. They meet the hooks before any more
// tools start, but after an answer has passed its own. They join the history between two steps: one that has begun
// keeps its request, which hooks and policies may have judged.
func (l *loop) moveInbox() bool {
	s := l.State
	switch sent := l.unhooked(); {
	case s.Answered() || s.Final() != nil || l.awaitsFinal():
		return false
	case sent != nil:
		l.ask(l.hookEffect(l.Agent.Hooks[port.OnPrompt][sent.Hooked], 0, &port.HookCall{Point: port.OnPrompt, Text: sent.Text}))
	case s.OpenCalls() > 0 || l.model.begun > s.Steps() || s.Hooked(port.OnStep) > 0:
		return false
	default:
		first := s.Waiting()[0]
		commit(l, &record.Joined{Number: first.Number, Step: s.Steps(), Text: first.Text})
	}
	return true
}

// awaitsFinal reports whether a running call is giving the answer, which a blocked message must not cut off. A
// subagent that has tools to call is not yet at it.
func (l *loop) awaitsFinal() bool {
	return slices.ContainsFunc(l.turn.running, func(number int) bool {
		p := l.turn.call(number)
		return p.tool != nil && p.tool.Final &&
			(p.child == nil || p.child.State.OpenCalls() == 0 || p.child.awaitsFinal())
	})
}

// conclude ends the loop with an answer that has passed, unless a message waits for another.
func (l *loop) conclude(end record.End) {
	if len(l.State.Waiting()) == 0 {
		l.end(end)
		return
	}
	l.remembered = false
	commit(l, &record.Interim{Step: l.State.Steps(), Message: end.Message})
}

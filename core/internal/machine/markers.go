package machine

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/wire"
)

// vault gives the values behind all the markers that the loop's model may have seen.
func (l *loop) vault() *prompt.Vault {
	if l.values == nil {
		l.values = new(prompt.Vault)
		l.values.Take(l.View, slices.Concat([]*wire.Entry{l.Agent.Settings.System, l.window.Skills, l.window.Instructions}, l.window.History, l.window.Notes)...)
		for a := l; a.State.Seen() > 0; a = a.parent { // the messages that it sees may quote these
			l.values.Take(l.View, append([]*wire.Entry{a.parent.Agent.Settings.System, a.parent.window.System}, a.parent.window.Notes...)...)
		}
	}
	if choice := l.State.Choice(l.State.Steps()); choice != nil && choice.SystemPrompt != nil {
		l.values.Take(l.View, prompt.Notes(*choice.SystemPrompt)...)
	}
	working := l.State.Working()
	l.values.Take(l.View, l.window.System)
	l.values.Take(l.View, working[l.valued:]...)
	l.valued = len(working)
	return l.values
}

// hiddenIn gives the values behind the markers in a text.
func (l *loop) hiddenIn(text string) []wire.Hidden {
	if len(l.View.Restores) == 0 || !l.prepared {
		return nil
	}
	return l.vault().In(text)
}

// hideRestored marks, in a call's result, the values that it or any earlier call was given.
func (l *loop) hideRestored(number int, result *wire.Entry) {
	result.Hidden = slices.Concat(result.Hidden, l.Restored(number))
	if l.prepared {
		vault := l.vault()
		vault.Loosen(l.View, result.Hidden) // for the other calls of the turn
		result.Hidden = withHidden(result.Hidden, vault.QuotedIn(&result.Message))
	}
}

// handedOn gives the values that go with a text to another agent: those of its markers, and the loose ones.
func (l *loop) handedOn(text string) []wire.Hidden {
	if len(l.View.Restores) == 0 || !l.prepared {
		return nil
	}
	return withHidden(l.vault().In(text), l.vault().Loose)
}

func withHidden(hidden, more []wire.Hidden) []wire.Hidden {
	for _, h := range more {
		if !slices.Contains(hidden, h) {
			hidden = append(hidden, h)
		}
	}
	return hidden
}

// Written gives a call of the open turn as the model wrote it: with its markers.
func (s *Scope) Written(number int) wire.JSON {
	added := s.State.Added()
	return added[len(added)-1].ToolCalls[number-1].Arguments
}

// Restored gives the values that a call of the open turn was given for markers.
func (s *Scope) Restored(number int) []wire.Hidden {
	if !s.View.RestoresFor(s.State.Call(number).Name) {
		return nil
	}
	return s.loop.hiddenIn(string(s.Written(number)))
}

// restoresOutput reports whether markers become values in what the loop says. Under a parent that redacts, they stay.
func (l *loop) restoresOutput() bool {
	own := l.Agent.View.Restores
	return len(own) > 0 && own[0].Output && l.m.config.Single == nil && (l.parent == nil || len(l.parent.View.Redactors) == 0)
}

// Restore gives streamed text as a reader gets it.
func (s *Scope) Restore(text string) string {
	switch {
	case !s.Restores:
		return text
	case s.Agent.Settings.Output != nil:
		return s.loop.vault().Escaped(text)
	}
	return s.loop.vault().Text(text)
}

package machine

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Searchable gives the tools to search, whose Memo lasts as long as they do, and the selection of the open turn.
func (s *Scope) Searchable() (catalog *wire.Tools, selection []string) {
	return s.loop.tools.catalog, s.loop.selection(s.State.Steps())
}

// Readable gives a copy of the conversation that the scope's model is shown, and how many bytes of a result fit in it.
func (s *Scope) Readable() (messages []*wire.Entry, pageBytes int) {
	return slices.Concat(s.loop.window.History, s.State.Added()), s.loop.window.PageBytes()
}

// Binder is the port of a tool that reads its run. The runner binds it while the run stands still.
type Binder interface {
	Bind(scope *Scope) port.Invoker
}

// skills gives the message that lists the skills, unless the run cannot load them.
func (l *loop) skills() *wire.Entry {
	if l.Agent.Skills == nil || l.m.config.Single != nil || limit.Check(l.Agent.Settings.Selection, prompt.LoadSkill) != nil {
		return nil
	}
	return l.Agent.Skills
}

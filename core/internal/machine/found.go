package machine

import (
	"slices"
	"strings"

	"github.com/tidwall/match"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// SearchTools is the name of the tool whose results name the tools to offer.
const SearchTools = "search_tools"

// mostFound bounds the found tools of a request, as OpenAI refuses one with more than 128 tools.
const mostFound = 100

// catalogOf gives the tools that a search may find, or nil if the agent has no search.
func catalogOf(all []*Tool, search *port.ToolSearch) *wire.Tools {
	if search == nil {
		return nil
	}
	catalog := new(wire.Tools)
	for _, t := range all {
		if t.Name != AnyTool && t.Name != SearchTools {
			catalog.Specs = append(catalog.Specs, t.ToolSpec)
		}
	}
	return catalog
}

// pins reports whether a tool is offered before it is found.
func (s *Toolset) pins(t *Tool) bool {
	const stepsPerByte = 100
	return t.Pinned || slices.ContainsFunc(s.Search.Pinned, func(pattern string) bool {
		named, _ := match.MatchLimit(t.Name, pattern, stepsPerByte)
		return named
	})
}

// found is the tools that a conversation has found or called. It is read from the messages, which a context budget
// never deletes, so it needs no record of its own, and is the same in every later run, resume and fork.
type found struct {
	tools []*Tool       // in the order in which they came, so that each request's list begins with the last one's
	used  map[*Tool]int // when each came last
	uses  int

	read  int             // how many messages
	calls []wire.ToolCall // whose results are next

	offered *wire.Tools // nil after a change
	under   *Toolset
}

// offerFound gives the pinned tools of a selection, and then those of it that the loop has found.
func (l *loop) offerFound(tools *Toolset) *wire.Tools {
	if l.model.found == nil {
		l.model.found = &found{used: map[*Tool]int{}}
	}
	f, history, added := l.model.found, l.window.History, l.State.Added()
	for ; f.read < len(history); f.read++ {
		f.take(history[f.read], tools)
	}
	for ; f.read < len(history)+len(added); f.read++ {
		f.take(added[f.read-len(history)], tools)
	}
	if f.offered == nil || f.under != tools {
		specs := slices.Clone(tools.offered.Specs)
		for _, t := range f.tools {
			if tools.selection == nil || slices.Contains(tools.selection, t.Name) {
				specs = append(specs, t.ToolSpec)
			}
		}
		if f.offered, f.under = tools.offered, tools; len(specs) > len(tools.offered.Specs) {
			f.offered = &wire.Tools{Specs: specs}
		}
	}
	return f.offered
}

func (f *found) take(e *wire.Entry, tools *Toolset) {
	if e.Role != wire.Tool {
		f.calls = e.ToolCalls
		return
	}
	if len(f.calls) == 0 {
		return
	}
	name := f.calls[0].Name // results are in the order of their calls
	f.calls = f.calls[1:]
	if f.add(name, tools); name == SearchTools && !e.IsError {
		for _, name := range namesIn(e.Content) {
			f.add(name, tools)
		}
	}
}

// namesIn gives the names in a search's result. A hook may have wrapped it in words of its own, and then all that
// stands between quotes may be one.
func namesIn(result string) (names []string) {
	if !strings.HasPrefix(result, `["`) || jsontext.Check(result) != nil {
		return strings.FieldsFunc(result, func(c rune) bool { return c == '"' || c == '\'' || c == '\\' })
	}
	for name := range jsontext.Elements(result) {
		if name[0] == '"' {
			names = append(names, jsontext.Unquote(name))
		}
	}
	return names
}

func (f *found) add(name string, tools *Toolset) {
	t := tools.byName[name]
	if t == nil || name == AnyTool || tools.pins(t) {
		return
	}
	if f.used[t] == 0 {
		if len(f.tools) == mostFound {
			f.forgetHalf()
		}
		f.tools, f.offered = append(f.tools, t), nil
	}
	f.uses++
	f.used[t] = f.uses
}

// forgetHalf makes much room at once, so that the start of the list changes seldom.
func (f *found) forgetHalf() {
	for _, t := range slices.SortedFunc(slices.Values(f.tools), func(a, b *Tool) int { return f.used[a] - f.used[b] })[:mostFound/2] {
		delete(f.used, t)
	}
	f.tools = slices.DeleteFunc(f.tools, func(t *Tool) bool { return f.used[t] == 0 })
}

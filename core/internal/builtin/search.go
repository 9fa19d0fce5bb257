package builtin

import (
	"context"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// toolsPerSearch is how many tools a search finds at most.
const toolsPerSearch = 5

// SearchTools gives the tool that finds other tools.
func SearchTools() *port.Tool {
	return newTool(machine.SearchTools, "Find more tools. You have many that are not listed here, so search before you say that you cannot do something. "+
		"This gives the names of the best matches, which join your tools with their descriptions from your next turn on.",
		`{"type":"object","properties":{"query":{"type":"string","description":"Keywords for one action, or a tool's name. Name the service if you know it."}},"required":["query"]}`,
		searcher{})
}

type searcher struct{ unbound }

// Bind gives the search of the tools that a scope's open turn may call.
func (searcher) Bind(scope *machine.Scope) port.Invoker {
	catalog, selection := scope.Searchable()
	return search{catalog, selection}
}

type search struct {
	catalog   *wire.Tools
	selection []string // nil permits all
}

// indexKey is the Memo key of a catalog's index.
type indexKey struct{}

// Invoke gives only names. The next request has the rest, and the history need not hold it too.
func (s search) Invoke(_ context.Context, call *port.Call) (port.ToolResult, error) {
	index := wire.Memoize(&s.catalog.Memo, indexKey{}, func() *index { return newIndex(s.catalog.Specs) })
	names := index.best(argument(call, "query"), s.selection, toolsPerSearch)
	if len(names) == 0 {
		return port.ErrorResult("no tool matches: try other or more general words"), nil
	}
	return port.ToolResult{Content: wire.JSON(wire.AppendStrings(nil, names))}, nil
}

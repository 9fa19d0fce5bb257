package machine

import (
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// AnyTool is the name of the tool that takes the calls that no other tool does.
const AnyTool = "*"

// Tool is a port.Tool with its schema compiled.
type Tool struct {
	wire.ToolSpec
	Idempotent, RequiresApproval, Parallel bool
	MaxConcurrent                          int
	Timeout                                time.Duration
	Schema                                 *schema.Schema
	Port                                   any
	Child                                  *Agent // for a subagent, which has no port
	Sheds                                  []string
	Instructions                           string
	Final, History, Pinned                 bool
	Task                                   Task // of a subagent
}

// Compile makes a tool ready for use.
func Compile(t *port.Tool, limits jsontext.Limits) (_ *Tool, err error) {
	if t.Name == "" || strings.ContainsRune(t.Name, 0) {
		return nil, fault.New(fault.InvalidOptions, "a tool needs a name, without a NUL")
	}
	compiled := &Tool{
		ToolSpec: t.ToolSpec, Idempotent: t.Idempotent, RequiresApproval: t.RequiresApproval, Parallel: t.Parallel,
		MaxConcurrent: t.MaxConcurrent, Timeout: Milliseconds(t.TimeoutMs), Port: t.Invoker, Sheds: t.Sheds, Final: t.Final, History: t.History,
		Pinned: t.Pinned, Instructions: t.Instructions,
	}
	if t.Parameters != "" {
		if compiled.Schema, err = schema.Compile(string(t.Parameters), schema.Standard, limits); err != nil {
			return nil, fault.Within(err, fault.SchemaInvalid, "the parameters of tool %q", t.Name)
		}
	}
	return compiled, nil
}

// Toolset is the tools of a run, under one selection. It never changes.
type Toolset struct {
	All          []*Tool
	Search       *port.ToolSearch // nil for none
	catalog      *wire.Tools      // what a search looks through
	byName       map[string]*Tool
	selection    []string
	searches     bool        // the selection has SearchTools; without it, nothing could be found
	offered      *wire.Tools // before any is found; nil for none
	instructions *wire.Entry // those of the selected tools; nil for none
	missing      string      // a selected name with no tool behind it
}

// NewToolset makes a set of tools whose names differ.
func NewToolset(all []*Tool, selection []string, search *port.ToolSearch) *Toolset {
	s := Toolset{All: all, Search: search, catalog: catalogOf(all, search), byName: make(map[string]*Tool, len(all))}
	for _, t := range all {
		s.byName[t.Name] = t
	}
	return s.selecting(selection)
}

// under gives the set under a run's selection.
func (s *Toolset) under(selection []string) *Toolset {
	if (selection == nil) == (s.selection == nil) && slices.Equal(selection, s.selection) {
		return s
	}
	return s.selecting(selection)
}

func (s Toolset) selecting(selection []string) *Toolset {
	var specs []wire.ToolSpec
	var instructions []string
	s.searches = s.Search != nil && limit.Check(selection, SearchTools) == nil
	for _, t := range limit.Select(selection, s.All, func(t *Tool) string { return t.Name }) {
		if t.Name != AnyTool && (!s.searches || s.pins(t)) {
			specs = append(specs, t.ToolSpec)
		}
		if t.Instructions != "" && !slices.Contains(instructions, t.Instructions) {
			instructions = append(instructions, t.Instructions)
		}
	}
	if s.instructions = nil; instructions != nil {
		s.instructions = &wire.Entry{Message: wire.Message{Role: wire.System, Content: strings.Join(instructions, "\n\n")}}
	}
	if s.selection, s.offered, s.missing = selection, nil, ""; specs != nil {
		s.offered = &wire.Tools{Specs: specs}
	}
	if i := slices.IndexFunc(selection, func(name string) bool { return s.find(name) == nil }); i >= 0 {
		s.missing = jsontext.Quote(selection[i])
	}
	return &s
}

// find gives the tool that takes a call, or nil. A nil set, which has not been listed yet, has none.
func (s *Toolset) find(name string) *Tool {
	if s == nil {
		return nil
	}
	if t := s.byName[name]; t != nil {
		return t
	}
	return s.byName[AnyTool]
}

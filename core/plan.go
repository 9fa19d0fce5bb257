package core

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/limit"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/core/wire"
)

// AnyTool is the name of the tool that takes the calls that no other tool does.
const AnyTool = "*"

// plan is an agent as its runs see it: fixed, and with everything worked out that does not depend on a run.
type plan struct {
	Config
	terms *terms
	view  *prompt.View
	own   []*tool
	sinks []listener

	models []Model // the model, then its fallbacks
	events events  // what any sink wants
	tools  *toolset
	found  *atomic.Pointer[toolset] // the last set that includes the sources' tools
	// checked says that the policies have found no mistake in the tools' names, or do not look for one.
	checked *atomic.Bool
}

func (p plan) publish() *plan {
	if p.Model != nil {
		p.models = []Model{p.Model}
	}
	p.models = append(p.models, p.Fallbacks...)
	for _, l := range p.sinks {
		p.events |= l.wanted
	}
	p.tools = newToolset(p.own, p.terms.selection)
	p.found = new(atomic.Pointer[toolset])
	p.checked = new(atomic.Bool)
	p.checked.Store(!p.checks())
	return &p
}

func (p *plan) checks() bool {
	return slices.ContainsFunc(p.Policies, func(policy Policy) bool { _, ok := policy.(ToolChecker); return ok })
}

// family gives the plan and those of all the subagents below it.
func (p *plan) family() []*plan {
	family := []*plan{p}
	for i := 0; i < len(family); i++ {
		for _, t := range family[i].own {
			if t.child != nil && !slices.Contains(family, t.child.plan()) {
				family = append(family, t.child.plan())
			}
		}
	}
	return family
}

// checkTools shows the policies the name of every tool that they govern. While a source is down, a rule may be
// meant for one of its tools, so the check is left to a later run.
func (p *plan) checkTools(ctx context.Context, headers map[string]map[string]string) error {
	var names []string
	for _, member := range p.family() {
		for _, t := range member.own {
			names = append(names, t.Name)
		}
		for _, source := range member.Sources {
			tools, err := source.Tools(ctx, headers, func(string) {})
			if err != nil {
				return nil
			}
			for _, t := range tools {
				names = append(names, t.Name)
			}
		}
	}
	for _, policy := range p.Policies {
		if checker, ok := policy.(ToolChecker); ok {
			if err := checker.CheckTools(names); err != nil {
				return fault.From(err, fault.InvalidOptions)
			}
		}
	}
	p.checked.Store(true)
	return nil
}

// tool is a Tool with its schema compiled.
type tool struct {
	Tool
	schema *schema.Schema
	child  *Agent // for a subagent
}

func compileTool(t *Tool, limits jsontext.Limits) (*tool, error) {
	if t.Name == "" || strings.ContainsRune(t.Name, 0) {
		return nil, fault.New(fault.InvalidOptions, "a tool needs a name, without a NUL")
	}
	compiled := &tool{Tool: *t}
	if t.Parameters != "" {
		var err error
		if compiled.schema, err = schema.Compile(string(t.Parameters), schema.Standard, limits); err != nil {
			return nil, within(err, fault.SchemaInvalid, "the parameters of tool %q", t.Name)
		}
	}
	return compiled, nil
}

// toolset is the tools of a run, under one selection.
type toolset struct {
	all     []*tool
	byName  map[string]*tool
	offered *wire.Tools
	missing string  // a selected name with no tool behind it
	sourced []*Tool // what the sources gave for this set
}

func newToolset(all []*tool, selection []string) *toolset {
	s := toolset{all: all, byName: make(map[string]*tool, len(all))}
	for _, t := range all {
		s.byName[t.Name] = t
	}
	return s.selecting(selection)
}

func (s toolset) selecting(selection []string) *toolset {
	s.offered, s.missing = &wire.Tools{}, ""
	for _, t := range limit.Select(selection, s.all, func(t *tool) string { return t.Name }) {
		if t.Name != AnyTool {
			s.offered.Specs = append(s.offered.Specs, t.ToolSpec)
		}
	}
	if i := slices.IndexFunc(selection, func(name string) bool { return s.find(name) == nil }); i >= 0 {
		s.missing = jsontext.Quote(selection[i])
	}
	return &s
}

func (s *toolset) find(name string) *tool {
	if t := s.byName[name]; t != nil {
		return t
	}
	return s.byName[AnyTool]
}

// including gives the plan's own tools and those that its sources gave. A sourced tool whose schema cannot be
// enforced is left out.
func (p *plan) including(sourced []*Tool, warn func(string)) (*toolset, error) {
	if last := p.found.Load(); last != nil && slices.Equal(last.sourced, sourced) {
		return last, nil
	}
	all := slices.Clone(p.own)
	taken := map[string]bool{AnyTool: true}
	for _, t := range sourced {
		if p.tools.byName[t.Name] != nil || taken[t.Name] {
			return nil, fault.New(fault.InvalidOptions, "two tools are named %q: give the MCP server a prefix", t.Name)
		}
		taken[t.Name] = true
		if compiled, err := compileTool(t, p.JSON); err != nil {
			warn("a tool is left out: " + fault.From(err, fault.SchemaInvalid).Message)
		} else {
			all = append(all, compiled)
		}
	}
	set := newToolset(all, p.terms.selection)
	set.sourced = sourced
	if p.found.Swap(set) != nil {
		p.checked.Store(!p.checks())
	}
	return set, nil
}

// ReadTool reads a tool's spec and how to run it. parallel is what holds if the spec does not say.
func ReadTool(text string, limits jsontext.Limits, parallel bool) (Tool, error) {
	return wire.Parse(text, limits, fault.InvalidOptions, func(r *wire.Reader, text string) Tool {
		t := Tool{Parallel: parallel}
		for key, value := range jsontext.Members(r.Object("a tool", text)) {
			switch key {
			case "idempotent":
				t.Idempotent = r.Bool(key, value)
			case "requiresApproval":
				t.RequiresApproval = r.Bool(key, value)
			case "parallel":
				t.Parallel = r.Bool(key, value)
			case "maxConcurrent":
				t.MaxConcurrent = int(r.Int(key, value))
			case "timeoutMs":
				t.TimeoutMs = r.Int(key, value)
			default:
				if !r.SpecMember(&t.ToolSpec, key, value) {
					r.Unknown("a tool", key)
				}
			}
		}
		return t
	})
}

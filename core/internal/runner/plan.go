package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Plan is an agent as its runs see it: what the machine knows, and the ports that only the runner uses.
type Plan struct {
	Agent         machine.Agent
	Name          string
	Fallbacks     []machine.Model
	HookModel     []machine.Model // none, or the one that a hook may choose
	CallbackPrice *wire.Price
	Mistake       error // in its policies, so that no run starts
	OpenModel     port.OpenModel
	KeySource     port.KeySource
	Sources       []port.ToolSource
	Checkers      []port.ToolChecker
	Recall        int
	Tracer        port.Tracer
	Archive       *archive.Archive
	Roster        *Roster
	ApprovalTTL   time.Duration
	Now           func() time.Time
	NewID         func() string

	labels     []string // that its policies and those of its subagents know
	lacksStore error    // no Mistake, since a config may be checked without its store
	listed     atomic.Pointer[listedTools]
}

// listedTools is the last set of tools that was made with the sources' tools, and whose names were checked.
type listedTools struct {
	sourced []*port.Tool
	set     *machine.Toolset
}

func planOf(agent *machine.Agent) *Plan { return agent.Plan.(*Plan) }

// CheckStore fails if the agent has no store.
func (p *Plan) CheckStore() error {
	if p.Archive == nil {
		return fault.New(fault.InvalidOptions, "the agent has no store")
	}
	return nil
}

// ModelOf describes a model to the machine.
func (p *Plan) ModelOf(model port.Model) machine.Model {
	m := machine.Model{Port: model}
	if described, ok := model.(port.Described); ok {
		m.Provider, m.Name = described.Describe()
	}
	if priced, ok := model.(port.Priced); ok {
		m.Price = priced.Price()
	} else if m.Provider == "" {
		m.Price = p.CallbackPrice
	}
	m.Provider = cmp.Or(m.Provider, "callback")
	m.ID = m.Provider + ":" + m.Name
	return m
}

// IsInstant reports whether a port has promised never to wait.
func IsInstant(part any) bool {
	instant, ok := part.(port.Instant)
	return ok && instant.Instant()
}

// family gives the plan and those of all the subagents below it.
func (p *Plan) family() []*Plan {
	family := []*Plan{p}
	for i := 0; i < len(family); i++ {
		for _, t := range family[i].Agent.Tools.All {
			if t.Child != nil && !slices.Contains(family, planOf(t.Child)) {
				family = append(family, planOf(t.Child))
			}
		}
	}
	return family
}

// listTools gives the agent's own tools and those of its sources. One whose schema cannot be enforced is left out.
func (p *Plan) listTools(ctx context.Context, headers map[string]map[string]string) (*machine.Listing, error) {
	listing := new(machine.Listing)
	warn := func(text string) { listing.Warnings = append(listing.Warnings, text) }
	var sourced []*port.Tool
	for _, source := range p.Sources {
		tools, err := source.Tools(ctx, headers, warn)
		if failure := fault.From(err, fault.MCP); failure != nil {
			if !p.Agent.ReportToolErrors || failure.ForModel == "" {
				return nil, failure
			}
			warn(failure.Error())
			listing.Outage = strings.TrimSpace(listing.Outage + " " + failure.ForModel)
		}
		sourced = append(sourced, tools...)
	}
	if last := p.listed.Load(); last != nil && slices.Equal(last.sourced, sourced) {
		listing.Tools = last.set
		return listing, nil
	}
	all, taken := slices.Clone(p.Agent.Tools.All), map[string]bool{machine.AnyTool: true}
	for _, t := range all {
		taken[t.Name] = true
	}
	for _, t := range sourced {
		if taken[t.Name] {
			return nil, fault.New(fault.InvalidOptions, "two tools are named %q: give the MCP server a prefix", t.Name)
		}
		taken[t.Name] = true
		if compiled, err := machine.Compile(t, p.Agent.JSON); err != nil {
			warn("a tool is left out: " + fault.From(err, fault.SchemaInvalid).Message)
		} else {
			all = append(all, compiled)
		}
	}
	listing.Tools = machine.NewToolset(all, p.Agent.Settings.Selection, p.Agent.Tools.Search)
	names, complete := p.toolNames(ctx, headers, all)
	if !complete || listing.Outage != "" { // a rule may be meant for a tool of the source that is down
		return listing, nil
	}
	for _, checker := range p.Checkers {
		if err := checker.CheckTools(names); err != nil {
			return nil, fault.From(err, fault.InvalidOptions)
		}
	}
	p.listed.Store(&listedTools{sourced, listing.Tools})
	return listing, nil
}

// toolNames gives the name of every tool that the agent's policies govern, if any of them checks names.
func (p *Plan) toolNames(ctx context.Context, headers map[string]map[string]string, own []*machine.Tool) (names []string, complete bool) {
	if len(p.Checkers) == 0 {
		return nil, true
	}
	for _, t := range own {
		names = append(names, t.Name)
	}
	for _, member := range p.family()[1:] {
		for _, t := range member.Agent.Tools.All {
			names = append(names, t.Name)
		}
		for _, source := range member.Sources {
			tools, err := source.Tools(ctx, headers, func(string) {})
			if err != nil {
				return nil, false
			}
			for _, t := range tools {
				names = append(names, t.Name)
			}
		}
	}
	return names, true
}

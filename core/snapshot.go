package core

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/runner"
)

// snapshot is an agent as it stood at one time, with its subagents as they stood then. Runs see only snapshots.
type snapshot struct {
	config   Config
	plan     runner.Plan
	children map[*Agent]*snapshot
}

func (a *Agent) snapshot() *snapshot {
	if s := a.last.Load(); s != nil && s.isCurrent() {
		return s
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.newSnapshot()
	a.last.Store(s)
	return s
}

func (s *snapshot) isCurrent() bool {
	for child, seen := range s.children {
		if child.snapshot() != seen {
			return false
		}
	}
	return true
}

func (a *Agent) newSnapshot() *snapshot {
	c := &a.config
	s := &snapshot{config: *c, plan: runner.Plan{
		Name: c.Name, OpenModel: c.OpenModel, KeySource: c.KeySource, Sources: c.Sources, Checkers: slices.Clip(c.Checkers), Recall: c.Recall, Tracer: c.Tracer,
		Archive: c.Archive, ApprovalTTL: c.ApprovalTTL, Now: c.Now, NewID: c.NewID, CallbackPrice: c.CallbackPrice, Roster: &a.roster,
	}}
	tools := slices.Clone(a.tools)
	for i, child := range a.subagents {
		if s.children == nil {
			s.children = map[*Agent]*snapshot{}
		}
		s.children[child], tools[i] = child.snapshot(), new(*tools[i])
		tools[i].Child = &s.children[child].plan.Agent
	}
	plan, agent := &s.plan, &s.plan.Agent
	*agent = machine.Agent{
		Name: c.Name, Settings: a.settings, View: a.view, Tools: machine.NewToolset(tools, a.settings.Selection, c.ToolSearch), Skills: a.skills,
		Sinks: a.sinks, Approver: c.Approver, Repairer: c.Repairer, Memory: c.Memory, Recalls: c.Memory != nil && c.Recall > 0,
		ContextTokens: max(c.Context.MaxTokens, 0), KeepRecent: c.Context.KeepRecent, Summarize: c.Context.Summarize,
		ReportToolErrors: c.ReportToolErrors, MaxParallelTools: c.MaxParallelTools, MaxSubagentDepth: c.MaxSubagentDepth,
		ToolTimeout: c.ToolTimeout, JSON: c.JSON, Plan: plan,
	}
	plan.Fallbacks, plan.HookModel = modelsOf(plan, c.Fallbacks...), modelsOf(plan, c.HookModel)
	if agent.Models = append(modelsOf(plan, c.Model), plan.Fallbacks...); c.Context.Summarizer != nil {
		agent.Summarizer = append(modelsOf(plan, c.Context.Summarizer), agent.Models...)
	}
	for point, hooks := range c.Hooks {
		for _, hook := range hooks {
			agent.Hooks[point] = append(agent.Hooks[point], hook)
		}
	}
	for _, policy := range c.Policies {
		_, toolsOnly := policy.(ToolPolicy)
		_, tracks := policy.(Tracker)
		agent.Policies = append(agent.Policies, machine.Policy{
			Port: policy, Instant: runner.IsInstant(policy), ToolsOnly: toolsOnly, Tracks: tracks, Ledger: &a.ledger,
		})
		if checker, ok := policy.(ToolChecker); ok {
			plan.Checkers = append(plan.Checkers, checker)
		}
	}
	agent.HasSources, agent.ListsTools = len(plan.Sources) > 0, len(plan.Sources)+len(plan.Checkers) > 0
	plan.Prepare()
	return s
}

func modelsOf(plan *runner.Plan, models ...Model) (described []machine.Model) {
	for _, model := range models {
		if model != nil {
			described = append(described, plan.ModelOf(model))
		}
	}
	return described
}

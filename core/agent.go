package core

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/builtin"
	"github.com/libpraxo/libpraxo/core/internal/ledger"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/internal/runner"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Agent starts runs. It is safe for concurrent use; a change takes effect in the runs that start afterwards.
type Agent struct {
	mu        sync.Mutex
	config    Config // its slices, and those below, are only appended to, so snapshots can share them
	settings  *machine.Settings
	view      *prompt.View
	skills    *wire.Entry // the system message that lists them
	tools     []*machine.Tool
	names     map[string]bool
	subagents map[int]*Agent // by their place in tools
	sinks     []machine.Sink
	ledger    ledger.Ledger // of its budgets, where there is no store

	last    atomic.Pointer[snapshot] // nil after a change
	holders holders
	roster  runner.Roster
	closed  atomic.Bool
}

// NewAgent makes an agent. Close it when it is no longer needed.
func NewAgent(config Config) (*Agent, error) {
	settings, err := machine.Settings{}.With(&config.Settings, config.JSON)
	if err != nil {
		return nil, err
	}
	config.MaxParallelTools = cmp.Or(max(config.MaxParallelTools, 0), DefaultMaxParallelTools)
	config.MaxSubagentDepth = cmp.Or(max(config.MaxSubagentDepth, 0), DefaultMaxSubagentDepth)
	config.Fallbacks, config.Policies = slices.Clone(config.Fallbacks), slices.Clone(config.Policies)
	for point, hooks := range config.Hooks {
		config.Hooks[point] = slices.Clone(hooks)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.NewID == nil {
		config.NewID = session.NewID
	}
	a := &Agent{config: config, settings: settings, names: map[string]bool{}, subagents: map[int]*Agent{}}
	a.holders.count.Store(1)
	if a.view = (&prompt.View{MaxResult: cmp.Or(max(config.MaxToolResultBytes, 0), DefaultMaxToolResultBytes)}); config.Redactor != nil {
		a.view.Redactors = []*pii.Redactor{config.Redactor}
		if restore := config.Restore; len(restore.Tools) > 0 || restore.Output {
			a.view.Restores = []*prompt.Restore{{Redactor: config.Redactor, Tools: restore.Tools, Output: restore.Output}}
		}
	}
	for _, t := range append(a.builtIn(), config.Tools...) {
		if err := a.AddTool(t); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// builtIn readies the built-in tools that the config asks for.
func (a *Agent) builtIn() (tools []*Tool) {
	c := &a.config
	if c.ToolSearch != nil {
		tools, c.ToolSearch = append(tools, builtin.SearchTools()), &ToolSearch{Pinned: slices.Clone(c.ToolSearch.Pinned)}
	}
	if c.Skills != nil {
		if tool, catalog := builtin.LoadSkill(c.Skills); tool != nil {
			tools, a.skills = append(tools, tool), catalog
		}
	}
	if c.ReadResults {
		tools, a.view.Bookmarks = append(tools, builtin.ReadResult()), true
	}
	return tools
}

func (a *Agent) change(edit func(config *Config)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.config)
	a.last.Store(nil)
}

// Config gives the agent's configuration, without the tools and sinks that were added since.
func (a *Agent) Config() *Config { return &a.snapshot().config }

// HasTools reports whether the agent has a tool, a subagent or a source of tools.
func (a *Agent) HasTools() bool {
	plan := &a.snapshot().plan
	return len(plan.Agent.Tools.All)+len(plan.Sources) > 0
}

// Limits gives the bounds on the JSON that the agent takes. They never change.
func (a *Agent) Limits() jsontext.Limits { return a.config.JSON }

// SetModel replaces the model.
func (a *Agent) SetModel(model Model) { a.change(func(c *Config) { c.Model = model }) }

// AddFallback adds a model to try when those before it fail.
func (a *Agent) AddFallback(model Model) {
	a.change(func(c *Config) { c.Fallbacks = append(c.Fallbacks, model) })
}

// AddPolicy adds a policy. The strictest answer of all policies wins.
func (a *Agent) AddPolicy(policy Policy) {
	a.change(func(c *Config) { c.Policies = append(c.Policies, policy) })
}

// SetApprover names who is asked about calls that need approval.
func (a *Agent) SetApprover(approver Approver) { a.change(func(c *Config) { c.Approver = approver }) }

// SetRepairer names who repairs structured output in the model's place.
func (a *Agent) SetRepairer(repairer Repairer) { a.change(func(c *Config) { c.Repairer = repairer }) }

// AddHook adds a hook at a point, after those that are there.
func (a *Agent) AddHook(point Point, hook Hook) error {
	if point < 0 || point >= port.Points {
		return fault.New(fault.InvalidOptions, "%d is no point for a hook", point)
	}
	a.change(func(c *Config) { c.Hooks[point] = append(c.Hooks[point], hook) })
	return nil
}

// SetHookModel names the model that a hook chooses for a step by the name "callback".
func (a *Agent) SetHookModel(model Model) { a.change(func(c *Config) { c.HookModel = model }) }

// Check finds the mistakes that only the agent's policies, models and subagents together show, such as a label that
// nothing adds. While there is one, no run starts.
func (a *Agent) Check() error { return a.snapshot().plan.Mistake }

// AddSink adds a sink for the given event types: nil for the contract's five, and "*" for all.
func (a *Agent) AddSink(sink Sink, types []string) error {
	wanted, err := machine.EventsOf(types)
	if err == nil {
		a.change(func(*Config) { a.sinks = append(a.sinks, machine.Sink{Port: sink, Events: wanted}) })
	}
	return err
}

// AddTool adds a tool. One named AnyTool is not shown to the model, and takes the calls that no other does.
func (a *Agent) AddTool(t *Tool) error {
	if t.Invoker == nil {
		return fault.New(fault.InvalidOptions, "tool %q has nothing to invoke", t.Name)
	}
	if t.Sheds != nil {
		return fault.New(fault.InvalidOptions, "tool %q cannot shed labels: only a subagent can", t.Name)
	}
	if t.History {
		return fault.New(fault.InvalidOptions, "tool %q cannot see the history: only a subagent can", t.Name)
	}
	return a.addTool(t, nil, 0)
}

func (a *Agent) addTool(t *Tool, child *Agent, task machine.Task) error {
	compiled, err := machine.Compile(t, a.Limits())
	if err != nil {
		return err
	}
	compiled.Task = task
	a.change(func(*Config) {
		if a.names[t.Name] {
			err = fault.New(fault.InvalidOptions, "there is already a tool named %q", t.Name)
			return
		}
		if a.names[t.Name] = true; child != nil {
			a.subagents[len(a.tools)] = child
		}
		a.tools = append(a.tools, compiled)
	})
	return err
}

// family orders the joining of agents, so that two threads cannot close a circle between them.
var family sync.Mutex

// AddSubagent offers child as a tool that takes a prompt, or else the tool's Parameters. With History and Final it is
// a handoff, which needs no arguments. The agent keeps the child open.
func (a *Agent) AddSubagent(t Tool, child *Agent) error {
	if t.Sheds = wire.Union(wire.Union(nil, t.Sheds), child.Config().Sheds); t.Sheds != nil {
		free := "its answer"
		if output := child.settings.Output; output != nil {
			free = output.FreeText()
		}
		if free != "" {
			return fault.New(fault.InvalidOptions, "subagent %q cannot shed labels, as %s can hold any text. Its structuredOutput may have only booleans, enums "+
				"and numbers with a minimum and a maximum, in objects with \"additionalProperties\": false and arrays with maxItems", t.Name, free)
		}
	}
	var task machine.Task
	if task, t.Parameters = machine.TaskOf(t.Parameters, t.History, t.Final); t.History && t.Final {
		t.Description = cmp.Or(t.Description, "Hand the conversation to the agent "+t.Name+".")
	}
	t.Description = cmp.Or(t.Description, "Hand a task to the agent "+t.Name+".")
	if err := child.holders.Hold(); err != nil {
		return err
	}
	family.Lock()
	var err error
	if child.reaches(a) {
		err = fault.New(fault.InvalidOptions, "subagent %q would be its own ancestor", t.Name)
	} else {
		err = a.addTool(&t, child, task)
	}
	family.Unlock()
	if err != nil {
		child.Release()
		return err
	}
	a.OnClose(child.Release)
	return nil
}

func (a *Agent) reaches(other *Agent) bool {
	return a == other || slices.ContainsFunc(slices.Collect(maps.Keys(a.snapshot().children)), func(child *Agent) bool { return child.reaches(other) })
}

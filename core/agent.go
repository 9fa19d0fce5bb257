package core

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/pii"
)

// Agent starts runs. It is safe for concurrent use; a change takes effect in the runs that start afterwards.
type Agent struct {
	mu      sync.Mutex
	draft   plan // what the next published plan is a copy of
	names   map[string]bool
	closers []func()

	published atomic.Pointer[plan] // nil after a change
	holders   atomic.Int64         // the owner, runs in flight and parent agents
	closed    atomic.Bool
}

// NewAgent makes an agent. Close it when it is no longer needed.
func NewAgent(config Config) (*Agent, error) {
	a := &Agent{names: map[string]bool{}}
	a.holders.Store(1)
	terms, err := terms{}.with(&config.Settings, config.JSON)
	if err != nil {
		return nil, err
	}
	config.MaxParallelTools = positiveOr(config.MaxParallelTools, DefaultMaxParallelTools)
	config.MaxSubagentDepth = positiveOr(config.MaxSubagentDepth, DefaultMaxSubagentDepth)
	config.Fallbacks, config.Policies = slices.Clone(config.Fallbacks), slices.Clone(config.Policies)
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.NewID == nil {
		config.NewID = newUUID
	}
	view := &prompt.View{MaxResult: positiveOr(config.MaxToolResultBytes, DefaultMaxToolResultBytes)}
	if config.Redactor != nil {
		view.Redactors = []*pii.Redactor{config.Redactor}
	}
	a.draft = plan{Config: config, terms: terms, view: view}
	for _, t := range config.Tools {
		if err := a.AddTool(t); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// change edits the draft. Its slices are only ever appended to, so published plans can share them.
func (a *Agent) change(edit func(draft *plan)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.draft)
	a.published.Store(nil)
}

func (a *Agent) plan() *plan {
	if p := a.published.Load(); p != nil {
		return p
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	p := a.draft.publish()
	a.published.Store(p)
	return p
}

// Config gives the agent's configuration, without what was added since.
func (a *Agent) Config() *Config { return &a.plan().Config }

// HasTools reports whether the agent has a tool, a subagent or a source of tools.
func (a *Agent) HasTools() bool {
	p := a.plan()
	return len(p.own)+len(p.Sources) > 0
}

// Limits gives the bounds on the JSON that the agent takes. They never change.
func (a *Agent) Limits() jsontext.Limits { return a.draft.JSON }

// SetModel replaces the model.
func (a *Agent) SetModel(model Model) { a.change(func(p *plan) { p.Model = model }) }

// AddFallback adds a model to try when those before it fail.
func (a *Agent) AddFallback(model Model) {
	a.change(func(p *plan) { p.Fallbacks = append(p.Fallbacks, model) })
}

// AddPolicy adds a policy. The strictest answer of all policies wins.
func (a *Agent) AddPolicy(policy Policy) {
	a.change(func(p *plan) { p.Policies = append(p.Policies, policy) })
}

// SetApprover names who is asked about calls that need approval.
func (a *Agent) SetApprover(approver Approver) { a.change(func(p *plan) { p.Approver = approver }) }

// SetRepairer names who repairs structured output in the model's place.
func (a *Agent) SetRepairer(repairer Repairer) { a.change(func(p *plan) { p.Repairer = repairer }) }

// AddSink adds a sink for the given event types: nil for the contract's five, and "*" for all.
func (a *Agent) AddSink(sink Sink, types []string) error {
	wanted, err := eventSet(types)
	if err == nil {
		a.change(func(p *plan) { p.sinks = append(p.sinks, listener{sink, wanted}) })
	}
	return err
}

// AddTool adds a tool. One named AnyTool is not shown to the model, and takes the calls that no other does.
func (a *Agent) AddTool(t *Tool) error {
	if t.Invoker == nil {
		return fault.New(fault.InvalidOptions, "tool %q has nothing to invoke", t.Name)
	}
	return a.addTool(t, nil)
}

func (a *Agent) addTool(t *Tool, child *Agent) error {
	compiled, err := compileTool(t, a.Limits())
	if err != nil {
		return err
	}
	compiled.child = child
	a.change(func(p *plan) {
		if a.names[t.Name] {
			err = fault.New(fault.InvalidOptions, "there is already a tool named %q", t.Name)
			return
		}
		a.names[t.Name] = true
		p.own = append(p.own, compiled)
	})
	return err
}

// family orders the joining of agents, so that two threads cannot close a circle between them.
var family sync.Mutex

// AddSubagent offers child as a tool that takes a prompt. The agent keeps the child open.
func (a *Agent) AddSubagent(t Tool, child *Agent) error {
	if t.Parameters != "" {
		return fault.New(fault.InvalidOptions, "subagent %q takes a prompt, and cannot have parameters", t.Name)
	}
	t.Parameters = subagentParameters
	t.Description = cmp.Or(t.Description, "Hand a task to the agent "+t.Name+".")
	if !child.Hold() {
		return errClosed()
	}
	family.Lock()
	var err error
	if child.reaches(a) {
		err = fault.New(fault.InvalidOptions, "subagent %q would be its own ancestor", t.Name)
	} else {
		err = a.addTool(&t, child)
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
	return a == other || slices.ContainsFunc(a.plan().own, func(t *tool) bool {
		return t.child != nil && t.child.reaches(other)
	})
}

// OnClose adds something to do when the agent ends. The last added runs first, on the goroutine that lets go last.
func (a *Agent) OnClose(closer func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, closer)
}

// Close lets go of the agent. It ends with the last of its runs.
func (a *Agent) Close() {
	if !a.closed.Swap(true) {
		a.Release()
	}
}

// Hold keeps the agent from ending until Release. It reports false if the agent has ended.
func (a *Agent) Hold() bool { return a.adjust(0, +1) }

// adjust changes the number of holders unless it is floor.
func (a *Agent) adjust(floor, by int64) bool {
	for {
		n := a.holders.Load()
		if n == floor {
			return false
		}
		if a.holders.CompareAndSwap(n, n+by) {
			return true
		}
	}
}

// Release undoes a Hold.
func (a *Agent) Release() {
	if a.holders.Add(-1) != 0 {
		return
	}
	for _, closer := range slices.Backward(a.closers) {
		_ = fault.Guard(closer) // one that fails must not keep the others from running
	}
}

func errClosed() error { return fault.New(fault.InvalidHandle, "the agent is closed") }

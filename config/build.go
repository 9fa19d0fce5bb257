package config

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/adapters/rules"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/pii"
	"github.com/libpraxo/libpraxo/core/wire"
)

// builder makes one agent from a config.
type builder struct {
	env       map[string]string
	parent    *builder // of a subagent
	checkOnly bool     // the store is not opened
	draft     bool     // more will be added before the agent is checked
	doc       document
	config    core.Config
	closers   []func()
}

func (b *builder) build(text string) (agent *core.Agent, err error) {
	defer func() {
		if err != nil {
			b.close()
		}
	}()
	if b.parent == nil { // a subagent's config is validated with its parent's
		if text, err = validConfig(text); err != nil {
			return nil, err
		}
	}
	if err := decode(text, &b.doc); err != nil {
		return nil, err
	}
	if d := &b.doc; b.parent == nil && (d.History || d.Final || d.Parameters != "") {
		return nil, invalid("history, final and parameters say how a subagent is called: put them in its entry under subagents, or in its tool's spec")
	}
	b.copySettings()
	// The store comes late, so that a mistake in the parts before it creates no file.
	for _, add := range []func() error{b.addModels, b.addRedactor, b.addPolicy, b.addBuiltInTools, b.addServers, b.addTracer, b.addStore, b.addMemory} {
		if err := add(); err != nil {
			return nil, err
		}
	}
	if agent, err = core.NewAgent(b.config); err != nil {
		return nil, err
	}
	agent.OnClose(b.close)
	if err = b.addSubagents(agent); err == nil && b.parent == nil && !b.draft {
		err = agent.Check()
	}
	if err != nil {
		agent.Close()
		return nil, err
	}
	return agent, nil
}

func (b *builder) onClose(closer func()) { b.closers = append(b.closers, closer) }

func (b *builder) close() {
	closers := b.closers
	b.closers = nil
	for _, closer := range slices.Backward(closers) {
		closer()
	}
}

func (b *builder) copySettings() {
	d := &b.doc
	b.config = core.Config{
		Name:               d.Name,
		Sheds:              d.Sheds,
		CallbackPrice:      d.CallbackPrice,
		Settings:           d.Settings,
		Context:            core.ContextBudget{MaxTokens: d.Context.MaxTokens, KeepRecent: d.Context.KeepRecent, Summarize: isOn(d.Context.Summarize)},
		ReportToolErrors:   d.OnToolError == "report",
		MaxParallelTools:   d.MaxParallelTools,
		ToolTimeout:        core.Milliseconds(d.ToolTimeoutMs),
		MaxToolResultBytes: d.MaxToolResultBytes,
		MaxSubagentDepth:   d.MaxSubagentDepth,
		ApprovalTTL:        core.Milliseconds(d.ApprovalTTLMs),
	}
	if d.Limits != nil {
		b.config.JSON = *d.Limits
	} else if b.parent != nil {
		b.config.JSON = b.parent.config.JSON
	}
}

func (b *builder) addModels() (err error) {
	d, c := &b.doc, &b.config
	cache := &modelCache{env: b.env, limits: c.JSON}
	c.OpenModel = cache.open
	b.onClose(cache.close)

	if d.Model != "" {
		if c.Model, err = b.model(d.Model); err != nil {
			return err
		}
	} else if b.parent != nil {
		if c.Model = b.parent.config.Model; c.Model == nil {
			return invalid("a model is needed, as the parent's config names none")
		}
	}
	for i, text := range d.Fallbacks {
		fallback, err := b.model(text)
		if err != nil {
			return within(err, "fallbacks[%d]", i)
		}
		c.Fallbacks = append(c.Fallbacks, fallback)
	}
	if text := d.Context.Summarize; isOn(text) && text != "true" {
		if c.Context.Summarizer, err = b.model(text); err != nil {
			return within(err, "context.summarize")
		}
	}
	return nil
}

func (b *builder) model(text wire.JSON) (core.Model, error) {
	opened, err := openModel(string(text), b.env, b.config.JSON)
	if err != nil {
		return nil, err
	}
	b.onClose(opened.close)
	return opened.model, nil
}

type piiSettings struct {
	BuiltIn       bool          `json:"builtIn"`
	Dialect       string        `json:"dialect"`
	Only          []string      `json:"only"`
	Patterns      []pii.Pattern `json:"patterns"`
	Restore       []string      `json:"restore"`
	RestoreOutput bool          `json:"restoreOutput"`
}

func (b *builder) addRedactor() error {
	if !isOn(b.doc.PII) {
		return nil
	}
	settings := piiSettings{BuiltIn: true}
	if err := decodeSwitch(b.doc.PII, &settings); err != nil {
		return err
	}
	redactor, err := pii.New(settings.BuiltIn, settings.Patterns)
	if err != nil {
		return err
	}
	if settings.Only != nil {
		redactor = redactor.Only(settings.Only)
	}
	if b.config.Restore = (core.Restore{Tools: settings.Restore, Output: settings.RestoreOutput}); settings.Dialect == "contract" && (settings.Restore != nil || settings.RestoreOutput) {
		return invalid("pii: the contract's markers cannot be restored")
	}
	if settings.Restore != nil {
		b.config.Checkers = []core.ToolChecker{rules.Restored(settings.Restore)}
	}
	b.config.Redactor, err = redactor.In(settings.Dialect)
	return err
}

func (b *builder) addPolicy() error {
	if b.doc.Policy == nil {
		return nil
	}
	b.doc.Policy.Compile, b.doc.Policy.Providers = compileCondition, append(slices.Clip(providers()), "callback")
	policy, err := rules.New(*b.doc.Policy)
	if err == nil {
		b.config.Policies = []core.Policy{policy}
	}
	return err
}

func (b *builder) addStore() error {
	if b.doc.Store == "" {
		return nil
	}
	if b.parent != nil {
		return invalid("a subagent cannot have a store: it is kept in its parent's")
	}
	open, err := readStore(string(b.doc.Store), b.env, false)
	if err != nil || b.checkOnly {
		return err
	}
	archive, err := open()
	if err != nil {
		return err
	}
	b.config.Archive = archive
	b.onClose(func() { _ = archive.Close() }) // all is committed by then, and there is no caller to report to
	return nil
}

type memorySettings struct {
	Limit  int  `json:"limit"`
	Recall bool `json:"recall"`
}

func (b *builder) addMemory() error {
	if !isOn(b.doc.Memory) {
		return nil
	}
	settings := memorySettings{Recall: true}
	if err := decodeSwitch(b.doc.Memory, &settings); err != nil {
		return err
	}
	if settings.Recall {
		b.config.Recall = cmp.Or(settings.Limit, core.DefaultRecall)
	}
	root := b
	for root.parent != nil {
		root = root.parent
	}
	if b.config.Memory = memory.NewBounded(); root.config.Archive != nil {
		b.config.Memory = root.config.Archive.Store
	}
	return nil
}

func (b *builder) addSubagents(agent *core.Agent) error {
	for name, text := range jsontext.Members(string(b.doc.Subagents)) {
		inner := builder{env: b.env, parent: b}
		child, err := inner.build(text)
		if err == nil {
			spec := wire.ToolSpec{Name: name, Description: inner.doc.Description, Parameters: inner.doc.Parameters}
			err = agent.AddSubagent(core.Tool{ToolSpec: spec, Parallel: true, History: inner.doc.History, Final: inner.doc.Final}, child)
			child.Close() // the parent holds it now
		}
		if err != nil {
			return within(err, "subagent %.*q", longestShownKey, name)
		}
	}
	return nil
}

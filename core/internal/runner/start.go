package runner

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// noOptions is shared by the runs that have none. Nothing writes to a run's options.
var noOptions port.Options

// open makes a run, which holds its owner. It neither waits nor does I/O.
func open(plan *Plan, owner Owner, options *port.Options, begin func(*Run) error) (*Run, error) {
	return openUnlisted(plan, owner, options, func(r *Run) error {
		if err := plan.Roster.add(r); err != nil {
			return err
		}
		return begin(r)
	})
}

// openUnlisted is open for a run that does no work, and so need not be drained.
func openUnlisted(plan *Plan, owner Owner, options *port.Options, begin func(*Run) error) (*Run, error) {
	if err := owner.Hold(); err != nil {
		return nil, err
	}
	r := spareRuns.Get().(*Run)
	r.owner = owner
	err := r.init(plan, options)
	r.locked(func() {
		if r.config.Traced {
			r.tracer.try(func() { r.tracer.content = plan.Tracer.Content() })
		}
		if err == nil && r.options.Context != nil {
			err = r.bind(r.options.Context)
		}
		if err == nil {
			err = begin(r)
		}
		if err != nil {
			r.refuse(fault.From(err, fault.InvalidOptions))
		}
	})
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// init gives a zero Run its agent and its options, and finds the mistakes that keep any run from starting.
func (r *Run) init(plan *Plan, options *port.Options) error {
	r.plan, r.options = plan, cmp.Or(options, &noOptions)
	r.outbox.items, r.ready.items, r.out = r.scratch.outbox[:0], r.scratch.ready[:0], r.scratch.out[:0]
	config := &r.config
	config.Agent, config.State, config.Traced = &plan.Agent, &r.state, plan.Tracer != nil
	config.RunID, config.Session.TenantID = r.options.RunID, r.options.TenantID
	config.Attributes, config.Labels, config.Streams = r.options.Attributes, r.options.Labels, r.options.Stream
	if options == nil && plan.Mistake == nil {
		return plan.lacksStore
	}
	return cmp.Or(plan.Mistake, plan.lacksStore, plan.checkLabels(r.options.Labels), r.acceptOptions(),
		session.CheckID("a run's id", r.options.RunID), session.CheckID("a tenant's id", r.options.TenantID))
}

// Start starts a run. past and options may be nil.
func Start(plan *Plan, owner Owner, past *session.Session, prompt string, options *port.Options) (*Run, error) {
	return open(plan, owner, options, func(r *Run) error {
		if plan.Archive == nil {
			_, err := r.takePrompt(past, prompt)
			if err == nil {
				r.begin(machine.Start, &r.scratch.start)
			}
			return err
		}
		a, err := r.arrive(past, prompt)
		if err == nil {
			r.commits, r.inbox.started = &committer{tryAgain: func() { r.startStored(a, true) }}, true
			r.limitOpening()
			r.startStored(a, r.config.Traced) // a trace would show a start that was in vain
		}
		return err
	})
}

// takePrompt puts a new run under its options and in its session, and makes its start record.
func (r *Run) takePrompt(past *session.Session, prompt string) (kept archive.Options, err error) {
	options, config := r.options, &r.config
	if kept, err = r.configure(&options.Saved); err != nil {
		return kept, err
	}
	if past == nil {
		config.Session.ID = r.plan.NewID()
	} else if config.Session, config.History = past.SessionRef, session.Entries(past); options.TenantID != "" && options.TenantID != past.TenantID {
		return kept, fault.New(fault.InvalidOptions, "the options name tenant %q, and the session tenant %q", options.TenantID, past.TenantID)
	}
	r.scratch.start.Prompt = &wire.Entry{Message: wire.Message{
		Role: wire.User, Content: cmp.Or(prompt, options.Prompt), ContentBlocks: media.Relabel(options.ContentBlocks),
	}}
	return kept, nil
}

// arrive is takePrompt for a run that is to be stored.
func (r *Run) arrive(past *session.Session, prompt string) (*arrival, error) {
	kept, err := r.takePrompt(past, prompt)
	if err != nil {
		return nil, err
	}
	a := &arrival{plan: r.plan, options: r.options, start: r.scratch.start, given: r.config.History, named: past != nil}
	a.start.RunID, a.start.Session = r.config.RunID, new(r.config.Session)
	a.start.Options, err = kept.JSON()
	return a, err
}

// Generate starts a run that is one model call. It raises no event, and is not stored.
func Generate(plan *Plan, owner Owner, request wire.Request, options *port.Options) (*Run, error) {
	return open(plan, owner, options, func(r *Run) error {
		if len(request.Messages) == 0 {
			return fault.New(fault.InvalidOptions, "a request needs a message")
		}
		if _, err := r.configure(&r.options.Saved); err != nil {
			return err
		}
		if err := r.shutInbox(); err != nil {
			return err
		}
		agent, settings, messages := *r.config.Agent, *r.config.Agent.Settings, session.Paired(request.Messages)
		settings.System, settings.Selection = nil, nil
		agent.Settings, agent.Sinks, agent.ContextTokens, agent.Hooks = &settings, nil, 0, [port.Points][]any{}
		agent.ListsTools, agent.HasSources, agent.Recalls = false, false, false
		r.config.Agent, r.config.Single, r.config.History = &agent, &request, messages[:len(messages)-1]
		r.begin(machine.Start, &record.Start{Prompt: messages[len(messages)-1]})
		return nil
	})
}

// begin makes the machine, and gives it its first input.
func (r *Run) begin(kind machine.InputKind, data any) {
	r.machine.Init(&r.config)
	r.stepper = &r.machine
	r.step(r.input(kind, &machine.Effect{}, 0, nil, data))
}

// configure gives the run its id, and puts it under its options. It gives those as the journal may keep them.
func (r *Run) configure(options *port.Saved) (kept archive.Options, err error) {
	kept.Saved = *options
	agent, err := r.withSettings(&options.Settings)
	if err != nil {
		return kept, err
	}
	if options.Model != "" {
		if r.plan.OpenModel == nil {
			return kept, fault.New(fault.InvalidOptions, "this agent cannot make a model from options")
		}
		model, public, hadSecrets, err := r.plan.OpenModel(options.Model)
		if err != nil {
			return kept, err
		}
		agent = new(*agent)
		if agent.Models, kept.Model = slices.Concat([]machine.Model{r.plan.ModelOf(model)}, r.plan.Fallbacks), public; hadSecrets {
			kept.Secrets = append(kept.Secrets, "model")
		}
		if agent.Summarizer != nil {
			agent.Summarizer = slices.Concat(agent.Summarizer[:1], agent.Models)
		}
		if err := checkPrices(trackersOf(agent.Policies), agent.Models[:1]); err != nil {
			return kept, err
		}
	}
	if len(r.options.MCPHeaders) > 0 {
		kept.Secrets = append(kept.Secrets, "mcpHeaders")
	}
	if len(agent.Models) == 0 {
		return kept, fault.New(fault.InvalidOptions, "the agent has no model")
	}
	if r.config.Agent = agent; r.config.RunID == "" {
		r.config.RunID = r.plan.NewID()
	}
	return kept, nil
}

// withSettings gives the agent under a run's settings.
func (r *Run) withSettings(settings *port.Settings) (agent *machine.Agent, err error) {
	if agent = &r.plan.Agent; *settings != (port.Settings{}) {
		if agent = new(*agent); settings.SystemPrompt != nil {
			agent.Hooks[port.OnSystem] = nil
		}
		agent.Settings, err = agent.Settings.With(settings, agent.JSON)
	}
	return agent, err
}

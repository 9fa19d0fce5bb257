package core

import (
	"cmp"
	"context"
	"slices"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// noOptions is shared by the runs that have none. Nothing writes to a run's options.
var noOptions Options

// stored are a run's options as its journal has them.
type stored struct {
	Saved
	Secrets []string `json:"secrets,omitempty"` // the options that a resume must give again
}

// Start starts a run. session and options may be nil. It neither waits nor does I/O; the caller takes the run's
// tasks with Next or Wait, and closes it.
func (a *Agent) Start(session *Session, prompt string, options *Options) (*Run, error) {
	return a.open(options, func(e *engine) error { return e.start(session, prompt) })
}

// Generate starts a run that is one model call, under the agent's policies, redaction and fallbacks.
// Its output is the wire response.
func (a *Agent) Generate(request wire.Request, options *Options) (*Run, error) {
	return a.open(options, func(e *engine) error {
		root := &e.root
		if len(request.Messages) == 0 {
			return fault.New(fault.InvalidOptions, "a request needs a message")
		}
		if _, err := e.configure(&e.options.Saved); err != nil {
			return err
		}
		root.session.TenantID = e.options.TenantID
		messages := paired(request.Messages)
		e.single, root.events, root.tools = &request, 0, root.plan.tools
		root.id, root.base = cmp.Or(e.options.RunID, root.plan.NewID()), messages[:len(messages)-1]
		terms := *root.terms
		terms.system, root.terms, root.prepared = nil, &terms, true
		root.begin(0)
		root.record(&journal.Record{Kind: journal.Start, Message: messages[len(messages)-1]})
		root.window.Source = prompt.Source{View: root.view, History: root.base}
		return nil
	})
}

// Run starts a run and waits for its end. The error is the result's, if there is one.
func (a *Agent) Run(ctx context.Context, session *Session, prompt string, options *Options) (*Result, error) {
	run, err := a.Start(session, prompt, options)
	if err != nil {
		return nil, err
	}
	return run.Wait(ctx, nil)
}

// configure puts the root under a run's options, and gives them as the journal may keep them.
func (e *engine) configure(options *Saved) (kept stored, err error) {
	root := &e.root
	kept.Saved = *options
	if options.Settings != (Settings{}) {
		if root.terms, err = root.terms.with(&options.Settings, root.plan.JSON); err != nil {
			return kept, err
		}
		root.useTools(root.tools)
	}
	if options.Model != "" && e.replay == nil {
		if root.plan.OpenModel == nil {
			return kept, fault.New(fault.InvalidOptions, "this agent cannot make a model from options")
		}
		model, public, hadSecrets, err := root.plan.OpenModel(options.Model)
		if err != nil {
			return kept, err
		}
		root.models, kept.Model = slices.Concat([]Model{model}, root.plan.Fallbacks), public
		if hadSecrets {
			kept.Secrets = append(kept.Secrets, "model")
		}
	}
	if len(e.options.MCPHeaders) > 0 {
		kept.Secrets = append(kept.Secrets, "mcpHeaders")
	}
	if len(root.models) == 0 && e.replay == nil {
		return kept, fault.New(fault.InvalidOptions, "the agent has no model")
	}
	return kept, nil
}

func (e *engine) start(session *Session, text string) error {
	root, options := &e.root, e.options
	if err := cmp.Or(checkID("a run's id", options.RunID), checkID("a tenant's id", options.TenantID)); err != nil {
		return err
	}
	kept, err := e.configure(&options.Saved)
	if err != nil {
		return err
	}
	if root.id = options.RunID; root.id == "" {
		root.id = root.plan.NewID()
	}
	if session == nil {
		root.session = wire.SessionRef{ID: root.plan.NewID(), TenantID: options.TenantID}
	} else if root.session, root.base = session.SessionRef, session.entries; options.TenantID != "" && options.TenantID != session.TenantID {
		return fault.New(fault.InvalidOptions, "the options name tenant %q, and the session tenant %q", options.TenantID, session.TenantID)
	}
	first := &wire.Entry{Message: wire.Message{Role: wire.User, Content: cmp.Or(text, options.Prompt), ContentBlocks: media.Relabel(options.ContentBlocks)}}
	if root.plan.Archive == nil {
		e.launch(&journal.Record{Kind: journal.Start, Message: first})
		return nil
	}
	ref := root.session
	record := &journal.Record{Kind: journal.Start, RunID: root.id, Session: &ref, Message: first}
	if record.Options, err = kept.json(); err != nil {
		return err
	}
	e.startStored(record, session != nil)
	return nil
}

func (s stored) json() (wire.JSON, error) {
	text, err := json.Marshal(s)
	if err != nil {
		return "", fault.Wrap(err, fault.InvalidOptions, "the options")
	}
	if len(text) == len("{}") {
		return "", nil
	}
	return wire.JSON(text), nil
}

func (e *engine) launch(start *journal.Record) {
	e.root.begin(0)
	e.root.record(start)
	e.root.emit(eventStarted, "")
}

// read does work on the store before the machine can move.
func (e *engine) read(work func(ctx context.Context) error, then func() error) {
	if e.log == nil {
		e.log = &log{e: e, archive: e.root.plan.Archive}
	}
	e.opening = true
	e.log.write(work, func(err error) {
		if e.opening = false; err == nil {
			err = then()
		}
		if err != nil {
			e.refuse(fault.From(err, fault.Store))
		}
	})
}

// interrupted gives the reason if the run was cancelled or closed before it could begin.
func (e *engine) interrupted() error {
	if !e.root.halted {
		return nil
	}
	return e.root.failure
}

// startStored continues the stored conversation. If the run exists already, it is resumed, not started again.
func (e *engine) startStored(start *journal.Record, named bool) {
	root, archive := &e.root, e.root.plan.Archive
	ref, given, chosen := root.session, root.base, e.options.RunID != ""
	var history []*wire.Entry
	var stored int
	var exists bool
	e.read(func(ctx context.Context) (err error) {
		if chosen {
			if exists, err = archive.started(ctx, start, named); exists || err != nil {
				return err
			}
		}
		if named {
			history, stored, err = archive.history(ctx, &ref, given)
		}
		return err
	}, func() error {
		if err := e.interrupted(); err != nil {
			return err
		}
		if exists {
			e.resume(nil)
			return nil
		}
		l := e.log
		l.chain, l.fresh, l.stored = journal.NewChain(archive.Key, ref.TenantID, root.id), true, stored
		for _, entry := range history[stored:] {
			l.seed = append(l.seed, entry.JSON())
		}
		root.session, root.base, start.Session, start.History = ref, history, &ref, len(history)
		e.launch(start)
		return nil
	})
}

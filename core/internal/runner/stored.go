package runner

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
)

// orRefuse gives what follows a job before the machine begins. The job's error, a cancellation meanwhile, or an error
// of then refuses the run.
func (r *Run) orRefuse(then func() error) func(error) {
	return func(err error) {
		if err == nil && r.cancelled != nil {
			err = r.cancelled
		} else if err == nil {
			err = then()
		}
		if err != nil {
			r.refuse(fault.From(err, fault.Store))
		}
	}
}

// startStored continues the stored conversation. If the run exists already, it is resumed, not started again.
func (r *Run) startStored(start *record.Start, named bool) {
	store, history, chosen := r.plan.Archive, r.config.History, r.options.RunID != ""
	var stored int
	var exists bool
	r.useStore(func(ctx context.Context) (err error) {
		if chosen {
			if exists, err = archive.Started(ctx, store, start, named); exists || err != nil {
				return err
			}
		}
		if named {
			history, stored, err = archive.History(ctx, store, start.Session, history)
		}
		return err
	}, r.orRefuse(func() error {
		if exists {
			r.resume(nil)
			return nil
		}
		c := r.commits
		c.Writer = archive.NewWriter(store, journal.NewChain(store.Key, start.Session.TenantID, start.RunID), *start.Session, history)
		c.Seed, c.isNew, c.stored = history[stored:], true, stored
		r.config.Session, r.config.History, r.config.Journaled, start.History = *start.Session, history, true, len(history)
		r.begin(machine.Start, start)
		return nil
	}))
}

// locate names the stored run to resume or replay.
func (r *Run) locate(runID string) error {
	if r.plan.Archive == nil {
		return fault.New(fault.InvalidOptions, "the agent has no store")
	}
	if r.options.Settings != (port.Settings{}) || r.options.Attributes != "" || r.options.Labels != nil {
		return fault.New(fault.InvalidOptions, "a stored run keeps its own prompt, selection, limits, labels and attributes")
	}
	r.config.RunID = runID
	return session.CheckID("a run's id", runID)
}

// Resume goes on with a stored run.
func Resume(plan *Plan, owner Owner, runID string, verdicts map[string]port.Verdict, options *port.Options) (*Run, error) {
	return open(plan, owner, options, func(r *Run) (err error) {
		if err = r.locate(runID); err == nil {
			r.resume(verdicts)
		}
		return err
	})
}

func (r *Run) resume(verdicts map[string]port.Verdict) {
	var run *archive.Run
	r.useStore(func(ctx context.Context) (err error) {
		run, err = archive.Claim(ctx, r.plan.Archive, r.config.Session.TenantID, r.config.RunID)
		return err
	}, func(err error) {
		if err == nil && run.Lease != nil { // even a run that is refused must release it
			r.takeLease(run.Lease)
		}
		r.orRefuse(func() error { return r.restore(run, verdicts) })(err)
	})
}

// restore applies a run's records, and lets it go on unless it has ended or expired.
func (r *Run) restore(run *archive.Run, verdicts map[string]port.Verdict) error {
	r.commits.Writer, r.commits.head = archive.NewWriter(r.plan.Archive, run.Chain, run.Session, run.History), run.Chain.Head
	r.config.Session, r.config.History, r.config.Journaled = run.Session, run.History, true
	switch err := r.state.Restore(run.Records); {
	case err != nil:
		return err
	case r.state.Ended() && len(verdicts) > 0:
		return fault.New(fault.RunFinished, "run %q has finished, and awaits no decision", r.config.RunID)
	case r.state.Ended(): // its last event was raised when it ended
		r.finish(&machine.Outcome{State: &r.state, Output: r.state.Output(), Err: r.state.Failure()})
	case run.Info.Expired:
		r.begin(machine.Cancel, &machine.Cancellation{Err: archive.ErrExpired()})
	default:
		return r.proceed(run, verdicts)
	}
	return nil
}

// proceed puts a restored run under the options that it started with and the secrets given now, and lets it go on.
func (r *Run) proceed(run *archive.Run, verdicts map[string]port.Verdict) error {
	kept, err := run.Options()
	if err != nil {
		return err
	}
	given := map[string]bool{"model": r.options.Model != "", "mcpHeaders": r.options.MCPHeaders != nil}
	for _, secret := range kept.Secrets {
		if !given[secret] {
			return fault.New(fault.InvalidOptions, "the run's option %q held secrets, which are not stored: give it again", secret)
		}
	}
	kept.Model, r.config.Attributes, r.config.Labels = cmp.Or(r.options.Model, kept.Model), kept.Attributes, kept.Labels
	r.ledger.Restore(run.Session, run.Records)
	resumption := &machine.Resumption{Elapsed: run.Elapsed()}
	if _, err = r.configure(&kept.Saved); err == nil {
		resumption.Verdicts, err = run.NewVerdicts(&r.state, verdicts)
	}
	if err != nil {
		return err
	}
	r.commits.KeepExpiry(run.Info.ExpiresAt, &r.state)
	begin := func() error {
		r.begin(machine.Resume, resumption)
		return nil
	}
	if !r.plan.Agent.ListsTools {
		return begin()
	}
	// Until the tools are known, nothing can be decided, and a server that is down must not end the run.
	r.startJob(&job{cancellable: true, done: r.orRefuse(begin), work: func(ctx context.Context) (err error) {
		resumption.Listing, err = r.plan.listTools(ctx, r.options.MCPHeaders)
		return err
	}})
	return nil
}

// Replay reads a stored run, and drives the stepper that replay makes of its records. Nothing is stored.
func Replay(plan *Plan, owner Owner, runID string, options *port.Options, replay func(machine.Config, []journal.Record) Stepper) (*Run, error) {
	return open(plan, owner, options, func(r *Run) error {
		if err := r.locate(runID); err != nil {
			return err
		}
		var run *archive.Run
		r.useStore(func(ctx context.Context) (err error) {
			run, err = archive.Load(ctx, plan.Archive, r.config.Session.TenantID, runID)
			return err
		}, r.orRefuse(func() error {
			kept, err := run.Options()
			if err = cmp.Or(new(state.State).Restore(run.Records), err); err != nil {
				return err
			}
			if r.config.Agent, err = r.withSettings(&kept.Settings); err != nil {
				return err
			}
			r.config.Session, r.config.History, r.config.Attributes, r.config.Labels = run.Session, run.History, kept.Attributes, kept.Labels
			r.config.Streams, r.config.Traced, r.commits.closed = 0, false, true
			r.stepper = replay(r.config, run.Records)
			return nil
		}))
		return nil
	})
}

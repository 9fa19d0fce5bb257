package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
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
		} else if err == nil && r.draining {
			err = errDrained("it starts nothing more")
		} else if err == nil {
			err = then()
		}
		if err != nil {
			r.refuse(fault.From(err, fault.Store))
		}
	}
}

// readStore does work before the machine begins that leaves no lease, and so need not be waited for by a run that is
// to stop.
func (r *Run) readStore(work func(ctx context.Context) error, then func() error) {
	r.startJob(&job{work: work, done: r.orRefuse(then), cancellable: true})
}

// startStored continues the stored conversation. If the run exists already, it is resumed, not started again.
func (r *Run) startStored(a *arrival, wary bool) {
	var p place
	r.readStore(func(ctx context.Context) (err error) {
		p, err = a.find(ctx, wary)
		return err
	}, func() error {
		if p.exists {
			r.resume(nil, nil)
			return nil
		}
		start, writer := a.begin(p)
		c := r.commits
		c.Writer, c.isNew = writer, true
		c.opened()
		c.presence.enter(start.Session.TenantID, start.RunID)
		r.config.Session, r.config.History, r.config.Journaled = *start.Session, p.history, true
		r.begin(machine.Start, start)
		return nil
	})
}

// locate names the stored run to go on with or replay. fixed are those of the given settings that it cannot take.
func (r *Run) locate(runID string, fixed port.Settings) error {
	if fixed != (port.Settings{}) || r.options.Attributes != "" || r.options.Labels != nil {
		return fault.New(fault.InvalidOptions, "a stored run keeps its own prompt, selection, labels and attributes, and its limits unless it is retried")
	}
	if err := cmp.Or(r.plan.CheckStore(), session.CheckID("a run's id", runID)); err != nil {
		return err
	}
	r.config.RunID, r.commits = runID, new(committer)
	r.limitOpening()
	return nil
}

// Resume goes on with a stored run.
func Resume(plan *Plan, owner Owner, runID string, verdicts map[string]port.Verdict, options *port.Options) (*Run, error) {
	return openUnlisted(plan, owner, options, func(r *Run) error {
		drained := plan.Roster.add(r)
		if drained != nil && len(verdicts) > 0 {
			return drained
		}
		err := r.locate(runID, r.options.Settings)
		if err == nil && drained != nil {
			r.giveResultOr(drained)
		} else if err == nil {
			r.resume(verdicts, nil)
		}
		return err
	})
}

// giveResultOr gives the result of a finished run, and refuses any other.
func (r *Run) giveResultOr(refusal error) {
	tenant, runID := r.config.Session.TenantID, r.config.RunID
	var run *archive.Run
	r.readStore(func(ctx context.Context) (err error) {
		run, err = archive.Load(ctx, r.plan.Archive, tenant, runID)
		return err
	}, func() error {
		if run.Info.Status != port.Completed && run.Info.Status != port.Failed {
			return refusal
		}
		return r.restore(run, nil)
	})
}

// TakeUp goes on with a stored run if it still waits for a process.
func TakeUp(plan *Plan, owner Owner, runID string, options *port.Options) (*Run, error) {
	return open(plan, owner, options, func(r *Run) (err error) {
		if err = r.locate(runID, r.options.Settings); err == nil {
			r.resume(nil, func(info port.RunInfo) bool {
				return info.Status == port.Running || info.Expired || info.Pending == port.NonePending
			})
		}
		return err
	})
}

// resume claims the run. wanted, unless nil, says whether it is still there for the taking.
func (r *Run) resume(verdicts map[string]port.Verdict, wanted func(port.RunInfo) bool) {
	tenant, runID := r.config.Session.TenantID, r.config.RunID
	var run *archive.Run
	claim := func() error {
		r.useStore(func(ctx context.Context) (err error) {
			run, err = archive.Claim(ctx, r.plan.Archive, tenant, runID)
			return err
		}, func(err error) {
			if err == nil && run.Lease != nil { // even a run that is refused must release it
				r.takeLease(run.Lease)
				r.commits.presence.enter(tenant, runID)
			}
			if err == nil && wanted != nil && !wanted(run.Info) {
				err = fault.New(fault.RunBusy, "another has taken up run %q", runID)
			}
			r.orRefuse(func() error { return r.restore(run, verdicts) })(err)
		})
		return nil
	}
	r.readStore(func(ctx context.Context) error {
		awaitCancelled(ctx, tenant, runID, 0)
		return nil
	}, claim)
}

// restore applies a run's records, and lets it go on unless it has ended or expired.
func (r *Run) restore(run *archive.Run, verdicts map[string]port.Verdict) error {
	c := r.commits
	if c.Writer = archive.NewWriter(r.plan.Archive, run.Chain, run.Stored, run.History); !c.isNew {
		c.head = run.Chain.Head
	}
	c.opened()
	r.config.Session, r.config.History, r.config.Origin, r.config.Journaled = run.Session, run.History, run.Records[0].Origin, true
	r.dropRepeats(run.Records)
	switch err := r.state.Restore(run.Records); {
	case err != nil:
		return err
	case r.state.Ended() && len(verdicts) > 0:
		return fault.New(fault.RunFinished, "run %q has finished, and awaits no decision", r.config.RunID)
	case r.state.Ended() && slices.ContainsFunc(r.inbox.messages, func(m message) bool { return m.option }): // any other sender is told alone
		return r.errTooLate()
	case r.state.Ended(): // its last event was raised when it ended
		if kept, err := run.Options(); err == nil && kept.StructuredOutput != nil {
			r.partial = new(partial)
		}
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
	isRetry := r.commits.isNew
	if isRetry {
		r.raiseLimits(&kept.Settings)
	}
	resumption := &machine.Resumption{Elapsed: run.Elapsed(), First: isRetry || run.Submitted()}
	if kept, err = r.configure(&kept.Saved); err == nil {
		resumption.Verdicts, err = run.NewVerdicts(&r.state, verdicts)
	}
	if err != nil {
		return err
	}
	r.commits.KeepExpiry(run.Info.ExpiresAt, &r.state)
	begin := func() error {
		if isRetry {
			if err := r.copyRecords(run, kept); err != nil {
				return err
			}
		}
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
		if err := cmp.Or(r.shutInbox(), r.locate(runID, r.options.Settings)); err != nil {
			return err
		}
		var run *archive.Run
		r.readStore(func(ctx context.Context) (err error) {
			run, err = archive.Load(ctx, plan.Archive, r.config.Session.TenantID, runID)
			return err
		}, func() error {
			r.commits.opened()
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
		})
		return nil
	})
}

package runner

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/internal/state"
)

// Submit stores a run that nobody owns and that has only its start, and gives its id.
func Submit(ctx context.Context, plan *Plan, owner Owner, past *session.Session, prompt string, options *port.Options) (string, error) {
	if err := owner.Hold(); err != nil {
		return "", err
	}
	defer owner.Release()
	r := new(Run) // only to read the options as a start does
	if err := cmp.Or(r.init(plan, options), plan.CheckStore(), r.shutInbox()); err != nil {
		return "", err
	}
	a, err := r.arrive(past, prompt)
	if err == nil {
		err = r.checkSubmission()
	}
	if err != nil {
		return "", fault.From(err, fault.InvalidOptions)
	}
	for clashes := 0; ; clashes++ {
		switch err := a.submit(ctx, clashes > 0); {
		case err == nil:
			return a.start.RunID, nil
		case ctx.Err() != nil:
			return "", fault.New(fault.Cancelled, "the submission was cancelled, and run %q may have been stored", a.start.RunID)
		case !isClash(err) || clashes == maxClashes:
			return "", fault.From(err, fault.Store)
		}
	}
}

// checkSubmission finds what would stop the run in a worker, where the caller is no longer there to hear of it.
func (r *Run) checkSubmission() (err error) {
	if r.options.Model != "" {
		if _, _, secret, _ := r.plan.OpenModel(r.options.Model); secret {
			return fault.New(fault.InvalidOptions, "a store keeps no key, key function, key command, headers or body, so no worker could make "+
				"this model: configure it on the worker's agent, or give it to the resume")
		}
	}
	if len(r.config.Agent.Hooks[port.OnStep]) > 0 { // which may choose another model
		return nil
	}
	for _, model := range r.config.Agent.Models {
		refusal := port.CheckFiles(model.Port, r.scratch.start.Prompt)
		if refusal == nil {
			return nil
		}
		err = cmp.Or(err, refusal)
	}
	return err
}

func (a *arrival) submit(ctx context.Context, wary bool) error {
	p, err := a.find(ctx, wary)
	if err != nil || p.exists {
		return err
	}
	start, writer := a.begin(p)
	start.Hooks = len(a.plan.Agent.Hooks[port.OnPrompt])
	flat := record.Flat(record.Placed{Record: start}, a.plan.Now())
	flat.Submitted = true
	writer.AddFlat(&flat)
	batch := writer.Batch(new(state.State), false, 0)
	batch.Agent, batch.Release, batch.Pending = a.plan.Name, true, port.NonePending
	_, err = a.plan.Archive.Begin(ctx, *start.Session, start.RunID, p.stored.Rows, batch)
	return err
}

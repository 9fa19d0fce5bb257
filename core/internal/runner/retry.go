package runner

import (
	"cmp"
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/port"
)

// Retry goes on, as a new run, from the last attempt at a stored run. If that has not failed, it is resumed.
func Retry(plan *Plan, owner Owner, runID string, options *port.Options) (*Run, error) {
	return open(plan, owner, options, func(r *Run) error {
		fixed := port.Settings{SystemPrompt: r.options.SystemPrompt, ToolSelection: r.options.ToolSelection, StructuredOutput: r.options.StructuredOutput}
		if err := r.locate(runID, fixed); err != nil {
			return err
		}
		r.commits.tryAgain = func() { r.retry(runID) }
		r.retry(runID)
		return nil
	})
}

func (r *Run) retry(runID string) {
	store, tenant, newID := r.plan.Archive, r.config.Session.TenantID, r.options.RunID
	var last archive.Attempt
	var run *archive.Run
	r.readStore(func(ctx context.Context) (err error) {
		awaitCancelled(ctx, tenant, runID, 0)
		if last, err = archive.LastAttempt(ctx, store, tenant, runID, newID); err == nil && last.Owned && last.RunID != runID {
			awaitCancelled(ctx, tenant, last.RunID, 0)
			last, err = archive.LastAttempt(ctx, store, tenant, runID, newID)
		}
		for err == nil && last.Status == port.Failed && last.RunID != newID {
			if run, err = archive.Reopen(ctx, store, tenant, last, newID); fault.Code(err) != fault.SessionConflict {
				break
			}
			// What has moved the session on may be another retry, which ended just now.
			if later, failure := archive.LastAttempt(ctx, store, tenant, runID, newID); failure != nil || later.RunID != last.RunID {
				last, err = later, failure
			}
		}
		return err
	}, func() error {
		if run == nil {
			r.config.RunID = last.RunID
			r.resume(nil, nil)
			return nil
		}
		r.config.RunID, r.commits.isNew = run.Records[0].RunID, true
		r.commits.presence.enter(tenant, r.config.RunID)
		return r.restore(run, nil)
	})
}

// raiseLimits gives a retry the limits that its options name, in place of those of the failed run.
func (r *Run) raiseLimits(kept *port.Settings) {
	given := &r.options.Settings
	kept.MaxSteps, kept.MaxTokens, kept.TimeoutMs = cmp.Or(given.MaxSteps, kept.MaxSteps), cmp.Or(given.MaxTokens, kept.MaxTokens), cmp.Or(given.TimeoutMs, kept.TimeoutMs)
	kept.ModelCallLimit, kept.ToolCallLimit = cmp.Or(given.ModelCallLimit, kept.ModelCallLimit), cmp.Or(given.ToolCallLimit, kept.ToolCallLimit)
}

// copyRecords begins the journal of a retry.
func (r *Run) copyRecords(run *archive.Run, options archive.Options) (err error) {
	// Otherwise the turn that passed the limit would join the session.
	if limit := r.config.Agent.Settings.MaxTokens; limit > 0 && r.state.Tokens() > limit {
		return fault.New(fault.MaxTokens, "the run has used %d tokens, and its limit is %d: give the retry a higher maxTokens", r.state.Tokens(), limit)
	}
	start := &run.Records[0]
	if start.Options, err = options.JSON(); err != nil {
		return err
	}
	start.At = r.plan.Now()
	for i := range run.Records {
		r.commits.AddFlat(&run.Records[i])
	}
	return nil
}

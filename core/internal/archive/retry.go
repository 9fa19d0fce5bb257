package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
)

// Attempt is a run, as one of a line of retries.
type Attempt struct {
	port.RunInfo
	Overtaken string // the run of another prompt that has followed it in its session, if any
}

// LastAttempt gives the last retry of a run, or else the run itself. If there is a run named newID, it gives that one,
// which must be such a retry.
func LastAttempt(ctx context.Context, a *Archive, tenant, runID, newID string) (last Attempt, err error) {
	first, err := startOf(ctx, a, tenant, runID)
	if err != nil {
		return last, err
	}
	runs, err := a.Runs(ctx, tenant, port.RunFilter{SessionID: first.Session.ID})
	i := slices.IndexFunc(runs, func(info port.RunInfo) bool { return info.RunID == runID })
	if err != nil || i < 0 {
		return last, cmp.Or[error](err, fault.New(fault.RunNotFound, "there is no run %q under this tenant id", runID))
	}
	last.RunInfo = runs[i]
	for _, info := range slices.Backward(runs[:i]) {
		start, err := startOf(ctx, a, tenant, info.RunID)
		if err != nil {
			return last, err
		}
		if start.Origin != cmp.Or(first.Origin, runID) {
			last.Overtaken = info.RunID
			break
		}
		if last.RunInfo = info; info.RunID == newID {
			return last, nil
		}
	}
	if newID == runID {
		return last, fault.New(fault.RunExists, "a retry is a new run, and cannot have the id %q of the one that it goes on from", runID)
	}
	return last, nil
}

// Reopen gives a new run that stands where a failed one stood before it failed. The store does not have it yet: its
// records are a start, and copies. newID may be empty.
func Reopen(ctx context.Context, a *Archive, tenant string, failed Attempt, newID string) (*Run, error) {
	run, err := Load(ctx, a, tenant, failed.RunID)
	if err != nil {
		return nil, err
	}
	var ended state.State
	if err := ended.Restore(run.Records); err != nil {
		return nil, err
	}
	if run.Stored, err = a.history(ctx, run.Session); err != nil {
		return nil, err
	}
	// The count finds a later run that has been deleted.
	if failed.Overtaken != "" || len(run.Stored.Entries) != len(run.History)+len(ended.Added()) {
		moved := fault.New(fault.SessionConflict, "session %q has moved on since run %q, which can no longer be retried: send the message again", run.Session.ID, failed.RunID)
		moved.RunID = failed.Overtaken
		return nil, moved
	}
	var blocked *fault.Error
	if run.Records, blocked = beforeFailure(run.Records); blocked != nil {
		return nil, fault.Wrap(blocked, fault.Blocked, "run %q cannot be retried", failed.RunID)
	}
	start := &run.Records[0]
	start.Origin, start.Attempt, start.Submitted, start.Copied = cmp.Or(start.Origin, failed.RunID), start.Attempt+1, false, false
	start.RunID = cmp.Or(newID, retryID(start.Origin, start.Attempt))
	run.Info, run.Chain = port.RunInfo{}, journal.NewChain(a.Key, tenant, start.RunID)
	return run, nil
}

// retryID is the same in every process, so that of two who retry at once only one can begin.
func retryID(origin string, attempt int) string {
	id := fmt.Sprintf("%s-retry-%d", origin, attempt)
	if session.CheckID("", id) != nil {
		return fmt.Sprintf("%x-retry-%d", sha256.Sum256([]byte(origin)), attempt)
	}
	return id
}

package core

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/runner"
)

// RecoverAtOnce is how many runs Recover works on at a time.
const RecoverAtOnce = 8

// Submit stores a run without starting it, and gives its id. Resume or Recover starts it. Its arguments are Start's,
// and as there, a run that is given again under its id is stored once.
func (a *Agent) Submit(ctx context.Context, session *Session, prompt string, options *Options) (runID string, err error) {
	return runner.Submit(ctx, &a.snapshot().plan, &a.holders, session, prompt, options)
}

// Retry goes on, as a new run, from a stored run that failed or was cancelled. It repeats no finished call and no
// recorded model call. The options are Resume's; they may also name the new run, and give it other limits.
//
// It acts on the run's last attempt, and resumes one that has not failed. So a retry that is given twice has one
// result. It is refused with SESSION_CONFLICT if the session has moved on, and with AGENT_BLOCKED if a hook ended the run.
func (a *Agent) Retry(runID string, options *Options) (*Run, error) {
	return runner.Retry(&a.snapshot().plan, &a.holders, runID, options)
}

// Recoverable lists, across tenants, the runs of this agent's name that wait for a process: those that are
// submitted, ownerless, decided or expired. The longest untouched come first, so one that kills its process goes to the back.
func (a *Agent) Recoverable(ctx context.Context) ([]RunInfo, error) {
	if err := a.holders.Hold(); err != nil {
		return nil, err
	}
	defer a.Release()
	plan := &a.snapshot().plan
	if err := cmp.Or(plan.CheckStore(), a.roster.Check()); err != nil {
		return nil, err
	}
	runs, err := plan.Archive.Recoverable(ctx, plan.Name)
	slices.SortStableFunc(runs, func(a, b RunInfo) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	return runs, err
}

// TakeUp is Resume for a run that Recoverable has listed; the options name its tenant. If another has taken the run
// since, or has already brought it to its end or to a pause, it is refused with RUN_BUSY, and the caller passes over it.
func (a *Agent) TakeUp(runID string, options *Options) (*Run, error) {
	return runner.TakeUp(&a.snapshot().plan, &a.holders, runID, options)
}

// Recovered is how a run came out that Recover took up.
type Recovered struct {
	Run    RunInfo // as it was listed
	Result *Result // nil if the run was refused, and so is as it was
	Err    error   // nil if it completed
}

// Recover takes up the runs that Recoverable lists, and waits for them. It leaves out those that another took first.
// options, which may be nil, gives those of each run. A host with callbacks does the same with TakeUp.
func (a *Agent) Recover(ctx context.Context, options func(RunInfo) Options) ([]Recovered, error) {
	runs, err := a.Recoverable(ctx)
	recovered, room := make([]Recovered, len(runs)), make(chan struct{}, RecoverAtOnce)
	var group sync.WaitGroup
	for i, info := range runs {
		if room <- (struct{}{}); ctx.Err() != nil {
			err = fault.New(fault.Cancelled, "the recovery was cancelled")
			break
		}
		var given Options
		if options != nil {
			given = options(info)
		}
		given.TenantID, given.Context = info.TenantID, cmp.Or(given.Context, ctx)
		run, refusal := a.TakeUp(info.RunID, &given)
		if err = refusal; err != nil { // it is about the agent or the options
			break
		}
		group.Add(1)
		fault.Go(func() {
			defer group.Done()
			defer func() { <-room }()
			if result, err := run.Wait(ctx, nil); result != nil || fault.Code(err) != fault.RunBusy {
				recovered[i] = Recovered{info, result, err}
			}
		}, nil)
	}
	group.Wait()
	return slices.DeleteFunc(recovered, func(r Recovered) bool { return r.Run.RunID == "" }), err
}

// Drain stops the agent's work for good, and waits for that. New runs are refused with AGENT_DRAINED. A stored run lets
// its running tools finish, stores their results, and ends with that code, to be resumed at once by another agent. A
// run without a store goes on to its end. Their hosts must go on answering tasks meanwhile.
//
// After the timeout, which has no end if it is negative, the runs that are left end without waiting for their tools.
// Drain reports whether none had to.
func (a *Agent) Drain(timeout time.Duration) (clean bool) { return a.roster.Drain(timeout) }

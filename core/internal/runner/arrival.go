package runner

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// maxClashes is how often a new run looks again at what the store has, after another has come in its way.
const maxClashes = 4

func isClash(err error) bool {
	return fault.Code(err) == fault.SessionBusy || fault.Code(err) == fault.RunExists
}

// arrival is a message on its way into the store.
type arrival struct {
	plan    *Plan
	options *port.Options
	start   record.Start
	given   []*wire.Entry // the caller's copy of the session
	named   bool          // the caller chose the session
}

// place is where an arrival belongs.
type place struct {
	exists  bool // the store has its run already
	stored  archive.History
	history []*wire.Entry // the conversation before the prompt
}

// find reads the session. As a rule nothing is in the way, and the store refuses a new run if something is. So only a
// wary arrival looks for its own run, and for one that holds the session.
func (a *arrival) find(ctx context.Context, wary bool) (p place, err error) {
	if wary && a.options.RunID != "" {
		if p.exists, err = archive.Started(ctx, a.plan.Archive, &a.start, a.named); p.exists || err != nil {
			return p, err
		}
	}
	if !a.named {
		return place{stored: archive.History{Ref: *a.start.Session}}, nil
	}
	if wary {
		if p.exists, err = a.vacate(ctx); p.exists || err != nil {
			return p, err
		}
	}
	if p.stored, p.history, err = archive.Continue(ctx, a.plan.Archive, *a.start.Session, a.given); !wary && fault.Code(err) == fault.SessionConflict {
		return a.find(ctx, true) // a start that is given again continues nothing
	}
	return p, err
}

// begin gives the start record and the writer of the run.
func (a *arrival) begin(p place) (*record.Start, archive.Writer) {
	start, store := a.start, a.plan.Archive
	start.Session, start.History = &p.stored.Ref, len(p.history)
	return &start, archive.NewWriter(store, journal.NewChain(store.Key, start.Session.TenantID, start.RunID), p.stored, p.history)
}

// vacate frees the session of a run that nobody will go on with. It fails with SESSION_BUSY if somebody will, and
// reports whether that run is the arrival's own.
func (a *arrival) vacate(ctx context.Context) (own bool, err error) {
	store, ref, awaited := a.plan.Archive, a.start.Session, ""
	for looks := 0; ; looks++ {
		runs, err := store.Runs(ctx, ref.TenantID, port.RunFilter{SessionID: ref.ID, Page: port.Page{Limit: 1}})
		if err != nil || len(runs) == 0 {
			return false, err
		}
		switch last := runs[0]; {
		case last.RunID == a.start.RunID:
			return archive.Started(ctx, store, &a.start, true)
		case last.Status == port.Completed || last.Status == port.Failed:
			return false, nil
		case looks == maxClashes, last.Owned && awaited == last.RunID, !last.Owned && !last.Expired && (last.Status == port.Paused || last.Submitted()):
			return false, errBusy(last)
		case last.Owned:
			awaited = last.RunID
			awaitCancelled(ctx, ref.TenantID, last.RunID, cancelWait)
		case last.Expired:
			err = store.Abandon(ctx, ref.TenantID, last.RunID, "")
		default:
			err = archive.Supersede(ctx, store, ref.TenantID, last.RunID, a.plan.ApprovalTTL, func(names []string) bool {
				return last.Agent == a.plan.Name && a.harmless(ctx, names)
			})
		}
		if code := fault.Code(err); err != nil && code != fault.RunBusy && code != fault.RunFinished { // else another is at it
			return false, err
		}
	}
}

// harmless reports whether a call that a crash cut off would go on without a person. names lead to its tool.
func (a *arrival) harmless(ctx context.Context, names []string) bool {
	agent := &a.plan.Agent
	for i, name := range names {
		tools := agent.Tools.All
		if agent.HasSources {
			if listing, err := planOf(agent).listTools(ctx, a.options.MCPHeaders); err == nil {
				tools = listing.Tools.All
			}
		}
		switch at := slices.IndexFunc(tools, func(t *machine.Tool) bool { return t.Name == name }); {
		case at < 0:
			return false
		case tools[at].Child == nil:
			return tools[at].Idempotent && i == len(names)-1
		default:
			agent = tools[at].Child
		}
	}
	return true // a subagent that had not begun
}

func errBusy(run port.RunInfo) *fault.Error {
	why, pending := "is at work", ""
	switch {
	case run.Owned:
	case run.Submitted():
		why = "is submitted, and waits to be resumed"
	case run.Pending == port.NonePending:
		why = "is decided, and waits to be resumed"
	case run.Status == port.Paused:
		why, pending = "waits for a decision: decide and resume it, or abandon it", string(run.Pending)
	}
	err := fault.New(fault.SessionBusy, "session %q has the unfinished run %q, which %s", run.SessionID, run.RunID, why)
	err.RunID, err.Pending = run.RunID, pending
	return err
}

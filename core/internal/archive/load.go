package archive

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/media"
)

// Claim reads a run, as its owner if it is unfinished.
func Claim(ctx context.Context, a *Archive, tenant, runID string) (*Run, error) {
	lease, err := awaitLease(ctx, a, tenant, runID)
	if err != nil && fault.Code(err) != fault.RunFinished {
		return nil, err
	}
	run, err := Load(ctx, a, tenant, runID)
	if err != nil {
		if lease != nil {
			_ = lease.Release(ctx) // if this fails too, the lease runs out
		}
		return nil, err
	}
	run.Lease = lease
	return run, nil
}

// pausedOwnerWait bounds the wait for the owner of a paused run.
const pausedOwnerWait = 2 * time.Second

// awaitLease claims a run. Whoever holds a paused one only records a verdict or is about to run it, so that owner is
// waited for: a refusal could leave a decided run with nobody to resume it.
func awaitLease(ctx context.Context, a *Archive, tenant, runID string) (port.Lease, error) {
	deadline := time.Now().Add(pausedOwnerWait)
	for delay := time.Millisecond; ; delay = min(2*delay, 50*time.Millisecond) {
		lease, err := a.Claim(ctx, tenant, runID)
		if fault.Code(err) != fault.RunBusy || time.Now().After(deadline) {
			return lease, err
		}
		if info, unread := a.Run(ctx, tenant, runID); unread != nil || info.Status == port.Running {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(delay):
		}
	}
}

// verified reads a run's state and its journal, and checks the chain and the end.
func verified(ctx context.Context, a *Archive, tenant, runID string) (*Run, []journal.Line, error) {
	info, err := a.Run(ctx, tenant, runID) // first, since the run may finish between the two reads
	if err != nil {
		return nil, nil, err
	}
	lines, err := a.Journal(ctx, tenant, runID)
	if err != nil {
		return nil, nil, err
	}
	run := &Run{Info: info, Chain: journal.NewChain(a.Key, tenant, runID)}
	if err := run.Chain.Follow(lines); err != nil {
		return nil, nil, err
	}
	if info.Status == port.Completed || info.Status == port.Failed {
		last, err := journal.Decode(lines[len(lines)-1:])
		if err != nil {
			return nil, nil, err
		}
		if last[0].Kind != journal.End || last[0].Path != "" {
			return nil, nil, fault.New(fault.JournalCorrupt, "the run has finished, but its journal stops at record %d with no end: it was cut", len(lines))
		}
	}
	return run, lines, nil
}

// Load reads a run, and the session as the run found it.
func Load(ctx context.Context, a *Archive, tenant, runID string) (*Run, error) {
	run, lines, err := verified(ctx, a, tenant, runID)
	if err != nil {
		return nil, err
	}
	if run.Records, err = journal.Decode(lines); err != nil {
		return nil, err
	}
	start := &run.Records[0]
	if start.Session == nil || start.History < 0 {
		return nil, fault.New(fault.JournalCorrupt, "the journal does not begin with a start")
	}
	if run.Session = *start.Session; start.History > 0 || run.Info.Status == port.Running || run.Info.Status == port.Paused {
		if run.Stored, err = a.history(ctx, run.Session); start.History == 0 && fault.Code(err) == fault.SessionNotFound {
			run.Stored.Ref = run.Session
		} else if err != nil {
			return nil, err
		}
		entries := run.Stored.Entries
		if len(entries) < start.History {
			return nil, fault.New(fault.JournalCorrupt, "the run began after %d messages, but its session has %d", start.History, len(entries))
		}
		run.History = entries[:start.History:start.History]
	}
	if err := a.attachAll(ctx, run.Session, run.Records, run.Stored.files); err != nil {
		return nil, err
	}
	return run, nil
}

// startOf reads a run's first record, unverified.
func startOf(ctx context.Context, a *Archive, tenant, runID string) (*journal.Record, error) {
	lines, err := a.Journal(ctx, tenant, runID)
	if err != nil {
		return nil, err
	}
	records, err := journal.Decode(lines[:min(len(lines), 1)])
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || records[0].Message == nil || records[0].Session == nil {
		return nil, fault.New(fault.JournalCorrupt, "the journal of run %q does not begin with a start", runID)
	}
	return &records[0], nil
}

// Started reports whether the store has the run that a start record would begin. Another run under its id is
// RUN_EXISTS. named says whether the caller chose the session.
func Started(ctx context.Context, a *Archive, start *record.Start, named bool) (bool, error) {
	stored, err := startOf(ctx, a, start.Session.TenantID, start.RunID)
	if fault.Code(err) == fault.RunNotFound {
		return false, nil
	} else if err != nil {
		return false, err
	}
	stored.Message.ContentBlocks = media.Relabel(stored.Message.ContentBlocks) // as a run would store it now
	if detach(stored.Message).JSON() != detach(start.Prompt).JSON() || named && stored.Session.ID != start.Session.ID {
		return false, fault.New(fault.RunExists, "run %q exists, with another prompt or session", start.RunID)
	}
	return true, nil
}

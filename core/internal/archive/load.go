package archive

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Claim reads a run, as its owner if it is unfinished.
func Claim(ctx context.Context, a *Archive, tenant, runID string) (*Run, error) {
	lease, err := a.Claim(ctx, tenant, runID)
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
	if run.Session = *start.Session; start.History > 0 {
		past, err := a.LoadSession(ctx, tenant, run.Session.ID)
		if err != nil {
			return nil, err
		}
		entries := session.Entries(past)
		if len(entries) < start.History {
			return nil, fault.New(fault.JournalCorrupt, "the run began after %d messages, but its session has %d", start.History, len(entries))
		}
		run.History = entries[:start.History:start.History]
	}
	return run, nil
}

func readEntries(entries []*wire.Entry, texts []wire.JSON) ([]*wire.Entry, error) {
	for _, text := range texts {
		message, err := wire.Parse(string(text), journal.Stored, fault.Store, (*wire.Reader).Message)
		if err != nil {
			return nil, fault.Wrap(err, fault.Store, "stored message %d", len(entries)+1)
		}
		entries = append(entries, &wire.Entry{Message: message})
	}
	return entries, nil
}

// Started reports whether the store has the run that a start record would begin. Another run under its id is
// RUN_EXISTS. named says whether the caller chose the session.
func Started(ctx context.Context, a *Archive, start *record.Start, named bool) (bool, error) {
	lines, err := a.Journal(ctx, start.Session.TenantID, start.RunID)
	if fault.Code(err) == fault.RunNotFound {
		return false, nil
	} else if err != nil {
		return false, err
	}
	records, err := journal.Decode(lines[:min(len(lines), 1)])
	if err != nil {
		return false, err
	}
	stored := len(records) > 0 && records[0].Message != nil && records[0].Session != nil
	if stored { // as a run would store it now
		records[0].Message.ContentBlocks = media.Relabel(records[0].Message.ContentBlocks)
	}
	if !stored || records[0].Message.JSON() != start.Prompt.JSON() || named && records[0].Session.ID != start.Session.ID {
		return false, fault.New(fault.RunExists, "run %q exists, with another prompt or session", start.RunID)
	}
	return true, nil
}

// History gives the conversation that a new run continues, and how much of it is stored. The caller's copy may be
// behind the store's or ahead of it, but must not differ from it.
func History(ctx context.Context, a *Archive, ref *wire.SessionRef, given []*wire.Entry) ([]*wire.Entry, int, error) {
	if err := a.expire(ctx, ref); err != nil {
		return nil, 0, err
	}
	info, texts, err := a.Session(ctx, ref.TenantID, ref.ID)
	if fault.Code(err) == fault.SessionNotFound {
		return given, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	if ref.WorkspaceID != "" && ref.WorkspaceID != info.WorkspaceID {
		return nil, 0, fault.New(fault.SessionConflict, "the stored session %q belongs to workspace %q", ref.ID, info.WorkspaceID)
	}
	ref.WorkspaceID = info.WorkspaceID
	shared := min(len(given), len(texts))
	for i, e := range given[:shared] {
		if !sameJSON(e.JSON(), texts[i]) {
			return nil, 0, fault.New(fault.SessionConflict,
				"message %d differs from the stored session %q: give only the id to continue it, or another id to branch", i+1, ref.ID)
		}
	}
	history, err := readEntries(given[:len(given):len(given)], texts[shared:])
	if err != nil {
		return nil, 0, err
	}
	return history, len(texts), a.checkSeal(&info, history[:len(texts)])
}

// sameJSON compares by value, since a text may have been through another JSON encoder.
func sameJSON(a, b wire.JSON) bool {
	if a == b {
		return true
	}
	equal, err := jsontext.Equal(string(a), string(b))
	return equal && err == nil
}

// expire ends the session's paused run if it has waited too long.
func (a *Archive) expire(ctx context.Context, ref *wire.SessionRef) error {
	runs, err := a.Runs(ctx, ref.TenantID, port.RunFilter{SessionID: ref.ID, Status: port.Paused})
	if err != nil || len(runs) == 0 || !runs[0].Expired {
		return err
	}
	err = a.Abandon(ctx, ref.TenantID, runs[0].RunID, "")
	if code := fault.Code(err); code == fault.RunBusy || code == fault.RunFinished {
		return nil // another process is at it
	}
	return err
}

package core

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Archive is a Store whose contents are understood: it has what an operator does with stored runs and sessions,
// and needs no agent for it.
type Archive struct {
	Store
	Key []byte // of the journals' hash chains; may be empty
}

// Verify checks a run's hash chain, and that a finished run has its end. It gives the chain's length and head. With
// the head that the run's result carried, it finds any cut tail. It fails with JOURNAL_CORRUPT.
func (a *Archive) Verify(ctx context.Context, tenant, runID, head string) (records int, stored string, err error) {
	run, lines, err := a.verified(ctx, tenant, runID)
	if err != nil {
		return 0, "", err
	}
	// A paused run grows after its result was given, so the head may be an earlier line's.
	if head != "" && !slices.ContainsFunc(lines, func(l journal.Line) bool { return l.Hash == head }) {
		return 0, "", fault.New(fault.JournalCorrupt, "none of the %d records has the given head: the journal was cut or rewritten", len(lines))
	}
	return run.chain.Seq, run.chain.Head, nil
}

// ExportJournal gives a run's journal as JSON Lines.
func (a *Archive) ExportJournal(ctx context.Context, tenant, runID string) (text []byte, err error) {
	lines, err := a.Journal(ctx, tenant, runID)
	for _, line := range lines {
		text = append(line.AppendJSON(text), '\n')
	}
	return text, err
}

// LoadSession gives a stored session.
func (a *Archive) LoadSession(ctx context.Context, tenant, sessionID string) (*Session, error) {
	info, texts, err := a.Session(ctx, tenant, sessionID)
	if err != nil {
		return nil, err
	}
	entries, err := readEntries(nil, texts)
	return &Session{info.SessionRef, entries}, err
}

// ImportSession stores a session under its id, which must be free.
func (a *Archive) ImportSession(ctx context.Context, session *Session) error {
	texts := make([]wire.JSON, len(session.entries))
	for i, e := range session.entries {
		texts[i] = e.JSON()
	}
	return a.CreateSession(ctx, session.SessionRef, texts)
}

// Fork stores the first turns of a session under newID (random if empty). A turn is a user's message and all that
// answers it; a negative count takes them all.
func (a *Archive) Fork(ctx context.Context, tenant, sessionID string, turns int, newID string) (*Session, error) {
	session, err := a.LoadSession(ctx, tenant, sessionID)
	if err = cmp.Or(err, checkID("a session's id", newID)); err != nil {
		return nil, err
	}
	repairs, err := a.format1Repairs(ctx, session)
	if err != nil {
		return nil, err
	}
	session.ID = cmp.Or(newID, newUUID())
	seen := 0
	for i, e := range session.entries {
		if e.Role == wire.User && !e.Synthetic && !repairs[e.Content] {
			if seen == turns {
				session.entries = session.entries[:i]
				break
			}
			seen++
		}
	}
	if seen < turns {
		return nil, fault.New(fault.InvalidArgument, "session %q has only %d turns", sessionID, seen)
	}
	return session, a.ImportSession(ctx, session)
}

// format1Repairs gives the texts of a session's repair requests that format 1 left unmarked. Only the journals tell
// them from a user's words, and those are read only if a message begins as such a request did.
func (a *Archive) format1Repairs(ctx context.Context, session *Session) (map[string]bool, error) {
	if !slices.ContainsFunc(session.entries, func(e *wire.Entry) bool {
		return !e.Synthetic && strings.HasPrefix(e.Content, "That answer does not satisfy")
	}) {
		return nil, nil
	}
	runs, err := a.Runs(ctx, session.TenantID, RunFilter{SessionID: session.ID})
	repairs := map[string]bool{}
	for _, info := range runs {
		lines, err := a.Journal(ctx, session.TenantID, info.RunID)
		records, unreadable := journal.Decode(lines)
		if err = cmp.Or(err, unreadable); err != nil {
			return nil, err
		}
		for i := range records {
			if r := &records[i]; r.Kind == journal.Repair && r.Message != nil && !r.Message.Synthetic {
				repairs[r.Message.Content] = true
			}
		}
	}
	return repairs, err
}

// Decide records verdicts on a paused run and runs nothing. A later resume acts on them. It gives what is
// still pending.
func (a *Archive) Decide(ctx context.Context, tenant, runID string, verdicts map[string]Verdict) (pending []Pending, err error) {
	err = a.amend(ctx, tenant, runID, func(e *engine, run *storedRun) error {
		if run.info.Expired {
			return errExpired()
		}
		take, err := run.approvals(&e.root, verdicts)
		if err != nil {
			return err
		}
		e.log.keepExpiry(run.info.ExpiresAt)
		take()
		e.paused, pending = true, e.root.allPending()
		return nil
	})
	return pending, err
}

// Abandon ends a paused or crashed run with RUN_ABANDONED, which frees its session.
func (a *Archive) Abandon(ctx context.Context, tenant, runID, reason string) error {
	return a.amend(ctx, tenant, runID, func(e *engine, run *storedRun) error {
		why := fault.New(fault.RunAbandoned, "%s", cmp.Or(reason, "the run was abandoned"))
		if run.info.Expired {
			why = errExpired()
		}
		e.root.record(&journal.Record{Kind: journal.End, Error: why})
		return nil
	})
}

// amend claims an unfinished run, and commits what edit records.
func (a *Archive) amend(ctx context.Context, tenant, runID string, edit func(*engine, *storedRun) error) error {
	run, err := a.claim(ctx, tenant, runID)
	if err != nil {
		return err
	}
	if run.lease == nil {
		return fault.New(fault.RunFinished, "run %q has finished", runID)
	}
	defer func() { _ = run.lease.Release(context.WithoutCancel(ctx)) }() // if this fails, the lease runs out
	e := &engine{options: &noOptions}
	e.root = machine{e: e, id: runID, plan: &plan{Config: Config{Now: time.Now}}}
	e.log = &log{e: e, chain: run.chain}
	if err := run.restore(&e.root); err != nil {
		return err
	}
	if e.root.ended {
		return fault.New(fault.JournalCorrupt, "run %q has an end, but the store says that it is unfinished", runID)
	}
	if err := edit(e, run); err != nil || len(e.log.unsaved) == 0 {
		return err
	}
	return run.lease.Commit(ctx, e.log.batch())
}

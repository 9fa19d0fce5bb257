// Package archive reads, verifies and amends stored runs and sessions. It needs no agent.
package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Archive is a Store whose contents are understood: it has what an operator does with stored runs and sessions,
// and needs no agent for it.
type Archive struct {
	port.Store
	Key []byte // of the journals' hash chains; may be empty

	cache cache
}

// Verify checks a run's hash chain and files, and that a finished run has its end. It gives the chain's length and head. With
// the head that the run's result carried, it finds any cut tail. It fails with JOURNAL_CORRUPT.
func (a *Archive) Verify(ctx context.Context, tenant, runID, head string) (records int, stored string, err error) {
	if head != "" && (len(head) != 2*sha256.Size || strings.Trim(head, "0123456789abcdef") != "") { // a typo must raise no alarm
		return 0, "", fault.New(fault.InvalidArgument, "a head is 64 hex digits in lower case, not %.80q", head)
	}
	run, lines, err := verified(ctx, a, tenant, runID)
	if err != nil {
		return 0, "", err
	}
	// A paused run grows after its result was given, so the head may be an earlier line's.
	if head != "" && !slices.ContainsFunc(lines, func(l journal.Line) bool { return l.Hash == head }) {
		return 0, "", fault.New(fault.JournalCorrupt, "none of the %d records has the given head: the journal was cut or rewritten", len(lines))
	}
	if slices.ContainsFunc(lines, func(l journal.Line) bool { return strings.Contains(l.Record, `"sha256":`) }) {
		records, err := journal.Decode(lines)
		if err == nil {
			err = a.attachAll(ctx, wire.SessionRef{TenantID: tenant, ID: run.Info.SessionID}, records, nil)
		}
		if err != nil {
			return 0, "", err
		}
	}
	return run.Chain.Seq, run.Chain.Head, nil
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
func (a *Archive) LoadSession(ctx context.Context, tenant, sessionID string) (*session.Session, error) {
	h, err := a.refresh(ctx, History{Ref: wire.SessionRef{TenantID: tenant, ID: sessionID}})
	if err != nil {
		return nil, err
	}
	return session.Of(h.Ref, slices.Clip(h.Entries)), nil
}

// ImportSession stores a session under its id, which must be free.
func (a *Archive) ImportSession(ctx context.Context, s *session.Session) error {
	h, rows := History{Ref: s.SessionRef}.with(a.Key, 0, session.Entries(s))
	return a.CreateSession(ctx, h.Ref, rows, h.storedSeal(), h.beyond(History{})...)
}

// DeleteSession is the store's, and also forgets the messages that are kept in memory.
func (a *Archive) DeleteSession(ctx context.Context, tenant, sessionID string) error {
	defer a.cache.drop(wire.SessionRef{TenantID: tenant, ID: sessionID})
	return a.Store.DeleteSession(ctx, tenant, sessionID)
}

// Fork stores the first turns of a session under newID (random if empty). A turn is a user's message and all that
// answers it; a negative count takes them all.
func (a *Archive) Fork(ctx context.Context, tenant, sessionID string, turns int, newID string) (*session.Session, error) {
	past, err := a.LoadSession(ctx, tenant, sessionID)
	if err = cmp.Or(err, session.CheckID("a session's id", newID)); err != nil {
		return nil, err
	}
	repairs, err := a.format1Repairs(ctx, past)
	if err != nil {
		return nil, err
	}
	past.ID = cmp.Or(newID, session.NewID())
	seen, entries := 0, session.Entries(past)
	for i, e := range entries {
		if e.Role == wire.User && !e.Synthetic && !repairs[e.Content] {
			if seen == turns {
				past = session.Of(past.SessionRef, entries[:i])
				break
			}
			seen++
		}
	}
	if seen < turns {
		return nil, fault.New(fault.InvalidArgument, "session %q has only %d turns", sessionID, seen)
	}
	return past, a.ImportSession(ctx, past)
}

// format1Repairs gives the texts of a session's repair requests that format 1 left unmarked. Only the journals tell
// them from a user's words, and those are read only if a message begins as such a request did.
func (a *Archive) format1Repairs(ctx context.Context, past *session.Session) (map[string]bool, error) {
	if !slices.ContainsFunc(session.Entries(past), func(e *wire.Entry) bool {
		return !e.Synthetic && strings.HasPrefix(e.Content, "That answer does not satisfy")
	}) {
		return nil, nil
	}
	runs, err := a.Runs(ctx, past.TenantID, port.RunFilter{SessionID: past.ID})
	repairs := map[string]bool{}
	for _, info := range runs {
		lines, err := a.Journal(ctx, past.TenantID, info.RunID)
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
func (a *Archive) Decide(ctx context.Context, tenant, runID string, verdicts map[string]port.Verdict) (pending []port.Pending, err error) {
	err = a.amend(ctx, tenant, runID, 0, func(run *Run, s *state.State, add func(record.Placed)) error {
		if run.Info.Expired {
			return ErrExpired()
		}
		verdicts, err := run.NewVerdicts(s, verdicts)
		if err != nil {
			return err
		}
		approvals, invalid := s.Approvals(verdicts, jsontext.Limits{})
		if invalid != nil {
			return invalid
		}
		for _, approval := range approvals {
			add(approval)
		}
		pending = s.Pending(runID, run.Session)
		return nil
	})
	return pending, err
}

// Abandon ends a paused or crashed run with RUN_ABANDONED, which frees its session.
func (a *Archive) Abandon(ctx context.Context, tenant, runID, reason string) error {
	return a.amend(ctx, tenant, runID, 0, func(run *Run, _ *state.State, add func(record.Placed)) error {
		why := fault.New(fault.RunAbandoned, "%s", cmp.Or(reason, "the run was abandoned"))
		if run.Info.Expired {
			why = ErrExpired()
		}
		add(record.Placed{Record: &record.End{Error: why}})
		return nil
	})
}

// ErrExpired is the failure of a run whose pause has lasted too long.
func ErrExpired() *fault.Error {
	return fault.New(fault.RunExpired, "the run waited too long for a decision")
}

// amend claims an unfinished run, and commits the records that edit adds. Unless they end it, the run is then paused.
// A new pause may last for ttl.
func (a *Archive) amend(ctx context.Context, tenant, runID string, ttl time.Duration, edit func(*Run, *state.State, func(record.Placed)) error) error {
	run, err := Claim(ctx, a, tenant, runID)
	if err != nil {
		return err
	}
	if run.Lease == nil {
		return fault.New(fault.RunFinished, "run %q has finished", runID)
	}
	defer func() { _ = run.Lease.Release(context.WithoutCancel(ctx)) }() // if this fails, the lease runs out
	s, w := new(state.State), NewWriter(a, run.Chain, run.Stored, run.History)
	if err := s.Restore(run.Records); err != nil {
		return err
	}
	if s.Ended() {
		return fault.New(fault.JournalCorrupt, "run %q has an end, but the store says that it is unfinished", runID)
	}
	w.KeepExpiry(run.Info.ExpiresAt, s)
	err = edit(run, s, func(r record.Placed) {
		s.Apply(r.Path, r.Record)
		w.Add(r, time.Now())
	})
	if err != nil || !w.Unsaved() {
		return err
	}
	return run.Lease.Commit(ctx, w.Batch(s, true, ttl))
}

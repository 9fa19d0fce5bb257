package core

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/internal/archive"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/wire"
)

// What is stored. The methods and fields are described in internal/port, internal/archive and internal/session.
type (
	Store       = port.Store      // keeps journals, sessions and memory durably
	Lease       = port.Lease      // the right to write one run
	Batch       = port.Batch      // one atomic write
	Archive     = archive.Archive // a Store whose contents are understood
	Session     = session.Session // a conversation, which never changes
	Ledger      = port.Ledger     // keeps the sums of budgets
	Account     = port.Account
	Charge      = port.Charge
	Status      = port.Status
	RunInfo     = port.RunInfo
	RunFilter   = port.RunFilter
	SessionInfo = port.SessionInfo
	Page        = port.Page
	FoundRecord = port.FoundRecord
	StoredFile  = port.StoredFile
	Pruned      = port.Pruned
	UsageRow    = archive.UsageRow
)

// The states of a run. Completed and Failed are finished.
const Running, Paused, Completed, Failed = port.Running, port.Paused, port.Completed, port.Failed

// Whose sum a budget keeps.
const PerRun, PerSession, PerTenant = port.PerRun, port.PerSession, port.PerTenant

// NewSession makes a session, with a random id if ref has none. It mends the pairing of calls and results:
// results are put in call order, a missing one becomes an error, and one without a call becomes a user's message.
func NewSession(ref wire.SessionRef, messages []wire.Message) (*Session, error) {
	if ref.ID == "" {
		ref.ID = session.NewID()
	}
	err := cmp.Or(session.CheckID("a session's id", ref.ID), session.CheckID("a tenant's id", ref.TenantID),
		session.CheckID("a workspace's id", ref.WorkspaceID))
	if err != nil {
		return nil, err
	}
	return session.Of(ref, session.Paired(wire.Entries(messages...))), nil
}

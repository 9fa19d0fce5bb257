package port

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Store keeps journals, sessions and memory durably. It treats records and messages as opaque text.
// A method that takes a tenant sees that one alone; "" is a tenant like any other. Errors are coded.
type Store interface {
	Memory
	Ledger

	// Begin creates a run, owned by the caller, and commits its first batch, all at once. It creates the
	// session if need be. It fails with RUN_EXISTS; else with SESSION_BUSY if the session has an
	// unfinished run or does not hold exactly `stored` messages.
	Begin(ctx context.Context, session wire.SessionRef, runID string, stored int, first Batch) (Lease, error)
	// Claim makes the caller the owner of an unfinished run. It fails with RUN_NOT_FOUND, RUN_FINISHED,
	// or RUN_BUSY while another owner lives. It changes neither the run's status nor its expiry.
	Claim(ctx context.Context, tenant, runID string) (Lease, error)

	// Run describes one run, or fails with RUN_NOT_FOUND.
	Run(ctx context.Context, tenant, runID string) (RunInfo, error)
	// Runs lists runs, newest first.
	Runs(ctx context.Context, tenant string, filter RunFilter) ([]RunInfo, error)
	// Journal gives a run's lines in stored order, or fails with RUN_NOT_FOUND.
	Journal(ctx context.Context, tenant, runID string) ([]journal.Line, error)
	// DeleteRun removes a run and its journal. It fails with RUN_NOT_FOUND, or RUN_BUSY while an owner lives.
	DeleteRun(ctx context.Context, tenant, runID string) error

	// Session gives a session and its messages, or fails with SESSION_NOT_FOUND.
	Session(ctx context.Context, tenant, sessionID string) (SessionInfo, []wire.JSON, error)
	// SessionAfter is Session for a caller who has the first count messages of that incarnation. It leaves those out,
	// unless the session is another by now or has fewer. So the messages are always the last of MessageCount.
	SessionAfter(ctx context.Context, tenant, sessionID string, incarnation int64, count int) (SessionInfo, []wire.JSON, error)
	// Sessions lists sessions, the last changed first.
	Sessions(ctx context.Context, tenant string, page Page) ([]SessionInfo, error)
	// CreateSession stores a new session, or fails with SESSION_CONFLICT if the id is taken.
	CreateSession(ctx context.Context, session wire.SessionRef, messages []wire.JSON, seal string, files ...StoredFile) error
	// File gives a file of a session or of one of its runs, or "" if there is none. It fails with SESSION_NOT_FOUND.
	File(ctx context.Context, tenant, sessionID, digest string) (string, error)
	// DeleteSession removes a session with its runs, their journals, its memory and its own sums. It fails with
	// SESSION_NOT_FOUND, or SESSION_BUSY while the owner of one of its runs lives.
	DeleteSession(ctx context.Context, tenant, sessionID string) error

	// Tenants lists, in order, the tenants that have a session or memory.
	Tenants(ctx context.Context) ([]string, error)
	// Recoverable lists, across tenants and oldest first, the runs of an agent that nobody owns and no person holds
	// up: those that are Running, and those that are Paused but have expired or have nothing pending any more.
	Recoverable(ctx context.Context, agent string) ([]RunInfo, error)
	// ScanRecords visits, in any order, the records that hold the text and were stored at or after since.
	ScanRecords(ctx context.Context, tenant, text string, since time.Time, visit func(FoundRecord) error) error
	// Prune deletes the runs that finished before a time, and then the sessions that have no run left and have
	// not changed since, with their memory. It changes no sum. If it fails, it still says what it deleted.
	Prune(ctx context.Context, tenant string, before time.Time) (Pruned, error)
	// Backup copies all tenants to a new file while the store is in use. It fails with INVALID_ARGUMENT if the
	// path is taken, or if the database has a tool of its own for this.
	Backup(ctx context.Context, path string) error

	// Close releases every lease that is still held.
	Close() error
}

// Lease is the right to write one run. The store renews it in the background until it ends.
type Lease interface {
	// Commit writes a batch durably and atomically, or fails with LEASE_LOST if another has claimed the
	// run. A batch whose status is not Running ends the lease. If a charge would pass its Max, it fails with
	// AGENT_POLICY_DENIED, nothing is written, and the lease holds.
	Commit(ctx context.Context, batch Batch) error
	// Release ends the lease and leaves the run as it is. It is harmless on a lease that has ended.
	Release(ctx context.Context) error
	// OnLost names a function to call, once, if renewal finds that another has claimed the run.
	OnLost(lost func())
}

// Status is the state of a run.
type Status string

// The states of a run. Completed and Failed are finished.
const (
	Running   Status = "running"
	Paused    Status = "paused"
	Completed Status = "completed"
	Failed    Status = "failed"
)

// Batch is one atomic write. Status, Pending and ExpiresIn replace what the run had.
type Batch struct {
	Lines     []journal.Line
	Status    Status
	Pending   wire.JSON          // what a paused run waits for
	ExpiresIn time.Duration      // when a paused run expires, by the store's clock; 0 for never
	Messages  []wire.JSON        // appended to the run's session
	Files     []StoredFile       // that the lines and the messages name
	Memory    *wire.MemoryRecord // put into the session's memory
	Seal      string             // unless empty, it replaces the session's
	Charges   []Charge           // made as Ledger.Charge makes them
	Release   bool               // ends the lease even if the run is Running. Given to Begin, it stores a run that nobody owns
	Agent     string             // the name of the run's agent; only Begin reads it
}

// StoredFile is a file that records and messages name by its digest. It is deleted with the run that stored it,
// unless it is Kept: then with the session.
type StoredFile struct {
	Digest string
	Data   string // may be empty if this run has stored it before
	Kept   bool
}

// RunInfo describes a stored run.
type RunInfo struct {
	RunID     string    `json:"runId"`
	SessionID string    `json:"sessionId"`
	TenantID  string    `json:"tenantId,omitempty"`
	Agent     string    `json:"agent,omitempty"` // the name of the agent that began it
	Status    Status    `json:"status"`
	Owned     bool      `json:"owned"`   // an owner lives; a Running run without one has crashed
	Expired   bool      `json:"expired"` // paused, and past ExpiresAt
	Pending   wire.JSON `json:"pending,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// SessionInfo describes a stored session.
type SessionInfo struct {
	wire.SessionRef
	MessageCount int       `json:"messageCount"`
	Seal         string    `json:"-"` // the hash that protects its labels and facts; empty if it has none
	Incarnation  int64     `json:"-"` // never 0; another for a session that is made again under its id
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`
}

// FoundRecord is a journal's record, and where it was found.
type FoundRecord struct {
	SessionID string
	StoredAt  time.Time // in UTC, by the store's clock
	Record    string
}

// Pruned counts what Prune deleted.
type Pruned struct {
	Runs     int `json:"runs"`
	Sessions int `json:"sessions"`
}

// Page selects part of a list. A Limit of 0 means all.
type Page struct {
	Limit  int `json:"limit,omitempty"`
	Offset int `json:"offset,omitempty"`
}

// RunFilter selects runs. Empty fields select all.
type RunFilter struct {
	SessionID string `json:"sessionId,omitempty"`
	Status    Status `json:"status,omitempty"`
	Page
}

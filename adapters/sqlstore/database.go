package sqlstore

import (
	"context"
	"database/sql"
	"sync"
	"time"
)

// Database is what a driver's package hands to Open.
type Database struct {
	Reads, Writes Pool
	Dialect       Dialect
	// MarkPrefix starts the paths of the lock files that show whether a run's owner on this machine is alive.
	MarkPrefix string
}

// Pool is a set of connections, and how many operations may use it at once.
type Pool struct {
	DB    *sql.DB
	Width int
}

// Dialect holds all that differs between databases.
type Dialect struct {
	// Words pairs each placeholder in this package's SQL with its replacement:
	//
	//	{bytes}     the type of a byte string
	//	{serial}    the type of a primary key that counts up by itself and is never used again
	//	{packed}    what makes a table be stored in the order of its primary key
	//	{now}       the time in microseconds
	//	{greatest}  the function that gives the greater of two numbers
	//	{share}     a clause that keeps the selected rows of r from changing until the transaction ends
	//	{skip}      a clause that locks the selected rows for a change, and leaves out those that others have locked
	//	{listed}    what follows an integer to ask whether it is in the JSON array $1
	//	{holds}     whether the column folded holds the bytes $3
	//	{recorded}  whether the column record holds the bytes $5
	//	{tables}    a query for the name of everything that a new store would clash with
	//	{functions} the statements that create these functions, unless each connection has them:
	//
	// praxo_refuse() fails, and Triage reports that as ErrRefused. praxo_add(a, b, sign) gives a + sign * b, for
	// fractions that are written "N/D" with D above 0, and NULL if a is.
	Words []string
	// Setup, if any, runs outside a transaction once the database is known to be ours or empty.
	Setup string
	// Remote says that a connection can stall, a reply can be lost, and a standby can take over.
	Remote bool
	// Every transaction has the Isolation, and begins with the Settings, if any.
	Isolation sql.IsolationLevel
	Settings  string
	// Send, if any, runs a whole transaction in one round trip. It gives the index of the statement that failed.
	Send func(context.Context, []Statement) (failed int, err error)
	// Lock, if any, holds the integer $1 until the transaction ends. Without it, transactions must take turns anyway.
	Lock string
	// Triage is told of each failure. It gives the pause after which to try again, if the cause
	// may pass; or else the error to report.
	Triage func(error) (time.Duration, error)
	// Purge, if any, removes what is left of deleted rows, unless a reader can still see them.
	Purge func(context.Context, *sql.DB) (done bool, err error)
	// Rebuild, if any, removes what Purge misses. It is slow, so it runs once, when a store that has
	// deleted something closes.
	Rebuild func(context.Context, *sql.DB) error
	// Backup copies the database to a new file.
	Backup func(ctx context.Context, path string) error
}

// ForkGuard keeps a store's files from the children that a host forks. A child would share their locks, and
// go on holding them if its parent died.
type ForkGuard interface {
	// Lock keeps the process from forking until Unlock, which the same goroutine calls.
	sync.Locker
	// CloseInChild says, under the lock, whether a forked child closes the descriptor.
	CloseInChild(fd int, closes bool)
}

// Forks is set before any store is opened. The default suits a Go program, which never forks without exec.
var Forks ForkGuard = &noForks{}

type noForks struct{ sync.Mutex }

func (*noForks) CloseInChild(int, bool) {}

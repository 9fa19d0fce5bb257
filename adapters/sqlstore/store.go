// Package sqlstore keeps journals, sessions and memory in a SQL database. It is written once over
// database/sql; the subpackages sqlite and postgres add a driver each and what is particular to it.
//
// Users' text is stored as bytes, so that NULs and any encoding survive and no collation applies.
// Times are microseconds since 1970 on the database's clock.
package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// Defaults and bounds of Options, and the longest id of a tenant, session or run.
const (
	DefaultLeaseMs   = 30_000
	MinLeaseMs       = 100
	MaxLeaseMs       = 3_600_000
	DefaultTimeoutMs = 20_000
	MaxIDBytes       = 1024 // two ids must fit in one entry of a PostgreSQL index
)

// Options adjust a store. The zero value is a good choice.
type Options struct {
	// LeaseMs is how long a run stays its owner's without renewal.
	LeaseMs int
	// TimeoutMs is how long an operation waits for a database that does not answer.
	TimeoutMs int
	// Env, unless nil, replaces the process environment as far as the driver allows.
	Env map[string]string
	// MustExist refuses to create a store that is not there.
	MustExist bool
}

// Check refuses options that are out of range.
func (o Options) Check() error {
	if o.LeaseMs != 0 && (o.LeaseMs < MinLeaseMs || o.LeaseMs > MaxLeaseMs) {
		return fault.New(fault.InvalidOptions, "the store's lease must last from %d to %d ms, not %d", MinLeaseMs, MaxLeaseMs, o.LeaseMs)
	}
	if o.TimeoutMs < 0 || o.TimeoutMs > MaxLeaseMs {
		return fault.New(fault.InvalidOptions, "the store's timeout must be from 1 to %d ms, not %d", MaxLeaseMs, o.TimeoutMs)
	}
	return nil
}

// Timeout gives TimeoutMs or its default.
func (o Options) Timeout() time.Duration {
	return core.Milliseconds(int64(cmp.Or(o.TimeoutMs, DefaultTimeoutMs)))
}

type store struct {
	reads, writes *poolLimiter
	dialect       *Dialect
	leaseTime     time.Duration
	lockFiles     *ownerLockFiles
	queue         *commitQueue
	renewer       *leaseRenewer
	current       atomic.Bool // the store is known to have this release's format
	purger        purger
	erased        atomic.Bool // something was deleted
}

// Open makes a store of a database, which it owns from then on, also if it fails. It checks the format,
// and creates the tables if there are none. The options must have passed Check.
func Open(db Database, o Options) (core.Store, error) {
	s := &store{
		reads:     newPoolLimiter(db.Reads, &db.Dialect, o.Timeout()),
		writes:    newPoolLimiter(db.Writes, &db.Dialect, o.Timeout()),
		dialect:   &db.Dialect,
		leaseTime: core.Milliseconds(int64(cmp.Or(o.LeaseMs, DefaultLeaseMs))),
		lockFiles: &ownerLockFiles{prefix: db.MarkPrefix},
	}
	s.queue, s.renewer = &commitQueue{pool: s.writes}, newLeaseRenewer(s)
	if err := s.prepare(context.Background(), o.MustExist); err != nil {
		_ = s.Close() // the first failure is the one to report
		return nil, err
	}
	if !o.MustExist {
		s.lockFiles.sweep()
	}
	return s, nil
}

func (s *store) Close() error {
	return failure(errors.Join(s.renewer.close(), s.rebuild(context.Background()), s.reads.DB.Close(), s.writes.DB.Close()))
}

// failure gives err a code if it has none.
func failure(err error) error {
	if err == nil || fault.Code(err) != "" {
		return err
	}
	return fault.Wrap(err, fault.Store, "the store failed")
}

// checkIDs refuses an id that is too long to store. Looking one up needs no check: it is not found.
func checkIDs(ids ...string) error {
	for _, id := range ids {
		if len(id) > MaxIDBytes {
			return fault.New(fault.InvalidArgument, "the id %.40q... has %d bytes; a store takes at most %d", id, len(id), MaxIDBytes)
		}
	}
	return nil
}

func instant(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

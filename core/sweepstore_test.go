package core_test

import (
	"cmp"
	"context"
	"errors"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// sweptStore lets a sweep strike at each of a run's calls to the store.
type sweptStore struct {
	core.Store
	reach func() error
	// losesReplies makes a write that is struck take effect all the same, as when a connection breaks after COMMIT.
	losesReplies bool
}

func sweptRead[T any](s sweptStore, read func() (T, error)) (value T, err error) {
	if err = s.reach(); err != nil {
		return value, err
	}
	return read()
}

func (s sweptStore) acquire(c context.Context, take func() (core.Lease, error)) (core.Lease, error) {
	mishap := s.reach()
	if mishap != nil && !s.losesReplies {
		return nil, mishap
	}
	lease, err := take()
	if err != nil {
		return nil, err
	}
	if mishap != nil {
		return nil, errors.Join(mishap, lease.Release(c))
	}
	return sweptLease{lease, s}, nil
}

func (s sweptStore) Begin(c context.Context, ref wire.SessionRef, id string, stored int, first core.Batch) (core.Lease, error) {
	return s.acquire(c, func() (core.Lease, error) { return s.Store.Begin(c, ref, id, stored, first) })
}

func (s sweptStore) Claim(c context.Context, tenant, id string) (core.Lease, error) {
	return s.acquire(c, func() (core.Lease, error) { return s.Store.Claim(c, tenant, id) })
}

func (s sweptStore) Run(c context.Context, tenant, id string) (core.RunInfo, error) {
	return sweptRead(s, func() (core.RunInfo, error) { return s.Store.Run(c, tenant, id) })
}

func (s sweptStore) Runs(c context.Context, tenant string, filter core.RunFilter) ([]core.RunInfo, error) {
	return sweptRead(s, func() ([]core.RunInfo, error) { return s.Store.Runs(c, tenant, filter) })
}

func (s sweptStore) Recoverable(c context.Context, agent string) ([]core.RunInfo, error) {
	return sweptRead(s, func() ([]core.RunInfo, error) { return s.Store.Recoverable(c, agent) })
}

func (s sweptStore) Journal(c context.Context, tenant, id string) ([]journal.Line, error) {
	return sweptRead(s, func() ([]journal.Line, error) { return s.Store.Journal(c, tenant, id) })
}

func (s sweptStore) SessionAfter(c context.Context, tenant, id string, incarnation int64, count int) (core.SessionInfo, []wire.JSON, error) {
	if err := s.reach(); err != nil {
		return core.SessionInfo{}, nil, err
	}
	return s.Store.SessionAfter(c, tenant, id, incarnation, count)
}

func (s sweptStore) File(c context.Context, tenant, session, digest string) (string, error) {
	return sweptRead(s, func() (string, error) { return s.Store.File(c, tenant, session, digest) })
}

func (s sweptStore) Search(c context.Context, tenant, session, query string, limit int) ([]wire.MemoryRecord, error) {
	return sweptRead(s, func() ([]wire.MemoryRecord, error) { return s.Store.Search(c, tenant, session, query, limit) })
}

func (s sweptStore) Sums(c context.Context, ref wire.SessionRef, charges []core.Charge) ([]wire.Amount, error) {
	return sweptRead(s, func() ([]wire.Amount, error) { return s.Store.Sums(c, ref, charges) })
}

type sweptLease struct {
	core.Lease
	store sweptStore
}

func (l sweptLease) Commit(c context.Context, batch core.Batch) error {
	mishap := l.store.reach()
	if mishap != nil && !l.store.losesReplies {
		return mishap
	}
	return cmp.Or(l.Lease.Commit(c, batch), mishap)
}

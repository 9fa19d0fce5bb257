package core_test

import (
	"context"
	"slices"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// oneRunStore keeps one run and its session, with no goroutine and no clock of its own, so that a transcript has
// one possible order. It is its own lease.
type oneRunStore struct {
	core.Store
	onCommit func(core.Batch) error

	info     core.RunInfo
	lines    []journal.Line
	messages []wire.JSON
}

func (s *oneRunStore) Begin(c context.Context, ref wire.SessionRef, id string, _ int, first core.Batch) (core.Lease, error) {
	s.info.RunID, s.info.SessionID = id, ref.ID
	return s, s.Commit(c, first)
}

func (s *oneRunStore) Commit(_ context.Context, batch core.Batch) error {
	err := s.onCommit(batch)
	if err == nil {
		s.info.Status, s.info.Pending = batch.Status, batch.Pending
		s.lines, s.messages = append(s.lines, batch.Lines...), append(s.messages, batch.Messages...)
	}
	return err
}

func (s *oneRunStore) Release(context.Context) error { return nil }
func (s *oneRunStore) OnLost(func())                 {}

func (s *oneRunStore) Claim(context.Context, string, string) (core.Lease, error) {
	if s.info.Status == core.Completed || s.info.Status == core.Failed {
		return nil, fault.New(fault.RunFinished, "finished")
	}
	return s, nil
}

func (s *oneRunStore) Run(context.Context, string, string) (core.RunInfo, error) { return s.info, nil }

func (s *oneRunStore) Runs(context.Context, string, core.RunFilter) ([]core.RunInfo, error) {
	return nil, nil
}

func (s *oneRunStore) Journal(context.Context, string, string) ([]journal.Line, error) {
	if s.lines == nil {
		return nil, fault.New(fault.RunNotFound, "no run")
	}
	return slices.Clone(s.lines), nil
}

func (s *oneRunStore) SessionAfter(_ context.Context, tenant, id string, _ int64, _ int) (core.SessionInfo, []wire.JSON, error) {
	return core.SessionInfo{SessionRef: wire.SessionRef{ID: id, TenantID: tenant}, MessageCount: len(s.messages)}, slices.Clone(s.messages), nil
}

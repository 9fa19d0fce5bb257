package mcp

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core"
)

// maxListAge bounds how long a change goes unseen on a server that does not announce it.
const maxListAge = 5 * time.Minute

// listing is what a session's server offered at one time. It does not change.
type listing struct {
	tools    []*core.Tool
	warnings []string
	changes  int64 // the session's count before the first page was asked for
	expires  time.Time
}

// freshListing gives the listing if it still holds, or else nil.
func (s *session) freshListing() *listing {
	known := s.listing.Load()
	if known == nil || s.broken.Load() || known.changes != s.changes.Load() || time.Now().After(known.expires) {
		return nil
	}
	return known
}

// list gives a fresh listing. Of several callers, one reads it and the others wait.
func (s *session) list(ctx context.Context) (*listing, error) {
	if known := s.freshListing(); known != nil {
		return known, nil
	}
	ctx, cancel := within(ctx, "startupTimeoutMs", s.server.StartupTimeoutMs)
	defer cancel()
	select {
	case s.listLock <- struct{}{}:
		defer func() { <-s.listLock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if known := s.freshListing(); known != nil {
		return known, nil
	}
	reader := newListReader(s)
	if err := s.request(ctx, reader.readPages); err != nil {
		return nil, err
	}
	reader.warnOfUnknownNames()
	s.listing.Store(reader.listing)
	s.server.latest.Store(reader.listing)
	return reader.listing, nil
}

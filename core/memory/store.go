package memory

import (
	"container/list"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/wire"
)

// DefaultMaxBytes is the bound of the store that NewBounded gives.
const DefaultMaxBytes = 16 << 20

// Store keeps records in this process. The zero value is ready and loses nothing. It is safe for concurrent use.
type Store struct {
	// AnyFrame makes Put take any text as a frame. Set it before the first use.
	AnyFrame bool
	// MaxBytes, if positive, bounds the heap that the records take. Past it the sessions that were used least
	// recently are forgotten, and then the oldest records of the last one. Set it before the first use.
	MaxBytes int

	mu       sync.Mutex
	sessions map[owner]*list.Element
	byUse    list.List // of *sessionRecords, the most recently used first
	bytes    int
}

// NewBounded gives a store for an agent that may run for ever.
func NewBounded() *Store { return &Store{MaxBytes: DefaultMaxBytes} }

// Put stores a record, generating a missing id or time, and gives what it stored.
// A record that alone is past the bound is not kept, and displaces nothing.
func (s *Store) Put(_ context.Context, tenant, session string, record wire.MemoryRecord) (wire.MemoryRecord, error) {
	complete := Complete
	if s.AnyFrame {
		complete = CompleteAnyFrame
	}
	record, err := complete(record, time.Now())
	if err != nil {
		return record, err
	}
	added, key := newItem(record), owner{tenant, session}
	if s.MaxBytes > 0 && key.bytes()+added.bytes() > s.MaxBytes {
		return record, nil
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.use(key)
	if own == nil {
		own = s.create(key)
	}
	s.bytes -= own.bytes()
	own.add(added)
	if s.MaxBytes > 0 {
		for s.bytes+own.bytes() > s.MaxBytes && s.byUse.Len() > 1 {
			idle := s.byUse.Remove(s.byUse.Back()).(*sessionRecords)
			delete(s.sessions, idle.owner)
			s.bytes -= idle.bytes()
		}
		if own.bytes() > s.MaxBytes {
			own.keepNewest(s.MaxBytes - s.MaxBytes/4) // this copies the records, so it makes room for many records
		}
	}
	s.bytes += own.bytes()
	return record, nil
}

// use gives a session's records, if it has any, and makes them the last to be forgotten.
func (s *Store) use(key owner) *sessionRecords {
	found := s.sessions[key]
	if found == nil {
		return nil
	}
	s.byUse.MoveToFront(found)
	return found.Value.(*sessionRecords)
}

func (s *Store) create(key owner) *sessionRecords {
	if s.sessions == nil {
		s.sessions = map[owner]*list.Element{}
	}
	made := &sessionRecords{owner: owner{strings.Clone(key.tenant), strings.Clone(key.session)}}
	s.sessions[made.owner] = s.byUse.PushFront(made)
	s.bytes += made.bytes()
	return made
}

// Search gives the records that hold query under Unicode case folding, newest first, at most limit if positive.
func (s *Store) Search(_ context.Context, tenant, session, query string, limit int) ([]wire.MemoryRecord, error) {
	query = Fold(query)
	var records []wire.MemoryRecord
	for _, candidate := range slices.Backward(s.items(owner{tenant, session})) {
		if strings.Contains(candidate.folded, query) {
			if records = append(records, *candidate.record); len(records) == limit {
				break
			}
		}
	}
	return records, nil
}

func (s *Store) items(key owner) []item {
	s.mu.Lock()
	defer s.mu.Unlock()
	if own := s.use(key); own != nil {
		return own.ordered()
	}
	return nil
}

// Instant tells a run that the store never waits, so that no goroutine is needed to use it.
func (*Store) Instant() bool { return true }

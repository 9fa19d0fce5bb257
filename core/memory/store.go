package memory

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Store keeps records in this process. The zero value is ready, and it is safe for concurrent use.
type Store struct {
	// AnyFrame makes Put take any text as a frame. Set it before the first use.
	AnyFrame bool

	shelves sync.Map // owner to *shelf
}

type owner struct{ tenant, session string }

// shelf holds one session's records, the oldest first unless disordered.
type shelf struct {
	sync.Mutex
	items      []item
	block      strings.Builder
	disordered bool // sorting waits for a search, so that loading records in any order is not quadratic
}

type item struct {
	folded, key string
	record      *wire.MemoryRecord
}

// Put stores a record, generating a missing id or time, and gives what it stored.
func (s *Store) Put(_ context.Context, tenant, session string, record wire.MemoryRecord) (wire.MemoryRecord, error) {
	complete := Complete
	if s.AnyFrame {
		complete = CompleteAnyFrame
	}
	record, err := complete(record, time.Now())
	if err != nil {
		return record, err
	}
	folded, key := Fold(record.Content), SortKey(record.CreatedAt)

	found, _ := s.shelves.LoadOrStore(owner{tenant, session}, &shelf{})
	own := found.(*shelf)
	own.Lock()
	defer own.Unlock()
	if n := len(own.items); n > 0 && own.items[n-1].key > key {
		own.disordered = true
	}
	own.items = append(own.items, item{own.pack(folded), key, &record})
	return record, nil
}

// pack copies a text to just behind the last one. A search of scattered texts would mostly wait for memory.
func (s *shelf) pack(text string) string {
	const maxBlock = 256 << 10
	if size := s.block.Cap(); s.block.Len()+len(text) > size {
		s.block.Reset()
		s.block.Grow(max(len(text), min(2*size, maxBlock)))
	}
	s.block.WriteString(text)
	return s.block.String()[s.block.Len()-len(text):]
}

// Search gives the records that hold query under Unicode case folding, newest first, at most limit if positive.
func (s *Store) Search(_ context.Context, tenant, session, query string, limit int) ([]wire.MemoryRecord, error) {
	found, ok := s.shelves.Load(owner{tenant, session})
	if !ok {
		return nil, nil
	}
	query = Fold(query)
	var records []wire.MemoryRecord
	for _, candidate := range slices.Backward(found.(*shelf).ordered()) {
		if strings.Contains(candidate.folded, query) {
			if records = append(records, *candidate.record); len(records) == limit {
				break
			}
		}
	}
	return records, nil
}

// ordered gives the items so far, the oldest first. They never move again, so a search needs no lock.
func (s *shelf) ordered() []item {
	s.Lock()
	defer s.Unlock()
	if s.disordered {
		s.items = slices.Clone(s.items)
		slices.SortStableFunc(s.items, func(a, b item) int { return strings.Compare(a.key, b.key) })
		s.disordered = false
	}
	return s.items
}

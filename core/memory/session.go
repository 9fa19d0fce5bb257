package memory

import (
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

// What the heap holds beside the texts, on a 64-bit machine.
const (
	sessionBytes = 320 // a sessionRecords with its list element and its share of the map
	itemBytes    = 40
	recordBytes  = 80
)

// textBytes allows for the allocator, which rounds a size up.
func textBytes(texts ...string) (total int) {
	for _, text := range texts {
		total += (len(text) + len(text)/8 + 15) &^ 15
	}
	return total
}

type owner struct{ tenant, session string }

// bytes gives the size of a session with no records.
func (o owner) bytes() int { return sessionBytes + textBytes(o.tenant, o.session) }

type item struct {
	folded, key string
	record      *wire.MemoryRecord
}

// newItem copies the record's texts, since each may be a small part of a large one that it would keep alive.
func newItem(r wire.MemoryRecord) item {
	for _, text := range []*string{&r.ID, &r.Frame, &r.Content, (*string)(&r.Metadata), &r.CreatedAt} {
		*text = strings.Clone(*text)
	}
	return item{Fold(r.Content), SortKey(r.CreatedAt), &r}
}

// ownBytes leaves out what lies in the session's slice and blocks.
func (i item) ownBytes() int {
	r := i.record
	return recordBytes + textBytes(i.key, r.ID, r.Frame, r.Content, string(r.Metadata), r.CreatedAt)
}

func (i item) bytes() int { return itemBytes + i.ownBytes() + textBytes(i.folded) }

// sessionRecords holds one session's records, the oldest first unless disordered.
type sessionRecords struct {
	owner      owner
	items      []item
	block      strings.Builder
	held       int  // bytes of the records and the blocks
	disordered bool // sorting waits for a search, so that loading records in any order is not quadratic
}

func (s *sessionRecords) bytes() int { return s.owner.bytes() + cap(s.items)*itemBytes + s.held }

func (s *sessionRecords) add(added item) {
	if n := len(s.items); n > 0 && s.items[n-1].key > added.key {
		s.disordered = true
	}
	added.folded = s.pack(added.folded)
	s.items = append(s.items, added)
	s.held += added.ownBytes()
}

// pack copies a text to just behind the last one. A search of scattered texts would mostly wait for memory.
func (s *sessionRecords) pack(text string) string {
	const maxBlock = 256 << 10
	if size := s.block.Cap(); s.block.Len()+len(text) > size {
		s.newBlock(max(len(text), min(2*size, maxBlock)))
	}
	s.block.WriteString(text)
	return s.block.String()[s.block.Len()-len(text):]
}

func (s *sessionRecords) newBlock(size int) {
	s.block.Reset()
	s.block.Grow(size)
	s.held += s.block.Cap()
}

// ordered gives the items so far, the oldest first. They never move again, so a search needs no lock.
func (s *sessionRecords) ordered() []item {
	if s.disordered {
		s.items = append(make([]item, 0, cap(s.items)), s.items...)
		slices.SortStableFunc(s.items, func(a, b item) int { return strings.Compare(a.key, b.key) })
		s.disordered = false
	}
	return s.items
}

// keepNewest keeps the newest record, and as many before it as fit. It moves them to a new slice and block,
// since the old ones would keep the forgotten records alive.
func (s *sessionRecords) keepNewest(room int) {
	items := s.ordered()
	room -= s.owner.bytes()
	count, folded := 0, 0
	for _, each := range slices.Backward(items) {
		if room -= each.bytes(); room < 0 && count > 0 {
			break
		}
		count, folded = count+1, folded+len(each.folded)
	}
	s.items, s.held = make([]item, 0, count), 0
	s.newBlock(folded)
	for _, each := range items[len(items)-count:] {
		s.add(each)
	}
}

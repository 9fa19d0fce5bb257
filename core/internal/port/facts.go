package port

import (
	"maps"
	"slices"
	"sync"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Facts are those of a session. They only grow, and a policy may read them while the run adds to them. A nil Facts has
// none.
type Facts struct {
	mu     sync.RWMutex
	values map[string][]wire.JSON
	known  map[wire.Fact]bool
}

// NewFacts makes a set with the given names, and no values.
func NewFacts(names []string) *Facts {
	f := &Facts{values: make(map[string][]wire.JSON, len(names)), known: map[wire.Fact]bool{}}
	for _, name := range names {
		f.values[name] = nil
	}
	return f
}

// Add takes facts, and gives those that are new.
func (f *Facts) Add(facts []wire.Fact) (added []wire.Fact) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, fact := range facts {
		if !f.known[fact] {
			f.known[fact], f.values[fact.Name], added = true, append(f.values[fact.Name], fact.Value), append(added, fact)
		}
	}
	return added
}

// Has reports whether a fact has a value.
func (f *Facts) Has(fact wire.Fact) bool {
	if f == nil {
		return false
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.known[fact]
}

// Values gives the values of a fact, oldest first.
func (f *Facts) Values(name string) []wire.JSON {
	if f == nil {
		return nil
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	return slices.Clip(f.values[name])
}

// AppendJSON appends an object with a list of values for each name.
func (f *Facts) AppendJSON(dst []byte) []byte {
	if dst = append(dst, '{'); f == nil {
		return append(dst, '}')
	}
	f.mu.RLock()
	defer f.mu.RUnlock()
	for i, name := range slices.Sorted(maps.Keys(f.values)) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = wire.AppendList(append(jsontext.AppendString(dst, name), ':'), f.values[name], func(value wire.JSON, dst []byte) []byte {
			return append(dst, value...)
		})
	}
	return append(dst, '}')
}

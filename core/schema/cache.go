package schema

import "sync"

const (
	cacheCapacity = 512 << 10 // in bytes of schema text and instructions of its patterns
	entryOverhead = 256
)

// recent lets equal schemas, which tools and agents often have, compile once.
var recent cache

// cache evicts arbitrary entries when it is full. Evicting the oldest would miss every time
// when slightly more schemas than fit are used in turn.
type cache struct {
	mu      sync.Mutex
	schemas map[source]cacheEntry
	size    int
}

type cacheEntry struct {
	schema *Schema
	size   int
}

func (c *cache) get(key source) *Schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.schemas[key].schema
}

func (c *cache) put(s *Schema, size int) {
	if size += entryOverhead; size > cacheCapacity {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.schemas == nil {
		c.schemas = map[source]cacheEntry{}
	}
	c.size += size - c.schemas[s.source].size // two callers may have compiled it at once
	delete(c.schemas, s.source)
	for key, entry := range c.schemas {
		if c.size <= cacheCapacity {
			break
		}
		delete(c.schemas, key)
		c.size -= entry.size
	}
	c.schemas[s.source] = cacheEntry{s, size}
}

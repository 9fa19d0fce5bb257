package schema

import "sync"

const (
	cacheCapacity = 512 << 10 // in bytes of schema text and instructions of its patterns
	entryOverhead = 256
)

// recent lets equal schemas, which tools and agents often have, compile once.
var recent cache

// cache starts afresh when it is full.
type cache struct {
	mu      sync.Mutex
	schemas map[source]*Schema
	size    int
}

func (c *cache) get(key source) *Schema {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.schemas[key]
}

func (c *cache) put(s *Schema, size int) {
	if size += entryOverhead; size > cacheCapacity {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.schemas == nil || c.size+size > cacheCapacity {
		c.schemas, c.size = map[source]*Schema{}, 0
	}
	c.schemas[s.source] = s
	c.size += size
}

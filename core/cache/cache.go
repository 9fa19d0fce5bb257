// Package cache keeps what was compiled, so that agents with equal schemas or conditions compile them once.
package cache

import "sync"

// Cache evicts arbitrary entries when it is full. Evicting the oldest would miss every time when slightly more
// entries than fit are used in turn. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	Capacity int // in the unit of the sizes that Put is given

	mu      sync.Mutex
	entries map[K]entry[V]
	size    int
}

type entry[V any] struct {
	value V
	size  int
}

// Get gives the value of a key, or the zero value.
func (c *Cache[K, V]) Get(key K) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key].value
}

// Put keeps a value, unless it is larger than the whole cache.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	if size > c.Capacity {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[K]entry[V]{}
	}
	c.size += size - c.entries[key].size // two callers may have compiled it at once
	delete(c.entries, key)
	for other, evicted := range c.entries {
		if c.size <= c.Capacity {
			break
		}
		delete(c.entries, other)
		c.size -= evicted.size
	}
	c.entries[key] = entry[V]{value, size}
}

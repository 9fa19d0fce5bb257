package archive

import (
	"container/list"
	"sync"

	"github.com/libpraxo/libpraxo/core/wire"
)

// The bound on the cached sessions, and what a session and each of its rows count beside their text.
const cacheBytes, sessionBytes, rowBytes = 32 << 20, 1024, 256

// cache keeps the histories that were used last. It is never trusted alone: the store says whether one still stands,
// and what follows it. The zero value is empty.
type cache struct {
	mu     sync.Mutex
	byName map[wire.SessionRef]*list.Element
	recent list.List // of History, the last used first
	bytes  int
}

func nameOf(ref wire.SessionRef) wire.SessionRef {
	return wire.SessionRef{TenantID: ref.TenantID, ID: ref.ID}
}

func (h History) size() int {
	size := sessionBytes + h.Rows*rowBytes + h.bytes
	for _, data := range h.files {
		size += len(data)
	}
	return size
}

// get gives what is known of a session, which may be only its name.
func (c *cache) get(ref wire.SessionRef) History {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.byName[nameOf(ref)]; e != nil {
		return e.Value.(History)
	}
	return History{Ref: ref}
}

func (c *cache) put(h History) {
	if h.incarnation == 0 { // only a read tells it, and without it the store cannot vouch for the history
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.remove(h.Ref); h.size() > cacheBytes {
		return
	}
	if c.byName == nil {
		c.byName = map[wire.SessionRef]*list.Element{}
	}
	c.byName[nameOf(h.Ref)] = c.recent.PushFront(h)
	for c.bytes += h.size(); c.bytes > cacheBytes; {
		c.remove(c.recent.Back().Value.(History).Ref)
	}
}

func (c *cache) drop(ref wire.SessionRef) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(ref)
}

func (c *cache) remove(ref wire.SessionRef) {
	if e := c.byName[nameOf(ref)]; e != nil {
		delete(c.byName, nameOf(ref))
		c.bytes -= c.recent.Remove(e).(History).size()
	}
}

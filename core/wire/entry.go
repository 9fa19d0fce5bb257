package wire

import "sync/atomic"

// Entry is a message that has joined a history. It never changes again, so whatever is derived from it
// (its redaction, a provider's encoding) is worked out once and kept in its Memo.
type Entry struct {
	Message
	Memo Memo `json:"-"`
}

// Entries makes a history of messages.
func Entries(messages ...Message) []*Entry {
	entries := make([]*Entry, len(messages))
	for i := range messages {
		entries[i] = &Entry{Message: messages[i]}
	}
	return entries
}

// Tools is a list of specs that never changes, with a Memo for its encodings.
type Tools struct {
	Specs []ToolSpec
	Memo  Memo
}

// List gives the specs; a nil Tools has none.
func (t *Tools) List() []ToolSpec {
	if t == nil {
		return nil
	}
	return t.Specs
}

// Memo keeps a few values derived from something immutable. It is safe for concurrent use.
type Memo struct{ head atomic.Pointer[note] }

type note struct {
	key, value any
	next       *note
	depth      int
}

// maxNotes bounds what a long-lived session can collect from agents that come and go.
const maxNotes = 8

// Memoize gives the value kept under key, which must be comparable, or derives and keeps it.
// derive may run more than once.
func Memoize[T any](memo *Memo, key any, derive func() T) T {
	head := memo.head.Load()
	for n := head; n != nil; n = n.next {
		if n.key == key {
			return n.value.(T)
		}
	}
	value := derive()
	fresh := &note{key: key, value: value}
	if head = memo.head.Load(); head != nil && head.depth < maxNotes {
		fresh.next, fresh.depth = head, head.depth+1
	}
	memo.head.Store(fresh)
	return value
}

package session

import (
	"bufio"
	"crypto/rand"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/libpraxo/libpraxo/core/fault"
)

// maxIDBytes bounds the names of runs, sessions, tenants and workspaces, which a store must index.
const maxIDBytes = 256

// random buffers crypto/rand, so that an id costs no system call.
var random = sync.Pool{New: func() any { return bufio.NewReader(rand.Reader) }}

// NewID gives a random UUID.
func NewID() string {
	reader := random.Get().(*bufio.Reader)
	defer random.Put(reader)
	drawn, _ := reader.Peek(len(uuid.Nil)) // crypto/rand never fails
	id := uuid.UUID(drawn)
	_, _ = reader.Discard(len(id))
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // RFC 9562 variant
	return id.String()
}

// CheckID refuses an id that a store could not keep.
func CheckID(what, id string) error {
	if len(id) > maxIDBytes || strings.IndexByte(id, 0) >= 0 {
		return fault.New(fault.InvalidOptions, "%s must have at most %d bytes, and no NUL", what, maxIDBytes)
	}
	return nil
}

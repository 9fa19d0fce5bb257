package core

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"

	"github.com/google/uuid"

	"github.com/libpraxo/libpraxo/core/fault"
)

// maxIDBytes bounds the names of runs, sessions, tenants and workspaces, which a store must index.
const maxIDBytes = 256

// newUUID draws from the runtime's ChaCha8, which the system seeds and which needs no lock and no system call.
func newUUID() string {
	var id uuid.UUID
	binary.LittleEndian.PutUint64(id[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(id[8:], rand.Uint64())
	id[6] = id[6]&0x0f | 0x40 // version 4
	id[8] = id[8]&0x3f | 0x80 // RFC 9562 variant
	return id.String()
}

// callID makes a call id that every provider accepts, 9 letters or digits, from the end of another id.
func callID(id string) string {
	id = "000000000" + strings.ReplaceAll(id, "-", "")
	return id[len(id)-9:]
}

func checkID(what, id string) error {
	if len(id) > maxIDBytes || strings.IndexByte(id, 0) >= 0 {
		return fault.New(fault.InvalidOptions, "%s must have at most %d bytes, and no NUL", what, maxIDBytes)
	}
	return nil
}

package sqlstore

import (
	"crypto/rand"
	"encoding/binary"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// marks tells the living from the dead on one machine. While a store holds leases it keeps an empty
// file locked, and its runs name that file. The system lifts the lock when the process ends, so a file
// that is there and unlocked proves that the owner is gone, whatever has become of its process id.
// A missing file proves nothing: the owner may be on another machine, and its lease must lapse.
type marks struct {
	prefix  string
	mu      sync.Mutex
	current *mark
}

// mark is one such file.
type mark struct {
	id      int64
	lock    *flock.Flock
	holders int // leases in use; the lock is lifted with the last
	named   int // leases that the database may still show; the file is removed with the last
}

// randomID gives a positive number that no other owner will draw, even in a forked process.
func randomID() int64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // it never fails
	return int64(binary.LittleEndian.Uint64(bytes[:])>>1 | 1)
}

func (m *marks) path(id int64) string { return m.prefix + strconv.FormatInt(id, 10) }

// take gives the mark for one more lease, which must call leave and then forget.
func (m *marks) take() *mark {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current == nil {
		id := randomID()
		lock := flock.New(m.path(id), flock.SetFlag(os.O_CREATE|os.O_EXCL|os.O_RDWR), flock.SetPermissions(0o600))
		if locked, _ := lock.TryLock(); !locked {
			id = 0 // no such file is ever made, so others go by the lease alone
		}
		m.current = &mark{id: id, lock: lock}
	}
	m.current.holders++
	m.current.named++
	return m.current
}

// leave notes that a lease is no longer in use.
func (m *marks) leave(k *mark) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k.holders--; k.holders == 0 {
		_ = k.lock.Unlock() // if this fails, others wait for the lease
		m.current = nil
	}
}

// forget notes that the database no longer shows a lease.
func (m *marks) forget(k *mark) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if k.named--; k.named == 0 {
		_ = os.Remove(k.lock.Path()) // if this fails, a later sweep removes it
	}
}

// refresh keeps the current file from looking old enough to sweep.
func (m *marks) refresh() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.current != nil {
		_ = os.Chtimes(m.current.lock.Path(), time.Time{}, time.Now()) // if it is swept, others wait for the lease
	}
}

// dead reports whether the owner of a mark is certainly gone.
func (m *marks) dead(id int64) bool {
	// A shared lock, so that two who look at once do not take each other for the owner.
	lock := flock.New(m.path(id), flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	return free
}

// sweep removes what crashed owners left, once their leases must have lapsed.
func (m *marks) sweep() {
	folder, start := filepath.Split(m.prefix)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		number, ours := strings.CutPrefix(entry.Name(), start)
		if !ours {
			continue
		}
		id, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() == 0 &&
			time.Since(info.ModTime()) > MaxLeaseMs*time.Millisecond && m.dead(id) {
			_ = os.Remove(m.path(id)) // it may be another user's
		}
	}
}

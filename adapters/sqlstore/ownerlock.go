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

// ownerLockFiles shows whether a run's owner on this machine is still alive. While a store holds leases it keeps an
// empty file locked, whose id is in the column "mark" of its runs. The system lifts the lock when the process ends,
// so a file that is there and unlocked proves that the owner is gone, whatever has become of its process id.
// A missing file proves nothing: the owner may be on another machine, and its lease must lapse.
type ownerLockFiles struct {
	prefix  string
	mu      sync.Mutex
	current *lockFile
}

// lockFile is one such file.
type lockFile struct {
	id      int64
	lock    *flock.Flock
	holders int // leases in use
	stored  int // leases that the database may still show
}

// randomID gives a positive number that no other owner will draw, even in a forked process.
func randomID() int64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // it never fails
	return int64(binary.LittleEndian.Uint64(bytes[:])>>1 | 1)
}

func (o *ownerLockFiles) path(id int64) string { return o.prefix + strconv.FormatInt(id, 10) }

// acquire gives the file for one more lease, which must call unlock and then remove.
func (o *ownerLockFiles) acquire() *lockFile {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current == nil {
		id := randomID()
		lock := flock.New(o.path(id), flock.SetFlag(os.O_CREATE|os.O_EXCL|os.O_RDWR), flock.SetPermissions(0o600))
		if locked, _ := lock.TryLock(); !locked {
			id = 0 // no such file is ever made, so others go by the lease alone
		}
		o.current = &lockFile{id: id, lock: lock}
	}
	o.current.holders++
	o.current.stored++
	return o.current
}

// unlock notes that a lease is no longer in use, and lifts the lock if it was the last.
func (o *ownerLockFiles) unlock(file *lockFile) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if file.holders--; file.holders == 0 {
		_ = file.lock.Unlock() // if this fails, others wait for the lease
		o.current = nil
	}
}

// remove notes that the database no longer shows a lease, and deletes the file if it was the last.
func (o *ownerLockFiles) remove(file *lockFile) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if file.stored--; file.stored == 0 {
		_ = os.Remove(file.lock.Path()) // if this fails, a later sweep removes it
	}
}

// refresh keeps the current file from looking old enough to sweep.
func (o *ownerLockFiles) refresh() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current != nil {
		_ = os.Chtimes(o.current.lock.Path(), time.Time{}, time.Now()) // if it is swept, others wait for the lease
	}
}

// dead reports whether the owner of a file is certainly gone.
func (o *ownerLockFiles) dead(id int64) bool {
	// A shared lock, so that two processes that check at once do not take each other for the owner.
	lock := flock.New(o.path(id), flock.SetFlag(os.O_RDONLY))
	free, _ := lock.TryRLock()
	_ = lock.Unlock()
	return free
}

// discard removes a dead owner's file.
func (o *ownerLockFiles) discard(id int64) { _ = os.Remove(o.path(id)) } // it may be another user's

// sweep removes what crashed owners left whose runs nobody here has taken, once their leases must have lapsed.
func (o *ownerLockFiles) sweep() {
	folder, start := filepath.Split(o.prefix)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		number, ours := strings.CutPrefix(entry.Name(), start)
		id, err := strconv.ParseInt(number, 10, 64)
		if !ours || err != nil {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() && info.Size() == 0 &&
			time.Since(info.ModTime()) > MaxLeaseMs*time.Millisecond && o.dead(id) {
			o.discard(id)
		}
	}
}

package sqlite

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
)

// ownLocks makes all of SQLite's locks open file description (OFD) locks. POSIX locks belong to the process:
// it loses them when it closes any descriptor of their file, and the host's own SQLite would not see them.
// The two kinds exclude each other, so every other SQLite, in any process, respects ours.
//
// The driver does this for the database file alone. The -shm file has the locks of writers, readers, checkpoints
// and recovery, and the one that keeps the file from being reset while it is mapped.
var ownLocks = sync.OnceFunc(func() {
	// One of the two fails if a Go host has used the driver already. Its POSIX locks must then stay what they are.
	_, offErr := sqlite.OFDLocking(false)
	if _, onErr := sqlite.OFDLocking(true); offErr != nil || onErr != nil {
		return
	}
	tls := libc.NewTLS()
	defer tls.Close()
	vfs := sqlite3.Xsqlite3_vfs_find(tls, 0)
	replace := reinterpret[func(tls *libc.TLS, vfs, name, call uintptr) int32](reinterpret[*sqlite3.Tsqlite3_vfs](vfs).FxSetSystemCall)
	for name, call := range map[string]uintptr{
		"fcntl": reinterpret[uintptr](fcntl),
		"open":  reinterpret[uintptr](openFile),
		"close": reinterpret[uintptr](closeFile),
		"mmap":  reinterpret[uintptr](mapFile),
	} {
		text := tls.Alloc(len(name) + 1)
		copy(libc.GoBytes(text, len(name)+1), name+"\x00")
		replace(tls, vfs, text, call)
		tls.Free(len(name) + 1)
	}
})

// reinterpret converts between Go's pointers or top-level functions and the uintptr that the driver has for them.
func reinterpret[To, From any](value From) To { return *(*To)(unsafe.Pointer(&value)) }

// fcntl turns a POSIX lock into an OFD lock, unless the driver has found that the system has none. SQLite has one
// descriptor of a -shm file for all its connections and keeps those apart itself, so nothing else changes.
func fcntl(tls *libc.TLS, fd, command int32, arguments uintptr) int32 {
	if (command == sqlite3.F_SETLK || command == sqlite3.F_GETLK) && sqlite3.Xmodernc_ofd_locking(tls, -1) == 1 {
		(*reinterpret[**sqlite3.Tflock](arguments)).Fl_pid = 0 // OFD locks demand it, and SQLite leaves it unset
		if command == sqlite3.F_SETLK {
			command = unix.F_OFD_SETLK
		} else {
			command = unix.F_OFD_GETLK
		}
	}
	return libc.Xfcntl(tls, fd, command, arguments)
}

// SQLite opens, maps and closes its files through these functions, so that its locks neither reach a forked child
// nor cost the host's own SQLite the locks that it has on the same files.

// idle holds, under sqlstore.Forks, the descriptors that SQLite is done with but whose files others have locked.
// A close would drop those locks if they are the host's, and the system does not tell whose they all are.
var idle []int

// openFile takes an idle descriptor if it can, so that they do not pile up.
func openFile(tls *libc.TLS, path uintptr, flags, mode int32) int32 {
	sqlstore.Forks.Lock()
	defer sqlstore.Forks.Unlock()
	var wanted, held unix.Stat_t
	if len(idle) > 0 && flags&unix.O_EXCL == 0 && unix.Lstat(libc.GoString(path), &wanted) == nil {
		for i, fd := range idle {
			mode, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
			if (int32(mode)^flags)&unix.O_ACCMODE == 0 && unix.Fstat(fd, &held) == nil && held.Dev == wanted.Dev && held.Ino == wanted.Ino {
				idle = slices.Delete(idle, i, i+1)
				return int32(fd)
			}
		}
	}
	const argumentBytes = 8
	defer tls.Free(argumentBytes)
	fd := libc.Xopen(tls, path, flags, libc.VaList(tls.Alloc(argumentBytes), mode))
	if fd >= 0 {
		sqlstore.Forks.CloseInChild(int(fd), true)
	}
	return fd
}

// closeFile closes this descriptor and the idle ones, as far as nobody has locked their files.
func closeFile(_ *libc.TLS, fd int32) int32 {
	sqlstore.Forks.Lock()
	defer sqlstore.Forks.Unlock()
	idle = slices.DeleteFunc(append(idle, int(fd)), closeUnlessLocked)
	return 0
}

// closeUnlessLocked locks the whole file to find out, so that nobody can lock it between the look and the close.
func closeUnlessLocked(fd int) bool {
	lock := &unix.Flock_t{Type: unix.F_WRLCK}
	err := unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, lock)
	if errors.Is(err, unix.EBADF) && unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, lock) == nil && lock.Type != unix.F_UNLCK {
		err = unix.EAGAIN // a descriptor that is only for reading can only look
	}
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		_ = unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK}) // as a close would
		return false
	}
	sqlstore.Forks.CloseInChild(fd, false)
	_ = unix.Close(fd) // SQLite only logs a failure, and has synced what matters
	return true
}

// mapFile keeps the mapping from a forked child, where it would keep the locks alive as a descriptor does.
func mapFile(tls *libc.TLS, at uintptr, size sqlite3.Tsize_t, protection, flags, fd int32, offset sqlite3.Toff_t) uintptr {
	sqlstore.Forks.Lock()
	defer sqlstore.Forks.Unlock()
	const failed = ^uintptr(0)
	if at = libc.Xmmap(tls, at, size, protection, flags, fd, offset); at != failed {
		_ = unix.Madvise(libc.GoBytes(at, int(size)), unix.MADV_DONTFORK) // it fails only for a range that is not mapped
	}
	return at
}

package sqlite

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
	"modernc.org/libc"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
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

//go:build unix

package sqlite

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// isProtected reports whether this process cannot write a database, or cannot make its log or the index of
// that. It opens nothing, since closing a file would drop the host's locks on it.
func isProtected(path string) bool {
	return denied(path) || absent(path+"-wal") && denied(filepath.Dir(path)) || lacksIndex(path)
}

// lacksIndex reports whether a database's log has no index, and this process cannot make one.
func lacksIndex(path string) bool { return absent(path+"-shm") && denied(filepath.Dir(path)) }

func unreadable(path string) bool {
	return errors.Is(unix.Faccessat(unix.AT_FDCWD, path, unix.R_OK, unix.AT_EACCESS), unix.EACCES)
}

func denied(path string) bool {
	return unix.Faccessat(unix.AT_FDCWD, path, unix.W_OK, unix.AT_EACCESS) != nil
}

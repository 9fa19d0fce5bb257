//go:build unix

package sqlite

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// isProtected reports whether this process cannot write a database, or cannot make its log. It opens nothing, since
// closing a file would drop the host's locks on it.
func isProtected(path string) bool {
	denied := func(path string) bool { return unix.Faccessat(unix.AT_FDCWD, path, unix.W_OK, unix.AT_EACCESS) != nil }
	_, noLog := os.Stat(path + "-wal")
	return denied(path) || noLog != nil && denied(filepath.Dir(path))
}

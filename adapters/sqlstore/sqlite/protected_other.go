//go:build !unix

package sqlite

import "os"

// isProtected reports whether a database is marked as read-only.
func isProtected(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o200 == 0
}

// unreadable is false, since no mark of a file forbids reading it.
func unreadable(string) bool { return false }

// lacksIndex is false, since a folder's mark does not keep files from being made in it.
func lacksIndex(string) bool { return false }

//go:build !unix

package sqlite

import "os"

// isProtected reports whether a database is marked as read-only.
func isProtected(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&0o200 == 0
}

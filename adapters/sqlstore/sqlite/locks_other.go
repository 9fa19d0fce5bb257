//go:build !linux

package sqlite

// ownLocks leaves SQLite's locks as they are. On Windows they belong to a handle already. On macOS and the BSDs
// they belong to the process, which loses them when it closes any descriptor of their file.
func ownLocks() {}

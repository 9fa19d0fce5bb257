package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// smallestDatabase is the size of SQLite's smallest page.
const smallestDatabase = 512

// creating keeps one Open from closing a new file after another has locked it: POSIX would drop the lock.
var creating sync.Mutex

// prepareFile makes sure that the file exists and that a new one is private, and gives its real,
// absolute path. SQLite gives the -wal and -shm files the same permissions.
func prepareFile(path string, mustExist bool) (string, error) {
	creating.Lock()
	defer creating.Unlock()
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !mustExist:
		var file *os.File
		if file, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			err = file.Close()
		}
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case unreadable(path): // SQLite would not say why
		err = errors.New("permission denied: a store is private to the user who made it")
	case info.Size() == 0 && !mustExist:
		err = os.Chmod(path, 0o600)
	case info.Size() > 0 && info.Size() < smallestDatabase:
		err = errNotSQLite() // SQLite would take a file of one byte for an empty one, and overwrite it
	}
	if err != nil {
		return "", err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil || filepath.IsAbs(path) {
		return path, err
	}
	// The working directory may be named through a link too, past which ".." leads elsewhere.
	folder, err := os.Getwd()
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	return filepath.Join(folder, path), err
}

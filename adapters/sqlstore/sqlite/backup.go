package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/libpraxo/libpraxo/core/fault"
)

// backup copies one moment of the database, on a connection of its own, so that no run waits for it.
// The copy is private, and gets its name only once it is whole and on the disk.
func (c *connector) backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil || path == "" {
		return fault.New(fault.InvalidArgument, "give the path of a file that does not exist yet")
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(folder, "praxo-backup-*")
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = folder // the file's name is none that the user gave
	}
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }() // it may have been renamed
	db := sql.OpenDB(c)
	if err = vacuumInto(ctx, db, partial.Name()); err == nil {
		err = disown(ctx, partial.Name())
	}
	if err = errors.Join(err, db.Close(), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	// A link replaces nothing that has appeared meanwhile, but not every file system has them.
	if err = os.Link(partial.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		err = os.Rename(partial.Name(), path)
	}
	if entries, failed := os.Open(folder); failed == nil {
		_ = errors.Join(entries.Sync(), entries.Close()) // not every system can sync a folder
	}
	return err
}

// vacuumInto prepares its statement, since a connection's own ExecContext cannot be cancelled.
func vacuumInto(ctx context.Context, db *sql.DB, path string) error {
	vacuum, err := db.PrepareContext(ctx, "PRAGMA busy_timeout = 10000; VACUUM INTO $1")
	if err != nil {
		return err
	}
	defer func() { _ = vacuum.Close() }() // closing db reports any failure
	_, err = vacuum.ExecContext(ctx, path)
	return err
}

// disown ends the leases in a copy. Their owners work on the original, and would never release them there.
func disown(ctx context.Context, path string) error {
	db := sql.OpenDB(&connector{path: path})
	_, err := db.ExecContext(ctx, "UPDATE praxo_runs SET lease = 0 WHERE lease <> 0")
	return errors.Join(err, db.Close())
}

package sqlite

import (
	"context"
	"database/sql"
	"errors"
)

// maxRebuildBytes bounds the memory that a rebuild takes, and the time for which it keeps writers out.
const maxRebuildBytes = 128 << 20

// errLogInUse says that another connection kept the write-ahead log from being emptied.
var errLogInUse = errors.New("the write-ahead log is in use")

// purge empties the write-ahead log, which still holds the pages that secure_delete has overwritten.
func purge(ctx context.Context, db *sql.DB) error {
	var blocked bool
	var pages, moved int
	if err := db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pages, &moved); err != nil {
		return err
	}
	if blocked {
		return errLogInUse
	}
	return nil
}

// rebuild writes the file anew. secure_delete overwrites a row where it is, but not the stray copy
// that SQLite may have left in a page's free space when it moved the row.
func rebuild(ctx context.Context, db *sql.DB) error {
	var size int64
	err := db.QueryRowContext(ctx, "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Scan(&size)
	if err == nil && size <= maxRebuildBytes {
		_, err = db.ExecContext(ctx, "VACUUM")
	}
	return err
}

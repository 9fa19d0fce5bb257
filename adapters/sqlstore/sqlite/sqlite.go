// Package sqlite keeps a store in one SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

const readers = 4

// Open opens the store at "sqlite:PATH", which may end in "?mode=ro". The path has no escapes.
func Open(address string, o sqlstore.Options) (core.Store, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	given, mode, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	o.MustExist = o.MustExist || mode != "rwc"
	store, err := open(given, mode == "ro", o)
	if err != nil {
		return nil, fault.Within(err, fault.Store, "cannot open the store %q", given)
	}
	return store, nil
}

func open(given string, readOnly bool, o sqlstore.Options) (core.Store, error) {
	path, err := prepareFile(given, o.MustExist)
	if err != nil {
		return nil, err
	}
	ownLocks()
	_, _ = sqlite.Fdatasync(true) // where the system has it, it spares each commit a write of the file's timestamps

	files := &connector{path: path, protected: isProtected(path)}
	if err := registerFunctions(&files.driver); err != nil {
		return nil, err
	}
	setup := "PRAGMA journal_mode = WAL"
	if files.readOnly = readOnly || files.protected; files.readOnly {
		setup = ""
	}
	return sqlstore.Open(sqlstore.Database{
		Reads:      files.pool(readers),
		Writes:     files.pool(1), // SQLite has one writer at a time, and a queue is fairer than its lock
		MarkPrefix: path + "-owner-",
		Dialect: sqlstore.Dialect{
			Words: []string{
				"{bytes}", "BLOB",
				"{serial}", "INTEGER PRIMARY KEY AUTOINCREMENT",
				"{packed}", "WITHOUT ROWID",
				"{now}", "praxo_now()",
				"{share}", "",
				"{skip}", "",
				"{listed}", "IN (SELECT value FROM json_each($1))",
				"{recorded}", "instr(record, $5) > 0",
				"{holds}", "instr(folded, $3) > 0",
				"{greatest}", "max",
				"{functions}", "",
				"{tables}", `SELECT name FROM sqlite_schema
					UNION ALL SELECT 'an application id' FROM pragma_application_id WHERE application_id <> 0
					UNION ALL SELECT 'a user version' FROM pragma_user_version WHERE user_version <> 0`,
			},
			Setup:   setup,
			Triage:  triage,
			Purge:   purge,
			Rebuild: rebuild,
			Backup:  files.backup,
		},
	}, o)
}

func (c *connector) pool(size int) sqlstore.Pool {
	db := sql.OpenDB(c)
	db.SetMaxOpenConns(size)
	if db.SetMaxIdleConns(size); c.protected {
		db.SetMaxIdleConns(0) // another user may yet change the file, which only a new connection would see
	}
	return sqlstore.Pool{DB: db, Width: size}
}

// triage retries often while the file is locked. SQLite's own back-off grows to 100 ms, under which a
// busy process starves the others.
func triage(err error) (time.Duration, error) {
	if failed, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failed.Code() & 0xff {
		case codes.SQLITE_BUSY, codes.SQLITE_PROTOCOL:
			return time.Millisecond, nil
		case codes.SQLITE_ERROR:
			if strings.Contains(failed.Error(), sqlstore.ErrRefused.Error()) {
				return 0, sqlstore.ErrRefused
			}
		case codes.SQLITE_NOTADB:
			return 0, errNotSQLite()
		}
	}
	return 0, err
}

func errNotSQLite() error { return fault.New(fault.StoreFormat, "the file is not a SQLite database") }

// maxRebuildBytes bounds the memory that a rebuild takes, and the time for which it keeps writers out.
const maxRebuildBytes = 128 << 20

// purge empties the write-ahead log, which still holds the pages that secure_delete has overwritten.
func purge(ctx context.Context, db *sql.DB) (done bool, err error) {
	var blocked bool
	var pages, moved int
	err = db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pages, &moved)
	return !blocked, err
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

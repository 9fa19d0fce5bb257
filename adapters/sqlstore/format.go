package sqlstore

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
)

// formatLock is the key under which those who change the tables take turns: "praxo" in ASCII.
const formatLock int64 = 0x707261786f

// prepare checks the format before anything is written, and creates the tables in an empty database.
func (s *store) prepare(ctx context.Context, mustExist bool) error {
	var version int
	err := s.writes.do(ctx, func(db *executor) {
		switch version = db.checkFormat(); {
		case version == 0 && mustExist:
			db.fail(fault.New(fault.Store, "the database holds no store"))
		case s.dialect.Setup != "":
			db.exec(s.dialect.Setup)
		}
	})
	if s.current.Store(version == FormatVersion); err != nil || version > 0 {
		return err
	}
	return s.migrate(ctx)
}

// migrate brings the store to this release's format, in one transaction. It comes before every write.
func (s *store) migrate(ctx context.Context) error {
	if s.current.Load() {
		return nil
	}
	err := s.writes.do(ctx, func(db *executor) {
		db.transact(func() {
			if s.dialect.Lock != "" {
				db.exec(s.dialect.Lock, formatLock)
			}
			for _, migration := range migrations[db.checkFormat():] {
				db.exec(migration)
			}
		})
	})
	if err == nil {
		s.current.Store(true)
	}
	return err
}

// read runs work that only reads, on whichever format the store has.
func (s *store) read(ctx context.Context, work func(*executor)) error {
	return s.reads.do(ctx, func(db *executor) {
		if !s.current.Load() {
			old := *db
			old.format1 = true
			work(&old)
			// Only afterwards is it known that no other process had migrated the store.
			if db.version() < FormatVersion {
				db.fail(old.err)
				return
			}
			s.current.Store(true)
		}
		work(db)
	})
}

// fetch is read for work that gives a value.
func fetch[T any](ctx context.Context, s *store, work func(*executor) T) (T, error) {
	var value, none T
	if err := s.read(ctx, func(db *executor) { value = work(db) }); err != nil {
		return none, err
	}
	return value, nil
}

// sinceFormat2 gives a column that format 1 lacks, or else its default.
func (db *executor) sinceFormat2(column string) string {
	if db.format1 {
		return `''`
	}
	return column
}

// checkFormat gives the store's format, or 0 for an empty database. It fails if that holds something else.
func (db *executor) checkFormat() int {
	var name string
	empty, exists := true, false
	db.each("{tables}", nil, []any{&name}, func() { empty, exists = false, exists || name == "praxo_format" })
	if empty {
		return 0
	}
	if !exists {
		db.fail(fault.New(fault.StoreFormat, "the database is not a libpraxo store: it holds %q", name))
	}
	return db.version()
}

// version gives the store's format, or 0 if it fails.
func (db *executor) version() (version int) {
	db.one("SELECT version FROM praxo_format", nil, &version)
	if version < 1 || version > FormatVersion {
		db.fail(fault.New(fault.StoreFormat, "the store has format %d, and this release of libpraxo knows only formats 1 to %d", version, FormatVersion))
		return 0
	}
	return version
}

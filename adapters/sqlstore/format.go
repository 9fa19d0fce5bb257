package sqlstore

import (
	"context"
	"strconv"

	"github.com/libpraxo/libpraxo/core/fault"
)

// FormatVersion is the version of the tables that this release reads and writes.
const FormatVersion = 1

// A run's lease is 0 while nobody owns it, and its mark is the id of the owner's lock file. There are no
// foreign keys, which would cost each commit a second look-up: deletions name every table.
const schema = `
CREATE TABLE praxo_format (version BIGINT NOT NULL);

CREATE TABLE praxo_sessions (
	serial        {serial},
	tenant        {bytes} NOT NULL,
	id            {bytes} NOT NULL,
	workspace     {bytes} NOT NULL,
	message_count BIGINT NOT NULL,
	created_at    BIGINT NOT NULL,
	updated_at    BIGINT NOT NULL,
	UNIQUE (tenant, id)
);
CREATE INDEX praxo_sessions_by_change ON praxo_sessions (tenant, updated_at, serial);

CREATE TABLE praxo_messages (
	session BIGINT NOT NULL,
	seq     BIGINT NOT NULL,
	message {bytes} NOT NULL,
	PRIMARY KEY (session, seq)
) {packed};

CREATE TABLE praxo_runs (
	serial      {serial},
	tenant      {bytes} NOT NULL,
	id          {bytes} NOT NULL,
	session     BIGINT NOT NULL,
	status      TEXT NOT NULL,
	lease       BIGINT NOT NULL,
	lease_until BIGINT NOT NULL,
	mark        BIGINT NOT NULL,
	created_at  BIGINT NOT NULL,
	updated_at  BIGINT NOT NULL,
	expires_at  BIGINT,
	pending     {bytes},
	UNIQUE (tenant, id)
);
CREATE INDEX praxo_runs_by_age ON praxo_runs (tenant, serial);
CREATE INDEX praxo_runs_by_status ON praxo_runs (tenant, status, serial);
CREATE INDEX praxo_runs_by_session ON praxo_runs (session, serial);
CREATE INDEX praxo_runs_by_lease ON praxo_runs (lease) WHERE lease <> 0;
CREATE UNIQUE INDEX praxo_runs_unfinished ON praxo_runs (session) WHERE status IN ('running', 'paused');

CREATE TABLE praxo_journal (
	run       BIGINT NOT NULL,
	seq       BIGINT NOT NULL,
	stored_at BIGINT NOT NULL,
	hash      TEXT NOT NULL,
	record    {bytes} NOT NULL,
	PRIMARY KEY (run, seq)
) {packed};

CREATE TABLE praxo_memory (
	serial     {serial},
	tenant     {bytes} NOT NULL,
	session_id {bytes} NOT NULL,
	time_key   {bytes} NOT NULL,
	folded     {bytes} NOT NULL,
	id         {bytes} NOT NULL,
	frame      {bytes} NOT NULL,
	created_at {bytes} NOT NULL,
	content    {bytes} NOT NULL,
	metadata   {bytes} NOT NULL
);
CREATE INDEX praxo_memory_by_time ON praxo_memory (tenant, session_id, time_key, serial);
`

// prepare checks the format before anything is written, and creates the tables in an empty database.
func (s *store) prepare(ctx context.Context, mustExist bool) error {
	exists, err := fetch(ctx, s.writes, func(db *executor) bool {
		exists := db.checkFormat()
		switch {
		case !exists && mustExist:
			db.fail(fault.New(fault.Store, "the database holds no store"))
		case s.dialect.Setup != "":
			db.exec(s.dialect.Setup)
		}
		return exists
	})
	if err != nil || exists {
		return err
	}
	return s.writes.transact(ctx, func(db *executor) {
		if s.dialect.Lock != "" {
			db.exec(s.dialect.Lock)
		}
		if !db.checkFormat() {
			db.exec(schema + "INSERT INTO praxo_format VALUES (" + strconv.Itoa(FormatVersion) + ")")
		}
	})
}

// checkFormat reports whether the database holds a store. It fails unless it holds ours or nothing.
func (db *executor) checkFormat() (exists bool) {
	var name string
	empty := true
	db.each("{tables}", nil, []any{&name}, func() { empty, exists = false, exists || name == "praxo_format" })
	if empty {
		return false
	}
	if !exists {
		db.fail(fault.New(fault.StoreFormat, "the database is not a libpraxo store: it holds %q", name))
	}
	var version int64
	db.one("SELECT version FROM praxo_format", nil, &version)
	if version != FormatVersion {
		db.fail(fault.New(fault.StoreFormat, "the store has format %d, and this release of libpraxo knows only format %d", version, FormatVersion))
	}
	return exists
}

package sqlstore

import "strings"

// FormatVersion is the version of the tables that this release writes. It reads the earlier ones too.
const FormatVersion = len(migrations)

// migrations[n] takes a store from format n to the next. Format 0 is an empty database.
var migrations = [...]string{format1, format2}

// Tables names the tables of a store.
func Tables() []string {
	return strings.Fields("praxo_format praxo_sessions praxo_messages praxo_runs praxo_journal praxo_memory praxo_charges praxo_receipts praxo_files")
}

// A run's lease is 0 while nobody owns it, and its mark is the id of the owner's lock file. There are no
// foreign keys, which would cost each commit a second look-up: deletions name every table.
const format1 = `
CREATE TABLE praxo_format (version BIGINT NOT NULL);
INSERT INTO praxo_format VALUES (1);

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

// No row is rewritten, so this takes as long for a large store as for a small one.
const format2 = `
ALTER TABLE praxo_sessions ADD COLUMN seal {bytes} NOT NULL DEFAULT '';
ALTER TABLE praxo_runs ADD COLUMN agent {bytes} NOT NULL DEFAULT '';

CREATE TABLE praxo_charges (
	account    {bytes} NOT NULL,
	charged_at BIGINT NOT NULL,
	total      TEXT NOT NULL,
	lifetime   BIGINT NOT NULL,
	PRIMARY KEY (account, charged_at)
) {packed};

CREATE TABLE praxo_receipts (
	id        BIGINT PRIMARY KEY,
	stored_at BIGINT NOT NULL
);
CREATE INDEX praxo_receipts_by_age ON praxo_receipts (stored_at);

CREATE TABLE praxo_files (
	session BIGINT NOT NULL,
	digest  TEXT NOT NULL,
	run     BIGINT NOT NULL,
	kept    BIGINT NOT NULL,
	data    {bytes} NOT NULL,
	UNIQUE (session, digest, run)
);
CREATE INDEX praxo_files_by_run ON praxo_files (run);

{functions}
UPDATE praxo_format SET version = 2;
`

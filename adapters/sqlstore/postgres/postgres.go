// Package postgres keeps a store in a schema of a PostgreSQL database. Its tables and functions are named praxo_*,
// and may stand beside others. It leaves no state on a connection that a pooler shares out.
package postgres

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

const (
	writers     = 6
	readers     = 3
	connections = writers + readers + 1 // one is left for renewing leases
)

// settings overrides, for one transaction, what a server's defaults could break: a commit must be durable, and a
// frozen client must not hold its locks for ever.
const settings = `SELECT set_config('idle_in_transaction_session_timeout', '%d', true), pg_advisory_xact_lock_shared(` + ours + `),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`

const functions = `
CREATE FUNCTION praxo_refuse() RETURNS BIGINT LANGUAGE plpgsql AS $$
BEGIN
	RAISE 'libpraxo refused a write' USING ERRCODE = '` + refused + `';
END $$;

CREATE FUNCTION praxo_add(a TEXT, b TEXT, sign INTEGER) RETURNS TEXT LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
	under_a NUMERIC := split_part(a, '/', 2);
	under_b NUMERIC := split_part(b, '/', 2);
	above   NUMERIC := split_part(a, '/', 1)::NUMERIC * under_b + sign * split_part(b, '/', 1)::NUMERIC * under_a;
	common  NUMERIC := gcd(above, under_a * under_b);
BEGIN
	RETURN div(above, common) || '/' || div(under_a * under_b, common);
END $$;`

// Open opens the store at a "postgres://" or "postgresql://" URL.
func Open(address string, o sqlstore.Options) (core.Store, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	config, err := parseAddress(address, o.Env)
	if err != nil {
		return nil, err
	}
	store, err := open(config, o)
	if err != nil {
		return nil, fault.Within(err, fault.Store, "cannot open the PostgreSQL store on %s", config.Host)
	}
	return store, nil
}

func open(config *pgx.ConnConfig, o sqlstore.Options) (core.Store, error) {
	path := takeSearchPath(config)
	s := newServer(config, o.Timeout())
	schema, err := s.locate(path)
	if err != nil {
		_ = s.db.Close() // the first failure is the one to report
		return nil, err
	}
	// Every name is qualified, so the search path no longer matters.
	var names []string
	for _, name := range slices.Concat(sqlstore.Tables(), []string{"praxo_refuse", "praxo_add"}) {
		names = append(names, name+"_", name+"_", name, pgx.Identifier{schema, name}.Sanitize()) // but not an index's
	}
	tables := `SELECT tablename FROM pg_tables WHERE schemaname = E'` + strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(schema) +
		`' AND tablename IN ('` + strings.Join(sqlstore.Tables(), `', '`) + `')`
	return sqlstore.Open(sqlstore.Database{
		Reads:      sqlstore.Pool{DB: s.db, Width: readers},
		Writes:     sqlstore.Pool{DB: s.db, Width: writers},
		MarkPrefix: filepath.Join(os.TempDir(), "praxo-owner-"),
		Dialect: sqlstore.Dialect{
			Words: append(names,
				"{bytes}", "BYTEA",
				"{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
				"{packed}", "",
				"{now}", "CAST(date_part('epoch', clock_timestamp()) * 1000000 AS BIGINT)",
				"{greatest}", "greatest",
				"{share}", "FOR SHARE OF r",
				"{skip}", "FOR UPDATE SKIP LOCKED",
				"{listed}", "= ANY (CAST(translate($1, '[]', '{}') AS BIGINT[]))",
				"{holds}", "position($3 IN folded) > 0",
				"{recorded}", "position($5 IN record) > 0",
				"{tables}", tables,
				"{functions}", strings.NewReplacer(names...).Replace(functions),
			),
			Remote:    true,
			Isolation: sql.LevelReadCommitted, // fencing needs each statement to see the latest commit
			Settings:  s.settings,
			Lock:      "SELECT pg_advisory_xact_lock($1)",
			Send:      s.send,
			Triage:    s.triage,
			Backup: func(context.Context, string) error {
				return fault.New(fault.InvalidArgument, "PostgreSQL has its own tools for this: use pg_dump")
			},
		},
	}, o)
}

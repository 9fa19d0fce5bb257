// Package postgres keeps a store in the first schema on a PostgreSQL connection's search path.
// Its tables are named praxo_*, and may stand beside others.
package postgres

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

const (
	writers     = 6
	readers     = 3
	connections = writers + readers + 1 // one is left for renewing leases

	tooManyConnections = "53300"
	deadlockDetected   = "40P01"
	refused            = "PX001"
)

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

// sessionSettings overrides what a server's defaults could break: fencing needs each statement to see
// the latest commit, a commit must be durable, and a frozen client must not hold its locks for ever.
const sessionSettings = `SELECT set_config('default_transaction_isolation', 'read committed', false),
	set_config('idle_in_transaction_session_timeout', $1, false),
	CASE current_setting('synchronous_commit') WHEN 'off' THEN set_config('synchronous_commit', 'on', false) END`

// Open opens the store at a "postgres://" or "postgresql://" URL.
func Open(address string, o sqlstore.Options) (core.Store, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	config, err := parseAddress(address, o.Env)
	if err != nil {
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = o.Timeout()
	}
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, o.Timeout())
		defer cancel()
		_, err := conn.Exec(ctx, sessionSettings, strconv.FormatInt(o.Timeout().Milliseconds(), 10))
		if err != nil {
			_ = conn.Close(ctx) // the driver would leave it open
		}
		return err
	}))
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	db.SetConnMaxIdleTime(10 * time.Second) // a server has few connections to give to many stores

	store, err := sqlstore.Open(sqlstore.Database{
		Reads:      sqlstore.Pool{DB: db, Width: readers},
		Writes:     sqlstore.Pool{DB: db, Width: writers},
		MarkPrefix: filepath.Join(os.TempDir(), "praxo-owner-"),
		Dialect: sqlstore.Dialect{
			Words: []string{
				"{bytes}", "BYTEA",
				"{serial}", "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
				"{packed}", "",
				"{now}", "CAST(date_part('epoch', clock_timestamp()) * 1000000 AS BIGINT)",
				"{share}", "FOR SHARE OF r",
				"{skip}", "FOR UPDATE SKIP LOCKED",
				"{listed}", "= ANY (CAST(translate($1, '[]', '{}') AS BIGINT[]))",
				"{recorded}", "position($5 IN record) > 0",
				"{holds}", "position($3 IN folded) > 0",
				"{greatest}", "greatest",
				"{functions}", functions,
				"{tables}", `SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename IN
					('praxo_format', 'praxo_sessions', 'praxo_messages', 'praxo_runs', 'praxo_journal', 'praxo_memory')`,
			},
			Lock: "SELECT pg_advisory_xact_lock($1)",
			Backup: func(context.Context, string) error {
				return fault.New(fault.InvalidArgument, "PostgreSQL has its own tools for this: use pg_dump")
			},
			Triage: func(err error) (time.Duration, error) { return triage(db, err) },
		},
	}, o)
	if err != nil {
		return nil, fault.Wrap(err, fault.Code(err), "cannot open the PostgreSQL store on %s", config.Host)
	}
	return store, nil
}

func triage(db *sql.DB, err error) (time.Duration, error) {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if answered && refusal.Code == refused {
		return 0, sqlstore.ErrRefused
	}
	if answered && (refusal.Code == tooManyConnections || refusal.Code == deadlockDetected) {
		return 50 * time.Millisecond, nil
	}
	if !answered || refusal.SeverityUnlocalized != "ERROR" {
		// What broke one connection has probably broken the idle ones, which would each fail another operation.
		db.SetMaxIdleConns(0)
		db.SetMaxIdleConns(connections)
	}
	return 0, err
}

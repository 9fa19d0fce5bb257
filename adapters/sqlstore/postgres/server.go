package postgres

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
)

// server is a pool of connections, and what has been learnt about their other end.
type server struct {
	db       *sql.DB
	timeout  time.Duration
	settings string

	reached  atomic.Bool // the address is right, so a failure to connect will pass
	direct   atomic.Bool // there is no pooler in between, so statements can stay prepared
	picky    atomic.Bool // of several hosts, only a writable one will do, since a standby may be behind
	evicting atomic.Bool
	lastHost lastHost
}

func newServer(config *pgx.ConnConfig, timeout time.Duration) *server {
	s := &server{timeout: timeout, settings: fmt.Sprintf(settings, timeout.Milliseconds())}
	several := hasSeveralHosts(config)
	if config.ConnectTimeout == 0 {
		if config.ConnectTimeout = timeout; several {
			config.ConnectTimeout /= 8 // it is for each host, and a silent one must leave time for the next
		}
	}
	s.picky.Store(several)
	s.db = stdlib.OpenDB(*config,
		// A ping would be a second round trip, and a dead connection only costs another attempt.
		stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false }),
		stdlib.OptionAfterConnect(registerArgumentTypes),
		stdlib.OptionBeforeConnect(func(_ context.Context, config *pgx.ConnConfig) error {
			if !s.direct.Load() && config.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
				config.DefaultQueryExecMode = pgx.QueryExecModeExec
			}
			if several {
				s.lastHost.prefer(config)
			}
			if s.picky.Load() && several && config.ValidateConnect == nil {
				config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
			}
			return nil
		}))
	s.db.SetMaxOpenConns(connections)
	s.db.SetMaxIdleConns(connections)
	s.db.SetConnMaxIdleTime(10 * time.Second) // a server has few connections to give to many stores
	return s
}

func (s *server) dropIdleConnections() {
	s.db.SetMaxIdleConns(0)
	s.db.SetMaxIdleConns(connections)
}

// withConnection lends work one of the pool's connections.
func (s *server) withConnection(ctx context.Context, work func(*pgx.Conn) error) error {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // this only gives it back
	return conn.Raw(func(inner any) error { return work(inner.(*stdlib.Conn).Conn()) })
}

// send runs a transaction in one round trip.
func (s *server) send(ctx context.Context, script []sqlstore.Statement) (failed int, err error) {
	batch := new(pgx.Batch)
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	batch.Queue(s.settings)
	first := batch.Len()
	for _, statement := range script {
		batch.Queue(statement.Text, statement.Args...)
	}
	batch.Queue("COMMIT")
	failed = -1
	err = s.withConnection(ctx, func(conn *pgx.Conn) error {
		results := conn.SendBatch(ctx, batch)
		for i := range batch.Len() {
			if _, err := results.Exec(); err != nil {
				failed = i - first
				break
			}
		}
		err := results.Close()
		if conn.PgConn().TxStatus() == 'E' {
			_, _ = conn.Exec(ctx, "ROLLBACK") // if this fails, the pool drops the connection
		}
		return err
	})
	return failed, err
}

package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core/fault"
)

// refused is the SQLSTATE of praxo_refuse.
const refused = "PX001"

const retryPause = 20 * time.Millisecond

func (s *server) triage(err error) (time.Duration, error) {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	if !answered {
		refusal = &pgconn.PgError{}
	}
	switch code := refusal.Code; {
	case code == refused:
		return 0, sqlstore.ErrRefused
	case code == "40001", code == "40P01", code == "55P03": // another transaction was in the way
		return retryPause, nil
	case code == "53300", code == "57P03": // the server is full, or is starting or stopping
		return retryPause, nil
	case code == "26000", code == "42P05": // a prepared statement is missing or taken, so a pooler has come between
		s.direct.Store(false)
	case code == "25006": // the connection leads to a standby, and will go on doing so
		s.picky.Store(true)
	case !s.reached.Load(), strings.HasPrefix(code, "28"), code == "3D000": // a wrong address, password or database
		return 0, err
	case errors.Is(err, context.DeadlineExceeded):
		s.evictStalled()
	case answered && refusal.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(code, "08"), !answered && !isBroken(err):
		return 0, err
	}
	// What broke one connection has probably broken the idle ones, which would each fail another attempt.
	s.dropIdleConnections()
	return retryPause, nil
}

// isBroken reports whether an error is that of a connection.
func isBroken(err error) bool {
	_, network := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || pgconn.SafeToRetry(err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

// ours is the key of a shared advisory lock that marks libpraxo's transactions: "prax" in ASCII.
const ours = "1886544248"

// evictStalled ends this role's transactions of libpraxo that are waiting for the rest of their statements. They hold
// locks, and no timeout of the server's applies before a request is whole. If one's client lives, it sends it again.
func (s *server) evictStalled() {
	if s.evicting.Swap(true) {
		return
	}
	fault.Go(func() {
		defer s.evicting.Store(false)
		ctx, cancel := context.WithTimeout(context.Background(), s.timeout/4)
		defer cancel()
		// If this fails, the next attempt that runs out of time brings another.
		_, _ = s.db.ExecContext(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
			WHERE datname = current_database() AND usename = session_user AND wait_event = 'ClientRead'
			AND query_start < clock_timestamp() - make_interval(secs => $1)
			AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND objid = `+ours+` AND objsubid = 1)`,
			min(time.Second, s.timeout/4).Seconds()/2)
	}, func(error) {})
}

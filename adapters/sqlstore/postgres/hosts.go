package postgres

import (
	"context"
	"net"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// targets gives the ways to connect, in the order in which they are tried. A host may have one with TLS and one without.
func targets(config *pgx.ConnConfig) []*pgconn.FallbackConfig {
	return append([]*pgconn.FallbackConfig{{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}}, config.Fallbacks...)
}

func hasSeveralHosts(config *pgx.ConnConfig) bool {
	return slices.ContainsFunc(config.Fallbacks, func(other *pgconn.FallbackConfig) bool {
		return other.Host != config.Host || other.Port != config.Port
	})
}

// startWith makes a host the first to be tried.
func startWith(config *pgx.ConnConfig, host string, port uint16) {
	all := targets(config)
	first := max(0, slices.IndexFunc(all, func(target *pgconn.FallbackConfig) bool { return target.Host == host && target.Port == port }))
	all = slices.Concat(all[first:], all[:first])
	config.Host, config.Port, config.TLSConfig, config.Fallbacks = all[0].Host, all[0].Port, all[0].TLSConfig, all[1:]
}

// lastHost remembers which of several hosts took the last connection. After a failover, each new one would
// otherwise wait for the dead host first.
type lastHost struct {
	atomic.Pointer[pgconn.FallbackConfig]
}

// prefer changes the configuration of one connection.
func (l *lastHost) prefer(config *pgx.ConnConfig) {
	if last := l.Load(); last != nil {
		startWith(config, last.Host, last.Port)
	}
	names, lookUp := map[string]string{}, config.LookupFunc
	config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
		addresses, err := lookUp(ctx, host)
		for _, address := range addresses {
			names[address] = host
		}
		return addresses, err
	}
	config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		if remote, ok := conn.Conn().RemoteAddr().(*net.TCPAddr); ok {
			l.Store(&pgconn.FallbackConfig{Host: names[remote.IP.String()], Port: uint16(remote.Port)})
		}
		return nil
	}
}

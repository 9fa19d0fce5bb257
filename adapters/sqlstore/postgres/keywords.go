package postgres

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/libpraxo/libpraxo/core/fault"
)

// keywords are those of a URL's settings that pgx does not know. It would send them all to the server, which
// refuses the ones that are meant for libpq.
type keywords struct {
	left map[string]string
	err  error
}

func (k *keywords) take(key string) string {
	value := k.left[key]
	delete(k.left, key)
	return value
}

func (k *keywords) refuse(format string, args ...any) {
	k.err = fault.New(fault.InvalidOptions, "the store's URL is invalid: "+format, args...)
}

func (k *keywords) number(key string) int {
	value := k.take(key)
	n, err := strconv.Atoi(value)
	if err != nil && value != "" {
		k.refuse("%s must be a whole number", key)
	}
	return max(n, 0)
}

// applyKeywords does what libpq would. It refuses a demand for security that it cannot meet.
func applyKeywords(config *pgx.ConnConfig) error {
	k := &keywords{left: config.RuntimeParams}
	// These change nothing here: the store has its own timeout, and keeps text as bytes. requiressl has become sslmode.
	for _, key := range []string{"tcp_user_timeout", "client_encoding", "sslcompression", "sslkeylogfile", "gsslib", "gssdelegation", "requiressl"} {
		k.take(key)
	}
	for _, key := range []string{"requirepeer", "sslcrl", "sslcrldir"} {
		if k.take(key) != "" {
			k.refuse("%s is not supported", key)
		}
	}
	if k.take("gssencmode") == "require" {
		k.refuse("gssencmode=require is not supported; use sslmode")
	}
	if name := k.take("fallback_application_name"); name != "" && k.left["application_name"] == "" {
		k.left["application_name"] = name
	}
	k.keepAlive(config)
	k.hosts(config)
	return k.err
}

func (k *keywords) keepAlive(config *pgx.ConnConfig) {
	dialer := &net.Dialer{KeepAlive: -1, KeepAliveConfig: net.KeepAliveConfig{
		Enable:   k.take("keepalives") != "0",
		Idle:     time.Duration(k.number("keepalives_idle")) * time.Second,
		Interval: time.Duration(k.number("keepalives_interval")) * time.Second,
		Count:    k.number("keepalives_count"),
	}}
	config.DialFunc = dialer.DialContext
}

func (k *keywords) tlsVersion(key string) uint16 {
	versions := map[string]uint16{"": 0, "tlsv1": tls.VersionTLS10, "tlsv1.1": tls.VersionTLS11, "tlsv1.2": tls.VersionTLS12, "tlsv1.3": tls.VersionTLS13}
	version, known := versions[strings.ToLower(k.take(key))]
	if !known {
		k.refuse("%s must be from TLSv1 to TLSv1.3", key)
	}
	return version
}

// hosts applies the keywords that say where and how to connect.
func (k *keywords) hosts(config *pgx.ConnConfig) {
	all := targets(config)
	lowest, highest := k.tlsVersion("ssl_min_protocol_version"), k.tlsVersion("ssl_max_protocol_version")
	var names []string
	for _, target := range all {
		if names = append(names, target.Host); target.TLSConfig != nil {
			target.TLSConfig.MinVersion, target.TLSConfig.MaxVersion = lowest, highest
		}
	}
	names = slices.Compact(names)
	if given := k.take("hostaddr"); given != "" {
		addresses, lookUp := strings.Split(given, ","), config.LookupFunc
		if len(addresses) != len(names) {
			k.refuse("hostaddr needs an address for each host")
		}
		config.LookupFunc = func(ctx context.Context, host string) ([]string, error) {
			if address := addresses[slices.Index(names, host)]; address != "" {
				return []string{address}, nil
			}
			return lookUp(ctx, host)
		}
	}
	if k.take("load_balance_hosts") == "random" {
		first := all[rand.IntN(len(all))]
		startWith(config, first.Host, first.Port)
	}
}

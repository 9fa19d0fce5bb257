package postgres

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/libpraxo/libpraxo/core/fault"
)

// parseAddress reads a URL. Its errors quote no part of it, since a mistake may put the password anywhere.
func parseAddress(address string, env map[string]string) (*pgx.ConnConfig, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, fault.New(fault.InvalidOptions, `a PostgreSQL store's URL starts with "postgres://" or "postgresql://"`)
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, fault.New(fault.InvalidOptions, `the store's URL is ambiguous: in a name or password, write "@" as %%40, "/" as %%2F and "?" as %%3F`)
	}
	if env != nil {
		address = withEnvironment(address, givenSettings(rest), env)
	}
	config, err := pgx.ParseConfig(address)
	if err == nil {
		return config, nil
	}
	reason := "it cannot be parsed"
	if invalid, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		// pgx gives the reason only inside its message, which is "cannot parse `URL`: reason (details)".
		// The details may quote the URL too.
		invalid.ConnString = ""
		reason, _, _ = strings.Cut(strings.TrimPrefix(invalid.Error(), "cannot parse ``: "), " (")
	}
	return nil, fault.New(fault.InvalidOptions, "the store's URL is invalid: %s", reason)
}

// givenSettings reports which settings a URL has, from the part after its scheme.
func givenSettings(rest string) map[string]bool {
	rest, query, _ := strings.Cut(rest, "?")
	hosts, database, _ := strings.Cut(rest, "/")
	var user, password string
	if credentials, after, found := strings.Cut(hosts, "@"); found {
		user, password, _ = strings.Cut(credentials, ":")
		hosts = after
	}
	given := map[string]bool{
		"user": user != "", "password": password != "", "dbname": database != "",
		"host": hosts != "" && hosts[0] != ':',
		"port": strings.LastIndexByte(hosts, ':') > strings.LastIndexByte(hosts, ']'),
	}
	for pair := range strings.SplitSeq(query, "&") {
		key, _, _ := strings.Cut(pair, "=")
		given[key] = true
	}
	given["dbname"] = given["dbname"] || given["database"]
	given["sslmode"] = given["sslmode"] || given["ssl"]
	return given
}

// withEnvironment adds the settings in env that the URL lacks. The driver always reads the process's
// environment, but ranks it below the URL, so a variable that only the process has is blanked there.
func withEnvironment(address string, given map[string]bool, env map[string]string) string {
	for _, s := range []struct{ variable, key, blank string }{
		{"PGHOST", "host", ""},
		{"PGPORT", "port", "5432"},
		{"PGDATABASE", "dbname", ""},
		{"PGUSER", "user", ""},
		{"PGPASSWORD", "password", ""},
		{"PGPASSFILE", "passfile", ""},
		{"PGAPPNAME", "application_name", ""},
		{"PGOPTIONS", "options", ""},
		{"PGCONNECT_TIMEOUT", "connect_timeout", "0"},
		{"PGTARGETSESSIONATTRS", "target_session_attrs", "any"},
		{"PGCHANNELBINDING", "channel_binding", ""},
		{"PGREQUIREAUTH", "require_auth", ""},
		{"PGSSLMODE", "sslmode", ""},
		{"PGSSLNEGOTIATION", "sslnegotiation", ""},
		{"PGSSLSNI", "sslsni", ""},
		{"PGSSLROOTCERT", "sslrootcert", ""},
		{"PGSSLCERT", "sslcert", ""},
		{"PGSSLCERTMODE", "sslcertmode", "allow"},
		{"PGSSLKEY", "sslkey", ""},
		{"PGSSLPASSWORD", "sslpassword", ""},
	} {
		value := env[s.variable]
		if given[s.key] || value == os.Getenv(s.variable) {
			continue
		}
		switch {
		case !strings.Contains(address, "?"):
			address += "?"
		case !strings.HasSuffix(address, "?") && !strings.HasSuffix(address, "&"):
			address += "&"
		}
		// In these URLs a plus sign is no space.
		address += s.key + "=" + strings.ReplaceAll(url.QueryEscape(cmp.Or(value, s.blank)), "+", "%20")
	}
	return address
}

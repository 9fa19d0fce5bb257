package postgres

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"regexp"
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
	credentials, place := "", rest
	if at := strings.IndexAny(rest, "@/"); at >= 0 && rest[at] == '@' {
		credentials, place = rest[:at+1], rest[at+1:]
	}
	if ambiguousCredentials.MatchString(credentials) || strings.Contains(settingWithAt.ReplaceAllString(place, ""), "@") {
		return nil, fault.New(fault.InvalidOptions, `the store's URL is ambiguous: in a name or password, write "@" as %%40, "/" as %%2F and "?" as %%3F`)
	}
	config, err := pgx.ParseConfig(scheme + "://" + credentials + complete(credentials, place, env))
	if err == nil {
		return config, applyKeywords(config)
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

var (
	// ambiguousCredentials matches what was probably meant as a host and its settings.
	ambiguousCredentials = regexp.MustCompile(`^[^:]*\?|\?[a-z_]+=`)
	// settingWithAt matches the settings, where alone an "@" cannot be the end of a password.
	settingWithAt = regexp.MustCompile(`(?s)\?[a-z_]+=.*`)
)

// givenSettings gives the settings that a URL has. Only those of its query have their values.
func givenSettings(credentials, place string) map[string]string {
	place, query, _ := strings.Cut(place, "?")
	hosts, database, _ := strings.Cut(place, "/")
	user, password, _ := strings.Cut(strings.TrimSuffix(credentials, "@"), ":")
	given := map[string]string{}
	for key, has := range map[string]bool{
		"user": user != "", "password": password != "", "dbname": database != "",
		"host": hosts != "" && hosts[0] != ':',
		"port": strings.LastIndexByte(hosts, ':') > strings.LastIndexByte(hosts, ']'),
	} {
		if has {
			given[key] = ""
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		key, value, _ := strings.Cut(pair, "=")
		key = cmp.Or(map[string]string{"database": "dbname", "ssl": "sslmode"}[key], key)
		given[key] = value
	}
	return given
}

// complete adds, to the part of a URL after its credentials, the settings that it lacks: those that its keywords imply,
// and those in env unless that is nil. The driver always reads the process's environment, but ranks it below the URL,
// so a variable that only the process has is blanked there.
func complete(credentials, place string, env map[string]string) string {
	given := givenSettings(credentials, place)
	add := func(key, escaped string) {
		if _, has := given[key]; has {
			return
		}
		switch given[key] = escaped; {
		case !strings.Contains(place, "?"):
			place += "?"
		case !strings.HasSuffix(place, "?") && !strings.HasSuffix(place, "&"):
			place += "&"
		}
		place += key + "=" + escaped
	}
	if given["requiressl"] == "1" {
		add("sslmode", "require")
	}
	if given["hostaddr"] != "" {
		add("host", given["hostaddr"])
	}
	if env == nil {
		return place
	}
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
		if value := env[s.variable]; value != os.Getenv(s.variable) {
			// In these URLs a plus sign is no space.
			add(s.key, strings.ReplaceAll(url.QueryEscape(cmp.Or(value, s.blank)), "+", "%20"))
		}
	}
	return place
}

//go:build !praxo_no_postgres

package config

import "github.com/libpraxo/libpraxo/adapters/sqlstore/postgres"

var openPostgres = postgres.Open

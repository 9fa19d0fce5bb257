//go:build !praxo_no_postgres

package config

import "github.com/libpraxo/libpraxo/adapters/sqlstore/postgres"

func postgresDriver() (storeDriver, error) { return postgres.Open, nil }

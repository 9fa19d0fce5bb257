//go:build !praxo_no_sqlite

package config

import "github.com/libpraxo/libpraxo/adapters/sqlstore/sqlite"

func sqliteDriver() (storeDriver, error) { return sqlite.Open, nil }

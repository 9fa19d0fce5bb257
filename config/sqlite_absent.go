//go:build praxo_no_sqlite

package config

import "github.com/libpraxo/libpraxo/core/fault"

func sqliteDriver() (storeDriver, error) {
	return nil, fault.New(fault.Unavailable, "store: this build leaves out SQLite (praxo_no_sqlite)")
}

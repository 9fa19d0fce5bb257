//go:build praxo_no_postgres

package config

import "github.com/libpraxo/libpraxo/core/fault"

func postgresDriver() (storeDriver, error) {
	return nil, fault.New(fault.Unavailable, "store: this build leaves out PostgreSQL (praxo_no_postgres)")
}

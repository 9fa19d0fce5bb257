//go:build praxo_no_postgres

package config

import (
	"github.com/libpraxo/libpraxo/adapters/sqlstore"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

func openPostgres(string, sqlstore.Options) (core.Store, error) {
	return nil, fault.New(fault.Unavailable, "store: this build leaves out PostgreSQL (praxo_no_postgres)")
}

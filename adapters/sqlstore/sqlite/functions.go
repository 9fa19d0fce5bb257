package sqlite

import (
	"database/sql/driver"
	"errors"
	"math/big"
	"time"

	"modernc.org/sqlite"

	"github.com/libpraxo/libpraxo/adapters/sqlstore"
)

// registerFunctions gives a driver's connections the functions that the store's SQL calls.
func registerFunctions(d *sqlite.Driver) error {
	return errors.Join(
		// SQLite's own clock is too coarse to order sessions by.
		d.RegisterScalarFunction("praxo_now", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
			return time.Now().UnixMicro(), nil
		}),
		d.RegisterScalarFunction("praxo_refuse", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
			return nil, sqlstore.ErrRefused
		}),
		d.RegisterScalarFunction("praxo_add", 3, add),
	)
}

func add(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	if args[0] == nil {
		return nil, nil
	}
	var terms [2]big.Rat
	for i := range terms {
		text, _ := args[i].(string)
		if _, ok := terms[i].SetString(text); !ok {
			return nil, errors.New("a total in praxo_charges is not a number")
		}
	}
	if args[2] == int64(-1) {
		terms[1].Neg(&terms[1])
	}
	return terms[0].Add(&terms[0], &terms[1]).String(), nil
}

package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// connector opens connections through a driver of its own, so that the host's sees nothing of ours.
type connector struct {
	driver    sqlite.Driver
	path      string // absolute
	readOnly  bool
	protected bool // the system lets this process only read
}

func (c *connector) Driver() driver.Driver { return &c.driver }

func (c *connector) Connect(context.Context) (driver.Conn, error) {
	opened, err := c.driver.Open(c.source())
	if err != nil {
		return nil, err
	}
	return &connection{driverConnection: opened.(driverConnection), prepared: map[string]statement{}}, nil
}

type driverConnection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.SessionResetter
	driver.Validator
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// connection compiles each statement once, as pgx does. The store has a bounded number of them.
type connection struct {
	driverConnection
	prepared map[string]statement
}

func (c *connection) compile(text string) (statement, error) {
	if c.prepared[text] == nil {
		compiled, err := c.Prepare(text)
		if err != nil {
			return nil, err
		}
		c.prepared[text] = compiled.(statement)
	}
	return c.prepared[text], nil
}

func (c *connection) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	compiled, err := c.compile(text)
	if err != nil {
		return nil, err
	}
	// A write never waits for a lock here, and watching the context would cost it a goroutine.
	return compiled.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *connection) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	compiled, err := c.compile(text)
	if err != nil {
		return nil, err
	}
	return compiled.QueryContext(ctx, args)
}

func (c *connection) Close() (err error) {
	for _, compiled := range c.prepared {
		err = errors.Join(err, compiled.Close())
	}
	return errors.Join(err, c.driverConnection.Close())
}

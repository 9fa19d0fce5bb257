package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// executor runs the statements of one operation, and keeps its first failure. After that, statements do nothing
// and find no row, and a transaction is rolled back. So an operation need not check each step.
type executor struct {
	ctx  context.Context
	pool *poolLimiter
	err  error
	// format1 says that the store is taken to have that format.
	format1 bool
	to      interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
}

// fail ends the operation with err, unless that is nil or the operation has failed already.
func (db *executor) fail(err error) { db.err = cmp.Or(db.err, err) }

func (db *executor) translate(statement string) string {
	text, known := db.pool.translated.Load(statement)
	if !known {
		text = db.pool.placeholders.Replace(statement)
		db.pool.translated.Store(statement, text)
	}
	return text.(string)
}

// exec runs a statement and reports whether it changed any row.
func (db *executor) exec(statement string, args ...any) bool {
	if db.err != nil {
		return false
	}
	var count int64
	result, err := db.to.ExecContext(db.ctx, db.translate(statement), args...)
	if err == nil {
		count, err = result.RowsAffected()
	}
	db.err = err
	return count > 0
}

// each scans every row of a query into the targets, and calls visit after each.
func (db *executor) each(query string, args, targets []any, visit func()) {
	if db.err != nil {
		return
	}
	rows, err := db.to.QueryContext(db.ctx, db.translate(query), args...)
	if err != nil {
		db.err = err
		return
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err == nil {
			visit()
		}
	}
	db.err = errors.Join(err, rows.Err(), rows.Close())
}

// one scans the only row of a query, and reports whether there was one.
func (db *executor) one(query string, args []any, targets ...any) (found bool) {
	db.each(query, args, targets, func() { found = true })
	return found
}

// script runs statements in one transaction. If one fails, it gives its index; any other number blames none.
func (db *executor) script(statements []Statement) (failed int) {
	if send := db.pool.dialect.Send; send != nil {
		for i := range statements {
			statements[i].Text = db.translate(statements[i].Text)
		}
		failed, db.err = send(db.ctx, statements)
		return failed
	}
	failed = -1
	run := func() {
		for i, statement := range statements {
			if db.exec(statement.Text, statement.Args...); db.err != nil {
				failed = i
				return
			}
		}
	}
	if len(statements) == 1 {
		run()
	} else {
		db.transact(run)
	}
	return failed
}

// rowsPerInsert bounds the rows of one statement, and so how many different statements get prepared.
const rowsPerInsert = 16

// values writes a VALUES list whose parameters are numbered from first.
func values(rows, first int, types ...string) string {
	tuples, casts := make([]string, rows), make([]string, len(types))
	for row := range tuples {
		for column, name := range types {
			casts[column] = "CAST($" + strconv.Itoa(first+row*len(types)+column) + " AS " + name + ")"
		}
		tuples[row] = strings.Join(casts, ", ")
	}
	return "VALUES (" + strings.Join(tuples, "), (") + ")"
}

// forEachCount builds a statement once for each number of rows, when it is first needed.
func forEachCount(build func(rows int) string) func(rows int) string {
	texts := new([rowsPerInsert + 1]atomic.Pointer[string])
	return func(rows int) string {
		if texts[rows].Load() == nil {
			texts[rows].Store(new(build(rows)))
		}
		return *texts[rows].Load()
	}
}

// list writes the argument for {listed}.
func list(numbers []int64) string { return strings.ReplaceAll(fmt.Sprint(numbers), " ", ",") }

// parameters collects the arguments of a statement that is built in parts.
type parameters []any

// add gives the placeholder for one more argument.
func (p *parameters) add(value any) string {
	*p = append(*p, value)
	return "$" + strconv.Itoa(len(*p))
}

// page gives the clause that selects a page.
func (p *parameters) page(page core.Page) (string, error) {
	if page.Limit < 0 || page.Offset < 0 {
		return "", fault.New(fault.InvalidArgument, "a page's limit and offset cannot be negative")
	}
	if page.Limit == 0 {
		page.Limit = math.MaxInt32
	}
	return " LIMIT " + p.add(page.Limit) + " OFFSET " + p.add(page.Offset), nil
}

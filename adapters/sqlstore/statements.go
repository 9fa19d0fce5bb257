package sqlstore

import (
	"math"
	"strconv"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

// rowsPerInsert bounds the rows of one statement, and so how many different statements get prepared.
const rowsPerInsert = 16

// values writes a VALUES list whose parameters are numbered from first.
func values(rows, first int, types ...string) string {
	var text strings.Builder
	text.WriteString("VALUES ")
	for row := range rows {
		if row > 0 {
			text.WriteString(", ")
		}
		before := "("
		for column, name := range types {
			text.WriteString(before + "CAST($" + strconv.Itoa(first+row*len(types)+column) + " AS " + name + ")")
			before = ", "
		}
		text.WriteString(")")
	}
	return text.String()
}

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

package postgres

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"
)

// registerArgumentTypes says how to send the arguments of a statement that is not prepared, as behind a pooler. The
// library is built without pgx's own table of them, for its size. Pointers and named types follow from these.
func registerArgumentTypes(_ context.Context, conn *pgx.Conn) error {
	for name, values := range map[string][]any{
		"bool":    {false},
		"bytea":   {[]byte{}},
		"float8":  {float64(0)},
		"int8":    {0, int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0)},
		"json":    {json.RawMessage{}},
		"numeric": {uint(0), uint64(0)},
		"text":    {""},
	} {
		for _, value := range values {
			conn.TypeMap().RegisterDefaultPgType(value, name)
		}
	}
	return nil
}

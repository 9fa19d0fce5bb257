package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/libpraxo/libpraxo/core/fault"
)

// takeSearchPath gives the URL's search_path, or nil. It keeps it out of the connection's parameters, where a pooler
// would refuse it.
func takeSearchPath(config *pgx.ConnConfig) (path *string) {
	if value, given := config.RuntimeParams["search_path"]; given {
		path = &value
	}
	delete(config.RuntimeParams, "search_path")
	return path
}

// survey gives the process that serves it, the schema for new tables, the first schema on the search path that has a
// store, and all those with a store that this role may read.
const survey = `SELECT pg_backend_pid(), coalesce(current_schema(), ''),
	coalesce(min(n.nspname::text) FILTER (WHERE pg_table_is_visible(c.oid)), ''),
	coalesce(string_agg(n.nspname, ', ') FILTER (WHERE has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')), '')
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.relname = 'praxo_format' AND c.relkind = 'r'`

// locate makes the first connection. It gives the schema that has the store, or is to get it. Only the URL's own path
// may start a store beside another: one from the server, PGOPTIONS or "options" may have been set for other tables.
func (s *server) locate(path *string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout)
	defer cancel()
	var first, found, elsewhere string
	for {
		err := s.withConnection(ctx, func(conn *pgx.Conn) error {
			var process uint32
			batch := new(pgx.Batch)
			if path != nil {
				batch.Queue(`SELECT set_config('search_path', $1, true)`, *path)
			}
			batch.Queue(survey).QueryRow(func(row pgx.Row) error { return row.Scan(&process, &first, &found, &elsewhere) })
			err := conn.SendBatch(ctx, batch).Close()
			s.direct.Store(process == conn.PgConn().PID()) // a pooler makes up the number that it gives its client
			return err
		})
		if err == nil {
			break
		}
		if ctx.Err() != nil {
			return "", fault.New(fault.Store, "the store's database did not answer within %v", s.timeout)
		}
		if s.picky.Swap(false) { // with only standbys to be had, the store can still be read
			continue
		}
		pause, _ := s.triage(err)
		if deadline, _ := ctx.Deadline(); pause == 0 || time.Until(deadline) < 10*pause {
			return "", err
		}
		time.Sleep(5 * pause)
	}
	if s.reached.Store(true); s.direct.Load() {
		s.dropIdleConnections() // that one prepares no statements
	}
	switch {
	case found != "":
		return found, nil
	case elsewhere != "" && path == nil:
		return "", fault.New(fault.Store, "there is no store on the search path, but there is one in the schema %s: "+
			"add search_path=SCHEMA to the URL, to use that store or to start another", elsewhere)
	case first == "":
		return "", fault.New(fault.Store, "none of the schemas on the search path exists")
	}
	return first, nil
}

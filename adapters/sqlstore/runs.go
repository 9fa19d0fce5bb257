package sqlstore

import (
	"context"
	"database/sql"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// runRow is a stored run. Owned is not filled in.
type runRow struct {
	core.RunInfo
	serial int64
	owner  ownership
}

// selectRuns gives the runs that the clauses select from the runs r and their sessions s.
func (db *executor) selectRuns(clauses string, args ...any) (runs []runRow) {
	var (
		run                             runRow
		pending                         []byte
		created, updated, appended, now int64
		expires                         sql.NullInt64
	)
	// Most commits leave the run's row alone, so the time of its last change is that of its last journal line.
	db.each(`SELECT `+ownershipColumns+`, r.serial, r.tenant, r.id, s.id, `+db.sinceFormat2("r.agent")+`, r.status, r.pending, r.created_at, r.updated_at,
		coalesce((SELECT stored_at FROM praxo_journal WHERE run = r.serial ORDER BY seq DESC LIMIT 1), 0), r.expires_at, {now}
		FROM praxo_runs r JOIN praxo_sessions s ON s.serial = r.session `+clauses, args,
		append(run.owner.targets(), &run.serial, &run.TenantID, &run.RunID, &run.SessionID, &run.Agent, &run.Status, &pending,
			&created, &updated, &appended, &expires, &now),
		func() {
			row := run
			row.Pending = wire.JSON(pending)
			row.CreatedAt, row.UpdatedAt = instant(created), instant(max(created, updated, appended))
			if expires.Valid {
				row.ExpiresAt, row.Expired = instant(expires.Int64), row.Status == core.Paused && expires.Int64 <= now
			}
			runs = append(runs, row)
		})
	return runs
}

const (
	byRunID    = `WHERE r.tenant = $1 AND r.id = $2`
	unfinished = `r.status IN ('running', 'paused')`
)

// findRun fails if there is no such run.
func (db *executor) findRun(tenant, runID string) runRow {
	runs := db.selectRuns(byRunID, []byte(tenant), []byte(runID))
	if len(runs) == 0 {
		db.fail(errNoRun(runID))
		return runRow{}
	}
	return runs[0]
}

func errNoRun(runID string) error {
	return fault.New(fault.RunNotFound, "there is no run %.200q under this tenant id", runID)
}

func (s *store) describe(run runRow) core.RunInfo {
	run.Owned = s.ownerAlive(run.owner)
	return run.RunInfo
}

func (s *store) Run(ctx context.Context, tenant, runID string) (core.RunInfo, error) {
	return fetch(ctx, s, func(db *executor) core.RunInfo { return s.describe(db.findRun(tenant, runID)) })
}

func (s *store) Runs(ctx context.Context, tenant string, filter core.RunFilter) ([]core.RunInfo, error) {
	args := parameters{[]byte(tenant)}
	where := `WHERE r.tenant = $1`
	if filter.SessionID != "" {
		where = `WHERE s.tenant = $1 AND s.id = ` + args.add([]byte(filter.SessionID))
	}
	if filter.Status != "" {
		if err := checkStatus(filter.Status); err != nil {
			return nil, err
		}
		where += ` AND r.status = ` + args.add(string(filter.Status))
	}
	page, err := args.page(filter.Page)
	if err != nil {
		return nil, err
	}
	return fetch(ctx, s, func(db *executor) []core.RunInfo {
		runs := db.selectRuns(where+` ORDER BY r.serial DESC`+page, args...)
		infos := make([]core.RunInfo, len(runs))
		for i, run := range runs {
			infos[i] = s.describe(run)
		}
		return infos
	})
}

func (s *store) Journal(ctx context.Context, tenant, runID string) ([]journal.Line, error) {
	return fetch(ctx, s, func(db *executor) (lines []journal.Line) {
		var line journal.Line
		var found, isLine bool // for a run with no lines, the join gives one row of NULLs
		db.each(`SELECT coalesce(j.seq, 0), coalesce(j.hash, ''), coalesce(j.record, ''), j.seq IS NOT NULL
			FROM praxo_runs r LEFT JOIN praxo_journal j ON j.run = r.serial WHERE r.tenant = $1 AND r.id = $2 ORDER BY j.seq`,
			[]any{[]byte(tenant), []byte(runID)}, []any{&line.Seq, &line.Hash, &line.Record, &isLine}, func() {
				if found = true; isLine {
					lines = append(lines, line)
				}
			})
		if !found {
			db.fail(errNoRun(runID))
		}
		return lines
	})
}

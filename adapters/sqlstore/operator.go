package sqlstore

import (
	"context"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

func (s *store) Tenants(ctx context.Context) ([]string, error) {
	return fetch(ctx, s, func(db *executor) []string {
		tenants, tenant := []string{}, ""
		db.each(`SELECT tenant FROM praxo_sessions UNION SELECT tenant FROM praxo_memory ORDER BY 1`, nil, []any{&tenant},
			func() { tenants = append(tenants, tenant) })
		return tenants
	})
}

func (s *store) Recoverable(ctx context.Context, agent string) ([]core.RunInfo, error) {
	return fetch(ctx, s, func(db *executor) []core.RunInfo {
		runs := []core.RunInfo{}
		// The sum keeps SQLite from reading every run for the sake of the order.
		for _, run := range db.selectRuns(`WHERE `+unfinished+` AND CAST(`+db.sinceFormat2("r.agent")+` AS {bytes}) = $1
			AND (r.status = 'running' OR r.pending = $2 OR r.expires_at <= {now}) ORDER BY r.serial + 0`, []byte(agent), []byte("[]")) {
			if info := s.describe(run); !info.Owned {
				runs = append(runs, info)
			}
		}
		return runs
	})
}

// runsPerScan bounds the work of one query, so that a scan of any length stays within the timeout.
const runsPerScan = 256

func (s *store) ScanRecords(ctx context.Context, tenant, text string, since time.Time, visit func(core.FoundRecord) error) error {
	for after := int64(0); ; {
		var last int64
		found, err := fetch(ctx, s, func(db *executor) (found []core.FoundRecord) {
			db.one(`SELECT coalesce(max(serial), 0) FROM (SELECT serial FROM praxo_runs WHERE tenant = $1 AND serial > $2
				ORDER BY serial LIMIT $3) page`, []any{[]byte(tenant), after, runsPerScan}, &last)
			var record core.FoundRecord
			var at int64
			db.each(`SELECT s.id, j.stored_at, j.record FROM praxo_runs r
				JOIN praxo_sessions s ON s.serial = r.session JOIN praxo_journal j ON j.run = r.serial
				WHERE r.tenant = $1 AND r.serial > $2 AND r.serial <= $3 AND (r.updated_at >= $4 OR `+unfinished+`)
				AND j.run > $2 AND j.run <= $3 AND j.stored_at >= $4 AND {recorded}`,
				[]any{[]byte(tenant), after, last, since.UnixMicro(), []byte(text)}, []any{&record.SessionID, &at, &record.Record}, func() {
					record.StoredAt = instant(at)
					found = append(found, record)
				})
			return found
		})
		if err != nil || last == 0 {
			return err
		}
		for _, record := range found {
			if err := visit(record); err != nil {
				return err
			}
		}
		after = last
	}
}

func (s *store) Backup(ctx context.Context, path string) error {
	if err := s.dialect.Backup(ctx, path); err != nil {
		return fault.Within(err, fault.Store, "cannot back up the store to %q", path)
	}
	return nil
}

package archive

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// UsageRow is what one model, day or session has used.
type UsageRow struct {
	Key   string     `json:"key"`
	Calls int        `json:"calls"` // to models
	Usage wire.Usage `json:"usage"`
}

// Usage adds up the model calls that a tenant's journals have recorded since a time, by "model", "day" (in UTC) or
// "session". The rows are in the order of their keys.
func (a *Archive) Usage(ctx context.Context, tenant, by string, since time.Time) ([]UsageRow, error) {
	if by != "model" && by != "day" && by != "session" {
		return nil, fault.New(fault.InvalidArgument, "usage is by model, day or session, not by %q", by)
	}
	rows := map[string]UsageRow{}
	err := a.ScanRecords(ctx, tenant, `"usage":`, since, func(found port.FoundRecord) error {
		var r struct {
			Kind   journal.Kind `json:"kind"`
			Name   string       `json:"name"` // all that older records have of the model
			Model  string       `json:"model"`
			Usage  *wire.Usage  `json:"usage"`
			Copied bool         `json:"copied"` // by a retry, from the run that made the call
		}
		if err := json.Unmarshal([]byte(found.Record), &r); err != nil {
			return fault.Wrap(err, fault.JournalCorrupt, "a record of session %q cannot be read", found.SessionID)
		}
		if r.Usage == nil || r.Copied || r.Kind != journal.Answer && r.Kind != journal.Summary && r.Kind != journal.Spent {
			return nil
		}
		key := cmp.Or(r.Model, r.Name)
		switch by {
		case "day":
			key = found.StoredAt.Format(time.DateOnly)
		case "session":
			key = found.SessionID
		}
		rows[key] = UsageRow{key, rows[key].Calls + 1, rows[key].Usage.Plus(*r.Usage)}
		return nil
	})
	if err != nil {
		return nil, err
	}
	sorted := slices.AppendSeq([]UsageRow{}, maps.Values(rows))
	slices.SortFunc(sorted, func(a, b UsageRow) int { return cmp.Compare(a.Key, b.Key) })
	return sorted, nil
}

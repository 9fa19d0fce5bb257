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
	add := func(call modelCall, at time.Time) {
		key := cmp.Or(call.Model, call.Name)
		switch by {
		case "day":
			key = at.Format(time.DateOnly)
		case "session":
			key = call.session
		}
		rows[key] = UsageRow{key, rows[key].Calls + 1, rows[key].Usage.Plus(call.usage)}
	}
	// A retry's copy stands in for a call whose own run has been deleted. The copies are gathered first, so that only
	// they are held in memory.
	copies := map[modelCall]bool{}
	err := a.scanCalls(ctx, tenant, `"copied":true`, since, func(call modelCall, copied bool, _ time.Time) {
		if copied && !call.At.Before(since) {
			copies[call] = true
		}
	})
	if err != nil {
		return nil, err
	}
	err = a.scanCalls(ctx, tenant, `"usage":`, since, func(call modelCall, copied bool, storedAt time.Time) {
		if !copied {
			delete(copies, call)
			add(call, storedAt)
		}
	})
	if err != nil {
		return nil, err
	}
	for call := range copies {
		add(call, call.At)
	}
	sorted := slices.AppendSeq([]UsageRow{}, maps.Values(rows))
	slices.SortFunc(sorted, func(a, b UsageRow) int { return cmp.Compare(a.Key, b.Key) })
	return sorted, nil
}

// modelCall is what a call's record has in common with its copies, and with no other.
type modelCall struct {
	Kind    journal.Kind `json:"kind"`
	At      time.Time    `json:"at"`
	Path    string       `json:"path"`
	Step    int          `json:"step"`
	Name    string       `json:"name"` // all that older records have of the model
	Model   string       `json:"model"`
	session string
	usage   wire.Usage
}

// scanCalls visits the model calls whose records hold a text.
func (a *Archive) scanCalls(ctx context.Context, tenant, text string, since time.Time, visit func(call modelCall, copied bool, storedAt time.Time)) error {
	return a.ScanRecords(ctx, tenant, text, since, func(found port.FoundRecord) error {
		var r struct {
			modelCall
			Usage  *wire.Usage `json:"usage"`
			Copied bool        `json:"copied"`
		}
		if err := json.Unmarshal([]byte(found.Record), &r); err != nil {
			return fault.Wrap(err, fault.JournalCorrupt, "a record of session %q cannot be read", found.SessionID)
		}
		if r.Usage != nil && (r.Kind == journal.Answer || r.Kind == journal.Summary || r.Kind == journal.Spent) {
			r.At, r.session, r.usage = r.At.UTC(), found.SessionID, *r.Usage
			visit(r.modelCall, r.Copied, found.StoredAt)
		}
		return nil
	})
}

package sqlstore_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

// BenchmarkCommit sets a run's durable step beside the least that the database can commit. The two
// take turns, since a disk's speed drifts.
func BenchmarkCommit(b *testing.B) {
	for _, kind := range kinds {
		b.Run(kind.name, func(b *testing.B) {
			lease := must(start(kind.fresh(b).open(b), "r"))
			batch := step(1, core.Running)
			batch.Lines[0].Record = strings.Repeat("x", 300)

			other := kind.fresh(b)
			other.open(b) // for the same journal mode
			raw := other.raw(b)
			must(raw.Exec("CREATE TABLE bare (record TEXT)"))
			insert := must(raw.Prepare("INSERT INTO bare VALUES ($1)"))

			var bare, durable time.Duration
			for b.Loop() {
				began := time.Now()
				must(insert.Exec(batch.Lines[0].Record))
				between := time.Now()
				batch.Lines[0].Seq++
				must(0, lease.Commit(ctx, batch))
				bare, durable = bare+between.Sub(began), durable+time.Since(between)
			}
			b.ReportMetric(float64(durable)/float64(b.N), "ns/op")
			b.ReportMetric(float64(bare)/float64(b.N), "bare-ns/op")
			b.ReportMetric(float64(durable)/float64(bare), "x-bare")
		})
	}
}

// BenchmarkSearch looks through 100,000 records of one session.
func BenchmarkSearch(b *testing.B) {
	for _, kind := range kinds {
		b.Run(kind.name, func(b *testing.B) {
			db := kind.fresh(b)
			store := db.open(b)
			for i := range 100 {
				must(store.Put(ctx, "", "s", wire.MemoryRecord{Content: fmt.Sprintf("The customer asked about order %d, and was told that it had been sent.", i)}))
			}
			const columns = "tenant, session_id, time_key, folded, id, frame, created_at, content, metadata"
			must(db.raw(b).Exec(`WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 999)
				INSERT INTO praxo_memory (` + columns + `) SELECT ` + columns + ` FROM praxo_memory, copies ORDER BY serial; ANALYZE praxo_memory`))
			for name, query := range map[string]string{"common": "ORDER", "absent": "refund"} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						must(store.Search(ctx, "", "s", query, 5))
					}
				})
			}
		})
	}
}

// BenchmarkRuns has runs of eight commits, one at a time and 64 at once. An operation is a commit.
func BenchmarkRuns(b *testing.B) {
	for _, place := range []string{"sqlite", "postgres", "postgres-5ms"} {
		for _, width := range []int64{1, 64} {
			b.Run(fmt.Sprintf("%s/%d", place, width), func(b *testing.B) {
				db := freshFile(b)
				if place != "sqlite" {
					db = freshSchema(b)
				}
				if place == "postgres-5ms" {
					var link *relay
					link, db = relayTo(b, db)
					link.delay.Store(int64(5 * time.Millisecond))
				}
				store := db.open(b)
				var next atomic.Int64
				var runners sync.WaitGroup
				b.ResetTimer()
				for range width {
					runners.Go(func() {
						for n := next.Add(1); n*8 <= int64(b.N); n = next.Add(1) {
							eightCommits(store, fmt.Sprint(n))
						}
					})
				}
				runners.Wait()
				b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commits/s")
			})
		}
	}
}

func eightCommits(store core.Store, id string) {
	text := strings.Repeat("x", 300)
	lease := must(start(store, id))
	for seq := 2; seq <= 14; seq += 2 {
		batch := core.Batch{Lines: lines(seq, seq+1), Status: core.Running}
		if batch.Lines[0].Record = text; seq == 14 {
			batch.Status, batch.Messages = core.Completed, slices.Repeat([]wire.JSON{wire.JSON(text)}, 8)
		}
		must(0, lease.Commit(ctx, batch))
	}
}

// BenchmarkCharge commits a step with a charge, to an account that has had few or many.
func BenchmarkCharge(b *testing.B) {
	for _, kind := range kinds {
		for _, earlier := range []int{10, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", kind.name, earlier), func(b *testing.B) {
				db := kind.fresh(b)
				lease, batch := must(start(db.open(b), "r")), step(2, core.Running)
				batch.Charges = []core.Charge{charge("b", "0.25", "1e9")}
				batch.Charges[0].Window = time.Hour
				must(0, lease.Commit(ctx, batch))
				must(db.raw(b).Exec(`WITH RECURSIVE copies (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n < $1)
					INSERT INTO praxo_charges SELECT account, charged_at - n * 100000, total, lifetime FROM praxo_charges, copies`, earlier))
				for b.Loop() {
					batch.Lines[0].Seq++
					must(0, lease.Commit(ctx, batch))
				}
			})
		}
	}
}

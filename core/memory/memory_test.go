package memory_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

var _ core.Memory = (*memory.Store)(nil)

func put(t testing.TB, store *memory.Store, session string, record wire.MemoryRecord) {
	if _, err := store.Put(t.Context(), "", session, record); err != nil {
		t.Error(err)
	}
}

func search(t testing.TB, store *memory.Store, session, query string, limit int) (ids, contents []string) {
	records, err := store.Search(t.Context(), "", session, query, limit)
	if err != nil {
		t.Error(err)
	}
	for _, record := range records {
		ids, contents = append(ids, record.ID), append(contents, record.Content)
	}
	return ids, contents
}

func TestVectors(t *testing.T) {
	type given struct {
		Puts []struct {
			Session string
			Record  wire.MemoryRecord
		}
		Session, Query string
		Limit          int
	}
	vectors.Run(t, "memory", func(t *testing.T, input given, expect struct{ IDs, Contents []string }) {
		var store memory.Store
		for _, each := range input.Puts {
			put(t, &store, each.Session, each.Record)
		}
		ids, contents := search(t, &store, input.Session, input.Query, input.Limit)
		if !slices.Equal(ids, expect.IDs) || !slices.Equal(contents, expect.Contents) {
			t.Errorf("got %v %v", ids, contents)
		}
	})
}

func TestMatchAgreesWithTheStore(t *testing.T) {
	var store memory.Store
	var records []wire.MemoryRecord
	contents := []string{"Straße", "STRASSE", "road", ""}
	times := []string{"2026-01-01", "2026-01-01T00:00:00Z", "2026-01-01T00:30:00+01:00", "t1", "2026-01-01T00:00:00.05Z"}
	for i := range 60 {
		records = append(records, wire.MemoryRecord{ID: fmt.Sprint(i), Content: contents[i%4], CreatedAt: times[i%5]})
		put(t, &store, "s", records[i])
	}
	read := func(record wire.MemoryRecord) (string, string) { return record.Content, record.CreatedAt }
	for _, query := range []string{"", "ß", "ROAD", "absent"} {
		for _, limit := range []int{-1, 0, 7, 100} {
			want, _ := search(t, &store, "s", query, limit)
			got := memory.Match(records, read, query, limit)
			if !slices.EqualFunc(got, want, func(record wire.MemoryRecord, id string) bool { return record.ID == id }) {
				t.Errorf("%q, %d: got %v, want %v", query, limit, got, want)
			}
		}
	}
}

func TestNewestFirstByInstant(t *testing.T) {
	times := []string{
		"2026-01-02", "2026-01-01T23:00:00-02:00", "yesterday", "2026-01-02T00:00:00.5Z",
		"2026-01-02T02:00:00+02:00", "0000-01-01T00:00:00+05:00", "a while ago", "2026-01-01 12:00:00",
	}
	var store memory.Store
	for i, at := range times {
		put(t, &store, "s", wire.MemoryRecord{ID: fmt.Sprint(i), CreatedAt: at})
	}
	if ids, _ := search(t, &store, "s", "", 0); strings.Join(ids, "") != "13407526" {
		t.Errorf("got %v", ids)
	}
}

func TestFold(t *testing.T) {
	for a, b := range map[string]string{"Straße": "STRASSE", "ΟΔΟΣ": "οδος", "\u212aelvin": "KELVIN"} {
		if memory.Fold(a) != memory.Fold(b) {
			t.Errorf("%q and %q differ", a, b)
		}
	}
	for r := range unicode.MaxRune {
		if other := unicode.SimpleFold(r); other != r && memory.Fold(string(r)) != memory.Fold(string(other)) {
			t.Fatalf("%U and %U differ", r, other)
		}
	}
}

func TestComplete(t *testing.T) {
	got, err := memory.Complete(wire.MemoryRecord{}, time.Date(2026, 1, 1, 2, 0, 0, 0, time.FixedZone("", 3600)))
	if err != nil || got.ID == "" || got.Frame != "event" || got.CreatedAt != "2026-01-01T01:00:00Z" {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := memory.Complete(wire.MemoryRecord{Metadata: "{"}, time.Now()); fault.Code(err) != fault.JSONInvalid {
		t.Errorf("got %v", err)
	}
	for anyFrame, code := range map[bool]string{false: fault.InvalidArgument, true: ""} {
		store := memory.Store{AnyFrame: anyFrame}
		if _, err := store.Put(t.Context(), "", "s", wire.MemoryRecord{Frame: "note"}); fault.Code(err) != code {
			t.Errorf("AnyFrame %t: %v", anyFrame, err)
		}
	}
}

func TestTenantsAreApart(t *testing.T) {
	var store memory.Store
	put(t, &store, "s", wire.MemoryRecord{})
	if got, err := store.Search(t.Context(), "other", "s", "", 0); got != nil || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	var store memory.Store
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 100 {
				put(t, &store, "s", wire.MemoryRecord{CreatedAt: fmt.Sprint(i % 7)})
				search(t, &store, "s", "absent", 1)
			}
		})
	}
	group.Wait()
	if ids, _ := search(t, &store, "s", "", 0); len(ids) != 400 {
		t.Errorf("%d records", len(ids))
	}
}

func BenchmarkSearch(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		var store memory.Store
		for i := range n {
			put(b, &store, "s", wire.MemoryRecord{Content: fmt.Sprintf("The customer asked about order %d and was told to wait.", i)})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				search(b, &store, "s", "Refund", 5)
			}
		})
	}
}

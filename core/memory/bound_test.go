package memory_test

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/memory"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/testenv"
)

func TestTheBoundHoldsOnTheHeap(t *testing.T) {
	const bound, count = 2 << 20, 20_000
	for name, next := range map[string]func(i int) (session, content string){
		"tiny records, a session each": func(i int) (string, string) { return strconv.Itoa(i), "a" },
		"tiny records, one session":    func(int) (string, string) { return "s", "a" },
		"answers in some sessions":     func(i int) (string, string) { return strconv.Itoa(i % 7), strings.Repeat("a", i%3000) },
		"large after tiny":             func(i int) (string, string) { return "s", strings.Repeat("a", 1+i/(count-200)*50_000) },
		"parts of large texts":         func(i int) (string, string) { return strings.Repeat("s", 4000)[:1+i%9], strings.Repeat("a", 4000)[:9] },
	} {
		before, store := testenv.LiveBytes(), &memory.Store{MaxBytes: bound}
		for i := range count {
			session, content := next(i)
			put(t, store, session, wire.MemoryRecord{Content: content})
		}
		if held := testenv.LiveBytes() - before; held > bound || held < bound/2 {
			t.Errorf("%s: %d bytes are held under a bound of %d", name, held, bound)
		}
		runtime.KeepAlive(store)
	}
}

func TestIdleSessionsGoFirstAndThenOldRecords(t *testing.T) {
	store, text := &memory.Store{MaxBytes: 100_000}, strings.Repeat("a", 1000)
	held := func(session string) []string {
		ids, _ := search(t, store, session, "", 0)
		return ids
	}
	put(t, store, "read", wire.MemoryRecord{Content: text})
	for i := range 100 {
		put(t, store, strconv.Itoa(i), wire.MemoryRecord{Content: text})
		if held("read") == nil {
			t.Fatal("a session in use was forgotten")
		}
	}
	put(t, store, "huge", wire.MemoryRecord{Content: strings.Repeat(text, 100)})
	if held("0") != nil || held("huge") != nil || held("99") == nil {
		t.Fatal("the wrong sessions were forgotten")
	}
	var newest []string
	for i := range 200 {
		put(t, store, "busy", wire.MemoryRecord{ID: strconv.Itoa(i), Content: text, CreatedAt: "2026-01-01"})
		newest = slices.Insert(newest, 0, strconv.Itoa(i))
	}
	if kept := held("busy"); len(kept) < 25 || len(kept) > 50 || !slices.Equal(kept, newest[:len(kept)]) || held("99") != nil {
		t.Fatal(kept)
	}
}

func TestOnlyABoundedStoreForgets(t *testing.T) {
	for store, forgets := range map[*memory.Store]bool{{}: false, memory.NewBounded(): true} {
		for range 20 {
			put(t, store, "s", wire.MemoryRecord{Content: strings.Repeat("a", 1<<20)})
		}
		if ids, _ := search(t, store, "s", "", 0); len(ids) < 20 != forgets {
			t.Errorf("%d of 20 records are left under a bound of %d", len(ids), store.MaxBytes)
		}
	}
}

package schema

import (
	"strconv"
	"testing"
)

func TestFullCacheEvictsOneEntryAtATime(t *testing.T) {
	const fit = 8
	var c cache
	for i := range 5 * fit {
		s := &Schema{source: source{text: strconv.Itoa(i)}}
		for range 2 { // a repeated put counts once
			c.put(s, cacheCapacity/fit-entryOverhead)
		}
		if c.get(s.source) != s {
			t.Fatalf("schema %d was not kept", i)
		}
		if want := min(i+1, fit); len(c.schemas) != want || c.size != want*cacheCapacity/fit {
			t.Fatalf("got %d entries of %d bytes, want %d entries", len(c.schemas), c.size, want)
		}
	}
}

package cache

import "testing"

func TestFullCacheEvictsOneEntryAtATime(t *testing.T) {
	const fit, size = 8, 10
	c := Cache[int, bool]{Capacity: fit * size}
	for i := range 5 * fit {
		for range 2 { // a repeated Put counts once
			c.Put(i, true, size)
		}
		if !c.Get(i) {
			t.Fatalf("entry %d was not kept", i)
		}
		if want := min(i+1, fit); len(c.entries) != want || c.size != want*size {
			t.Fatalf("got %d entries of size %d, want %d entries", len(c.entries), c.size, want)
		}
	}
}

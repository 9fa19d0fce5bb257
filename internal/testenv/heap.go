package testenv

import "runtime"

// LiveBytes gives the size of the heap after a collection.
func LiveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

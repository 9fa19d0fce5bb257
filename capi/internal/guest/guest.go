// Package guest sets up the Go runtime that the library brings into its host. That runtime is the library's alone,
// so its process-wide settings are ours to choose.
package guest

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Each cycle of the collector scans the tables of every linked library, however little else is alive. At Go's
// default pace that is a third of a short run's cost, and a millisecond of the load. So a small heap may gather
// this much garbage, while a large one keeps the default, and is not multiplied.
const (
	allowance      = 12 << 20
	defaultPercent = 100
	maxPercent     = 300 // Go's smallest heap is 4 MB times this, in per cent
)

func init() {
	if chosen := debug.SetGCPercent(maxPercent); chosen != defaultPercent {
		debug.SetGCPercent(chosen) // the host set GOGC
		return
	}
	afterCollection(maxPercent)
}

// afterCollection adjusts the pace to the live heap after the next cycle, and so on after each.
func afterCollection(percent int) {
	runtime.AddCleanup(new(*byte), func(percent int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		wanted := min(max(int(allowance*100/(live[0].Value.Uint64()+1)), defaultPercent), maxPercent)
		if wanted != percent {
			debug.SetGCPercent(wanted)
		}
		afterCollection(wanted)
	}, percent)
}

package runner

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// stopWait is how long a run waits for a cancelled one that is in its way, whose tools may be slow to stop.
	stopWait = 30 * time.Second
	// cancelWait is how long a message waits for the run before it to be cancelled. When a client leaves and comes
	// back at once, the two race.
	cancelWait = 200 * time.Millisecond
)

type runName struct{ tenant, id string }

// present has the stored runs that this process works on. They are not kept by agent, since a service may make one
// for each request. A run of the same name in another store costs only a wait.
var present struct {
	sync.Mutex
	runs map[runName][]*presence
}

// presence shows a stored run to others that need its session or its lease. Only the run calls its methods. The zero
// value is not shown.
type presence struct {
	name           runName
	stopped, gone  chan struct{}
	shown, isToEnd bool
}

func (p *presence) enter(tenant, runID string) {
	p.leave()
	present.Lock()
	defer present.Unlock()
	*p = presence{name: runName{tenant, runID}, stopped: make(chan struct{}), gone: make(chan struct{}), shown: true}
	if present.runs == nil {
		present.runs = map[runName][]*presence{}
	}
	present.runs[p.name] = append(present.runs[p.name], p)
}

func (p *presence) stopping() {
	if p.shown && !p.isToEnd {
		p.isToEnd = true
		close(p.stopped)
	}
}

func (p *presence) leave() {
	if !p.shown {
		return
	}
	present.Lock()
	defer present.Unlock()
	if present.runs[p.name] = slices.DeleteFunc(present.runs[p.name], func(other *presence) bool { return other == p }); len(present.runs[p.name]) == 0 {
		delete(present.runs, p.name)
	}
	p.shown = false
	close(p.gone)
}

// signalsOf gives, for each run of that name in this process, the channels that close when it is to stop and when it
// has let go of the store.
func signalsOf(tenant, runID string) (signals [][2]chan struct{}) {
	present.Lock()
	defer present.Unlock()
	for _, p := range present.runs[runName{tenant, runID}] {
		signals = append(signals, [2]chan struct{}{p.stopped, p.gone})
	}
	return signals
}

// awaitCancelled waits for the end of a run of this process, if it has been cancelled or is within the grace.
func awaitCancelled(ctx context.Context, tenant, runID string, grace time.Duration) {
	for _, signals := range signalsOf(tenant, runID) {
		stopped, gone := signals[0], signals[1]
		select {
		case <-stopped:
		case <-gone:
		case <-ctx.Done():
		case <-time.After(grace):
		}
		select {
		case <-stopped:
		default:
			continue
		}
		select {
		case <-gone:
		case <-ctx.Done():
		case <-time.After(stopWait):
		}
	}
}

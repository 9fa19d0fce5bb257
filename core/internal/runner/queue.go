package runner

import (
	"sync"
	"time"
)

// Queue tells one event loop which of any number of runs have tasks ready.
type Queue struct {
	mu      sync.Mutex
	runs    fifo[*Run]
	raised  bool
	closed  bool
	waiting chan struct{}
	signal  func(raised bool)
}

// NewQueue makes a queue. signal, which may be nil, is called under the queue's lock: with true when the queue stops
// being empty, and with false when Next finds it empty again.
func NewQueue(signal func(raised bool)) *Queue { return &Queue{signal: signal} }

// Add reports the run from now on whenever it has a task ready.
func (q *Queue) Add(r *Run, tag any) {
	r.mu.Lock()
	defer r.unlock()
	r.share()
	r.queue, r.tag, r.queued = q, tag, false
}

func (q *Queue) push(r *Run) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.closed {
		q.runs.push(r)
		q.raise(true)
	}
}

func (q *Queue) raise(raised bool) {
	if raised && q.waiting != nil {
		close(q.waiting)
		q.waiting = nil
	}
	if q.raised != raised && q.signal != nil {
		q.signal(raised)
	}
	q.raised = raised
}

// Next gives the tag of a run that has a task ready, waiting as Run.Next does. It gives nil if there is none.
func (q *Queue) Next(wait time.Duration) (tag any) {
	await(wait, func(willWait bool) <-chan struct{} {
		for {
			r, wake := q.pop(willWait)
			if r == nil {
				return wake
			}
			if tag = r.reported(); tag != nil {
				return nil
			}
		}
	})
	return tag
}

func (q *Queue) pop(willWait bool) (*Run, <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.runs.len() > 0 {
		return q.runs.pop(), nil
	}
	if q.raise(false); !willWait || q.closed {
		return nil, nil
	}
	if q.waiting == nil {
		q.waiting = make(chan struct{})
	}
	return nil, q.waiting
}

// reported gives the run's tag, or nil if its tasks were taken meanwhile.
func (r *Run) reported() any {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.queued = false; r.closed || !r.hasTask() {
		return nil
	}
	return r.tag
}

// Close drops the queue. signal is not called after it.
func (q *Queue) Close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed, q.signal, q.runs = true, nil, fifo[*Run]{}
	q.raise(true)
}

// await calls try until it gives no channel to wait for, or the time is up. A negative wait has no end.
func await(wait time.Duration, try func(willWait bool) <-chan struct{}) {
	wake := try(wait != 0)
	if wake == nil {
		return
	}
	var expired <-chan time.Time
	if wait > 0 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		expired = timer.C
	}
	for ; wake != nil; wake = try(true) {
		select {
		case <-wake:
		case <-expired:
			return
		}
	}
}

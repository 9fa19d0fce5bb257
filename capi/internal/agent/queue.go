package agent

// #include "agent.h"
import "C"

import (
	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
)

type queueBox struct {
	*core.Queue
	flag flag
	wake binding
}

// member is what a queue gives back for a run.
type member struct {
	run handle
	tag address
}

func (q *queueBox) signal(raised bool) {
	if q.flag.set(raised); raised {
		callUser(q.wake.fn, q.wake.user)
	}
}

func (q *queueBox) Free() {
	q.Close()
	q.flag.close()
	callUser(q.wake.freeUser, q.wake.user)
}

//export prx_queue_new
func prx_queue_new(wake, user, freeUser address, out, errorOut *handle) status {
	return bridge.GiveHandle(out, errorOut, func() (*queueBox, error) {
		flag, err := newFlag()
		if err != nil {
			return nil, fault.Wrap(err, fault.Unavailable, "no descriptor for the queue")
		}
		q := &queueBox{flag: flag, wake: binding{wake, user, freeUser}}
		q.Queue = core.NewQueue(q.signal)
		return q, nil
	})
}

//export prx_queue_fd
func prx_queue_fd(h handle) C.int {
	return bridge.Get(h, func(q *queueBox) C.int { return C.int(q.flag.descriptor()) + 1 }) - 1
}

//export prx_queue_add
func prx_queue_add(h, run handle, tag address, errorOut *handle) status {
	return bridge.GuardWith(h, "queue", errorOut, func(q *queueBox) error {
		return withRun(run, func(r *runBox) error {
			q.Add(r.Run, member{run, tag})
			return nil
		})
	})
}

//export prx_queue_next
func prx_queue_next(h handle, ms C.int64_t, run *handle, tag *address, errorOut *handle) status {
	return bridge.GuardWith(h, "queue", errorOut, func(q *queueBox) error {
		if run == nil {
			return bridge.ErrNull("the output")
		}
		found, _ := q.Next(waitOf(ms)).(member)
		if *run = found.run; tag != nil {
			*tag = found.tag
		}
		return nil
	})
}

//export prx_queue_free
func prx_queue_free(h handle) { bridge.Free[*queueBox](h) }

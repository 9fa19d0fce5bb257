package main

// #include "bridge.h"
import "C"

import (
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
	tag C.prx_address
}

func (q *queueBox) signal(raised bool) {
	if q.flag.set(raised); raised && q.wake.fn != 0 {
		C.prx_call_user(q.wake.fn, q.wake.user)
	}
}

func (q *queueBox) release() {
	q.Close()
	q.flag.close()
	if q.wake.freeUser != 0 {
		C.prx_call_user(q.wake.freeUser, q.wake.user)
	}
}

//export prx_queue_new
func prx_queue_new(wake, user, freeUser C.prx_address, out, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		if out == nil {
			return errNull("the output")
		}
		flag, err := newFlag()
		if err != nil {
			return fault.Wrap(err, fault.Unavailable, "no descriptor for the queue")
		}
		q := &queueBox{flag: flag, wake: binding{wake, user, freeUser}}
		q.Queue = core.NewQueue(q.signal)
		*out = newHandle(q)
		return nil
	})
}

//export prx_queue_fd
func prx_queue_fd(h handle) C.int {
	return get(h, func(q *queueBox) C.int { return C.int(q.flag.descriptor()) + 1 }) - 1
}

//export prx_queue_add
func prx_queue_add(h, run handle, tag C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		q, err := lookup[*queueBox](h, "queue")
		if err != nil {
			return err
		}
		return with(run, func(r *runBox) error {
			q.Add(r.Run, member{run, tag})
			return nil
		})
	})
}

//export prx_queue_next
func prx_queue_next(h handle, ms C.int64_t, run *handle, tag *C.prx_address, errorOut *handle) C.praxo_status {
	return guard(errorOut, func() error {
		q, err := lookup[*queueBox](h, "queue")
		if err != nil {
			return err
		}
		if run == nil {
			return errNull("the output")
		}
		found, _ := q.Next(waitOf(ms)).(member)
		if *run = found.run; tag != nil {
			*tag = found.tag
		}
		return nil
	})
}

//export prx_queue_free
func prx_queue_free(h handle) { free[*queueBox](h) }

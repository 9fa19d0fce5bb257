package agent

// #include "agent.h"
import "C"

import (
	"slices"
	"strings"
)

// This is what a callback leaves behind it: a task that is answered later, or the cause of a failure.

// earlyAnswer is one that came while the callback that had put it off was still running, and using the task's memory.
type earlyAnswer struct {
	kind C.praxo_answer
	text string
}

//export prx_reply_later
func prx_reply_later(h handle, id C.uint64_t) status {
	return guardRun(h, nil, func(r *runBox) error {
		i, err := r.findHeld(id, true)
		if err == nil {
			r.held[i].later = true
		}
		return err
	})
}

// keepEarly keeps an answer to a task that is put off until its callback returns, and reports whether it did.
func (r *runBox) keepEarly(id C.uint64_t, kind C.praxo_answer, text string) bool {
	i := slices.IndexFunc(r.held, func(b *block) bool { return b.id == uint64(id) && b.assigned && b.later && b.early == nil })
	if i >= 0 {
		r.held[i].early = &earlyAnswer{kind, strings.Clone(text)}
	}
	return i >= 0
}

// cause is a host's own account of a task's failure.
type cause struct {
	task       uint64
	user, free address
}

//export prx_reply_cause
func prx_reply_cause(h handle, id C.uint64_t, user, free address) status {
	return guardRun(h, nil, func(r *runBox) error {
		r.causes = append(r.causes, cause{uint64(id), user, free})
		return nil
	})
}

//export prx_run_cause
func prx_run_cause(h handle) (user address) {
	_ = guardRun(h, nil, func(r *runBox) error {
		_, failed, _ := r.Result()
		if i := slices.IndexFunc(r.causes, func(c cause) bool { return c.task == failed }); i >= 0 {
			user = r.causes[i].user
		}
		return nil
	})
	return user
}

// end closes a run that is freed and pinned. It is called without the lock, since destructors may call the library.
func (r *runBox) end() {
	for _, c := range r.causes {
		callUser(c.free, c.user)
	}
	r.Close()
}

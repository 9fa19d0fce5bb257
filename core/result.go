package core

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Result is how a run that started came out.
type Result struct {
	RunID        string
	Output       string // of a cancelled run, the text that had arrived
	Steps        int
	Usage        wire.Usage // with that of subagents
	Status       Status
	FinishReason string // wire.FinishLength if the token limit cut the answer
	Pending      []Pending
	Head         string       // the last hash of a stored journal
	Err          *fault.Error // nil if it completed; AGENT_PAUSED if it paused

	ref         wire.SessionRef
	base, added []*wire.Entry
}

// Session gives the conversation after the run.
func (r *Result) Session() *Session { return &Session{r.ref, slices.Concat(r.base, r.added)} }

// AppendJSON appends the result, without its session's messages.
func (r *Result) AppendJSON(dst []byte) []byte {
	o := wire.Open(dst).String("runId", r.RunID).String("output", r.Output).Int("steps", int64(r.Steps))
	o = r.Usage.AppendJSON(o.Key("usage"))
	o = o.String("status", string(r.Status)).String("sessionId", r.ref.ID).Text("finishReason", r.FinishReason).Text("head", r.Head)
	if r.Status == Paused {
		o = o.Raw("pending", r.PendingJSON())
	}
	if r.Status == Failed {
		o = wire.Open(o.Key("error")).String("code", r.Err.Code).String("message", r.Err.Message).Close()
	}
	return o.Close()
}

// PendingJSON gives Pending as a JSON array.
func (r *Result) PendingJSON() wire.JSON { return pendingJSON(r.Pending) }

// result gives the result of a run that is done, or nil if it never started.
func (e *engine) result() *Result {
	root := &e.root
	if !root.started {
		return nil
	}
	r := &Result{
		RunID: root.id, Output: root.output, Steps: root.steps, Usage: root.usage, Status: Completed,
		FinishReason: root.finish, Err: e.failure(), ref: root.session, base: root.base, added: root.added,
	}
	if e.log != nil {
		r.Head = e.log.head
	}
	if !root.ended {
		// The open turn is not stored yet. Without it the session is well paired, and a prefix of what will be.
		r.added = r.added[:len(r.added)-1]
	}
	if e.log != nil && e.log.closed {
		r.added = nil // the stored run will go on from its journal, not from what was made up to close this one
	}
	switch {
	case e.replay != nil && !e.cancelled && root.failedBy == 0: // otherwise the replay itself failed
		r.Output, r.Err = e.replay.report(root), nil
	case r.Err != nil:
		r.Status = Failed
	case e.paused:
		r.Status, r.Pending = Paused, root.allPending()
		r.Err = fault.New(fault.Paused, "run %q waits for decisions: %d pending", root.id, len(r.Pending))
	}
	return r
}

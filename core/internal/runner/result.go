package runner

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/session"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Result is how a run that started came out.
type Result struct {
	RunID        string
	Output       string // of a cancelled run, the text that had arrived
	Steps        int
	Usage        wire.Usage // with that of subagents
	Status       port.Status
	FinishReason string // wire.FinishLength if the token limit cut the answer
	Model        string // "provider:name" of the model that gave the last turn
	Pending      []port.Pending
	Unanswered   []string     // sent messages that got no turn, and that no resume will find
	Head         string       // the last hash of a stored journal
	Err          *fault.Error // nil if it completed; AGENT_PAUSED if it paused

	ref         wire.SessionRef
	base, added []*wire.Entry
	labels      []string // none if nothing in the run had a use for the session's
}

// Session gives the conversation after the run.
func (r *Result) Session() *session.Session { return session.Of(r.ref, slices.Concat(r.base, r.added)) }

// Labels gives those of the session, with all that the run has added so far.
func (r *Result) Labels() []string { return slices.Clone(wire.Union(r.labels, wire.Labels(r.base))) }

// AppendJSON appends the result, without its session's messages.
func (r *Result) AppendJSON(dst []byte) []byte {
	o := wire.Open(dst).String("runId", r.RunID).String("output", r.Output).Int("steps", int64(r.Steps))
	o = r.Usage.AppendJSON(o.Key("usage"))
	o = o.String("status", string(r.Status)).String("sessionId", r.ref.ID).Text("finishReason", r.FinishReason).Text("head", r.Head).
		Text("model", r.Model).Strings("labels", r.Labels()).Strings("unanswered", r.Unanswered)
	if r.Status == port.Paused {
		o = o.Raw("pending", r.PendingJSON())
	}
	if r.Status == port.Failed {
		o = wire.Open(o.Key("error")).String("code", r.Err.Code).String("message", r.Err.Message).Close()
	}
	return o.Close()
}

// PendingJSON gives Pending as a JSON array.
func (r *Result) PendingJSON() wire.JSON { return port.PendingJSON(r.Pending) }

// finish ends the run with an outcome, or with none if it was refused.
func (r *Run) finish(outcome *machine.Outcome) {
	if r.done = true; r.stopped != nil {
		close(r.stopped)
		r.stopped = nil
	}
	if r.unbind != nil {
		r.unbind()
	}
	if r.commits == nil || !r.commits.detached {
		r.leave()
	}
	if r.result = nil; outcome == nil {
		return
	}
	s, config := outcome.State, &r.config
	result := &Result{
		RunID: config.RunID, Output: outcome.Output, Steps: s.Steps(), Usage: s.Totals().Usage, Status: port.Completed,
		FinishReason: s.FinishReason(), Model: s.Model(), labels: s.Labels(), Err: outcome.Err, ref: config.Session, base: config.History, added: s.Added(),
		Unanswered: r.unanswered(),
	}
	if r.result, r.failedTask = result, outcome.FailedTask; !s.Ended() {
		// The open turn is not stored yet. Without it the session is well paired, and a prefix of what will be.
		result.added = result.added[:len(result.added)-1]
	}
	if r.commits != nil {
		if result.Head = r.commits.head; r.commits.closed || r.commits.detached {
			result.added = nil // the stored run will go on from its journal, not from what was made up to close this one
		}
	}
	if result.Err != nil {
		result.Status = port.Failed
	} else if outcome.Paused {
		result.Status, result.Pending = port.Paused, s.Pending(config.RunID, config.Session)
		result.Err = fault.New(fault.Paused, "run %q waits for decisions: %d pending", config.RunID, len(result.Pending))
	}
}

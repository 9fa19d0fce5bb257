package replay

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/wire"
)

// report is what a replay has found.
type report struct {
	difference wire.JSON
	stopped    []wire.JSON
	listed     map[place]bool // the calls in stopped
	exhausted  bool           // the journal ends before the run does
}

// differ notes the first difference. call is empty for one that is not at a tool call.
func (r *report) differ(s *state.State, step int, call wire.ToolCall, recorded, replayed string) {
	if r.difference == "" {
		r.difference = wire.Open(nil).Text("path", s.Path()).Int("step", int64(step)).Text("name", call.Name).Raw("arguments", call.Arguments).
			String("recorded", recorded).String("replayed", replayed).JSON()
	}
}

// stop notes a call that ran then and would not simply run now. With number 0 it is the next model call.
func (r *Replay) stop(s *state.State, number int, call wire.ToolCall, d port.Decision) {
	at := ofCall(journal.Intent, s, number)
	if number == 0 {
		at = ofNextStep(journal.Answer, s)
	}
	if ran := r.journal.last(at); ran != nil && ran.Arguments == call.Arguments && !r.report.listed[at] {
		r.report.listed[at], r.denied[at] = true, d.Effect == port.Deny
		r.report.stopped = append(r.report.stopped, wire.Open(nil).String("name", call.Name).Raw("arguments", call.Arguments).Text("path", s.Path()).
			Int("step", int64(at.step)).String("effect", string(d.Effect)).Text("rule", d.Rule).Text("reason", d.Reason).JSON())
	}
}

// compare sets a new decision beside the recorded one, and gives the one that the run is to follow: the recorded.
func (r *Replay) compare(s *state.State, now record.Decision) *record.Decision {
	then, call := now, wire.ToolCall{Name: cmp.Or(now.Model, now.Name), Arguments: now.Arguments}
	if now.Number == 0 { // a model call that no policy was asked about
		then.Decision = port.Decision{Effect: port.Allow}
	}
	// The last decision stands, and of those on a step's models, the last on this one.
	named, goesOn := false, now.Effect != port.Ask || r.journal.next(ofCall(journal.Approval, s, now.Number)) >= 0
	for _, i := range r.journal.positions[place{journal.Decision, s.Path(), now.Step, now.Number}] {
		if named && then.Effect == now.Effect && goesOn && r.journal.pause[i] > r.resumed {
			break // the call was decided again after a pause that the replay has yet to come to
		}
		old := record.Read(&r.journal.records[i]).(*record.Decision)
		same := old.Name == now.Name && cmp.Or(old.Model, now.Model) == now.Model
		if old.Arguments == now.Arguments && (same || !named) {
			then.Decision, then.Sums, named = old.Decision, old.Sums, same
		}
	}
	if then.Effect == now.Effect {
		now.Sums = then.Sums // an approval covered these
		return &now
	}
	if r.report.differ(s, now.Step, call, string(then.Effect), string(now.Effect)); now.Effect != port.Allow {
		r.stop(s, now.Number, call, now.Decision)
	}
	return &then
}

// observe notes a call that the gates have stopped, if it ran then.
func (r *Replay) observe(scope *machine.Scope, fact record.Record) {
	switch s := scope.State; fact := fact.(type) {
	case *record.Intent:
		r.started[ofCall(journal.Intent, s, fact.Number)] = true
	case *record.Result:
		if at, c := ofCall(journal.Intent, s, fact.Number), s.Call(fact.Number); !r.started[at] && r.journal.last(at) != nil && fact.Message.IsError {
			r.report.differ(s, at.step, c.ToolCall, "the call ran", "the call is refused: "+fact.Message.Content)
			r.stop(s, fact.Number, c.ToolCall, port.Decision{Effect: port.Deny, Reason: fact.Message.Content})
		}
	}
}

// endedExternally reports whether an end, which may be nil, was the world's doing, such as a model's failure or a
// cancellation. The other failures are the loop's own, and a replay must reach them again.
func endedExternally(end *journal.Record) bool {
	return end != nil && end.Error != nil && !slices.Contains([]string{
		fault.MaxSteps, fault.MaxTokens, fault.ContextBudget, fault.ModelCallLimit, fault.ToolCallLimit, fault.ToolNotSelected, fault.PolicyDenied,
	}, end.Error.Code)
}

// behind reports whether the journal has a model's answer that the replay did not come to.
func (r *Replay) behind() bool {
	for at, left := range r.journal.positions {
		if at.kind == journal.Answer && len(left) > 0 {
			return true
		}
	}
	return false
}

func describeEnd(output string, err *fault.Error) string {
	if err != nil {
		return "failed with " + err.Code
	}
	return "completed with " + strconv.Quote(compact.Cut(output, 200))
}

// finishReport compares how the replay ended with how the run did, and gives the report as JSON.
func (r *Replay) finishReport(now machine.Outcome) string {
	s, end, records := now.State, r.journal.end(now.State), r.journal.records
	differ := func(recorded, replayed string) { r.report.differ(s, s.Steps(), wire.ToolCall{}, recorded, replayed) }
	switch {
	case r.report.exhausted:
	case end == nil:
		// After a crash or a recorded verdict, the run may have been about to fail in the same way.
		if now.Err != nil && (records[len(records)-1].Kind == journal.Pause || r.behind()) {
			differ("unfinished", describeEnd("", now.Err))
		}
	case endedExternally(end) && end.Error.Code != fault.StructuredOutput && (now.Err == nil || !r.behind()):
		// The world ended it before it came to the end that the replay finds.
	case now.Paused:
		differ(describeEnd(end.Text, end.Error), "the run waits for a decision")
	case (now.Err == nil) != (end.Error == nil), end.Error == nil && end.Text != now.Output, end.Error != nil && end.Error.Code != now.Err.Code:
		differ(describeEnd(end.Text, end.Error), describeEnd(now.Output, now.Err))
	}
	o := wire.Open(nil).Bool("same", r.report.difference == "").Raw("difference", r.report.difference)
	return string(wire.Object(wire.AppendList(o.Key("stopped"), r.report.stopped, func(item wire.JSON, dst []byte) []byte {
		return append(dst, item...)
	})).Close())
}

package replay

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// standInHooks gives, for each point, as many hooks as ever answered in a row. The journal has results as the hooks
// left them, so one is needed there only to put such a result in place of a final subagent's answer.
func (x *index) standInHooks() (hooks [port.Points][]any) {
	for at, positions := range x.positions {
		if x.finalAnswer(at) != nil {
			hooks[port.OnResult] = []any{fromJournal{}}
		}
		for point, name := range port.PointNames {
			if at.kind == hookKind(name) && port.Point(point) != port.OnResult && len(positions) > len(hooks[point]) {
				hooks[point] = slices.Repeat([]any{fromJournal{}}, len(positions))
			}
		}
	}
	return hooks
}

// finalAnswer gives the result at a place if it is that of a final subagent, or else nil.
func (x *index) finalAnswer(at place) *wire.Entry {
	result := x.last(at)
	if result == nil || !result.Final {
		return nil
	}
	if child := state.AppendPlace([]byte(at.path), record.Call{Step: at.step, Number: at.call}); x.last(place{journal.Start, string(child), 0, 0}) == nil {
		return nil
	}
	return result.Message
}

// answerOnResult gives a final subagent's call the result that it had.
func (r *Replay) answerOnResult(e machine.Effect) port.HookAnswer {
	switch result := r.journal.finalAnswer(ofCall(journal.Result, e.Scope.State, e.Call)); {
	case result == nil:
		return port.HookAnswer{Verdict: port.Pass}
	case result.IsError:
		return port.HookAnswer{Verdict: port.Again, Reason: result.Content}
	default:
		return port.HookAnswer{Verdict: port.Replace, Value: wire.JSON(result.Content)}
	}
}

// hookKind keeps the points apart in the index.
func hookKind(point string) journal.Kind { return journal.Hook + journal.Kind(" "+point) }

// answerHook gives the next answer that was recorded at a hook's place, or else passes.
func (r *Replay) answerHook(e machine.Effect) *machine.HookReply {
	s, call := e.Scope.State, e.Data.(*port.HookCall)
	if call.Point == port.OnResult {
		return &machine.HookReply{HookAnswer: r.answerOnResult(e)}
	}
	at := place{hookKind(port.PointNames[call.Point]), s.Path(), call.Step, 0}
	if call.Point == port.OnValidate && r.journal.next(ofCall(journal.Repair, s, 0)) >= 0 {
		// A violation has no record of its own: the repair that follows it is one.
		if i := r.journal.next(at); i < 0 || i > r.journal.next(ofCall(journal.Repair, s, 0)) {
			return &machine.HookReply{HookAnswer: port.HookAnswer{Verdict: port.Again}}
		}
	}
	recorded := r.journal.take(at)
	if recorded == nil {
		return &machine.HookReply{HookAnswer: port.HookAnswer{Verdict: port.Pass}}
	}
	hook := record.Read(recorded).(*record.Hook)
	reply := &machine.HookReply{HookAnswer: hook.HookAnswer}
	if hook.Model != "" {
		reply.Model = new(standInModel(hook.Model))
	}
	if call.Point == port.OnOutput && hook.Verdict == port.Replace && e.Scope.Agent.Settings.Output != nil {
		reply.Value = wire.JSON(jsontext.Unquote(string(hook.Value)))
	}
	return reply
}

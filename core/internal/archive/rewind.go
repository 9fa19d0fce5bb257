package archive

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/journal"
)

// scopeTrace is how far the run, or a subagent's run, came.
type scopeTrace struct {
	caller *callTrace // nil for the run itself
	steps  int
	again  int // the position of a hook's demand for another answer that the model was never told of, or 0
}

// callTrace is how far a tool call came.
type callTrace struct {
	scope    *scopeTrace
	child    *scopeTrace
	finished bool  // it has a result that is not its run's failure
	reached  []int // the positions of its intents that were acted on, and of what its tool gave
}

// cutOff reports whether the run's failure was the scope's too.
func (s *scopeTrace) cutOff() bool {
	return s.caller == nil || s.caller.child == s && s.caller.cutOff()
}

func (c *callTrace) cutOff() bool { return !c.finished && c.scope.cutOff() }

// beforeFailure gives copies of a failed run's records, without those that the failure made or made void. They are
// what a crash would have left, so a resume's rules hold for them: a call that started and gave no result has an
// unknown outcome, and hooks see what they have not passed. What a hook has blocked cannot go on.
func beforeFailure(records []journal.Record) (kept []journal.Record, blocked *fault.Error) {
	scopes, calls := trace(records)
	for i, r := range records {
		scope, call := scopes[i], calls[i]
		switch r.Copied = true; {
		case withdraws(&r):
			continue // its intent is marked instead
		case !scope.cutOff():
		case r.Kind == journal.Hook && r.Decision == port.Block, r.Kind == journal.End && r.Error != nil && r.Error.Code == fault.Blocked:
			return nil, r.Error
		case r.Kind == journal.End && r.Error != nil,
			r.Kind == journal.Decision && r.Call == 0 && r.Step > scope.steps,
			i > 0 && i == scope.again:
			continue
		case r.Kind == journal.Answer:
			r.Dropped = false // it has been paid for, and the token limit is checked again
		case call != nil && call.cutOff() && r.Kind != journal.Intent && (len(call.reached) == 0 || i > call.reached[len(call.reached)-1]):
			continue // its decisions and approvals go too, so that it passes the gates again
		}
		kept = append(kept, r)
	}
	return kept, nil
}

// trace gives the scope and the call of each record. It marks as dropped the intents whose tools never started.
func trace(records []journal.Record) ([]*scopeTrace, []*callTrace) {
	scopes, calls := make([]*scopeTrace, len(records)), make([]*callTrace, len(records))
	scopeAt, callAt := map[string]*scopeTrace{}, map[string]*callTrace{}
	for i := range records {
		r := &records[i]
		if r.Kind == journal.Start {
			if scopeAt[r.Path] = (&scopeTrace{caller: callAt[r.Path]}); r.Path != "" {
				callAt[r.Path].child = scopeAt[r.Path]
			}
		}
		scope := scopeAt[r.Path]
		switch scopes[i] = scope; {
		case r.Call > 0:
			place := string(state.AppendPlace([]byte(r.Path), record.Call{Step: r.Step, Number: r.Call}))
			if callAt[place] == nil || callAt[place].scope != scope {
				callAt[place] = &callTrace{scope: scope}
			}
			calls[i] = callAt[place]
			calls[i].take(records, i)
		case r.Kind == journal.Answer:
			scope.steps = r.Step
		case r.Kind == journal.Hook && r.Decision == port.Again:
			scope.again = i
		case r.Kind == journal.Repair:
			scope.again = 0
		}
	}
	return scopes, calls
}

func withdraws(r *journal.Record) bool {
	return r.Kind == journal.Intent && record.Read(r).(*record.Intent).Withdraws()
}

func (c *callTrace) take(records []journal.Record, i int) {
	switch r, last := &records[i], len(c.reached)-1; {
	case r.Kind == journal.Intent && !r.Dropped, r.Kind == journal.Outcome, r.Kind == journal.Hook:
		c.reached = append(c.reached, i)
	case last >= 0 && withdraws(r):
		records[c.reached[last]].Dropped, c.reached = true, c.reached[:last]
	case r.Kind != journal.Result:
	case r.Error == nil:
		c.finished = true
	case last >= 0 && records[c.reached[last]].Kind == journal.Intent && r.Message.Content == state.NoResult("", false, r.Error).Content:
		records[c.reached[last]].Dropped, c.reached = true, c.reached[:last]
	}
}

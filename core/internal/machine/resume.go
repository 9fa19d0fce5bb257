package machine

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
)

// resume takes up a restored run with its verdicts, if all of them are sound.
func (m *Machine) resume(r *Resumption) {
	root := &m.root
	if r.Listing != nil {
		root.takeListing(r.Listing)
	}
	loops := map[string]*loop{}
	err := root.restore(r, loops)
	approvals, unsound := root.State.Approvals(r.Verdicts, root.Agent.JSON)
	for i := 0; i < len(approvals) && unsound == nil; i++ {
		if owner := loops[approvals[i].Path]; owner != nil {
			unsound = owner.readEdit(approvals[i].Record.(*record.Approval))
		}
	}
	if err = cmp.Or(err, unsound); err != nil {
		m.effects = append(m.effects[:0], Effect{Kind: Refuse, Scope: &root.Scope, Data: err})
		return
	}
	m.elapsed = r.Elapsed
	root.begin()
	commit(root, &record.Resume{})
	for _, approval := range approvals {
		commit(&loop{m: m, path: approval.Path}, approval.Record.(*record.Approval)) // the subagent's own loop may not be restored yet
	}
	_ = root.restore(r, loops) // a retry has ended a subagent's run
	if r.First {
		root.emit(eventStarted, "")
	} else {
		root.emit(eventResumed, "")
	}
}

// restore makes the loops of the subagents that were running, as far as their tools are known. It fails if a call
// that has passed the gates has no tool now.
func (l *loop) restore(r *Resumption, loops map[string]*loop) (err *fault.Error) {
	loops[l.path] = l
	if err = l.checkHooks(); err != nil || l.tools == nil {
		return err
	}
	l.openTurn()
	for number := 1; number <= l.State.OpenCalls(); number++ {
		c, p := l.State.Call(number), l.turn.call(number)
		decision := r.Verdicts[c.PendingID].Decision
		if c.Verdict != nil {
			decision = c.Verdict.Decision
		}
		switch lacking := p.tool == nil || c.Child != nil && p.tool.Child == nil; {
		case !lacking && c.Child != nil:
			p.child = l.newChild(&c, p.tool)
			err = cmp.Or(p.child.restore(r, loops), err)
		case lacking && c.Result == nil && c.Outcome == nil && c.Counted && decision != port.Reject && decision != port.Respond && !l.m.config.OpenTools:
			err = fault.New(fault.ToolNotFound, "the run is in a call of tool %q, which this agent lacks", c.Name)
		}
	}
	return err
}

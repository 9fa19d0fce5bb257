package machine

import (
	"cmp"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/record"
	"github.com/libpraxo/libpraxo/core/internal/state"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// newChild makes the loop of the subagent behind a call. It writes to its parent's journal, under its own path.
func (l *loop) newChild(c *state.Call, tool *Tool) *loop {
	agent := tool.Child
	if tool.Final && l.turn.call(c.Place.Number).resolution == nil { // of a stand-in, nobody knows if it had a schema
		agent = answeringFor(l.Agent, agent)
	}
	place := string(state.AppendPlace(nil, c.Place))
	child := &loop{path: l.path + place, number: c.Place.Number, name: cmp.Or(agent.Name, c.Name), final: tool.Final, Scope: Scope{
		Agent: agent, Parent: &l.Scope, State: c.Child, RunID: l.RunID + place, Session: l.Session, Depth: l.Depth + 1,
		Names: l.Names + "\x00" + c.Name,
	}}
	child.init(l.m, l)
	return child
}

// startChild starts the subagent behind a call, or lets a restored one go on.
func (l *loop) startChild(c *state.Call, timeout time.Duration) {
	p := l.turn.call(c.Place.Number)
	for a := l; a != nil; a = a.parent {
		if l.Depth-a.Depth >= a.Agent.MaxSubagentDepth {
			tooDeep := fault.New(fault.MaxDepth, "subagent %q would be more than %d deep", c.Name, a.Agent.MaxSubagentDepth)
			tooDeep.ForModel = tooDeep.Message
			l.failCall(c, tooDeep, 0)
			return
		}
	}
	if len(p.tool.Child.Models) == 0 {
		l.failCall(c, fault.New(fault.InvalidOptions, "subagent %q has no model", c.Name), 0)
		return
	}
	if p.child == nil {
		p.child = l.newChild(c, p.tool)
	}
	if timeout > 0 {
		p.child.setTimer(timeout, Cancellation{Err: TimedOut(timeout), NoGrace: true})
	}
	if p.child.begin(); c.Child != nil {
		return
	}
	task, seen := l.taskFor(c, p.tool)
	p.child.start(&record.Start{RunID: p.child.RunID, History: seen, Prompt: task, Name: p.tool.Child.Name, Sheds: p.tool.Sheds})
}

// moveChild moves the subagent behind a call, and takes its outcome when it has one.
func (l *loop) moveChild(number int) bool {
	switch child := l.turn.call(number).child; {
	case child.move():
	case child.State.Ended():
		child.stop()
		c, p, output := l.State.Call(number), l.turn.call(number), child.State.Output()
		if child.State.PromptRefused() {
			l.finishCall(&c, &record.Result{Message: port.ResultMessage(c.ID, port.ErrorResult(child.failure.Message))})
			break
		}
		if child.failure != nil {
			failure := fault.Within(child.failure, fault.Tool, "subagent %q", c.Name)
			failure.ForModel = ""      // that was about one of the subagent's calls, and not about all that it did
			if len(p.tool.Sheds) > 0 { // the message may quote what the subagent has read
				failure = fault.New(failure.Code, "subagent %q failed", c.Name)
			}
			if l.failCall(&c, failure, child.failedTask); child.final {
				l.takeUnfinished(child)
			}
			break
		}
		if child.Agent.Settings.Output == nil || child.Agent.JSON.Check(output) != nil {
			output = jsontext.Quote(output)
		}
		message := port.ResultMessage(c.ID, port.ToolResult{Content: wire.JSON(output)})
		if len(l.View.Restores) > 0 {
			if !child.prepared { // it ended in another process
				child.View = child.View.Salted(l.State.Salt())
				child.openWindow()
			}
			message.Hidden = child.handedOn(output)
		}
		l.takeResult(&c, p, message)
	case child.parked && l.failure == nil:
		child.stop()
		l.turn.leave(number)
		l.turn.parked = true
	default:
		return false
	}
	return true
}

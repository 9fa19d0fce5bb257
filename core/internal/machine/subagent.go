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

// SubagentParameters is the schema of a subagent's arguments.
const SubagentParameters = `{"type":"object","properties":{"prompt":{"type":"string","description":"The whole task: the agent sees nothing else."}},"required":["prompt"]}`

// newChild makes the loop of the subagent behind a call. It writes to its parent's journal, under its own path.
func (l *loop) newChild(c *state.Call, agent *Agent) *loop {
	place := string(state.AppendPlace(nil, c.Place))
	child := &loop{path: l.path + place, number: c.Place.Number, name: cmp.Or(agent.Name, c.Name), Scope: Scope{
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
		p.child = l.newChild(c, p.tool.Child)
	}
	if timeout > 0 {
		p.child.setTimer(timeout, Cancellation{Err: TimedOut(timeout), NoGrace: true})
	}
	if p.child.begin(); c.Child != nil {
		return
	}
	task := &wire.Entry{Message: wire.Message{Role: wire.User, Content: promptIn(c.Arguments)}}
	if c.Edits == 0 && l.View.RestoresFor(c.Name) { // its model must not see the values either
		task.Content = cmp.Or(promptIn(l.Written(c.Place.Number)), task.Content)
	}
	task.Hidden = l.handedOn(task.Content)
	p.child.start(&record.Start{RunID: p.child.RunID, Prompt: task, Name: p.tool.Child.Name, Sheds: p.tool.Sheds})
}

func promptIn(arguments wire.JSON) string {
	for key, value := range jsontext.Members(string(arguments)) {
		if key == "prompt" && value[0] == '"' {
			return jsontext.Unquote(value)
		}
	}
	return ""
}

// moveChild moves the subagent behind a call, and takes its outcome when it has one.
func (l *loop) moveChild(number int) bool {
	switch child := l.turn.call(number).child; {
	case child.move():
	case child.State.Ended():
		child.stop()
		c, p, output := l.State.Call(number), l.turn.call(number), child.State.Output()
		if child.failure != nil {
			failure := fault.Within(child.failure, fault.Tool, "subagent %q", c.Name)
			failure.ForModel = ""      // that was about one of the subagent's calls, and not about all that it did
			if len(p.tool.Sheds) > 0 { // the message may quote what the subagent has read
				failure = fault.New(failure.Code, "subagent %q failed", c.Name)
			}
			l.failCall(&c, failure, child.failedTask)
			break
		}
		if child.Agent.Settings.Output == nil || child.Agent.JSON.Check(output) != nil {
			output = jsontext.Quote(output)
		}
		message := port.ResultMessage(c.ID, port.ToolResult{Content: wire.JSON(output)})
		if len(l.View.Restores) > 0 {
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

package core

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

const subagentParameters = `{"type":"object","properties":{"prompt":{"type":"string","description":"The whole task: the agent sees nothing else."}},"required":["prompt"]}`

// newChild makes the machine of the subagent behind a call. It writes to its parent's journal, under its own path.
func (m *machine) newChild(c *call) *machine {
	place := string(c.appendPlace(nil))
	return &machine{e: m.e, parent: m, path: m.path + place, depth: m.depth + 1, id: m.id + place, session: m.session, memoryKey: m.memoryKey + "\x00" + c.Name}
}

// launchChild starts the subagent behind a call, or lets a restored one go on.
func (m *machine) launchChild(c *call) {
	for a := m; a != nil; a = a.parent {
		if m.depth-a.depth >= a.plan.MaxSubagentDepth {
			tooDeep := fault.New(fault.MaxDepth, "subagent %q would be more than %d deep", c.Name, a.plan.MaxSubagentDepth)
			tooDeep.ForModel = tooDeep.Message
			m.finishCall(c, ToolResult{}, tooDeep, 0)
			return
		}
	}
	if c.child == nil {
		c.child = m.newChild(c)
	}
	child := c.child
	child.govern(c.tool.child.plan())
	if len(child.models) == 0 && m.e.replay == nil {
		c.child = nil
		m.finishCall(c, ToolResult{}, fault.New(fault.InvalidOptions, "subagent %q has no model", c.Name), 0)
		return
	}
	m.e.replay.adopt(child)
	if timeout := m.timeoutOf(c); timeout > 0 && m.e.replay == nil {
		c.timer = m.e.after(timeout-child.spent, func() {
			child.walk(func(_ *machine, running *call) { running.overdue = true })
			child.halt(errNoResult(timeout))
		})
	}
	child.begin(child.spent)
	if child.started {
		return
	}
	task := &wire.Entry{Message: wire.Message{Role: wire.User}}
	for key, value := range jsontext.Members(string(c.Arguments)) {
		if key == "prompt" && value[0] == '"' {
			task.Content = jsontext.Unquote(value)
		}
	}
	child.record(&journal.Record{Kind: journal.Start, RunID: child.id, Message: task})
	child.emit(eventStarted, "")
}

// stepChild moves the subagent behind a call, and takes its outcome when it has one.
func (m *machine) stepChild(c *call) bool {
	child := c.child
	switch {
	case child.step():
	case child.ended && child.failure != nil:
		child.rest()
		failure := within(child.failure, fault.Tool, "subagent %q", c.Name)
		failure.ForModel = "" // that was about one of the subagent's calls, and not about all that it did
		m.finishCall(c, ToolResult{}, failure, child.failedBy)
	case child.ended:
		child.rest()
		result := ToolResult{Content: wire.JSON(child.output)}
		if child.terms.output == nil || child.plan.JSON.Check(child.output) != nil {
			result.Content = wire.JSON(jsontext.Quote(child.output))
		}
		m.finishCall(c, result, nil, 0)
	case child.parked && m.failure == nil:
		child.rest()
		m.leave(c)
		m.batch.parked = true
	default:
		return false
	}
	return true
}

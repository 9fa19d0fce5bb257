package core

import (
	"cmp"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/journal"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

// batch is the part of a turn that is being worked on: one call, or a stretch of parallel calls. All of it passes
// the gates before any of it runs, and the next batch meets the gates only when this one has its results, so a
// policy always judges the world as the call will find it.
type batch struct {
	step    int // the turn that it belongs to
	end     int
	gated   int // calls before this have been through the gates
	next    int // calls before this have been started, or cannot be
	parked  bool
	running []*call
}

// stepTurn makes one move on the calls of the open turn.
func (m *machine) stepTurn() bool {
	b := &m.batch
	if b.step != m.steps {
		*b = batch{step: m.steps, running: b.running[:0]}
	}
	if b.next == b.end && len(b.running) == 0 && !b.parked {
		m.nextBatch()
	}
	for ; b.gated < b.end; b.gated++ {
		switch c := &m.calls[b.gated]; m.gate(c) {
		case moved:
			return true
		case refused:
			m.withhold(c, errorResult(c.ID, c.refusal.Message), c.refusal)
			if c.limitedBy != nil { // an ancestor must not take its own limit for a mere failure of its subagent
				c.limitedBy.fail(c.refusal)
			}
			return true
		case parked:
			b.parked = true
		}
	}
	for ; b.next < b.end; b.next++ {
		if c := &m.calls[b.next]; c.result == nil && c.pending == "" {
			if !m.hasRoom(c) {
				break
			}
			m.launch(c)
			return true
		}
	}
	for _, c := range b.running {
		if c.child != nil && m.stepChild(c) {
			return true
		}
	}
	if len(b.running) > 0 {
		return false
	}
	return !b.parked || m.lookAhead()
}

func (m *machine) nextBatch() {
	b := &m.batch
	parallel := func(c *call) bool {
		t := m.tools.find(c.Name)
		return t != nil && t.Parallel
	}
	if b.end++; b.end < len(m.calls) && parallel(&m.calls[b.end-1]) {
		for b.end < len(m.calls) && parallel(&m.calls[b.end]) {
			b.end++
		}
	}
}

// lookAhead takes the later calls through the gates without running them, so that one pause shows all that a
// person must decide. Then the machine is parked.
func (m *machine) lookAhead() bool {
	for b := &m.batch; b.gated < len(m.calls); b.gated++ {
		c := &m.calls[b.gated]
		if c.effect == Deny && m.plan.ReportToolErrors {
			continue // its turn has not come, and by then the rules may be others
		}
		passage := m.gate(c)
		if passage == moved {
			return true
		}
		if passage == refused {
			break
		}
	}
	m.parked = true
	return true
}

func (m *machine) hasRoom(c *call) bool {
	if len(m.batch.running) >= m.plan.MaxParallelTools {
		return false
	}
	if c.tool.MaxConcurrent <= 0 {
		return true
	}
	same := 0
	for _, other := range m.batch.running {
		if other.tool == c.tool {
			same++
		}
	}
	return same < c.tool.MaxConcurrent
}

// launch announces a call that has passed the gates, and at the next move starts it.
func (m *machine) launch(c *call) {
	if c.child == nil && !c.announced && m.wants(eventToolCall) {
		c.announced = true
		m.emit(eventToolCall, callData(c).JSON())
		return
	}
	m.batch.next++
	m.batch.running = append(m.batch.running, c)
	if c.child == nil {
		intent := journal.Record{Kind: journal.Intent, Step: c.step, Call: c.number, Name: c.Name, Arguments: c.Arguments}
		if m.e.log != nil {
			intent.Key = string(m.appendKey(nil, c))
		}
		m.record(&intent)
		if m.e.streams&streamTasks != 0 {
			m.part(wire.StreamTasks, "tool.started", callData(c).String("id", c.ID).JSON())
		}
	}
	if c.tool.child != nil {
		m.launchChild(c)
		return
	}
	m.out++
	t := m.e.issue(TaskTool, m, c.tool.Invoker)
	t.call = c
	if m.e.tracer != nil {
		t.span = m.startToolSpan(c)
	}
}

func (m *machine) timeoutOf(c *call) time.Duration {
	return cmp.Or(Milliseconds(c.tool.TimeoutMs), m.plan.ToolTimeout)
}

func (m *machine) toolAnswered(t *Task, a *Answer) {
	c, result, err := t.call, a.Result, a.Err
	if err == nil {
		result.Content, result.Blocks = cmp.Or(result.Content, "null"), media.Relabel(result.Blocks)
		if err = m.plan.JSON.Check(string(result.Content)); fault.Code(err) == fault.JSONInvalid {
			// The tool has acted, so one broken character, as in a file's name, must not lose its result.
			result.Content = wire.JSON(jsontext.ToValidUnicode(string(result.Content)))
			err = m.plan.JSON.Check(string(result.Content))
		}
		if err != nil {
			err = fault.Wrap(err, fault.Tool, "its result")
		}
	}
	var failure *fault.Error
	if err != nil {
		failure = within(err, fault.Tool, "tool %q", c.Name)
	}
	entry := m.finishCall(c, result, failure, t.ID)
	if t.span != nil {
		m.endToolSpan(t.span, entry, failure)
	}
}

// finishCall records how a call that ran came out.
func (m *machine) finishCall(c *call, result ToolResult, failure *fault.Error, task uint64) *wire.Entry {
	var fatal *fault.Error
	if failure != nil {
		// The message may hold a password, and every later run would show the model this history.
		result = ErrorResult(cmp.Or(failure.ForModel, "the call failed with "+failure.Code+", and may have had effects"))
		if m.plan.ReportToolErrors && m.failure == nil {
			c.reported = failure.Error()
			m.warn(c.reported)
		} else {
			m.failBy(task, failure)
			fatal = m.failure
		}
	}
	entry := result.entry(c.ID)
	m.land(c, entry, fatal)
	return entry
}

// land gives a call that was launched its result.
func (m *machine) land(c *call, result *wire.Entry, fatal *fault.Error) {
	m.leave(c)
	if m.e.streams&streamTasks != 0 {
		m.part(wire.StreamTasks, "tool.finished", resultData(c, result))
	}
	m.conclusion(c, result, fatal)
}

func (m *machine) leave(c *call) {
	if c.timer != nil {
		c.timer.Stop()
	}
	if i := slices.Index(m.batch.running, c); i >= 0 {
		m.batch.running = slices.Delete(m.batch.running, i, i+1)
	}
}

// conclusion records a call's result. With fatal, it ends the run.
func (m *machine) conclusion(c *call, result *wire.Entry, fatal *fault.Error) {
	if c.edits > 0 {
		result.EditedArguments = c.Arguments
	}
	m.record(&journal.Record{Kind: journal.Result, Step: c.step, Call: c.number, Name: c.Name, Message: result, Error: fatal, Text: c.reported})
	if m.wants(eventToolResult) {
		m.emit(eventToolResult, resultData(c, result))
	}
	if m.unsettled == 0 {
		m.showState()
	}
}

func resultData(c *call, result *wire.Entry) wire.JSON {
	return wire.Open(nil).String("id", c.ID).String("name", c.Name).Raw("result", wire.JSON(result.Content)).
		Bool("isError", result.IsError).JSON()
}

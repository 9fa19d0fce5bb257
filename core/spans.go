package core

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// startSpan opens a span under the nearest one that is open, or gives nil when tracing is off.
func (m *machine) startSpan(info *SpanInfo) Span {
	tracer := m.e.tracer
	if tracer == nil {
		return nil
	}
	parent := m.e.options.Traceparent
	for a := m; a != nil; a = a.parent {
		if a.span != nil {
			parent = a.span.Traceparent()
			break
		}
	}
	started := *info // a copy, so that info need not live on the heap when tracing is off
	started.RunID, started.Session = m.id, m.session
	return tracer.Start(parent, &started)
}

func (m *machine) startToolSpan(c *call) Span {
	info := SpanInfo{Kind: SpanTool, Name: c.Name, CallID: c.ID}
	if m.e.tracer.Content() {
		info.Arguments = wire.JSON(m.lens.json(string(c.Arguments)))
	}
	return m.startSpan(&info)
}

func (m *machine) endToolSpan(span Span, result *wire.Entry, err *fault.Error) {
	if err == nil && result.IsError {
		err = fault.New(fault.Tool, "the tool reported an error")
	}
	outcome := SpanOutcome{Err: m.hidden(err)}
	if m.e.tracer.Content() {
		outcome.Output = &m.lens.see(result).Message
	}
	span.End(&outcome)
}

func (m *machine) endModelSpan(t *Task, response *wire.Response, err *fault.Error) {
	if t.span == nil {
		return
	}
	outcome := SpanOutcome{Err: m.hidden(err), Usage: response.Usage, FinishReason: response.FinishReason}
	if err == nil && m.e.tracer.Content() {
		output := m.lens.redact(response.Message)
		outcome.Output = &output
	}
	t.span.End(&outcome)
}

// hidden redacts an error's message for a trace.
func (m *machine) hidden(err *fault.Error) *fault.Error {
	if err == nil {
		return nil
	}
	return &fault.Error{Code: err.Code, Message: m.lens.text(err.Message)}
}

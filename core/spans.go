package core

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// startSpan opens a span under the nearest one that is open, or gives nil when tracing is off.
func (m *machine) startSpan(info *SpanInfo) Span {
	if m.e.tracer == nil {
		return nil
	}
	if m.parent == nil && info.Kind == SpanRun { // the first use of the tracer
		m.e.tracer = guardTracer(m, m.e.tracer)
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
	if started.Provider == "" && len(m.models) > 0 {
		started.Provider, _ = describe(m.models[0])
	}
	return m.e.tracer.Start(parent, &started)
}

func (m *machine) startToolSpan(c *call) Span {
	info := SpanInfo{Kind: SpanTool, Name: c.Name, CallID: c.ID}
	if m.e.tracer.Content() {
		info.Arguments = wire.JSON(m.view.JSON(string(c.Arguments)))
	}
	return m.startSpan(&info)
}

func (m *machine) endToolSpan(span Span, result *wire.Entry, err *fault.Error) {
	if err == nil && result.IsError {
		err = fault.New(fault.Tool, "the tool reported an error")
	}
	outcome := SpanOutcome{Err: m.hidden(err)}
	if m.e.tracer.Content() {
		outcome.Output = &m.view.Entry(result).Message
	}
	span.End(&outcome)
}

func (m *machine) endModelSpan(t *Task, response *wire.Response, err *fault.Error) {
	if t.span == nil {
		return
	}
	outcome := SpanOutcome{Err: m.hidden(err), Usage: response.Usage, FinishReason: response.FinishReason}
	if err == nil && m.e.tracer.Content() {
		output := m.view.Redact(response.Message)
		outcome.Output = &output
	}
	t.span.End(&outcome)
}

// hidden redacts an error's message for a trace.
func (m *machine) hidden(err *fault.Error) *fault.Error {
	if err == nil {
		return nil
	}
	return &fault.Error{Code: err.Code, Message: m.view.Text(err.Message)}
}

// guardedTracer turns the panics of a tracer and its spans into warnings: an observer must not end the run.
type guardedTracer struct {
	root    *machine
	tracer  Tracer
	content bool
	failure error // the last panic
}

func guardTracer(root *machine, tracer Tracer) *guardedTracer {
	g := &guardedTracer{root: root, tracer: tracer}
	g.try(func() { g.content = tracer.Content() })
	return g
}

func (g *guardedTracer) try(work func()) {
	if err := fault.Guard(work); err != nil {
		g.failure = err
	}
}

func (g *guardedTracer) Content() bool { return g.content }

func (g *guardedTracer) Start(traceparent string, info *SpanInfo) Span {
	s := &guardedSpan{guard: g, traceparent: traceparent}
	g.try(func() {
		s.span = g.tracer.Start(traceparent, info)
		s.traceparent = s.span.Traceparent()
	})
	return s
}

type guardedSpan struct {
	guard       *guardedTracer
	span        Span // nil if it could not be started
	traceparent string
}

func (s *guardedSpan) Traceparent() string { return s.traceparent }

// End also reports a panic so far: a span ends between the run's first event and its last.
func (s *guardedSpan) End(outcome *SpanOutcome) {
	g := s.guard
	if s.span != nil {
		g.try(func() { s.span.End(outcome) })
	}
	if g.failure != nil {
		g.root.warn("the tracer failed: " + g.failure.Error())
		g.failure = nil
	}
}

package runner

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/internal/machine"
	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/internal/prompt"
	"github.com/libpraxo/libpraxo/core/wire"
)

// tracer keeps the panic of a tracer or of its spans for a warning: an observer must not end the run.
type tracer struct {
	content bool
	failure error
}

func (t *tracer) try(work func()) { t.failure = cmp.Or(fault.Guard(work), t.failure) }

type span struct {
	port.Span   // nil if it could not be started
	traceparent string
	restored    []wire.Hidden // what a tool was given for markers
}

// startSpan opens a span under the nearest one that is open.
func (r *Run) startSpan(scope *machine.Scope, info port.SpanInfo) *span {
	s := &span{traceparent: r.options.Traceparent}
	for above := scope; above != nil; above = above.Parent {
		if open := r.scopes[above]; open != nil && open.span != nil {
			s.traceparent = open.span.traceparent
			break
		}
	}
	info.RunID, info.Session, info.Provider = scope.RunID, scope.Session, cmp.Or(info.Provider, scope.Agent.Models[0].Provider)
	r.tracer.try(func() {
		s.Span = r.plan.Tracer.Start(s.traceparent, &info)
		s.traceparent = s.Traceparent()
	})
	return s
}

func outputType(format *wire.ResponseFormat) string {
	if format == nil {
		return ""
	}
	return "json"
}

func (r *Run) endSpan(s *span, scope *machine.Scope, outcome port.SpanOutcome) {
	if err := outcome.Err; err != nil {
		outcome.Err = &fault.Error{Code: err.Code, Message: scope.View.Text(prompt.Hide(err.Message, s.restored))}
	}
	if s.Span != nil {
		r.tracer.try(func() { s.End(&outcome) })
	}
}

func (r *Run) startTaskSpan(t *Task) {
	var info port.SpanInfo
	var restored []wire.Hidden
	switch {
	case !r.config.Traced:
		return
	case t.Kind == machine.CallModel:
		model := t.effect.Data.(*machine.ModelCall).Model
		info = port.SpanInfo{Kind: port.SpanModel, Provider: model.Provider, Name: model.Name, Output: outputType(t.Request.ResponseFormat)}
		if r.tracer.content {
			info.Messages = t.Request.Messages
		}
	case t.Kind == machine.CallTool:
		if info = (port.SpanInfo{Kind: port.SpanTool, Name: t.call.Name, CallID: t.call.ID}); r.tracer.content {
			restored = t.effect.Scope.Restored(t.effect.Call)
			info.Arguments = wire.JSON(t.effect.Scope.View.JSON(prompt.Hide(string(t.call.Arguments), restored)))
		}
	default:
		return
	}
	t.span = r.startSpan(t.effect.Scope, info)
	t.span.restored = restored
}

func (r *Run) endToolSpan(t *Task, result port.ToolResult, err *fault.Error) {
	if t.span == nil {
		return
	}
	outcome := port.SpanOutcome{Err: err}
	if err == nil && result.IsError {
		outcome.Err = fault.New(fault.Tool, "the tool reported an error")
	}
	if r.tracer.content && !t.effect.Scope.HooksResults { // the span ends before a hook could stop it
		message := port.ResultMessage(t.call.ID, result)
		message.Hidden = t.span.restored
		outcome.Output = &t.effect.Scope.View.Entry(message).Message
	}
	r.endSpan(t.span, t.effect.Scope, outcome)
}

func (r *Run) endModelSpan(t *Task, turn *machine.Turn, err *fault.Error) {
	if t.span == nil {
		return
	}
	outcome := port.SpanOutcome{Err: err, Usage: turn.Usage, FinishReason: turn.FinishReason}
	if err == nil && r.tracer.content && (!t.effect.Scope.Withholds || len(turn.Message.ToolCalls) > 0) {
		outcome.Output = new(t.effect.Scope.View.Redact(turn.Message.Message))
	}
	r.endSpan(t.span, t.effect.Scope, outcome)
}

package port

import (
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Tracer observes runs, model calls and tool calls. Its methods and those of its spans are called
// under the run's lock, so they must not wait.
type Tracer interface {
	// Start opens a span under a W3C traceparent; an empty or malformed one starts a new trace.
	Start(traceparent string, info *SpanInfo) Span
	// Content reports whether spans carry messages, arguments and results. If not, those fields stay empty.
	Content() bool
}

// Span is one open span.
type Span interface {
	Traceparent() string
	End(outcome *SpanOutcome)
}

// SpanKind says what a span covers.
type SpanKind int

// The kinds of span.
const (
	SpanRun SpanKind = iota
	SpanModel
	SpanTool
)

// SpanInfo is what is known when a span starts.
type SpanInfo struct {
	Kind     SpanKind
	Name     string // of the agent, the model or the tool
	Provider string // of the model that is called, or else of the run's first
	RunID    string
	Session  wire.SessionRef
	CallID   string // SpanTool
	Output   string // "json" if a run or a model call asks for structured output

	Messages  []*wire.Entry // content: the request as the model sees it (SpanModel)
	Arguments wire.JSON     // content, redacted as for a model (SpanTool)
}

// SpanOutcome is what is known when a span ends. The message of Err may quote content.
type SpanOutcome struct {
	Err          *fault.Error
	Usage        wire.Usage
	FinishReason string

	Output *wire.Message // content, redacted as for a model: the model's turn or the tool's message
}

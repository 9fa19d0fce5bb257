package otel

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const estimatedKey = "praxo.usage.estimated"

type span struct {
	tracer  *Tracer
	inner   trace.Span
	kind    core.SpanKind
	labels  []attribute.KeyValue // the attributes with few values, which metrics carry too
	started time.Time
}

// Start opens a span under a W3C traceparent; an empty or malformed one starts a new trace.
func (t *Tracer) Start(traceparent string, info *core.SpanInfo) core.Span {
	operation, nameKey, kind := "invoke_agent", "gen_ai.agent.name", trace.SpanKindInternal
	switch info.Kind {
	case core.SpanModel:
		operation, nameKey, kind = "chat", "gen_ai.request.model", trace.SpanKindClient
	case core.SpanTool:
		operation, nameKey = "execute_tool", "gen_ai.tool.name"
	}
	s := &span{tracer: t, kind: info.Kind, started: time.Now(), labels: present(
		text("gen_ai.operation.name", operation), text(nameKey, info.Name), text("gen_ai.provider.name", providerName(info.Provider)))}

	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": traceparent})
	_, s.inner = t.spans.Start(parent, strings.TrimSpace(operation+" "+clip(info.Name, maxNameBytes)),
		trace.WithSpanKind(kind), trace.WithTimestamp(s.started), trace.WithAttributes(s.labels...),
		trace.WithAttributes(present(
			text("gen_ai.conversation.id", info.Session.ID), text("gen_ai.tool.call.id", info.CallID), text("gen_ai.output.type", info.Output),
			text("praxo.run.id", info.RunID), text("praxo.tenant.id", info.Session.TenantID))...))
	if s.wantsContent() {
		s.inner.SetAttributes(inputContent(info)...)
	}
	return s
}

// text makes an attribute of a name or an id.
func text(key, value string) attribute.KeyValue {
	return attribute.String(clip(key, maxNameBytes), clip(value, maxNameBytes))
}

// present drops the attributes whose text is empty.
func present(attributes ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(attributes, func(a attribute.KeyValue) bool { return a.Value.AsString() == "" })
}

// providerName gives the conventions' name for one of our providers.
func providerName(provider string) string {
	switch provider {
	case "openai-responses":
		return "openai"
	case "gemini":
		return "gcp.gemini"
	}
	return provider
}

func (s *span) wantsContent() bool { return s.tracer.content && s.inner.IsRecording() }

func (s *span) Traceparent() string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), s.inner), carrier)
	return carrier["traceparent"]
}

func (s *span) End(outcome *core.SpanOutcome) {
	took, labels, usage := time.Since(s.started), s.labels, outcome.Usage
	switch err := outcome.Err; {
	case err == nil:
	case err.Code == fault.Paused: // waiting for a person is no failure
		s.inner.SetAttributes(attribute.Bool("praxo.run.paused", true))
	default:
		failure, description := text("error.type", err.Code), ""
		if s.tracer.content {
			description = clip(err.Message, maxTextBytes)
		}
		labels = append(labels, failure)
		s.inner.SetAttributes(failure)
		s.inner.SetStatus(codes.Error, description)
	}
	reported := usage != wire.Usage{}
	if reported {
		s.inner.SetAttributes(attribute.Int64("gen_ai.usage.input_tokens", usage.InputTokens), attribute.Int64("gen_ai.usage.output_tokens", usage.OutputTokens))
	}
	s.inner.SetAttributes(usageDetails(usage)...)
	if outcome.FinishReason != "" {
		s.inner.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{clip(outcome.FinishReason, maxNameBytes)}))
	}
	if s.wantsContent() && outcome.Output != nil {
		s.inner.SetAttributes(outputContent(s.kind, outcome))
	}
	s.inner.End(trace.WithTimestamp(s.started.Add(took)))

	if m := s.tracer.metrics; m != nil {
		m.duration.Record(context.Background(), took.Seconds(), metric.WithAttributes(labels...))
		if reported && s.kind == core.SpanModel { // a run's usage is the sum of these
			m.recordTokens(s.labels, usage)
		}
	}
}

// usageDetails gives the parts of the input and output counts that are not zero, the cost, and whether they are an estimate.
func usageDetails(usage wire.Usage) []attribute.KeyValue {
	details := slices.DeleteFunc([]attribute.KeyValue{
		attribute.Int64("gen_ai.usage.cache_read.input_tokens", usage.CachedTokens),
		attribute.Int64("gen_ai.usage.cache_creation.input_tokens", usage.CacheWriteTokens),
		attribute.Int64("gen_ai.usage.reasoning.output_tokens", usage.ReasoningTokens),
	}, func(a attribute.KeyValue) bool { return a.Value.AsInt64() == 0 })
	if usage.Cost != "" {
		cost, _ := usage.Cost.Rat().Float64()
		details = append(details, attribute.Float64("praxo.usage.cost", cost))
	}
	if usage.Estimated {
		details = append(details, attribute.Bool(estimatedKey, true))
	}
	return details
}

// randomIDs draws trace and span ids from the system. The SDK's own generator uses math/rand, which has
// the same seed in all the workers that a server forks before they load the library.
type randomIDs struct{}

func (g randomIDs) NewIDs(ctx context.Context) (id trace.TraceID, _ trace.SpanID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id, g.NewSpanID(ctx, id)
}

func (randomIDs) NewSpanID(context.Context, trace.TraceID) (id trace.SpanID) {
	_, _ = rand.Read(id[:]) // it never fails
	return id
}

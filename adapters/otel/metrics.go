package otel

import (
	"context"
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/metric"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/exemplar"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	metricInterval = time.Minute
	maxSeries      = 2000 // for each metric; further ones are summed into one
)

type metrics struct {
	provider *sdkmetric.MeterProvider
	tokens   metric.Int64Histogram
	details  metric.Int64Histogram
	duration metric.Float64Histogram
}

func newMetrics(config Config, env map[string]string, client *http.Client, service *resource.Resource) (*metrics, error) {
	to, err := config.destination("metrics", env)
	if err != nil {
		return nil, err
	}
	exporter, err := otlpmetrichttp.New(context.Background(),
		otlpmetrichttp.WithEndpointURL(to.url), otlpmetrichttp.WithHeaders(to.headers), otlpmetrichttp.WithHTTPClient(client),
		otlpmetrichttp.WithCompression(otlpmetrichttp.NoCompression), otlpmetrichttp.WithTLSClientConfig(nil),
		otlpmetrichttp.WithAggregationSelector(sdkmetric.DefaultAggregationSelector),
		otlpmetrichttp.WithTemporalitySelector(sdkmetric.DefaultTemporalitySelector))
	if err != nil {
		return nil, fault.Wrap(err, fault.InvalidOptions, "telemetry")
	}
	m := &metrics{provider: sdkmetric.NewMeterProvider(
		sdkmetric.WithResource(service), sdkmetric.WithCardinalityLimit(maxSeries), sdkmetric.WithExemplarFilter(exemplar.AlwaysOffFilter),
		sdkmetric.WithReader(sdkmetric.NewPeriodicReader(guardedMetrics{exporter},
			sdkmetric.WithInterval(metricInterval), sdkmetric.WithTimeout(exportTimeout))))}
	meter := m.provider.Meter(scopeName, metric.WithInstrumentationVersion(wire.Version), metric.WithSchemaURL(schemaURL))
	// These fail only for a malformed name or unsorted bounds.
	m.tokens, _ = meter.Int64Histogram("gen_ai.client.token.usage",
		metric.WithUnit("{token}"), metric.WithDescription("Tokens of one model call"), buckets(1, 4))
	m.details, _ = meter.Int64Histogram("praxo.token.details",
		metric.WithUnit("{token}"), metric.WithDescription("Cached and reasoning tokens among those of one model call"), buckets(1, 4))
	m.duration, _ = meter.Float64Histogram("gen_ai.client.operation.duration",
		metric.WithUnit("s"), metric.WithDescription("Duration of a run, a model call or a tool call"), buckets(0.01, 2))
	return m, nil
}

// buckets gives the 14 bounds that the conventions advise, which form a geometric series.
func buckets(first, factor float64) metric.HistogramOption {
	bounds := []float64{first}
	for i := range 13 {
		bounds = append(bounds, bounds[i]*factor)
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

// recordTokens gives the parts of a usage their own metric, since a sum over token.usage would count them twice.
func (m *metrics) recordTokens(labels []attribute.KeyValue, usage wire.Usage) {
	if usage.Estimated {
		labels = append(slices.Clip(labels), attribute.Bool(estimatedKey, true))
	}
	record := func(into metric.Int64Histogram, kind string, count int64) {
		into.Record(context.Background(), count, metric.WithAttributes(append(slices.Clip(labels), text("gen_ai.token.type", kind))...))
	}
	record(m.tokens, "input", usage.InputTokens)
	record(m.tokens, "output", usage.OutputTokens)
	for kind, count := range map[string]int64{"cache_read": usage.CachedTokens, "cache_creation": usage.CacheWriteTokens, "reasoning": usage.ReasoningTokens} {
		if count != 0 {
			record(m.details, kind, count)
		}
	}
}

// guardedMetrics keeps a panic on the SDK's goroutine from the host, and sends no empty request.
type guardedMetrics struct{ sdkmetric.Exporter }

func (g guardedMetrics) Export(ctx context.Context, data *metricdata.ResourceMetrics) (err error) {
	defer fault.Recover(&err)
	if len(data.ScopeMetrics) == 0 {
		return nil
	}
	return g.Exporter.Export(ctx, data)
}

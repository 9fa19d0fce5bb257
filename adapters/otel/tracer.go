// Package otel exports spans and metrics over OTLP/HTTP, by version 1.41 of OpenTelemetry's
// conventions for generative AI.
package otel

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/uuid"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/libpraxo/libpraxo/adapters/otel/internal/hush"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	scopeName = "libpraxo"
	schemaURL = "https://opentelemetry.io/schemas/1.41.0"

	exportTimeout = 10 * time.Second
	closeWait     = 2 * time.Second

	// Spans that wait for export; more are dropped. Those with content are larger, so fewer wait and
	// fewer travel together.
	queuedSpans, batchedSpans               = 16384, 512
	queuedContentSpans, batchedContentSpans = 2048, 16
)

func init() { hush.End() }

// silenceSDK stops the SDK from printing. It has no such setting but these two, for the whole Go runtime.
var silenceSDK = sync.OnceFunc(func() {
	otel.SetLogger(logr.Discard())
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {}))
})

// Tracer is a core.Tracer with providers of its own.
type Tracer struct {
	content     bool
	transport   *http.Transport
	provider    *sdktrace.TracerProvider // nil if spans are off
	spans       trace.Tracer
	metrics     *metrics // nil if off
	closing     sync.Once
	stopExports context.CancelFunc
}

// New makes a tracer. It connects only when there is something to send. env holds the OTEL_* variables
// that fill in what the configuration leaves out.
func New(config Config, env map[string]string) (*Tracer, error) {
	silenceSDK()
	t := &Tracer{
		spans:     noop.Tracer{}, // it passes the host's trace on
		transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
	}
	client := &http.Client{
		Transport:     t.transport,
		Timeout:       exportTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	service := describeService(config, env)
	var err error
	if exports("TRACES", env) {
		err = t.exportSpans(config, env, client, service)
	}
	if err == nil && config.exportsMetrics(env) {
		t.metrics, err = newMetrics(config, env, client, service)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tracer) exportSpans(config Config, env map[string]string, client *http.Client, service *resource.Resource) error {
	traces, err := config.destination("traces", env)
	if err != nil {
		return err
	}
	exporter, err := otlptrace.New(context.Background(), uploader{client, traces})
	if err != nil {
		return fault.Wrap(err, fault.InvalidOptions, "telemetry")
	}
	t.content = config.Content
	queued, batched := queuedSpans, batchedSpans
	if config.Content {
		queued, batched = queuedContentSpans, batchedContentSpans
	}
	guarded := guardedSpans{SpanExporter: exporter}
	guarded.open, t.stopExports = context.WithCancel(context.Background())
	// The SDK reads the process's environment too. Every setting that matters is given, to overrule it.
	t.provider = sdktrace.NewTracerProvider(
		sdktrace.WithResource(service),
		sdktrace.WithIDGenerator(randomIDs{}),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.AlwaysSample())),
		sdktrace.WithRawSpanLimits(sdktrace.SpanLimits{AttributeValueLengthLimit: -1, AttributeCountLimit: -1}),
		sdktrace.WithBatcher(guarded, sdktrace.WithMaxQueueSize(queued), sdktrace.WithMaxExportBatchSize(batched),
			sdktrace.WithBatchTimeout(time.Second), sdktrace.WithExportTimeout(exportTimeout)))
	t.spans = t.provider.Tracer(scopeName, trace.WithInstrumentationVersion(wire.Version), trace.WithSchemaURL(schemaURL))
	return nil
}

func describeService(config Config, env map[string]string) *resource.Resource {
	given := pairs(env["OTEL_RESOURCE_ATTRIBUTES"])
	given["service.name"] = cmp.Or(config.ServiceName, env["OTEL_SERVICE_NAME"], given["service.name"], "praxo")
	// Without an id of their own, the cumulative metrics of two tracers would pass for one series.
	given["service.instance.id"] = cmp.Or(given["service.instance.id"], uuid.NewString())
	var attributes []attribute.KeyValue
	for key, value := range given {
		attributes = append(attributes, text(key, value))
	}
	return resource.NewSchemaless(attributes...)
}

// guardedSpans keeps a panic on the SDK's goroutine from the host, and ends that goroutine's work at
// Close: the SDK would go on retrying its whole queue.
type guardedSpans struct {
	sdktrace.SpanExporter
	open context.Context
}

func (g guardedSpans) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) (err error) {
	defer fault.Recover(&err)
	if err := g.open.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(g.open, cancel)()
	return g.SpanExporter.ExportSpans(ctx, spans)
}

// Content reports whether spans carry messages, arguments and results.
func (t *Tracer) Content() bool { return t.content }

// Close sends what is waiting, for two seconds at most. What the collector has not taken by then is dropped.
func (t *Tracer) Close() {
	t.closing.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), closeWait)
		defer cancel()
		// A collector that is down is no failure of the agent's, so the errors go nowhere.
		var flushed sync.WaitGroup
		if t.metrics != nil {
			flushed.Add(1)
			fault.Go(func() {
				defer flushed.Done()
				_ = t.metrics.provider.Shutdown(ctx)
			}, nil)
		}
		if t.provider != nil {
			_ = t.provider.Shutdown(ctx)
			t.stopExports()
		}
		flushed.Wait()
		t.transport.CloseIdleConnections()
	})
}

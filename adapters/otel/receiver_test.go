package otel_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"reflect"
	"sync"
	"testing"

	metricsdata "go.opentelemetry.io/proto/slim/otlp/collector/metrics/v1"
	tracesdata "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	metrics "go.opentelemetry.io/proto/slim/otlp/metrics/v1"
	traces "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/libpraxo/libpraxo/adapters/otel"
)

// receiver is a collector on loopback. Read it once the tracer is closed.
type receiver struct {
	*httptest.Server
	mu       sync.Mutex
	raw      string
	headers  map[string]http.Header // by path
	resource map[string]any
	spans    map[string]*traces.Span // by name
	metrics  map[string]*metrics.Metric
}

func receive(t *testing.T) *receiver {
	r := &receiver{headers: map[string]http.Header{}, spans: map[string]*traces.Span{}, metrics: map[string]*metrics.Metric{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.raw += string(body)
		r.headers[request.URL.Path] = request.Header
		var spans tracesdata.ExportTraceServiceRequest
		var measures metricsdata.ExportMetricsServiceRequest
		if err == nil && path.Base(request.URL.Path) == "metrics" {
			err = proto.Unmarshal(body, &measures)
		} else if err == nil {
			err = proto.Unmarshal(body, &spans)
		}
		if err != nil {
			t.Error(err)
		}
		for _, group := range spans.ResourceSpans {
			r.resource = decode(group.Resource.Attributes)
			for _, span := range group.ScopeSpans[0].Spans {
				r.spans[span.Name] = span
			}
		}
		for _, group := range measures.ResourceMetrics {
			for _, metric := range group.ScopeMetrics[0].Metrics {
				r.metrics[metric.Name] = metric
			}
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) attributes(span string) map[string]any {
	return decode(r.spans[span].GetAttributes())
}

func decode(attributes []*common.KeyValue) map[string]any {
	decoded := map[string]any{}
	for _, a := range attributes {
		switch value := a.Value.Value.(type) {
		case *common.AnyValue_IntValue:
			decoded[a.Key] = int(value.IntValue)
		case *common.AnyValue_BoolValue:
			decoded[a.Key] = value.BoolValue
		case *common.AnyValue_ArrayValue:
			decoded[a.Key] = []string{value.ArrayValue.Values[0].GetStringValue()}
		default:
			decoded[a.Key] = a.Value.GetStringValue()
		}
	}
	return decoded
}

func open(t testing.TB, config otel.Config, env map[string]string) *otel.Tracer {
	t.Helper()
	tracer, err := otel.New(config, env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tracer.Close)
	return tracer
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

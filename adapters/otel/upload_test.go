package otel_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/otel"
)

func TestSpansAreSentAgainOnlyAfterAPassingFailure(t *testing.T) {
	const hangUp = 0
	for name, c := range map[string]struct {
		status     int
		retryAfter string
		requests   int
	}{
		"taken":           {http.StatusAccepted, "", 1},
		"refused":         {http.StatusBadRequest, "", 1},
		"broken":          {http.StatusInternalServerError, "", 1},
		"unavailable":     {http.StatusServiceUnavailable, "", 2},
		"disconnected":    {hangUp, "", 2},
		"an odd wait":     {http.StatusTooManyRequests, "soon", 2},
		"too long a wait": {http.StatusTooManyRequests, "3600", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := receive(t)
			var requests atomic.Int32
			collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				switch {
				case requests.Add(1) > 1:
					r.Config.Handler.ServeHTTP(w, request)
				case c.status == hangUp:
					panic(http.ErrAbortHandler)
				default:
					w.Header().Set("Retry-After", c.retryAfter)
					w.WriteHeader(c.status)
				}
			}))
			tracer := open(t, otel.Config{Endpoint: collector.URL, Metrics: new(false)}, nil)
			play(tracer, "")
			tracer.Close()
			collector.Close()
			equal(t, int(requests.Load()), c.requests)
			if c.requests > 1 {
				equal(t, r.attributes("chat m")["gen_ai.request.model"], "m")
				equal(t, r.headers["/v1/traces"].Get("Content-Type"), "application/x-protobuf")
			}
		})
	}
}

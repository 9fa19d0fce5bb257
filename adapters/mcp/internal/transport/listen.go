package transport

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/libpraxo/libpraxo/core/fault"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// listen gives the SDK one endless stream of an older server's notifications, and reopens the real one behind it.
// SDK fault: it waits for that stream without a bound, and fails the calls in progress once it has closed a few times.
func (t *roundTripper) listen(request *http.Request) *http.Response {
	reader, writer := io.Pipe()
	context.AfterFunc(t.life, func() { _ = writer.Close() })
	answered := make(chan struct{})
	noteAnswer := sync.OnceFunc(func() { close(answered) })
	offered := false // until then, a refusal only means that the server has no such stream
	fault.Go(func() {
		repeat(t.life, func() bool {
			response, err := t.send(request)
			t.OnChange() // a change before now was not announced
			noteAnswer()
			if err != nil {
				return true
			}
			defer func() { _ = response.Body.Close() }()
			if offered && t.sessionGone(request, response) {
				t.OnBroken()
			}
			if response.StatusCode != http.StatusOK || mediaType(response) != eventStream {
				return response.StatusCode >= 500 || response.StatusCode == http.StatusConflict
			}
			offered = true
			_, _ = io.Copy(writer, newEvents(response.Body, t.Limits.MaxBytes(), strings.TrimSpace)) // however it ends, it is opened again
			return true
		})
	}, t.OnPanic)
	awaitAll(answered)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: reader}
}

// keepSubscribed asks a newer server for its list changes again whenever the subscription ends.
// SDK fault: it asks only once.
func keepSubscribed(life context.Context) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method != "subscriptions/listen" {
				return next(ctx, method, request)
			}
			repeat(life, func() bool {
				_, _ = next(ctx, method, request) // however it ended, the answer is to ask again
				return true
			})
			return nil, life.Err()
		}
	}
}

// noteSubscription reports a change when a subscription begins, since earlier ones were not announced.
func (d *Dialer) noteSubscription(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method == "notifications/subscriptions/acknowledged" {
			d.OnChange()
		}
		return next(ctx, method, request)
	}
}

// repeat listens until that returns false or life ends, with pauses that grow while listening is brief.
func repeat(life context.Context, listen func() bool) {
	pauses := backoff.NewExponentialBackOff()
	for began := time.Now(); listen(); began = time.Now() {
		if time.Since(began) > pauses.MaxInterval/2 {
			pauses.Reset()
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-life.Done():
			return
		}
	}
}

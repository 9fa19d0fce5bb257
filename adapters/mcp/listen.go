package mcp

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

// listen gives the SDK an endless stream of what an older server says unasked. Left to itself, the SDK waits
// for that stream without a bound, and fails the calls in progress when it has been closed a few times.
func (c *carrier) listen(request *http.Request) *http.Response {
	reader, writer := io.Pipe()
	context.AfterFunc(c.life, func() { _ = writer.Close() })
	answered := make(chan struct{})
	noteAnswer := sync.OnceFunc(func() { close(answered) })
	offered := false // until then, a refusal only means that the server has no such stream
	fault.Go(func() {
		repeat(c.life, func() bool {
			response, err := c.send(request)
			c.session.changes.Add(1) // nobody heard of changes before now
			noteAnswer()
			if err != nil {
				return true
			}
			defer func() { _ = response.Body.Close() }()
			if offered && sessionGone(request, response) {
				c.session.server.retire(c.session)
			}
			if response.StatusCode != http.StatusOK || mediaType(response) != eventStream {
				return response.StatusCode >= 500 || response.StatusCode == http.StatusConflict
			}
			offered = true
			_, _ = io.Copy(writer, newEvents(response.Body, c.limit, strings.TrimSpace)) // however it ends, it is opened again
			return true
		})
	}, c.session.end)
	awaitAll(answered)
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {eventStream}}, Body: reader}
}

// keepSubscribed asks a newer server for its list changes again whenever the subscription ends. The SDK asks once.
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

// noteSubscription doubts the list when a subscription begins, since nobody heard of changes before it.
func (s *session) noteSubscription(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method == "notifications/subscriptions/acknowledged" {
			s.changes.Add(1)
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

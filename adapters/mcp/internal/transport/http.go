package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/lines"
)

// Headers of the protocol's own.
const (
	SessionHeader = "Mcp-Session-Id"
	VersionHeader = "Mcp-Protocol-Version"
	ResumeHeader  = "Last-Event-Id"
)

const (
	eventStream     = "text/event-stream"
	maxRefusalBytes = 64 << 10
	resumeAttempts  = 2
)

// roundTripper lies between the SDK's streamable transport and net/http. It adds a session's headers, bounds what
// is read, and hands results to their exchanges.
type roundTripper struct {
	*Dialer
	life context.Context // of this attempt to connect
}

func (t *roundTripper) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	defer fault.Recover(&err)
	e := exchangeOf(request.Context())
	if request.Method == http.MethodGet && e == nil && request.Header.Get(ResumeHeader) == "" {
		return t.listen(request), nil
	}
	if e == nil {
		e = &exchange{abort: func(error) {}} // it has no method, and so changes no message
	}
	if request.Method == http.MethodPost {
		e.delivered.Store(true)
		e.answered.Store(false)
	}
	response, err := t.send(request)
	if err != nil {
		_, unauthorized := errors.AsType[*oauth.Error](err)
		if failed, ok := errors.AsType[*net.OpError](err); (unauthorized || ok && failed.Op == "dial") && request.Method == http.MethodPost {
			e.delivered.Store(false)
		}
		return nil, err
	}
	if response.StatusCode >= 300 {
		return t.refusal(request, response, e)
	}
	take := func(message string) string { return e.take(message, parseEnvelope(message)) }
	if mediaType(response) == eventStream {
		response.Body = &body{Reader: newEvents(response.Body, t.Limits.MaxBytes(), take), close: response.Body.Close, tooLarge: e.abort}
		return response, nil
	}
	message, err := readBody(response, t.Limits.MaxBytes())
	if err == nil && len(message) > t.Limits.MaxBytes() {
		err = fmt.Errorf("it sent a message %w", lines.TooLong(t.Limits.MaxBytes()))
		e.abort(err)
	}
	if err != nil {
		return nil, err
	}
	for _, one := range unbatch(strings.TrimPrefix(message, byteOrderMark)) {
		if message = one; parseEnvelope(one).response {
			break
		}
	}
	response.Body = io.NopCloser(strings.NewReader(take(message)))
	return response, nil
}

// sendOnce makes a request that ends with the connection, unless it is the DELETE that closes the session.
func (t *roundTripper) sendOnce(request *http.Request, token string) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	var stop func() bool
	if request.Method == http.MethodDelete {
		stop = time.AfterFunc(graceTime, cancel).Stop
	} else {
		stop = context.AfterFunc(t.life, cancel)
	}
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "libpraxo/"+wire.Version)
	for name, values := range t.Header {
		// The protocol needs its own values of these two, and configs copied from curl often have others.
		if name != "Accept" && name != "Content-Type" {
			request.Header[name] = values
		}
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Host = cmp.Or(t.Header.Get("Host"), request.Host)
	response, err := t.HTTP.RoundTrip(request)
	if err != nil {
		stop()
		cancel()
		return nil, err
	}
	stream := response.Body
	response.Body = &body{Reader: stream, close: func() error {
		stop()
		defer cancel()
		return stream.Close()
	}}
	return response, nil
}

// refusal lets the SDK see a JSON-RPC error, on which it may act. Any other becomes an error with the body's
// text, so that no redirect reaches the http.Client, which would follow it.
func (t *roundTripper) refusal(request *http.Request, response *http.Response, e *exchange) (*http.Response, error) {
	status := response.StatusCode
	text, err := readBody(response, maxRefusalBytes)
	if err != nil {
		return nil, err
	}
	switch {
	case status < 400:
		text = "redirects are not followed, so give the final address as url"
	case e.method != "" && t.sessionGone(request, response):
		t.OnBroken()
		// Only a 404 promises that the request was not read.
		if request.Method == http.MethodPost && status == http.StatusNotFound {
			e.delivered.Store(false)
		}
	case status < 500 && status != http.StatusTooManyRequests && parseEnvelope(text).isError():
		response.Body = io.NopCloser(strings.NewReader(e.take(text, parseEnvelope(text))))
		return response, nil
	default:
		e.answered.Store(status < 500)
	}
	if strings.Contains(response.Header.Get("WWW-Authenticate"), "resource_metadata") && t.Header.Get("Authorization") == "" && t.OAuth == nil {
		text = `to log in, give the server "oauth": {} and run praxo login. ` + text
	}
	return nil, fmt.Errorf("HTTP %d %s: %s", status, http.StatusText(status), strings.TrimSpace(text))
}

// sessionGone reports whether the server has forgotten the session. It should say so with 404, but many say 400,
// which others say of one bad request. A ping tells them apart.
func (t *roundTripper) sessionGone(request *http.Request, response *http.Response) bool {
	if status := response.StatusCode; request.Header.Get(SessionHeader) == "" || status != http.StatusBadRequest {
		return request.Header.Get(SessionHeader) != "" && status == http.StatusNotFound
	}
	ctx, cancel := context.WithTimeout(request.Context(), t.ProbeTime)
	defer cancel()
	ping, err := newPost(ctx, t.URL, "ping")
	if err == nil {
		for _, name := range []string{SessionHeader, VersionHeader} {
			ping.Header[name] = request.Header[name]
		}
		response, err = t.send(ping)
	}
	if err != nil {
		return true
	}
	_ = response.Body.Close() // the status says it all
	return response.StatusCode >= 300
}

// newPost makes a request that the SDK does not know of. Its id is a string, and so none of the SDK's.
func newPost(ctx context.Context, address, method string) (*http.Request, error) {
	message := wire.Open(nil).String("jsonrpc", "2.0").String("id", rand.Text()).String("method", method).JSON()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(string(message)))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, "+eventStream)
	}
	return request, err
}

// body is a response's body on its way to a goroutine of the SDK's.
type body struct {
	io.Reader
	close    func() error
	tooLarge func(error) // ends the exchange. SDK fault: it resumes the stream, and gets the same message
}

func (b *body) Read(p []byte) (n int, err error) {
	defer fault.Recover(&err)
	n, err = b.Reader.Read(p)
	if _, ok := errors.AsType[lines.TooLong](err); ok {
		b.tooLarge(fmt.Errorf("it sent a message %w", err))
	}
	return n, err
}

func (b *body) Close() error { return b.close() }

// readBody reads up to one byte more than limit, and closes the body.
func readBody(response *http.Response, limit int) (string, error) {
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(response.Body, int64(limit)+1))
	return text.String(), cmp.Or(err, response.Body.Close())
}

func mediaType(response *http.Response) string {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind
}

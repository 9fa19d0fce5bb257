package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/lines"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpproxy"
)

const (
	sessionHeader = "Mcp-Session-Id"
	resumeHeader  = "Last-Event-Id"
	eventStream   = "text/event-stream"

	maxRefusalBytes = 64 << 10
	resumeAttempts  = 2
)

func newTransport(env environment) *http.Transport {
	either := func(name string) string { return cmp.Or(env[name], env[strings.ToLower(name)]) }
	proxies := httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")}
	proxy := proxies.ProxyFunc()
	return &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 30 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: defaultMaxSessions,
		ForceAttemptHTTP2:   true,
	}
}

// carrier lies between the SDK's streamable transport and net/http. It adds a session's headers, bounds what
// is read, and hands results to their exchanges.
type carrier struct {
	life    context.Context
	session *session
	limit   int
}

func newHTTPTransport(life context.Context, s *session) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint:     s.server.URL,
		HTTPClient:   &http.Client{Transport: &carrier{life: life, session: s, limit: s.server.client.limits.MaxBytes()}},
		MaxRetries:   resumeAttempts,
		MaxEventSize: -1, // the carrier has the bound
	}
}

func (c *carrier) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	defer fault.Recover(&err)
	e := exchangeOf(request.Context())
	if request.Method == http.MethodGet && e == nil && request.Header.Get(resumeHeader) == "" {
		return c.listen(request), nil
	}
	if e == nil {
		e = &exchange{abort: func(error) {}}
	}
	if request.Method == http.MethodPost {
		e.delivered.Store(true)
		e.answered.Store(false)
	}
	response, err := c.send(request)
	if err != nil {
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" && request.Method == http.MethodPost {
			e.delivered.Store(false)
		}
		return nil, err
	}
	if response.StatusCode >= 300 {
		return c.refusal(request, response, e)
	}
	take := func(message string) string {
		if e.method == "" {
			return message
		}
		return e.take(message, openEnvelope(message))
	}
	if mediaType(response) == eventStream {
		response.Body = &body{Reader: newEvents(response.Body, c.limit, take), close: response.Body.Close, tooLarge: e.abort}
		return response, nil
	}
	message, err := readBody(response, c.limit)
	if err != nil {
		return nil, err
	}
	if len(message) > c.limit {
		err = fmt.Errorf("it sent a message %w", lines.TooLong(c.limit))
		e.abort(err)
		return nil, err
	}
	response.Body = io.NopCloser(strings.NewReader(take(message)))
	return response, nil
}

// send makes a request that ends with the link, unless it is the DELETE that says so.
func (c *carrier) send(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	var stop func() bool
	if request.Method == http.MethodDelete {
		stop = time.AfterFunc(graceTime, cancel).Stop
	} else {
		stop = context.AfterFunc(c.life, cancel)
	}
	request = request.Clone(ctx)
	request.Header.Set("User-Agent", "libpraxo/"+wire.Version)
	for name, values := range c.session.header {
		// The protocol needs its own values of these two, and configs copied from curl often have others.
		if name != "Accept" && name != "Content-Type" {
			request.Header[name] = values
		}
	}
	request.Host = cmp.Or(c.session.header.Get("Host"), request.Host)
	response, err := c.session.server.client.transport.RoundTrip(request)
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
// words, so that no redirect reaches the http.Client, which would follow it.
func (c *carrier) refusal(request *http.Request, response *http.Response, e *exchange) (*http.Response, error) {
	status := response.StatusCode
	words, err := readBody(response, maxRefusalBytes)
	if err != nil {
		return nil, err
	}
	switch {
	case status < 400:
		words = "redirects are not followed, so give the final address as url"
	case sessionGone(request, response) && e.method != "":
		c.session.server.retire(c.session)
		// Only a 404 promises that the request was not read.
		if request.Method == http.MethodPost && status == http.StatusNotFound {
			e.delivered.Store(false)
		}
	case status < 500 && status != http.StatusTooManyRequests && openEnvelope(words).isError():
		response.Body = io.NopCloser(strings.NewReader(e.take(words, openEnvelope(words))))
		return response, nil
	default:
		e.answered.Store(status < 500)
	}
	return nil, fmt.Errorf("HTTP %d %s: %s", status, http.StatusText(status), strings.TrimSpace(words))
}

// sessionGone reports whether the server has forgotten the session. It should say so with 404, but many say 400.
func sessionGone(request *http.Request, response *http.Response) bool {
	return request.Header.Get(sessionHeader) != "" &&
		(response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusBadRequest)
}

// body is a response's body on its way to a goroutine of the SDK's.
type body struct {
	io.Reader
	close    func() error
	tooLarge func(error) // told of a message past the limit, which the SDK would ask for again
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

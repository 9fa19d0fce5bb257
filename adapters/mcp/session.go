package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/secret"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const maxMessageBytes = 4096 // of a failure's own text, which a server may have written

// session is one conversation with a server: one process, or one HTTP session with one set of headers.
type session struct {
	server  *server
	header  http.Header
	secrets secret.Scrubber
	stderr  atomic.Pointer[tail] // of the latest process

	life context.Context
	end  context.CancelCauseFunc

	ready      chan struct{} // closed once link or connectErr is set
	link       *link
	connectErr error
	broken     atomic.Bool // later calls need a new session

	listTurn chan struct{} // holds a token while the list is being read
	listing  atomic.Pointer[listing]
	changes  atomic.Int64 // counts the signs that the list may have changed

	// Under the server's lock.
	users    int
	lastUsed time.Time
}

// startSession connects in the background, so that one run's cancellation does not fail others that wait.
func startSession(server *server, runHeader http.Header) *session {
	s := &session{
		server:   server,
		header:   http.Header{},
		secrets:  server.secrets,
		ready:    make(chan struct{}),
		listTurn: make(chan struct{}, 1),
	}
	maps.Copy(s.header, server.header)
	for name, values := range runHeader {
		s.header[name] = values
		s.secrets.AddHeader(values[0])
	}
	s.life, s.end = context.WithCancelCause(server.client.life)
	server.client.sessions.Add(1)
	fault.Go(s.run, s.end)
	return s
}

// run is the session's whole life.
func (s *session) run() {
	defer s.server.client.sessions.Done()
	defer s.server.retire(s)
	if s.link, s.connectErr = s.connect(); s.connectErr != nil {
		s.broken.Store(true)
		close(s.ready)
		return
	}
	defer s.link.close()
	close(s.ready)
	fault.Go(func() {
		_ = s.link.peer.Wait() // the calls in progress report the cause
		s.server.retire(s)
	}, s.end)
	<-s.life.Done()
}

// await waits until the session is connected.
func (s *session) await(ctx context.Context) error {
	select {
	case <-s.ready:
		return s.connectErr
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.life.Done():
		return context.Cause(s.life)
	}
}

// request does work that ends with ctx or with the session.
func (s *session) request(ctx context.Context, work func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	inner, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { cancel(context.Cause(ctx)) })()
	defer context.AfterFunc(s.life, func() { cancel(context.Cause(s.life)) })()
	err := work(inner)
	if err == nil && s.server.URL != "" {
		// The end of an event stream comes just after its answer. Cancelling before it would cost the connection.
		time.AfterFunc(time.Second, func() { cancel(nil) })
		return nil
	}
	defer cancel(nil)
	if err != nil && inner.Err() != nil {
		return context.Cause(inner)
	}
	return err
}

// failure makes the error that the host sees. Its cause is only ever ctx's, because others may hold secrets.
func (s *session) failure(ctx context.Context, err error) error {
	message := s.secrets.Message(describe(err), maxMessageBytes)
	if stderr := s.stderr.Load(); stderr != nil {
		if text := stderr.text(&s.secrets); text != "" {
			message += "; its stderr ends: " + text
		}
	}
	failure := s.server.wrap(errors.New(message), fault.MCP)
	failure.Cause = ctx.Err()
	return failure
}

// describe gives an error's text without the URL, whose path may be a key, and with the server's details.
func describe(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && len(answer.Data) > 0 {
		return fmt.Sprintf("%v: %s", err, answer.Data)
	}
	return err.Error()
}

// within bounds ctx by the setting called key.
func within(ctx context.Context, key string, ms int64) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, core.Milliseconds(ms), fmt.Errorf("no answer within %d ms (%s)", ms, key))
}

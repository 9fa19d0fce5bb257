package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/adapters/mcp/internal/transport"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/child"
	"github.com/libpraxo/libpraxo/internal/secret"
)

const maxMessageBytes = 4096 // of a failure's own text, which a server may have written

// session is one conversation with a server: one process, or one HTTP session with one set of headers.
type session struct {
	server  *server
	header  http.Header
	tokens  *oauth.Client        // nil if there is no oauth key, or the run brings its own token
	secrets secret.Scrubber      // but for the tokens: see scrubber
	stderr  atomic.Pointer[tail] // of the latest process

	life context.Context
	end  context.CancelCauseFunc

	ready      chan struct{} // closed once conn or connectErr is set
	conn       *transport.Conn
	connectErr error
	broken     atomic.Bool // later calls need a new session

	listLock chan struct{} // holds a token while the list is being read
	listing  atomic.Pointer[listing]
	changes  atomic.Int64 // counts the signs that the list may have changed

	turn   chan struct{}             // holds a token during a call that an older server may ask about
	caller atomic.Pointer[interview] // of that call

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
		listLock: make(chan struct{}, 1),
		turn:     make(chan struct{}, 1),
	}
	maps.Copy(s.header, server.header)
	for name, values := range runHeader {
		s.header[name] = values
		s.secrets.AddHeader(values[0])
	}
	if runHeader["Authorization"] == nil {
		s.tokens = server.tokens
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
	if s.conn, s.connectErr = s.connect(); s.connectErr != nil {
		s.broken.Store(true)
		close(s.ready)
		return
	}
	defer s.conn.Close()
	close(s.ready)
	fault.Go(func() {
		_ = s.conn.Wait() // the calls in progress report the cause
		s.server.retire(s)
	}, s.end)
	<-s.life.Done()
}

func (s *session) connect() (*transport.Conn, error) {
	server := s.server
	dialer := &transport.Dialer{
		Command: s.command, URL: server.URL, HTTP: server.client.transport, Header: s.header, OAuth: s.tokens,
		Protocol: server.Protocol, ProbeTime: server.probeTime(), SkipProbe: &server.skipProbe, Limits: server.client.limits,
		Life: s.life, OnChange: func() { s.changes.Add(1) }, OnBroken: func() { server.retire(s) }, OnPanic: s.end,
	}
	switch server.Elicitation {
	case elicitDefaults:
		dialer.Elicit = acceptDefaults
	case elicitAsk:
		dialer.Elicit = s.askUser
	}
	ctx, cancel := within(s.life, "startupTimeoutMs", server.StartupTimeoutMs)
	defer cancel()
	return dialer.Connect(ctx)
}

// command describes a new process of the server's.
func (s *session) command() (*exec.Cmd, error) {
	server, stderr := s.server, &tail{}
	path, err := child.Find(server.Command, server.Cwd, server.environment["PATH"])
	s.stderr.Store(stderr)
	return &exec.Cmd{Path: path, Args: append([]string{path}, server.Args...), Env: server.environment.list(), Dir: server.Cwd, Stderr: stderr}, err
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

// scrubber gives the session's secrets, with the latest tokens.
func (s *session) scrubber() *secret.Scrubber {
	if s.tokens == nil {
		return &s.secrets
	}
	secrets := s.secrets
	secrets.Add(s.tokens.Secrets()...)
	return &secrets
}

// failure makes the error that the host sees. Its cause is only ever ctx's, because others may hold secrets.
func (s *session) failure(ctx context.Context, err error) error {
	if changed, ok := errors.AsType[*pinError](err); ok { // a short secret could garble its hash
		return s.server.wrap(errors.New(changed.Error()), fault.MCP)
	}
	if unauthorized, ok := errors.AsType[*oauth.Error](err); ok {
		message := s.scrubber().Message(unauthorized.Error(), maxMessageBytes)
		if unauthorized.NeedsLogin {
			return s.server.wrap(fmt.Errorf("%s; run praxo login CONFIG %q", message, s.server.name), fault.MCPLogin)
		}
		return s.server.wrap(errors.New(message), fault.MCP)
	}
	message := s.scrubber().Message(transport.Describe(err), maxMessageBytes)
	if stderr := s.stderr.Load(); stderr != nil {
		if text := stderr.text(&s.secrets); text != "" {
			message += "; its stderr ends: " + text
		}
	}
	failure := s.server.wrap(errors.New(message), fault.MCP)
	if failure.Cause = ctx.Err(); errors.As(context.Cause(ctx), new(noAnswer)) { // a call's own timer only cancels
		failure.Cause = context.DeadlineExceeded
	}
	return failure
}

// within bounds ctx by the setting called key.
func within(ctx context.Context, key string, ms int64) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, core.Milliseconds(ms), noAnswer{key, ms})
}

// noAnswer is the end of the time that the setting called key allows.
type noAnswer struct {
	key string
	ms  int64
}

func (e noAnswer) Error() string { return fmt.Sprintf("no answer within %d ms (%s)", e.ms, e.key) }

const tailBytes = 2048

// tail keeps the end of what is written to it.
type tail struct {
	mu    sync.Mutex
	bytes []byte
	cut   bool
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.bytes)+len(p) > tailBytes
	t.bytes = append(t.bytes, p[max(0, len(p)-tailBytes):]...)
	t.bytes = t.bytes[max(0, len(t.bytes)-tailBytes):]
	return len(p), nil
}

// text gives what was kept, without secrets, even one whose start was dropped.
func (t *tail) text(secrets *secret.Scrubber) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.bytes)
	if t.cut {
		text = "..." + secrets.TrimPartial(text)
	}
	return secrets.Message(text, maxMessageBytes)
}

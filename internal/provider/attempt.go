package provider

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	longestErrorBody = 64 << 10
	// lastBytesWait is how long the end of a body may lag behind its last event, if the connection is to be kept.
	lastBytesWait = 50 * time.Millisecond
)

// attempt sends a request once and reads the reply into turn.
func (m *model) attempt(ctx context.Context, turn *Turn, header http.Header, stream core.Stream) (*wire.Response, error) {
	transport, err := m.transport()
	if err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	reused := false
	trace := &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { reused = conn.Reused }}
	request := m.httpRequest(httptrace.WithClientTrace(ctx, trace), turn.request, header)
	watch := &watchedBody{ctx: ctx, timeout: m.idleTimeout, timer: time.AfterFunc(m.idleTimeout, hangUp)}
	defer watch.timer.Stop()
	response, err := transport.RoundTrip(request)
	if err != nil {
		failed := watch.explain(err, fault.Model)
		failed.stale = reused && failed.code == fault.Model
		return nil, failed
	}
	defer func() { _ = response.Body.Close() }()
	watch.body = response.Body
	if response.StatusCode/100 != 2 {
		text, err := io.ReadAll(io.LimitReader(watch, longestErrorBody))
		if err != nil {
			text = nil // it might end in part of a key, which could not be recognised
		}
		return nil, rejected(response, text)
	}
	reply := reply{turn: turn, reader: turn.request.protocol.NewReader(turn), stream: stream, limit: m.limits.MaxBytes()}
	if err := reply.read(watch); err != nil {
		return nil, err
	}
	watch.drain()
	return turn.response(m.limits)
}

func (m *model) httpRequest(ctx context.Context, request *Request, header http.Header) *http.Request {
	body := Body{Fields: make(Object, 0, 8), pieces: make([]string, 0, 2*len(request.Items)+4)}
	request.protocol.Encode(request, &body)
	body.Fields.Merge(string(m.config.Body))
	text := body.bytes(request.protocol.Conversation)
	open := func() io.ReadCloser { return io.NopCloser(bytes.NewReader(text)) }
	post := http.Request{
		Method: http.MethodPost, URL: &request.wholeURL, Host: header.Get("Host"), Header: header,
		Body: open(), ContentLength: int64(len(text)), GetBody: func() (io.ReadCloser, error) { return open(), nil },
	}
	if request.Stream {
		post.URL = &request.streamURL
	}
	return post.WithContext(ctx)
}

// watchedBody is a reply's body under the idle timeout, which runs only while the server is waited for.
type watchedBody struct {
	ctx     context.Context // which the timer cancels
	body    io.Reader
	timer   *time.Timer
	timeout time.Duration
	err     error // the first, which later reads repeat
}

func (w *watchedBody) Read(p []byte) (n int, err error) {
	if w.err == nil {
		w.timer.Reset(w.timeout)
		n, w.err = w.body.Read(p)
		w.timer.Stop()
		if w.err != nil && w.err != io.EOF {
			w.err = w.explain(w.err, fault.ModelStream)
		}
	}
	return n, w.err
}

// drain reads on to the end of the body, without which the connection would be closed.
func (w *watchedBody) drain() {
	if w.err == nil {
		w.timer.Reset(lastBytesWait)
		_, _ = io.Copy(io.Discard, w.body)
	}
}

// explain makes a failure of a network error. Generate overrules it if the caller cancelled.
func (w *watchedBody) explain(err error, code string) *failure {
	if w.ctx.Err() != nil {
		return &failure{code: fault.ModelTimeout, message: fmt.Sprintf("the server sent nothing for %v", w.timeout), transient: true}
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		code = fault.ModelTimeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return &failure{code: code, message: "the connection failed: " + err.Error(), transient: !untrusted && !notTLS}
}

// Package transport connects the official MCP SDK to a server, and holds every workaround for a fault of that SDK.
// The comment on each begins with "SDK fault", so that it can be found and deleted once the SDK is fixed.
package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Dialer makes the connection of one session.
type Dialer struct {
	// Command gives a new process to speak to over stdio. Its Stderr must be safe for concurrent use.
	Command func() (*exec.Cmd, error)
	// URL, if not empty, is a streamable HTTP server to speak to instead, through HTTP and with Header.
	URL    string
	HTTP   http.RoundTripper
	Header http.Header
	OAuth  *oauth.Client // nil to send no token

	Protocol  string        // a version, or AutoProtocol
	ProbeTime time.Duration // how long AutoProtocol waits for server/discover
	SkipProbe *atomic.Bool  // shared by a server's sessions: its last process wanted initialize
	Limits    jsontext.Limits
	Elicit    func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) // nil to refuse forms

	Life     context.Context // ends the connection
	OnChange func()          // the list of tools may have changed
	OnBroken func()          // later requests need a new connection
	OnPanic  func(error)
}

// Conn is the SDK's session with the transport under it. Its results are stand-ins: read them with RawResult.
type Conn struct {
	*sdk.ClientSession
	hangUp func() // fails all I/O, and returns when a process is gone
}

// Close ends the session. SDK fault: its Close waits without a bound for I/O and for the process.
func (c *Conn) Close() {
	c.hangUp()
	if c.ClientSession != nil {
		_ = c.ClientSession.Close() // the connection is gone either way
	}
}

// dial makes one attempt to connect.
func (d *Dialer) dial(ctx context.Context, h *handshake) (*Conn, error) {
	life, end := context.WithCancel(d.Life)
	conn := &Conn{hangUp: end}
	var transport sdk.Transport = &sdk.StreamableClientTransport{
		Endpoint:     d.URL,
		HTTPClient:   &http.Client{Transport: &roundTripper{d, life}},
		MaxRetries:   resumeAttempts,
		MaxEventSize: -1, // the roundTripper has the bound
	}
	if d.URL == "" {
		process, err := startProcess(d.Command)
		if err != nil {
			end()
			return nil, err
		}
		transport, conn.hangUp = d.newStdio(process), func() { end(); process.stop() }
	}
	stop := context.AfterFunc(ctx, conn.hangUp)
	err := func() (err error) {
		defer fault.Recover(&err)
		conn.ClientSession, err = d.newClient(life, h).Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: h.version})
		return err
	}()
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (d *Dialer) newClient(life context.Context, h *handshake) *sdk.Client {
	options := &sdk.ClientOptions{
		// SDK fault: it offers roots by default, and a server may put that empty list in place of its own folders.
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { d.OnChange() },
		ElicitationHandler:     d.Elicit,
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "libpraxo", Version: wire.Version}, options)
	client.AddSendingMiddleware(recoverPanics, h.middleware, keepSubscribed(life), d.keepRaw)
	client.AddReceivingMiddleware(recoverPanics, d.noteSubscription)
	return client
}

// recoverPanics turns a panic into an error. SDK fault: its goroutines do not recover, which would end the host.
func recoverPanics(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (_ sdk.Result, err error) {
		defer fault.Recover(&err)
		return next(ctx, method, request)
	}
}

// Describe gives an error's text without the URL, whose path may be a key, and with the server's details.
func Describe(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && len(answer.Data) > 0 {
		return fmt.Sprintf("%v: %s", err, answer.Data)
	}
	return err.Error()
}

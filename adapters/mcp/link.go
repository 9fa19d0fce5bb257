package mcp

import (
	"context"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/wire"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// link is the SDK's session with the transport under it.
type link struct {
	peer *sdk.ClientSession
	// hangUp fails all I/O, and returns when a process is gone. The SDK would wait for both without a bound.
	hangUp func()
}

func (l *link) close() {
	l.hangUp()
	_ = l.peer.Close() // a server that cannot be told has nothing more to lose
}

// dial makes one attempt to connect.
func (s *session) dial(ctx context.Context, greeting *handshake) (*link, error) {
	life, end := context.WithCancel(s.life)
	l := &link{hangUp: end}
	var transport sdk.Transport
	if s.server.URL != "" {
		transport = newHTTPTransport(life, s)
	} else {
		pipe, err := openStdio(s)
		if err != nil {
			end()
			return nil, err
		}
		transport, l.hangUp = pipe, func() { end(); pipe.process.stop() }
	}
	stop := context.AfterFunc(ctx, l.hangUp)
	err := func() (err error) {
		defer fault.Recover(&err)
		l.peer, err = s.newSDKClient(life, greeting).Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: greeting.version})
		return err
	}()
	if !stop() {
		err = context.Cause(ctx)
	}
	if err == nil {
		return l, nil
	}
	l.hangUp()
	if l.peer != nil {
		l.close()
	}
	return nil, err
}

func (s *session) newSDKClient(life context.Context, greeting *handshake) *sdk.Client {
	options := &sdk.ClientOptions{
		// Without this the SDK offers roots, and a server may put that empty list in place of its own folders.
		Capabilities:           &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.changes.Add(1) },
	}
	if s.server.Elicitation == elicitDefaults {
		options.ElicitationHandler = acceptDefaults
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "libpraxo", Version: wire.Version}, options)
	client.AddSendingMiddleware(guard, greeting.steer, keepSubscribed(life), s.keepRaw)
	client.AddReceivingMiddleware(guard, s.noteSubscription)
	return client
}

// guard recovers on the SDK's goroutines, which do not.
func guard(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (_ sdk.Result, err error) {
		defer fault.Recover(&err)
		return next(ctx, method, request)
	}
}

package transport

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// AutoProtocol stands for whichever version the server speaks.
const AutoProtocol = "auto"

const (
	newerProtocol = "2026-07-28" // the first that begins with server/discover
	olderProtocol = "2025-11-25" // the last that begins with initialize
)

var errProbeIgnored = errors.New("server/discover got no answer")

// IsOlder reports whether the server speaks a protocol that begins with initialize.
func (c *Conn) IsOlder() bool { return c.InitializeResult().ProtocolVersion <= olderProtocol }

// Connect finds the protocol generation that the server speaks. SDK fault: it falls back on the same connection,
// but the probe kills some older servers and hangs others. So each attempt has a fresh process or connection.
func (d *Dialer) Connect(ctx context.Context) (*Conn, error) {
	if d.Protocol != AutoProtocol {
		return d.dial(ctx, &handshake{version: d.Protocol})
	}
	probe := &handshake{version: newerProtocol, probeTime: d.ProbeTime}
	if !d.SkipProbe.Swap(false) {
		conn, err := d.dial(ctx, probe)
		if err == nil || !probe.sent || isFinal(probe.err) || ctx.Err() != nil {
			return conn, err
		}
	}
	conn, err := d.dial(ctx, &handshake{version: olderProtocol})
	d.SkipProbe.Store(err == nil && d.URL == "")
	if err != nil && errors.Is(probe.err, errProbeIgnored) && ctx.Err() == nil {
		// It may be a newer server that is slow to start.
		return d.dial(ctx, &handshake{version: newerProtocol})
	}
	return conn, err
}

// handshake bounds the probe, and decides whether initialize may follow it. SDK fault: it waits for
// server/discover for ever, and tries initialize after any failure, even when the version is pinned.
type handshake struct {
	version   string
	probeTime time.Duration // 0 if the version is pinned

	sent bool  // server/discover went out
	err  error // how it failed
}

func (h *handshake) middleware(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		switch {
		case method == "server/discover":
			if h.probeTime > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, h.probeTime, errProbeIgnored)
				defer cancel()
			}
			result, err := next(ctx, method, request)
			if h.sent, h.err = true, err; err != nil && ctx.Err() != nil {
				h.err = context.Cause(ctx)
			}
			return result, h.err
		case method != "initialize" || !h.sent:
		case h.probeTime == 0 && h.err == nil:
			return nil, fmt.Errorf("it does not speak protocol %s", h.version)
		case isFinal(h.err) && (h.probeTime > 0 || !fromNewerServer(h.err)):
			return nil, h.err
		case h.probeTime == 0:
			return nil, fault.New(fault.MCP, "protocol %s: %s", h.version, Describe(h.err))
		case errors.Is(h.err, errProbeIgnored):
			return nil, h.err
		}
		return next(ctx, method, request)
	}
}

// isFinal reports whether the probe failed for a reason that initialize cannot fix.
func isFinal(err error) bool {
	_, unauthorized := errors.AsType[*oauth.Error](err)
	return unauthorized || fromNewerServer(err)
}

// fromNewerServer reports whether err is a refusal that only a newer server gives, and that initialize cannot fix.
func fromNewerServer(err error) bool {
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok {
		return false
	}
	if refusal.Code == sdk.CodeUnsupportedProtocolVersion {
		return !slices.ContainsFunc(gjson.GetBytes(refusal.Data, "supported").Array(), func(version gjson.Result) bool {
			return version.Str <= olderProtocol
		})
	}
	return refusal.Code == sdk.CodeHeaderMismatch || refusal.Code == sdk.CodeMissingRequiredClientCapabilities
}

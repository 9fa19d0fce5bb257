package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	autoProtocol  = "auto"
	newerProtocol = "2026-07-28" // the first that begins with server/discover
	olderProtocol = "2025-11-25" // the last that begins with initialize

	maxProbeTime = 5 * time.Second
)

var errProbeIgnored = errors.New("server/discover got no answer")

// probeTime is how long to wait for an answer that may well never come.
func (s *settings) probeTime() time.Duration {
	return min(maxProbeTime, core.Milliseconds(s.StartupTimeoutMs)/4)
}

// connect finds the protocol generation that the server speaks. Each attempt has a fresh process or connection,
// because the probe kills some older servers and wedges others.
func (s *session) connect() (*link, error) {
	server := s.server
	ctx, cancel := within(s.life, "startupTimeoutMs", server.StartupTimeoutMs)
	defer cancel()
	if server.Protocol != autoProtocol {
		return s.dial(ctx, &handshake{version: server.Protocol})
	}
	if server.older.Swap(false) {
		return s.dialOlder(ctx)
	}
	probe := &handshake{version: newerProtocol, probeTime: server.probeTime()}
	link, err := s.dial(ctx, probe)
	if err == nil || !probe.sent || fromNewerServer(probe.err) || ctx.Err() != nil {
		return link, err
	}
	link, err = s.dialOlder(ctx)
	if err != nil && errors.Is(probe.err, errProbeIgnored) && ctx.Err() == nil {
		// It may be a newer server that is slow to start.
		return s.dial(ctx, &handshake{version: newerProtocol})
	}
	return link, err
}

func (s *session) dialOlder(ctx context.Context) (*link, error) {
	link, err := s.dial(ctx, &handshake{version: olderProtocol})
	s.server.older.Store(err == nil && s.server.URL == "")
	return link, err
}

// handshake steers the SDK's, which would wait for server/discover for ever and then always try initialize.
type handshake struct {
	version   string
	probeTime time.Duration // 0 if the version is pinned

	sent bool  // server/discover went out
	err  error // how it failed
}

func (h *handshake) steer(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		switch {
		case method == "server/discover":
			return h.discover(ctx, func(ctx context.Context) (sdk.Result, error) { return next(ctx, method, request) })
		case method != "initialize" || !h.sent:
		case h.probeTime == 0 && h.err == nil:
			return nil, fmt.Errorf("it does not speak protocol %s", h.version)
		case h.probeTime == 0:
			return nil, fault.New(fault.MCP, "protocol %s: %s", h.version, describe(h.err))
		case errors.Is(h.err, errProbeIgnored) || fromNewerServer(h.err):
			return nil, h.err
		}
		return next(ctx, method, request)
	}
}

func (h *handshake) discover(ctx context.Context, send func(context.Context) (sdk.Result, error)) (result sdk.Result, err error) {
	if h.probeTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, h.probeTime, errProbeIgnored)
		defer cancel()
	}
	result, err = send(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	h.sent, h.err = true, err
	return result, err
}

// fromNewerServer reports whether err is a refusal that only a newer server gives, and that initialize cannot mend.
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

package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/libpraxo/libpraxo/core"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// invoker calls one tool. It holds no session: each call finds the one for its own run's headers.
type invoker struct {
	server     *server
	name       string // the server's
	idempotent bool
}

// Invoke sends a call a second time only if the server never got it, or the host marked the tool idempotent.
func (t *invoker) Invoke(ctx context.Context, call *core.Call) (result core.ToolResult, err error) {
	ctx, cancel := within(ctx, "timeoutMs", t.server.TimeoutMs)
	defer cancel()
	params := &sdk.CallToolParams{Name: t.name}
	if call.Arguments != "" {
		params.Arguments = json.RawMessage(call.Arguments)
	}
	if call.Traceparent != "" {
		params.Meta = sdk.Meta{"traceparent": call.Traceparent}
	}
	err = t.server.withSession(ctx, call.MCPHeaders[t.server.name], func(s *session) (again bool, err error) {
		// The SDK derives the Mcp-Param headers from the list that this session has seen.
		if _, err := s.list(ctx); err != nil {
			return s.broken.Load(), err
		}
		err = s.request(ctx, func(ctx context.Context) error {
			answer, err := s.link.peer.CallTool(ctx, params)
			if err == nil {
				result = toolResult(rawResult(answer), s.secrets)
			}
			return err
		})
		lost, isLost := errors.AsType[*lostError](err)
		return isLost && (t.idempotent || !lost.delivered), err
	})
	return result, err
}

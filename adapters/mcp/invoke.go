package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/internal/secret"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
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
	var attempts attempts
	err = t.server.withSession(ctx, call.MCPHeaders[t.server.name], func(s *session) (again bool, err error) {
		// The SDK derives the Mcp-Param headers from the list that this session has seen.
		if _, err := s.list(ctx); err != nil {
			return s.broken.Load(), err
		}
		err = s.request(ctx, func(ctx context.Context) error {
			answer, err := s.link.peer.CallTool(ctx, params)
			if err == nil {
				result = toolResult(rawResult(answer), &s.secrets)
			}
			return err
		})
		attempts.note(err, &s.secrets)
		lost, isLost := errors.AsType[*lostError](err)
		return isLost && (t.idempotent || !lost.delivered), err
	})
	if err == nil {
		return result, nil
	}
	failure := *fault.From(err, fault.MCP)
	failure.ForModel = attempts.forModel(t.server.name)
	return result, &failure
}

// attempts is what the tries at one call came to, as far as a model may know.
type attempts struct {
	mayHaveRun bool
	words      string // of the server's JSON-RPC error
}

func (a *attempts) note(err error, secrets *secret.Scrubber) {
	if lost, ok := errors.AsType[*lostError](err); ok && !lost.delivered {
		return
	}
	answer, ok := errors.AsType[*answeredError](err)
	if !ok {
		a.mayHaveRun = true
		return
	}
	switch gjson.Get(answer.raw, "code").Int() {
	case jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams:
	case jsonrpc.CodeInternalError, 0: // under these, SDKs pass on the text of an exception that nobody expected
		a.mayHaveRun = true
		return
	default:
		a.mayHaveRun = true
	}
	words := gjson.Get(answer.raw, "message").String() + " " + gjson.Get(answer.raw, "data").String()
	a.words = secrets.Message(words, maxMessageBytes)
}

func (a *attempts) forModel(server string) string {
	what, effects := "is unavailable.", "The call was not run."
	if a.mayHaveRun {
		what, effects = "failed during the call.", "The call may have had effects."
	}
	if a.words != "" {
		what = "answered with an error: " + a.words
	}
	return fmt.Sprintf("%s MCP server %q %s", effects, server, what)
}

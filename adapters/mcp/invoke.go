package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/transport"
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
			answer, err := s.conn.CallTool(ctx, params)
			if err == nil {
				result = toolResult(transport.RawResult(answer), &s.secrets)
			}
			return err
		})
		attempts.note(err, &s.secrets)
		failed, ok := errors.AsType[*transport.RequestError](err)
		return ok && failed.Answer == "" && (t.idempotent || !failed.Delivered), err
	})
	if err == nil {
		return result, nil
	}
	failure := *fault.From(err, fault.MCP)
	failure.ForModel = attempts.forModel(t.server.name)
	return result, &failure
}

// attempts is what the model may be told about the tries at one call.
type attempts struct {
	mayHaveRun bool
	errorText  string // of the server's JSON-RPC error
}

func (a *attempts) note(err error, secrets *secret.Scrubber) {
	failed, ok := errors.AsType[*transport.RequestError](err)
	if !ok || failed.Answer == "" {
		a.mayHaveRun = a.mayHaveRun || !ok || failed.Delivered
		return
	}
	switch gjson.Get(failed.Answer, "code").Int() {
	case jsonrpc.CodeParseError, jsonrpc.CodeInvalidRequest, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidParams:
	case jsonrpc.CodeInternalError, 0: // under these, SDKs pass on the text of an exception that nobody expected
		a.mayHaveRun = true
		return
	default:
		a.mayHaveRun = true
	}
	errorText := gjson.Get(failed.Answer, "message").String() + " " + gjson.Get(failed.Answer, "data").String()
	a.errorText = secrets.Message(errorText, maxMessageBytes)
}

func (a *attempts) forModel(server string) string {
	what, effects := "is unavailable.", "The call was not run."
	if a.mayHaveRun {
		what, effects = "failed during the call.", "The call may have had effects."
	}
	if a.errorText != "" {
		what = "answered with an error: " + a.errorText
	}
	return fmt.Sprintf("%s MCP server %q %s", effects, server, what)
}

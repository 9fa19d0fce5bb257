package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/libpraxo/libpraxo/adapters/mcp/internal/oauth"
	"github.com/libpraxo/libpraxo/adapters/mcp/internal/transport"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/schema"
	"github.com/libpraxo/libpraxo/internal/secret"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// invoker calls one tool. It holds no session: each call finds the one for its own run's headers.
type invoker struct {
	definition
	server     *server
	name       string // the server's
	idempotent bool
	output     func() (*schema.Schema, error) // compiles the outputSchema at its first use; nil if there is none
}

// Invoke sends a call a second time only if the server never got it, or the host marked the tool idempotent.
func (t *invoker) Invoke(ctx context.Context, call *core.Call) (result core.ToolResult, err error) {
	caller := ctx
	ctx, questions := t.server.beginCall(ctx, call)
	defer questions.end()
	params := &sdk.CallToolParams{Name: t.name}
	if call.Arguments != "" {
		params.Arguments = json.RawMessage(call.Arguments)
	}
	if call.Traceparent != "" {
		params.Meta = sdk.Meta{"traceparent": call.Traceparent}
	}
	var attempts attempts
	err = t.server.withSession(ctx, call.MCPHeaders[t.server.name], func(s *session) (again bool, err error) {
		done, err := s.awaitTurn(ctx, questions)
		if err != nil {
			return s.broken.Load(), err
		}
		defer done()
		// This checks the pin. And the SDK derives the Mcp-Param headers from the list that this session has seen.
		if _, err := s.list(ctx, true); err != nil {
			return s.broken.Load(), err
		}
		err = s.request(ctx, func(ctx context.Context) error {
			answer, err := s.conn.CallTool(ctx, params)
			if err == nil {
				result, err = t.read(transport.RawResult(answer), call, s.scrubber())
			}
			return err
		})
		attempts.note(err, s.scrubber())
		_, unauthorized := errors.AsType[*oauth.Error](err)
		failed, ok := errors.AsType[*transport.RequestError](err)
		return ok && !unauthorized && failed.Answer == "" && (t.idempotent || !failed.Delivered), err
	})
	if unanswered := questions.failure.Load(); unanswered != nil {
		err, attempts.mayHaveRun = unanswered, true
	}
	if err == nil {
		return result, nil
	}
	failure := *fault.From(err, fault.MCP)
	failure.ForModel = attempts.forModel(t.server.name, errors.Is(caller.Err(), context.Canceled))
	return result, &failure
}

// read checks and translates a result, and passes on to the user what is not for the model.
func (t *invoker) read(raw string, call *core.Call, secrets *secret.Scrubber) (core.ToolResult, error) {
	warn := func(format, text string) {
		if call.User != nil {
			call.User.Warn(fmt.Sprintf(format, t.Name, secrets.Scrub(text)))
		}
	}
	if t.output != nil {
		if output, err := t.output(); err != nil {
			warn("the result of tool %q is not checked: its outputSchema: %s", fault.From(err, fault.MCP).Message)
		} else if err := checkOutput(members(raw), output); err != nil {
			return core.ToolResult{}, err
		}
	}
	if strings.Contains(raw, `"audience"`) {
		var texts []string
		if raw, texts = forModel(raw); texts != nil {
			warn("tool %q says to the user: %s", strings.Join(texts, "\n"))
		}
	}
	return toolResult(raw, secrets), nil
}

func checkOutput(result map[string]string, output *schema.Schema) error {
	structured := result["structuredContent"]
	if result["isError"] == "true" {
		return nil
	}
	if structured == "" {
		return errors.New("the tool has an outputSchema, but its result has no structuredContent")
	}
	violations, err := output.Validate(structured)
	if err != nil {
		return fmt.Errorf("checking the result against the tool's outputSchema: %s", fault.From(err, fault.MCP).Message)
	}
	if len(violations) > 0 {
		return fmt.Errorf("the result breaks the tool's outputSchema: %s", schema.Describe(violations))
	}
	return nil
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

func (a *attempts) forModel(server string, cancelled bool) string {
	what, effects := "is unavailable.", "The call was not run."
	if a.mayHaveRun {
		what, effects = "failed during the call.", "The call may have had effects."
	}
	switch {
	case cancelled && a.errorText == "":
		return effects + " It was cancelled."
	case a.errorText != "":
		what = "answered with an error: " + a.errorText
	}
	return fmt.Sprintf("%s MCP server %q %s", effects, server, what)
}

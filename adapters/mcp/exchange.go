package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	methodList = "tools/list"
	methodCall = "tools/call"

	// rawKey is where the SDK's result carries the server's own text to our code. It is never on the wire.
	rawKey = "libpraxo/raw"
	// emptyCursor stands for the cursor "", which the SDK would not send. No JSON string decodes to it.
	emptyCursor = "\xff"
)

// exchange is a tools/list or tools/call on its way. The SDK would round the numbers in its result, drop the
// fields that it does not know and refuse new kinds of content. So the transport finds the exchange in the
// request's context, leaves the result's text here, and gives the SDK a small stand-in.
type exchange struct {
	method string
	limits jsontext.Limits
	abort  context.CancelCauseFunc

	delivered atomic.Bool // the server may have acted on the request
	answered  atomic.Bool // it has given its verdict, so a failure is not the connection's
	result    atomic.Pointer[string]
	failure   atomic.Pointer[string] // the JSON-RPC error that it answered with
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// lostError is a request that got no answer.
type lostError struct {
	error
	delivered bool
}

func (e *lostError) Unwrap() error { return e.error }

// answeredError is a request that the server answered with a JSON-RPC error.
type answeredError struct {
	error
	raw string
}

func (e *answeredError) Unwrap() error { return e.error }

// keepRaw gives each request about tools an exchange, and puts the raw result where rawResult finds it.
func (s *session) keepRaw(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method != methodList && method != methodCall {
			return next(ctx, method, request)
		}
		e := &exchange{method: method, limits: s.server.client.limits}
		ctx, e.abort = context.WithCancelCause(context.WithValue(ctx, exchangeKey{}, e))
		result, err := next(ctx, method, withEmptyCursor(request))
		raw := e.result.Load()
		switch {
		case err == nil && raw != nil:
			result.SetMeta(sdk.Meta{rawKey: *raw})
			return result, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err == nil:
			return nil, errors.New("its answer came on the wrong stream")
		case e.failure.Load() != nil:
			return nil, &answeredError{err, *e.failure.Load()}
		case e.answered.Load():
			return nil, err
		}
		// An HTTP session, with the state that the server keeps for it, outlives a failed request.
		if s.server.URL == "" || errors.Is(err, sdk.ErrConnectionClosed) {
			s.server.retire(s)
		}
		return nil, &lostError{err, e.delivered.Load()}
	}
}

func rawResult(result sdk.Result) string {
	raw, _ := result.GetMeta()[rawKey].(string)
	return raw
}

func withEmptyCursor(request sdk.Request) sdk.Request {
	list, ok := request.(*sdk.ClientRequest[sdk.Params])
	if !ok {
		return request
	}
	params, ok := list.Params.(*sdk.ListToolsParams)
	if !ok || params == nil || params.Cursor != emptyCursor {
		return request
	}
	type withCursor struct {
		sdk.ParamsBase
		Cursor string `json:"cursor"`
	}
	return &sdk.ClientRequest[sdk.Params]{Session: list.Session, Params: &withCursor{ParamsBase: sdk.ParamsBase{Meta: params.Meta}}}
}

// envelope is the outside of a JSON-RPC message that has not been checked.
type envelope struct {
	id, result, failure string // raw JSON
	response            bool
}

// isError reports whether the message is an error that answers one of our requests, whose ids are numbers.
func (e envelope) isError() bool {
	return e.response && e.result == "" && gjson.Parse(e.id).Type == gjson.Number
}

func openEnvelope(message string) envelope {
	var e envelope
	request, failed := false, false
	gjson.Parse(message).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			e.id = value.Raw
		case "result":
			e.result = value.Raw
		case "method":
			request = true
		case "error":
			e.failure, failed = value.Raw, value.Type != gjson.Null
		}
		return true
	})
	e.response = e.id != "" && !request && (failed || e.result != "")
	if failed {
		e.result = ""
	}
	return e
}

// take keeps the result in a message, if it has one, and gives the message that the SDK is to see.
func (e *exchange) take(message string, outside envelope) string {
	if !outside.response {
		return message
	}
	e.answered.Store(true)
	if outside.result == "" {
		e.failure.Store(&outside.failure)
		return message
	}
	standIn, err := e.keep(outside.result)
	if err != nil {
		e.abort(fmt.Errorf("its answer to %s: %w", e.method, err))
		standIn = "{}"
	}
	return `{"jsonrpc":"2.0","id":` + outside.id + `,"result":` + standIn + "}"
}

func (e *exchange) keep(result string) (standIn string, err error) {
	if result, err = e.limits.Canonical(jsontext.ToValidUnicode(result)); err != nil {
		return "", err
	}
	if result[0] != '{' {
		return "", errors.New("the result is not an object")
	}
	switch kind := gjson.Get(result, "resultType").String(); {
	case kind == "input_required" && e.method == methodCall:
		return result, nil // the SDK answers or refuses, and asks again
	case kind != "" && kind != "complete":
		return "", fmt.Errorf("resultType %q is not supported", kind)
	}
	standIn = "{}"
	if e.method == methodList {
		if countTools(result) > maxTools {
			return "", errTooManyTools
		}
		standIn = listStandIn(result)
	}
	e.result.Store(&result)
	return standIn, nil
}

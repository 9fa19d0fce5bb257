package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/libpraxo/libpraxo/core/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	methodList = "tools/list"
	methodCall = "tools/call"
	// MaxTools bounds a server's list of tools, and so each page of it.
	MaxTools = 10_000

	// rawKey is where the SDK's result carries the server's own text to our code. It is never on the wire.
	rawKey = "libpraxo/raw"
	// EmptyCursor stands for the cursor "". No JSON string decodes to it. SDK fault: it omits an empty cursor.
	EmptyCursor = "\xff"
)

// ErrTooManyTools is the error for a list past MaxTools.
var ErrTooManyTools = errors.New("it lists more than 10000 tools")

// exchange is a tools/list or tools/call on its way. SDK fault: it rounds the numbers in a result, drops the
// fields that it does not know and refuses new kinds of content. So the transport finds the exchange in the
// request's context, leaves the result's text here, and gives the SDK a small stand-in.
type exchange struct {
	method string
	limits jsontext.Limits
	abort  context.CancelCauseFunc

	delivered atomic.Bool // the server may have acted on the request
	answered  atomic.Bool // it has replied, so a failure is not the connection's
	result    atomic.Pointer[string]
	failure   atomic.Pointer[string] // the JSON-RPC error that it answered with
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	e, _ := ctx.Value(exchangeKey{}).(*exchange)
	return e
}

// RequestError is a request about tools that got a JSON-RPC error, or no answer at all.
type RequestError struct {
	error
	Delivered bool   // the server may have acted on it
	Answer    string // the JSON of the server's error, or ""
}

func (e *RequestError) Unwrap() error { return e.error }

// keepRaw gives each request about tools an exchange, and puts the raw result where RawResult finds it.
func (d *Dialer) keepRaw(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if method != methodList && method != methodCall {
			return next(ctx, method, request)
		}
		e := &exchange{method: method, limits: d.Limits}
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
			return nil, &RequestError{error: err, Delivered: true, Answer: *e.failure.Load()}
		case e.answered.Load():
			return nil, err
		}
		// An HTTP session, with the state that the server keeps for it, outlives a failed request.
		if d.URL == "" || errors.Is(err, sdk.ErrConnectionClosed) {
			d.OnBroken()
		}
		return nil, &RequestError{error: err, Delivered: e.delivered.Load()}
	}
}

// RawResult gives the checked JSON that the server sent, for a result of ListTools or CallTool.
func RawResult(result sdk.Result) string {
	raw, _ := result.GetMeta()[rawKey].(string)
	return raw
}

func withEmptyCursor(request sdk.Request) sdk.Request {
	params, ok := request.GetParams().(*sdk.ListToolsParams)
	if !ok || params == nil || params.Cursor != EmptyCursor {
		return request
	}
	type withCursor struct {
		sdk.ParamsBase
		Cursor string `json:"cursor"`
	}
	session, _ := request.GetSession().(*sdk.ClientSession)
	return &sdk.ClientRequest[sdk.Params]{Session: session, Params: &withCursor{ParamsBase: sdk.ParamsBase{Meta: params.Meta}}}
}

// envelope is the top level of a JSON-RPC message that has not been checked.
type envelope struct {
	id, result, failure string // raw JSON
	response            bool
}

// isError reports whether the message is an error that answers one of our requests, whose ids are numbers.
func (e envelope) isError() bool {
	return e.response && e.result == "" && gjson.Parse(e.id).Type == gjson.Number
}

func parseEnvelope(message string) envelope {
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

// unbatch gives the messages of a batch, which 2025-03-26 allows, or else the text itself.
func unbatch(text string) []string {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), "[") || !json.Valid([]byte(text)) {
		return []string{text}
	}
	var messages []string
	for _, message := range gjson.Parse(text).Array() {
		if !message.IsObject() {
			return []string{text}
		}
		messages = append(messages, message.Raw)
	}
	return messages
}

// take keeps the result in a message, if it has one, and gives the message that the SDK is to see.
func (e *exchange) take(message string, head envelope) string {
	if !head.response || e.method == "" {
		return message
	}
	e.answered.Store(true)
	if head.result == "" {
		e.failure.Store(&head.failure)
		return message
	}
	standIn, err := e.keep(head.result)
	if err != nil {
		e.abort(fmt.Errorf("its answer to %s: %w", e.method, err))
		standIn = "{}"
	}
	return `{"jsonrpc":"2.0","id":` + head.id + `,"result":` + standIn + "}"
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
		if CountTools(result) > MaxTools {
			return "", ErrTooManyTools
		}
		standIn = listStandIn(result)
	}
	e.result.Store(&result)
	return standIn, nil
}

// listStandIn gives what the SDK needs of a page: the names, the schemas that it derives headers from, and
// the cursor. It has no ttlMs, which keeps the SDK's cache off. SDK fault: one odd tool fails the whole page.
func listStandIn(page string) string {
	var tools []string
	for _, tool := range gjson.Get(page, "tools").Array() {
		schema := tool.Get("inputSchema").Raw
		if !strings.Contains(schema, "x-mcp-header") {
			schema = "{}"
		}
		tools = append(tools, `{"name":`+jsontext.Quote(tool.Get("name").Str)+`,"inputSchema":`+schema+"}")
	}
	return `{"tools":[` + strings.Join(tools, ",") + `],"nextCursor":` + jsontext.Quote(gjson.Get(page, "nextCursor").Str) + "}"
}

// CountTools gives the number of tools on a page.
func CountTools(page string) int { return int(gjson.Get(page, "tools.#").Int()) }

// Package function makes a tool of a typed Go function.
package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Tool makes a tool whose schema comes from the struct In. A field's json tag gives its name, and with omitempty or
// omitzero makes it optional; its jsonschema tag describes it. The result is Out as JSON.
func Tool[In, Out any](name, description string, run func(context.Context, In) (Out, error)) (*core.Tool, error) {
	schema, err := jsonschema.For[In](nil)
	if err == nil && schema.Type != "object" {
		err = errors.New("its argument must be a struct")
	}
	var parameters []byte
	if err == nil {
		parameters, err = json.Marshal(schema)
	}
	if err != nil {
		return nil, fault.Wrap(err, fault.InvalidOptions, "tool %q", name)
	}
	spec := wire.ToolSpec{Name: name, Description: description, Parameters: wire.JSON(parameters)}
	return &core.Tool{ToolSpec: spec, Invoker: invoker[In, Out](run)}, nil
}

// Retry makes an error that is told to the model, which may try again. Any other error fails the call.
func Retry(format string, args ...any) error { return retry(fmt.Sprintf(format, args...)) }

type retry string

func (r retry) Error() string { return string(r) }

type callKey struct{}

// Call gives the call that a function's context belongs to, with its session and its idempotency key, or nil.
func Call(ctx context.Context) *core.Call {
	call, _ := ctx.Value(callKey{}).(*core.Call)
	return call
}

type invoker[In, Out any] func(context.Context, In) (Out, error)

func (run invoker[In, Out]) Invoke(ctx context.Context, call *core.Call) (core.ToolResult, error) {
	var in In
	if err := json.Unmarshal(appendPlain(nil, jsontext.Trim(string(call.Arguments))), &in); err != nil {
		return core.ErrorResult("invalid arguments: " + err.Error()), nil
	}
	out, err := run(context.WithValue(ctx, callKey{}, call), in)
	if _, forModel := errors.AsType[retry](err); forModel {
		return core.ErrorResult(err.Error()), nil
	} else if err != nil {
		return core.ToolResult{}, err
	}
	var result strings.Builder
	encoder := json.NewEncoder(&result)
	encoder.SetEscapeHTML(false) // a model reads it
	err = encoder.Encode(out)
	return core.ToolResult{Content: wire.JSON(jsontext.Trim(result.String()))}, err
}

// appendPlain appends checked JSON with 3.0 and 1e3 as 3 and 1000. A schema takes those for integers, and package json
// does not.
func appendPlain(dst []byte, text string) []byte {
	const longestInteger = 21
	for i := 0; i < len(text); {
		end := i + 1
		if c := text[i]; c == '"' || '0' <= c && c <= '9' {
			end = jsontext.ValueEnd(text, i)
		}
		token := text[i:end]
		if i = end; token[0] != '"' && strings.ContainsAny(token, ".eE") {
			if number, ok := wire.ParseAmount(token); ok && len(number) <= longestInteger {
				token = string(number)
			}
		}
		dst = append(dst, token...)
	}
	return dst
}

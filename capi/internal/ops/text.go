package ops

// #include "bridge.h"
import "C"

import (
	"cmp"

	"github.com/libpraxo/libpraxo/capi/internal/bridge"
	"github.com/libpraxo/libpraxo/core/compact"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/plugin"
	"github.com/libpraxo/libpraxo/core/toolcall"
	"github.com/libpraxo/libpraxo/core/wire"
)

// The operations that need no handle: JSON, tool calls in text, context, manifests and stream kinds.

//export prx_json_check
func prx_json_check(data *C.prx_str, length uintptr, errorOut *handle) status {
	return bridge.Guard(errorOut, func() error {
		text, err := bridge.Borrow("the JSON", data, length)
		return cmp.Or(err, jsontext.Check(text))
	})
}

//export prx_json_compact
func prx_json_compact(data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		text, err := bridge.Borrow("the JSON", data, length)
		if err != nil {
			return "", err
		}
		return jsontext.Compact(text)
	})
}

//export prx_json_equal
func prx_json_equal(a *C.prx_str, aLength uintptr, b *C.prx_str, bLength uintptr, out *int32, errorOut *handle) status {
	return bridge.GiveValue(out, errorOut, func() (int32, error) {
		first, firstErr := bridge.Borrow("the first JSON", a, aLength)
		second, secondErr := bridge.Borrow("the second JSON", b, bLength)
		if err := cmp.Or(firstErr, secondErr); err != nil {
			return 0, err
		}
		equal, err := jsontext.Equal(first, second)
		return bridge.Truth(equal), err
	})
}

func appendParsedCall(c toolcall.Call, dst []byte) []byte {
	return wire.Open(dst).String("id", c.ID).String("name", c.Name).Raw("input", c.Input).Text("operation", c.Operation).
		Text("resource", c.Resource).Text("risk", c.Risk).Text("reason", c.Reason).Text("idempotency_key", c.IdempotencyKey).Close()
}

//export prx_toolcall_parse
func prx_toolcall_parse(data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return rewriteText("the content", data, length, out, errorOut, func(content string) (string, error) {
		if call, ok := toolcall.Parse(content); ok {
			return string(appendParsedCall(*call, nil)), nil
		}
		return "null", nil
	})
}

//export prx_toolcall_parse_all
func prx_toolcall_parse_all(data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return rewriteText("the content", data, length, out, errorOut, func(content string) (string, error) {
		return bridge.ListJSON(toolcall.ParseAll(content), appendParsedCall), nil
	})
}

//export prx_toolcall_strip
func prx_toolcall_strip(data *C.prx_str, length uintptr, out, errorOut *handle) status {
	return rewriteText("the content", data, length, out, errorOut, func(content string) (string, error) {
		return toolcall.Strip(content), nil
	})
}

//export prx_toolcall_extract
func prx_toolcall_extract(data *C.prx_str, length uintptr, toolsText *C.prx_str, out, errorOut *handle) status {
	return rewriteText("the content", data, length, out, errorOut, func(content string) (string, error) {
		tools, err := bridge.ReadOptional("the tools", toolsText, bridge.ListOf(readToolSpec))
		if err != nil {
			return "", err
		}
		calls, text := toolcall.Extract(content, tools)
		extracted := wire.Object(wire.AppendList(wire.Open(nil).Key("calls"), calls, wire.ToolCall.AppendJSON))
		return string(extracted.String("text", text).Close()), nil
	})
}

//export prx_context_estimate
func prx_context_estimate(text *C.prx_str, out *C.int64_t, errorOut *handle) status {
	return bridge.GiveValue(out, errorOut, func() (C.int64_t, error) {
		messages, err := bridge.ReadRequired("the messages", text, bridge.ListOf((*wire.Reader).Message))
		return C.int64_t(compact.Estimate(messages)), err
	})
}

//export prx_context_compact
func prx_context_compact(text *C.prx_str, maxTokens, keepRecent C.int64_t, out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) {
		messages, err := bridge.ReadRequired("the messages", text, bridge.ListOf((*wire.Reader).Message))
		if err != nil {
			return "", err
		}
		kept, err := compact.Compact(messages, compact.Budget{MaxTokens: int(maxTokens), KeepRecent: int(keepRecent)})
		return bridge.ListJSON(kept, func(m wire.Message, dst []byte) []byte { return m.AppendJSON(dst) }), err
	})
}

//export prx_plugin_validate
func prx_plugin_validate(data *C.prx_str, length uintptr, trustText *C.prx_str, out, errorOut *handle) status {
	return bridge.OfferText(out, errorOut, func() (string, error) {
		text, textErr := bridge.Borrow("the manifest", data, length)
		trust, trustErr := bridge.OptionalText("the trust profile", trustText)
		if err := cmp.Or(textErr, trustErr); err != nil {
			return "", err
		}
		manifest, err := plugin.Parse(text, trust)
		if err != nil {
			return "", err
		}
		return bridge.Marshal(manifest)
	})
}

//export prx_stream_kinds
func prx_stream_kinds(out, errorOut *handle) status {
	return bridge.GiveText(out, errorOut, func() (string, error) { return bridge.Marshal(wire.StreamKinds()) })
}

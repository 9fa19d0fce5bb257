package otel

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Bounds that keep a batch of spans within what collectors accept.
const (
	maxNameBytes    = 256       // a name or an id
	maxTextBytes    = 32 << 10  // one text, set of arguments or result
	maxHistoryBytes = 128 << 10 // the messages of one span
)

// clip cuts a text to a limit and makes it valid UTF-8, for want of which the whole batch would be lost.
func clip(s string, limit int) string {
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit], "") + "…"
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// encodingKey names a message's encoding in its memo.
type encodingKey struct{}

func inputContent(info *core.SpanInfo) (attributes []attribute.KeyValue) {
	if info.Arguments != "" {
		attributes = append(attributes, attribute.String("gen_ai.tool.call.arguments", clip(string(info.Arguments), maxTextBytes)))
	}
	var newest []string
	room := maxHistoryBytes
	for _, entry := range slices.Backward(info.Messages) {
		encoded := wire.Memoize(&entry.Memo, encodingKey{}, func() string { return "{" + members(&entry.Message) + "}" })
		if room -= len(encoded) + 1; room < 0 && len(newest) > 0 {
			attributes = append(attributes, attribute.Int("praxo.input.messages_omitted", len(info.Messages)-len(newest)))
			break
		}
		newest = append(newest, encoded)
	}
	if len(newest) > 0 {
		slices.Reverse(newest)
		attributes = append(attributes, attribute.String("gen_ai.input.messages", "["+strings.Join(newest, ",")+"]"))
	}
	return attributes
}

func outputContent(kind core.SpanKind, outcome *core.SpanOutcome) attribute.KeyValue {
	if kind == core.SpanTool {
		return attribute.String("gen_ai.tool.call.result", clip(outcome.Output.Content, maxTextBytes))
	}
	reason := cmp.Or(outcome.FinishReason, wire.FinishStop)
	if reason == wire.FinishToolCalls {
		reason = "tool_call" // as the conventions' message schema spells it
	}
	return attribute.String("gen_ai.output.messages", "[{"+members(outcome.Output)+`,"finish_reason":`+quote(reason)+"}]")
}

// members writes a message's role and parts, in the conventions' format. Images are noted but not copied.
func members(message *wire.Message) string {
	var parts []string
	room := maxHistoryBytes
	add := func(kind, rest string) {
		if room -= len(kind) + len(rest); room >= 0 || len(parts) == 0 {
			parts = append(parts, `{"type":`+quote(kind)+rest+"}")
		}
	}
	if message.Reasoning != "" {
		add("reasoning", `,"content":`+quote(message.Reasoning))
	}
	if message.Role == wire.Tool {
		add("tool_call_response", `,"id":`+quote(message.ToolID)+`,"response":`+embed(message.Content))
	} else if message.Content != "" {
		add("text", `,"content":`+quote(message.Content))
	}
	for _, block := range message.ContentBlocks {
		if block.Type == "text" {
			add("text", `,"content":`+quote(block.Text))
		} else {
			add(block.Type, "")
		}
	}
	for _, call := range message.ToolCalls {
		add("tool_call", `,"id":`+quote(call.ID)+`,"name":`+quote(call.Name)+`,"arguments":`+embed(string(call.Arguments)))
	}
	return `"role":` + quote(message.Role) + `,"parts":[` + strings.Join(parts, ",") + "]"
}

func quote(s string) string { return jsontext.Quote(clip(s, maxTextBytes)) }

// embed gives JSON as it is, and as a string whatever is not JSON or must be cut.
func embed(s string) string {
	if len(s) <= maxTextBytes && jsontext.Check(s) == nil {
		return s
	}
	return quote(s)
}

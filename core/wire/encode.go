package wire

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// Object builds a JSON object on one line. Unlike a general encoder it leaves embedded JSON as it is,
// apart from line breaks, so every reader of a call sees the same arguments.
type Object []byte

// Open starts an object at the end of dst.
func Open(dst []byte) Object { return append(dst, '{') }

// Key starts a member whose value the caller appends. The key must need no escapes.
func (o Object) Key(key string) []byte {
	if o[len(o)-1] != '{' {
		o = append(o, ',')
	}
	return append(append(append(o, '"'), key...), '"', ':')
}

// String adds a string.
func (o Object) String(key, value string) Object { return jsontext.AppendString(o.Key(key), value) }

// Text adds a string unless it is empty.
func (o Object) Text(key, value string) Object {
	if value == "" {
		return o
	}
	return o.String(key, value)
}

// Int adds an integer.
func (o Object) Int(key string, value int64) Object { return strconv.AppendInt(o.Key(key), value, 10) }

// Count adds an integer unless it is 0.
func (o Object) Count(key string, value int64) Object {
	if value == 0 {
		return o
	}
	return o.Int(key, value)
}

// Bool adds true or false.
func (o Object) Bool(key string, value bool) Object { return strconv.AppendBool(o.Key(key), value) }

// Flag adds true, and leaves false out.
func (o Object) Flag(key string, value bool) Object {
	if !value {
		return o
	}
	return o.Bool(key, true)
}

// Time adds an instant in RFC 3339, UTC.
func (o Object) Time(key string, at time.Time) Object {
	return append(at.UTC().AppendFormat(append(o.Key(key), '"'), time.RFC3339Nano), '"')
}

// Raw adds a JSON text unless it is absent.
func (o Object) Raw(key string, value JSON) Object {
	if value == "" {
		return o
	}
	// In JSON a raw line break can only be white space.
	return append(o.Key(key), strings.ReplaceAll(strings.ReplaceAll(string(value), "\n", " "), "\r", " ")...)
}

// Strings adds a list of strings unless it is empty.
func (o Object) Strings(key string, values []string) Object {
	if len(values) == 0 {
		return o
	}
	return AppendStrings(o.Key(key), values)
}

// Items adds a list unless it is empty.
func Items[T any](o Object, key string, items []T, appendItem func(item T, dst []byte) []byte) Object {
	if len(items) == 0 {
		return o
	}
	return AppendList(o.Key(key), items, appendItem)
}

// AppendStrings appends strings as a JSON array.
func AppendStrings(dst []byte, values []string) []byte {
	return AppendList(dst, values, func(value string, dst []byte) []byte { return jsontext.AppendString(dst, value) })
}

// Close ends the object.
func (o Object) Close() []byte { return append(o, '}') }

// JSON ends the object and gives its text.
func (o Object) JSON() JSON { return JSON(o.Close()) }

// AppendList appends items as a JSON array.
func AppendList[T any](dst []byte, items []T, appendItem func(item T, dst []byte) []byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendItem(item, dst)
	}
	return append(dst, ']')
}

// AppendJSON appends the message.
func (m *Message) AppendJSON(dst []byte) []byte {
	o := Open(dst).String("role", m.Role).Text("content", m.Content)
	if len(m.ContentBlocks) > 0 {
		o = AppendList(o.Key("contentBlocks"), m.ContentBlocks, ContentBlock.AppendJSON)
	}
	if len(m.ToolCalls) > 0 {
		o = AppendList(o.Key("toolCalls"), m.ToolCalls, ToolCall.AppendJSON)
	}
	o = o.Text("toolId", m.ToolID).Flag("isError", m.IsError).Text("reasoning", m.Reasoning)
	if m.Provider != nil {
		o = Open(o.Key("providerData")).String("origin", m.Provider.Origin).Raw("data", m.Provider.Data).Close()
	}
	if m.Summary != nil {
		o = Open(o.Key("summary")).Int("covers", int64(m.Summary.Covers)).String("text", m.Summary.Text).Close()
	}
	o = o.Flag("synthetic", m.Synthetic).Flag("final", m.Final).Raw("editedArguments", m.EditedArguments)
	if limit := m.ContextLimit; limit != nil {
		o = Open(o.Key("contextLimit")).String("model", limit.Model).Int("maxTokens", int64(limit.MaxTokens)).Close()
	}
	if m.PolicyState != nil {
		o = m.PolicyState.AppendJSON(o.Key("policyState"))
	}
	return Items(o, "hidden", m.Hidden, Hidden.AppendJSON).Close()
}

// JSON gives the message's text.
func (m *Message) JSON() JSON { return JSON(m.AppendJSON(make([]byte, 0, len(m.Content)+128))) }

// AppendJSON appends the block.
func (b ContentBlock) AppendJSON(dst []byte) []byte {
	o := Open(dst).String("type", b.Type).Text("text", b.Text).Text("image_url", b.ImageURL).Text("data", b.Data)
	if b.Bytes != "" && b.Data == "" {
		o = append(base64.StdEncoding.AppendEncode(append(o.Key("data"), '"'), []byte(b.Bytes)), '"')
	}
	return o.Text("mimeType", b.MimeType).Text("name", b.Name).Text("sha256", b.Digest).Close()
}

// MarshalJSON keeps a general encoder from losing Bytes.
func (b ContentBlock) MarshalJSON() ([]byte, error) { return b.AppendJSON(nil), nil }

// AppendJSON appends the call.
func (c ToolCall) AppendJSON(dst []byte) []byte {
	return Open(dst).String("id", c.ID).String("name", c.Name).Raw("arguments", c.Arguments).
		Text("invalid", c.Invalid).Close()
}

// AppendJSON appends the spec.
func (s ToolSpec) AppendJSON(dst []byte) []byte {
	return Open(dst).String("name", s.Name).String("description", s.Description).
		Raw("parameters", s.Parameters).Text("risk", s.Risk).Close()
}

// AppendJSON appends the usage.
func (u Usage) AppendJSON(dst []byte) []byte {
	return Open(dst).Int("inputTokens", u.InputTokens).Int("outputTokens", u.OutputTokens).
		Count("cachedTokens", u.CachedTokens).Count("cacheWriteTokens", u.CacheWriteTokens).
		Count("reasoningTokens", u.ReasoningTokens).Flag("estimated", u.Estimated).Raw("cost", u.Cost.JSON()).Close()
}

// AppendJSON appends the response.
func (r *Response) AppendJSON(dst []byte) []byte {
	o := Object(r.Message.AppendJSON(Open(dst).Key("message")))
	o = r.Usage.AppendJSON(o.Key("usage"))
	return o.Text("finishReason", r.FinishReason).Close()
}

// AppendJSON appends the event.
func (e *Event) AppendJSON(dst []byte) []byte {
	return Open(dst).String("type", e.Type).String("sessionId", e.SessionID).Text("runId", e.RunID).
		Raw("data", e.Data).Time("at", e.At).Close()
}

// AddTo adds the session's three names to an object.
func (s SessionRef) AddTo(o Object) Object {
	return o.String("id", s.ID).String("tenantId", s.TenantID).String("workspaceId", s.WorkspaceID)
}

// HostOrigin marks provider data that a model by callback attached to its own turn.
const HostOrigin = "host"

// hostForm is the Memo key of an encoding for a model by callback.
type hostForm struct{}

// AppendJSON appends the request as a model by callback sees it: without its first skip messages, and without
// what is another provider's alone.
func (r *Request) AppendJSON(dst []byte, skip int) []byte {
	o := Open(dst).Text("model", r.Model)
	o = r.AppendMessages(o.Key("messages"), skip)
	if len(r.Tools.List()) > 0 {
		o = append(o.Key("tools"), Memoize(&r.Tools.Memo, hostForm{}, func() []byte {
			return AppendList(nil, r.Tools.Specs, ToolSpec.AppendJSON)
		})...)
	}
	o = o.Text("toolChoice", r.ToolChoice)
	if f := r.ResponseFormat; f != nil {
		o = Open(o.Key("responseFormat")).Text("name", f.Name).Raw("schema", f.Schema).Close()
	}
	if h := r.CacheHint; h != nil {
		o = Open(o.Key("cacheHint")).Count("stablePrefix", int64(h.StablePrefix)).Text("ttl", h.TTL).Close()
	}
	if r.Temperature != nil {
		o = strconv.AppendFloat(o.Key("temperature"), *r.Temperature, 'g', -1, 64)
	}
	return o.Close()
}

// AppendMessages appends the array of messages that AppendJSON would.
func (r *Request) AppendMessages(dst []byte, skip int) []byte {
	const keysAndCalls = 96 // a guess, to spare a long history most of its copies
	messages, size := r.Messages[min(skip, len(r.Messages)):], 0
	for _, e := range messages {
		size += len(e.Content) + keysAndCalls
	}
	return AppendList(slices.Grow(dst, size), messages, func(e *Entry, dst []byte) []byte {
		return append(dst, Memoize(&e.Memo, hostForm{}, func() JSON {
			m := e.Message
			m.Summary, m.ContextLimit, m.PolicyState, m.Hidden = nil, nil, nil, nil
			if m.Provider != nil && m.Provider.Origin != HostOrigin {
				m.Provider, m.Reasoning = nil, ""
			}
			return m.JSON()
		})...)
	})
}

package core

import (
	"cmp"
	"slices"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Session is a conversation. It never changes, and shares its messages with the sessions that it grew from.
// Every call in it is followed by its result.
type Session struct {
	wire.SessionRef
	entries []*wire.Entry
}

// NewSession makes a session, with a random id if ref has none. It mends the pairing of calls and results:
// results are put in call order, a missing one becomes an error, and one without a call becomes a user's message.
func NewSession(ref wire.SessionRef, messages []wire.Message) (*Session, error) {
	if ref.ID == "" {
		ref.ID = newUUID()
	}
	err := cmp.Or(checkID("a session's id", ref.ID), checkID("a tenant's id", ref.TenantID),
		checkID("a workspace's id", ref.WorkspaceID))
	if err != nil {
		return nil, err
	}
	return &Session{ref, paired(wire.Entries(messages...))}, nil
}

// ReadSession makes a session from its JSON.
func ReadSession(text string, limits jsontext.Limits) (*Session, error) {
	var ref wire.SessionRef
	messages, err := wire.Parse(text, limits, fault.InvalidOptions, func(r *wire.Reader, text string) (messages []wire.Message) {
		for key, value := range jsontext.Members(r.Object("a session", text)) {
			switch key {
			case "id":
				ref.ID = r.String(key, value)
			case "tenantId":
				ref.TenantID = r.String(key, value)
			case "workspaceId":
				ref.WorkspaceID = r.String(key, value)
			case "messages":
				messages = wire.List(r, key, value, (*wire.Reader).Message)
			default:
				r.Unknown("a session", key)
			}
		}
		return messages
	})
	if err != nil {
		return nil, err
	}
	return NewSession(ref, messages)
}

// Messages gives a copy of the conversation.
func (s *Session) Messages() []wire.Message {
	messages := make([]wire.Message, len(s.entries))
	for i, e := range s.entries {
		messages[i] = e.Message
	}
	return messages
}

// AppendJSON appends the session as ReadSession takes it.
func (s *Session) AppendJSON(dst []byte) []byte {
	o := s.AddTo(wire.Open(dst))
	if len(s.entries) > 0 {
		o = wire.AppendList(o.Key("messages"), s.entries, (*wire.Entry).AppendJSON)
	}
	return o.Close()
}

func paired(entries []*wire.Entry) []*wire.Entry {
	out := make([]*wire.Entry, 0, len(entries))
	for len(entries) > 0 {
		var calls []wire.ToolCall
		if first := entries[0]; first.Role != wire.Tool {
			out, calls, entries = append(out, first), first.ToolCalls, entries[1:]
		}
		n := 0
		for n < len(entries) && entries[n].Role == wire.Tool {
			n++
		}
		out, entries = appendResults(out, calls, entries[:n]), entries[n:]
	}
	return out
}

func appendResults(out []*wire.Entry, calls []wire.ToolCall, results []*wire.Entry) []*wire.Entry {
	if len(calls)+len(results) == 0 {
		return out
	}
	unclaimed := map[string][]int{}
	for i, result := range results {
		unclaimed[result.ToolID] = append(unclaimed[result.ToolID], i)
	}
	results = slices.Clone(results)
	for _, call := range calls {
		if found := unclaimed[call.ID]; len(found) > 0 {
			out = append(out, results[found[0]])
			results[found[0]], unclaimed[call.ID] = nil, found[1:]
		} else {
			out = append(out, errorResult(call.ID, "no result was recorded"))
		}
	}
	for _, orphan := range results {
		if orphan != nil {
			out = append(out, &wire.Entry{Message: wire.Message{
				Role: wire.User, Synthetic: true, Content: "Tool result: " + orphan.Content, ContentBlocks: orphan.ContentBlocks,
			}})
		}
	}
	return out
}

// ErrorResult is a tool's error that is meant for the model.
func ErrorResult(message string) ToolResult {
	return ToolResult{Content: wire.Open(nil).String("error", message).JSON(), IsError: true}
}

func errorResult(callID, message string) *wire.Entry { return ErrorResult(message).entry(callID) }

func (r ToolResult) entry(callID string) *wire.Entry {
	return &wire.Entry{Message: wire.Message{
		Role: wire.Tool, ToolID: callID, Content: string(r.Content), ContentBlocks: r.Blocks, IsError: r.IsError,
	}}
}

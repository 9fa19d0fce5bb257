// Package session holds conversations, and makes and checks the ids of runs and sessions.
package session

import (
	"slices"

	"github.com/libpraxo/libpraxo/core/internal/port"
	"github.com/libpraxo/libpraxo/core/wire"
)

// Session is a conversation. It never changes, and shares its messages with the sessions that it grew from.
// Every call in it is followed by its result.
type Session struct {
	wire.SessionRef
	entries []*wire.Entry
}

// Of makes a session of messages that are well paired.
func Of(ref wire.SessionRef, entries []*wire.Entry) *Session { return &Session{ref, entries} }

// Entries gives the messages themselves. It is no method, as those are public.
func Entries(s *Session) []*wire.Entry { return s.entries }

// Messages gives a copy of the conversation.
func (s *Session) Messages() []wire.Message {
	messages := make([]wire.Message, len(s.entries))
	for i, e := range s.entries {
		messages[i] = e.Message
	}
	return messages
}

// Labels gives what the session has touched, sorted.
func (s *Session) Labels() []string { return slices.Clone(wire.Labels(s.entries)) }

// AppendJSON appends the session as core.ReadSession takes it.
func (s *Session) AppendJSON(dst []byte) []byte {
	o := s.AddTo(wire.Open(dst))
	if len(s.entries) > 0 {
		o = wire.AppendList(o.Key("messages"), s.entries, (*wire.Entry).AppendJSON)
	}
	return o.Close()
}

// Paired mends the pairing of calls and results.
func Paired(entries []*wire.Entry) []*wire.Entry {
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
			out = append(out, port.ResultMessage(call.ID, port.ErrorResult("no result was recorded")))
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

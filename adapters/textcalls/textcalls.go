// Package textcalls lets a model call tools by writing the calls into its text, as open models do when their
// server has no parser for them.
package textcalls

import (
	"context"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/toolcall"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// Wrap gives a model whose turns have the calls in inner's text as ToolCalls, and whose streamed text is free
// of their markup. It is Described and Instant if inner is.
func Wrap(inner core.Model) core.Model {
	wrapped := model{inner}
	if described, ok := inner.(core.Described); ok {
		return describedModel{wrapped, described}
	}
	return wrapped
}

type model struct{ inner core.Model }

type describedModel struct {
	model
	core.Described
}

func (m model) Instant() bool {
	instant, ok := m.inner.(core.Instant)
	return ok && instant.Instant()
}

func (m model) CheckFiles(prompt *wire.Entry) error { return core.CheckFiles(m.inner, prompt) }

func (m model) Generate(ctx context.Context, request *wire.Request, stream core.Stream) (*wire.Response, error) {
	if len(request.Tools.List()) == 0 || request.ToolChoice == "none" {
		return m.inner.Generate(ctx, request, stream)
	}
	tools := provider.WithAliases(request.Tools) // a model writes the names that it was shown
	filtered := &filteredStream{Stream: stream, tools: tools, filter: toolcall.NewFilter(tools)}
	response, err := m.inner.Generate(ctx, request, filtered)
	if err != nil || response == nil {
		return response, err
	}
	if len(response.Message.ToolCalls) > 0 {
		return response, filtered.pass(filtered.filter.Held())
	}
	return withCalls(response, request, tools, stream), filtered.pass(filtered.filter.Finish())
}

// withCalls gives a turn with its text calls made real. The original may be shared, so it is copied.
func withCalls(response *wire.Response, request *wire.Request, tools []wire.ToolSpec, stream core.Stream) *wire.Response {
	calls, text := toolcall.Extract(response.Message.Content, tools)
	if len(calls) == 0 {
		return response
	}
	turn := *response
	turn.Message.Content = text
	if turn.FinishReason == wire.FinishLength {
		stream.Warn("the token limit cut the turn, so the tool calls in its text were not run")
		return &turn
	}
	numberKimiCalls(calls, request.Messages)
	for i := range calls {
		calls[i].Name = provider.Unalias(request.Tools, calls[i].Name)
	}
	turn.Message.ToolCalls, turn.FinishReason = calls, wire.FinishToolCalls
	return &turn
}

// numberKimiCalls makes Kimi's ids count through the conversation, where Extract counts within the turn.
func numberKimiCalls(calls []wire.ToolCall, history []*wire.Entry) {
	var taken map[string]bool
	next := 0
	for i := range calls {
		call := &calls[i]
		if call.ID != toolcall.KimiID(call.Name, i) {
			continue
		}
		if taken == nil {
			taken = callIDs(history)
			next = len(taken)
		}
		// After compaction the history may hold higher numbers than it has calls.
		for taken[toolcall.KimiID(call.Name, next)] {
			next++
		}
		call.ID = toolcall.KimiID(call.Name, next)
		next++
	}
}

func callIDs(history []*wire.Entry) map[string]bool {
	ids := map[string]bool{}
	for _, entry := range history {
		for _, call := range entry.ToolCalls {
			ids[call.ID] = true
		}
	}
	return ids
}

// filteredStream passes a turn's text through a filter.
type filteredStream struct {
	core.Stream
	tools  []wire.ToolSpec
	filter *toolcall.Filter
}

func (s *filteredStream) Text(delta string) error { return s.pass(s.filter.Write(delta)) }

func (s *filteredStream) Discard() {
	s.filter = toolcall.NewFilter(s.tools)
	s.Stream.Discard()
}

func (s *filteredStream) pass(text string) error {
	if text == "" {
		return nil
	}
	return s.Stream.Text(text)
}

package textcalls_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/libpraxo/libpraxo/adapters/textcalls"
	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/wire"
)

const call = `<tool_call>{"name":"add","arguments":{"a":7310448173306551237}}</tool_call>`

// fixed streams a failed attempt, if it has one, and then its response, a character at a time.
type fixed struct {
	attempt  string
	response *wire.Response
	err      error
}

func (m fixed) Generate(_ context.Context, _ *wire.Request, stream core.Stream) (*wire.Response, error) {
	if m.attempt != "" {
		if err := stream.Text(m.attempt); err != nil {
			return nil, err
		}
		stream.Discard()
	}
	for _, char := range m.response.Message.Content {
		if err := stream.Text(string(char)); err != nil {
			return nil, err
		}
	}
	return m.response, m.err
}

type recorder struct {
	text     string
	warnings int
	err      error
}

func (r *recorder) Wanted() bool            { return true }
func (r *recorder) Text(delta string) error { r.text += delta; return r.err }
func (r *recorder) Reasoning(string) error  { return nil }
func (r *recorder) Discard()                { r.text = "" }
func (r *recorder) Warn(string)             { r.warnings++ }

func turn(content, finish string, native ...wire.ToolCall) *wire.Response {
	return &wire.Response{
		Message:      wire.Message{Role: wire.Assistant, Content: content, ToolCalls: native},
		Usage:        wire.Usage{OutputTokens: 5},
		FinishReason: finish,
	}
}

func withTools() *wire.Request {
	return &wire.Request{Tools: &wire.Tools{Specs: []wire.ToolSpec{{Name: "add"}}}}
}

func generate(t *testing.T, inner fixed, request *wire.Request) (*wire.Response, *recorder) {
	t.Helper()
	before, stream := *inner.response, &recorder{}
	response, err := textcalls.Wrap(inner).Generate(t.Context(), request, stream)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(before, *inner.response) {
		t.Error("the inner response changed")
	}
	if stream.text != response.Message.Content {
		t.Errorf("streamed %q, but the turn says %q", stream.text, response.Message.Content)
	}
	return response, stream
}

func TestTextBecomesCalls(t *testing.T) {
	got, _ := generate(t, fixed{attempt: "Hm <think>", response: turn("Adding."+call+" Wait.", wire.FinishStop)}, withTools())
	if len(got.Message.ToolCalls) != 1 {
		t.Fatalf("got %+v", got)
	}
	want := turn("Adding. Wait.", wire.FinishToolCalls, wire.ToolCall{ID: got.Message.ToolCalls[0].ID, Name: "add", Arguments: `{"a":7310448173306551237}`})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestTurnsThatStayAsTheyAre(t *testing.T) {
	none := withTools()
	none.ToolChoice = "none"
	for name, c := range map[string]struct {
		request  *wire.Request
		response *wire.Response
	}{
		"no tools":     {&wire.Request{}, turn(call, wire.FinishStop)},
		"choice none":  {none, turn(call, wire.FinishStop)},
		"native calls": {withTools(), turn(call, wire.FinishToolCalls, wire.ToolCall{ID: "1", Name: "add", Arguments: "{}"})},
		"prose":        {withTools(), turn(" a <tool", wire.FinishStop)},
	} {
		if got, _ := generate(t, fixed{response: c.response}, c.request); got != c.response {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestCutTurnRunsNoCall(t *testing.T) {
	got, stream := generate(t, fixed{response: turn(call+call[:30], wire.FinishLength)}, withTools())
	if !reflect.DeepEqual(got, turn(call[:30], wire.FinishLength)) || stream.warnings != 1 {
		t.Errorf("got %+v and %d warnings", got, stream.warnings)
	}
}

func TestKimiIDsCountThroughTheConversation(t *testing.T) {
	const kimi = `<|tool_call_begin|>functions.add:0<|tool_call_argument_begin|>{}<|tool_call_end|>`
	request := withTools()
	request.Messages = wire.Entries(wire.Message{ToolCalls: []wire.ToolCall{{ID: "functions.add:1"}}})
	got, _ := generate(t, fixed{response: turn(kimi+kimi, wire.FinishStop)}, request)
	if calls := got.Message.ToolCalls; len(calls) != 2 || calls[0].ID != "functions.add:2" || calls[1].ID != "functions.add:3" {
		t.Errorf("got %+v", calls)
	}
}

func TestErrorsPassThrough(t *testing.T) {
	failure, stream := errors.New("broken"), &recorder{}
	got, err := textcalls.Wrap(fixed{response: turn(call, ""), err: failure}).Generate(t.Context(), withTools(), stream)
	if !errors.Is(err, failure) || got.Usage.OutputTokens != 5 || got.Message.ToolCalls != nil || stream.text != "" {
		t.Errorf("got %+v, %v and %q", got, err, stream.text)
	}
	if _, err := textcalls.Wrap(fixed{response: turn("<tool", "")}).Generate(t.Context(), withTools(), &recorder{err: failure}); !errors.Is(err, failure) {
		t.Errorf("the reader's error became %v", err)
	}
}

type known struct{ fixed }

func (known) Describe() (string, string) { return "script", "demo" }
func (known) Instant() bool              { return true }

func TestOptionalInterfaces(t *testing.T) {
	wrapped := textcalls.Wrap(known{})
	if provider, name := wrapped.(core.Described).Describe(); provider != "script" || name != "demo" || !wrapped.(core.Instant).Instant() {
		t.Errorf("lost what the inner model says: %s %s", provider, name)
	}
	wrapped = textcalls.Wrap(fixed{})
	if _, described := wrapped.(core.Described); described || wrapped.(core.Instant).Instant() {
		t.Error("claims more than the inner model")
	}
}

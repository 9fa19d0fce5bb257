package openai

import (
	"cmp"
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// reader reads a completion or its chunks, which differ in little but "message" and "delta".
type reader struct {
	turn      *provider.Turn
	calls     callJoiner
	details   detailJoiner
	refusal   provider.Text
	signature provider.Object // of the message as a whole
}

func newReader(turn *provider.Turn) provider.Reader {
	return &reader{turn: turn, calls: callJoiner{turn: turn}, details: detailJoiner{turn: turn}}
}

func (r *reader) Whole(reply provider.Value) error {
	r.calls.whole = true
	return r.Event(reply)
}

func (r *reader) Event(chunk provider.Value) error {
	var err error
	chosen, counted := false, false
	for key, value := range chunk.Members() {
		switch key {
		case "choices":
			for choice := range value.Elements() {
				err, chosen = cmp.Or(err, r.choice(choice)), true
			}
		case "usage":
			r.usage(value)
			counted = r.turn.Usage.OutputTokens > 0
		case "x_groq":
			r.usage(value.Get("usage"))
			err = cmp.Or(provider.ErrorField(value.Get("error")), err)
		case "error":
			err = cmp.Or(provider.ErrorField(value), err)
		case "object":
			if value == `"error"` { // vLLM's
				return provider.Reported(chunk)
			}
		}
	}
	if r.turn.Counted = !chosen && (counted || r.turn.Counted); r.turn.Counted { // Snowflake gives no finish reason
		r.details.emit()
	}
	return err
}

func (r *reader) choice(choice provider.Value) error {
	var delta, message, finish, native provider.Value
	for key, value := range choice.Members() {
		switch key {
		case "index":
			if value != "0" && value.Int() > 0 {
				return nil
			}
		case "delta":
			delta = value
		case "message":
			message = value
		case "finish_reason":
			finish = value
		case "native_finish_reason":
			native = value
		case "usage":
			r.usage(value)
		case "error":
			if err := provider.ErrorField(value); err != nil {
				return err
			}
		}
	}
	if r.calls.whole {
		delta = cmp.Or(message, delta)
	}
	r.delta(cmp.Or(delta, message))
	if finish == "" && !r.calls.whole {
		return nil
	}
	// OpenRouter says tool_calls of a call that was cut off, and has the truth in the upstream's own word.
	if reason := strings.ToLower(native.Text()); finish != `"error"` && provider.Mentions(reason, "length", "max_", "context_window") {
		return r.finish(reason)
	}
	return r.finish(finish.Text())
}

func (r *reader) delta(delta provider.Value) {
	var content, reasoning, calls provider.Value
	for key, value := range delta.Members() {
		switch key {
		case "content":
			content = value
		case "reasoning_content", "reasoning": // some servers send the same text under both
			if reasoning == "" && value.IsString() && value != `""` {
				reasoning, r.turn.ReasoningField = value, key
			}
		case "reasoning_details":
			r.details.add(value)
		case "extra_content", "thought_signature":
			if r.signature == nil {
				r.turn.OpenOpaque(func() string { return r.signature.String() })
			}
			r.signature.Set(key, string(value))
			r.turn.Charge(len(value))
		case "refusal":
			r.turn.Charge(len(r.refusal.Add(value)))
		case "tool_calls":
			calls = value
		case "function_call":
			calls = cmp.Or(calls, `[{"function":`+value+"}]")
		}
	}
	r.turn.AddReasoning(reasoning)
	r.turn.AddText(content)
	for part := range content.Elements() {
		r.contentPart(part)
	}
	for fragment := range calls.Elements() {
		r.calls.add(fragment.Fields())
	}
}

// contentPart reads one of the typed parts that Mistral sends in place of a string.
func (r *reader) contentPart(part provider.Value) {
	switch part.Get("type").Text() {
	case "text":
		r.turn.AddText(part.Get("text"))
	case "thinking":
		r.turn.ReasoningField = "content"
		thinking := part.Get("thinking")
		r.turn.AddReasoning(thinking)
		for inner := range thinking.Elements() {
			r.turn.AddReasoning(inner.Get("text"))
		}
	}
}

func (r *reader) finish(reason string) error {
	if refusal := r.refusal.String(); refusal != "" && (reason != "" || r.calls.whole) {
		return provider.Refused(refusal)
	}
	if reason != "" || r.calls.whole {
		r.details.emit()
	}
	switch reason {
	case "":
	case "length", "max_tokens", "max_output_tokens":
		r.turn.Finish = wire.FinishLength
	case "model_length", "model_context_window_exceeded", "context_length_exceeded":
		r.turn.Finish, r.turn.Failure = wire.FinishLength, provider.Overflowed(reason)
	case "content_filter", "sensitive":
		return provider.Refused(reason)
	case "error", "abort", "insufficient_system_resource", "network_error", "malformed_function_call", "pause_turn":
		return provider.Broken("the server ended the turn with " + reason)
	default:
		r.turn.Finish, r.turn.Stopped = cmp.Or(r.turn.Finish, wire.FinishStop), reason != "tool_calls" && reason != "function_call"
	}
	return nil
}

func (r *reader) usage(counts provider.Value) {
	if usage := provider.OpenAIUsage(counts); usage != (wire.Usage{}) {
		r.turn.Usage = usage
	}
}

package anthropic

import (
	"cmp"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

type reader struct {
	turn   *provider.Turn
	blocks map[provider.Value]*block // by index

	// The input comes in three counts, and a later event repeats only some of them.
	fresh int64
}

// block is a content block that deltas may add to.
type block struct {
	kind                string
	call                *provider.Call
	thinking, signature provider.Text
}

func newReader(turn *provider.Turn) provider.Reader {
	return &reader{turn: turn, blocks: map[provider.Value]*block{}}
}

func (r *reader) Whole(message provider.Value) error {
	if err := provider.ErrorField(message.Get("error")); err != nil {
		return err
	}
	r.begin(message)
	for content := range message.Get("content").Elements() {
		r.open(content)
	}
	return r.stop(message)
}

func (r *reader) Event(event provider.Value) error {
	fields := event.Fields()
	if err := provider.ErrorField(fields.Get("error")); err != nil {
		return err
	}
	switch fields.Get("type").Text() {
	case "content_block_delta":
		return r.delta(r.blocks[fields.Get("index")], fields.Get("delta").Fields())
	case "content_block_start":
		r.blocks[fields.Get("index")] = r.open(fields.Get("content_block"))
		r.turn.Charge(len(event)) // the index keeps it alive
	case "message_start":
		r.begin(fields.Get("message"))
		r.turn.Provisional = true
	case "message_delta":
		r.usage(fields.Get("usage"))
		r.turn.Provisional = false
		return r.stop(fields.Get("delta"))
	case "message_stop":
		r.turn.Ended = true
	case "error":
		return provider.Reported(event)
	}
	return nil
}

// begin takes what a message starts with. Claude has blocks for its reasoning, which other models behind this protocol may lack.
func (r *reader) begin(message provider.Value) {
	r.turn.Verbatim = provider.Mentions(message.Get("model").Text(), "claude")
	r.usage(message.Get("usage"))
}

func (r *reader) open(content provider.Value) *block {
	b := &block{kind: content.Get("type").Text()}
	r.turn.Charge(provider.PartCost)
	r.turn.CloseText()
	switch b.kind {
	case "text":
		r.turn.AddText(content.Get("text"))
	case "tool_use":
		b.call = r.turn.OpenCall(content.Get("id").Text(), content.Get("name").Text())
		r.turn.AddArguments(b.call, content.Get("input"))
	case "thinking":
		r.turn.OpenOpaque(func() string {
			return `{"type":"thinking","thinking":` + jsontext.Quote(b.thinking.String()) + `,"signature":` + jsontext.Quote(b.signature.String()) + "}"
		})
		r.think(b, content.Fields())
	case "redacted_thinking":
		r.turn.OpenOpaque(func() string { return string(content) })
	}
	return b
}

// think takes the text and signature of a thinking block, or a piece of either.
func (r *reader) think(b *block, piece provider.Fields) {
	text := piece.Get("thinking")
	r.turn.AddReasoning(text)
	r.turn.Charge(len(b.thinking.Add(text)) + len(b.signature.Add(piece.Get("signature"))))
}

// delta takes a delta for a block, which is nil if the server left out its start.
func (r *reader) delta(b *block, delta provider.Fields) error {
	switch kind := delta.Get("type").Text(); {
	case kind == "text_delta" && (b == nil || b.kind == "text"):
		r.turn.AddText(delta.Get("text"))
	case kind == "thinking_delta" && b == nil:
		r.turn.AddReasoning(delta.Get("thinking"))
	case kind == "input_json_delta" && b == nil:
		return provider.Broken("arguments came for a call that never began")
	case kind == "input_json_delta" && b.call != nil:
		r.turn.AddArguments(b.call, delta.Get("partial_json"))
	case (kind == "thinking_delta" || kind == "signature_delta") && b != nil && b.kind == "thinking":
		r.think(b, delta)
	}
	return nil
}

func (r *reader) stop(message provider.Value) error {
	switch reason := message.Get("stop_reason").Text(); reason {
	case "":
	case "max_tokens":
		r.turn.Finish = wire.FinishLength
	case "model_context_window_exceeded":
		return provider.Overflowed(reason)
	case "pause_turn":
		return provider.Broken("the server paused the turn before its answer")
	case "refusal":
		return provider.Refused(cmp.Or(message.Get("stop_details", "explanation").Text(), "no reason was given"))
	default:
		r.turn.Finish, r.turn.Stopped, r.turn.AtStop = wire.FinishStop, reason == "end_turn", reason == "stop_sequence"
	}
	return nil
}

// usage takes counts, which are totals so far. Gateways write 0 for one that they do not repeat.
func (r *reader) usage(counts provider.Value) {
	usage := &r.turn.Usage
	fresh, written, read := counts.Get("input_tokens"), counts.Get("cache_creation_input_tokens").Int(), counts.Get("cache_read_input_tokens").Int()
	// A 0 is meant where it comes with news of the cache: all that was counted as fresh has moved there.
	if fresh == "0" && (written > usage.CacheWriteTokens || read > usage.CachedTokens) {
		r.fresh = 0
	}
	r.fresh = cmp.Or(fresh.Int(), r.fresh)
	usage.CacheWriteTokens, usage.CachedTokens = cmp.Or(written, usage.CacheWriteTokens), cmp.Or(read, usage.CachedTokens)
	usage.OutputTokens = cmp.Or(counts.Get("output_tokens").Int(), usage.OutputTokens)
	usage.ReasoningTokens = cmp.Or(counts.Get("output_tokens_details", "thinking_tokens").Int(), usage.ReasoningTokens)
	usage.InputTokens = provider.Sum(provider.Sum(r.fresh, usage.CacheWriteTokens), usage.CachedTokens)
}

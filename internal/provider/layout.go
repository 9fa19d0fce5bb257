package provider

import (
	"hash/crc32"
	"slices"
	"strings"
	"unicode/utf8"

	json "github.com/goccy/go-json"

	"github.com/libpraxo/libpraxo/core/wire"
)

// Layout is the Data of a wire.ProviderData: the order of a turn's parts, and what was signed.
// Text and arguments stay in the message alone, where they can be redacted.
type Layout struct {
	Parts []Part `json:"parts,omitempty"`
	// Prefix is the digest of the request that the turn answered.
	Prefix string `json:"prefix,omitempty"`
	// ReasoningField is the name under which the message's reasoning came.
	ReasoningField string `json:"reasoningField,omitempty"`
	// ReasoningSum is the checksum of the message's reasoning as it came.
	ReasoningSum uint32 `json:"reasoningSum,omitempty"`
	// Redacted says that the reasoning has changed since, so that no unsigned copy of it may go back.
	Redacted bool `json:"-"`
}

// Kinds of Part.
const (
	TextPart   = "text"
	CallPart   = "call"
	OpaquePart = "opaque" // nothing but its Extra
)

// Part is a piece of an assistant's turn.
type Part struct {
	Kind string `json:"kind"`
	// Bytes is how much of the message's text a TextPart stands for.
	Bytes int `json:"bytes,omitempty"`
	// Gap is how much of the text before a TextPart is a break that the server did not write.
	Gap int `json:"gap,omitempty"`
	// NativeID says that the server chose the id of a CallPart.
	NativeID bool `json:"nativeId,omitempty"`
	// Extra is an object with the members that the server must see again.
	Extra wire.JSON `json:"extra,omitempty"`

	Text string `json:"-"` // of a TextPart; it may be empty
	Call int    `json:"-"` // of a CallPart: its place in the message's calls
}

// PlaceholderSignature is what Gemini accepts in place of a signature, on a call that it did not make.
const PlaceholderSignature = "skip_thought_signature_validator"

type layoutKey struct{}

// SameOrigin reports whether the request goes to the origin of an entry's provider data.
func (r *Request) SameOrigin(entry *wire.Entry) bool {
	return entry.Provider != nil && entry.Provider.Origin == r.Origin && !r.Quirks.Detected.unsigned
}

// Layout gives an assistant's turn as parts that cover all its text and calls. Another origin's turn is
// its text and then its calls, with nothing else.
func (r *Request) Layout(entry *wire.Entry) Layout {
	var layout Layout
	if r.SameOrigin(entry) && (!wellFormed(string(entry.Provider.Data)) || json.Unmarshal([]byte(entry.Provider.Data), &layout) != nil) {
		layout = Layout{}
	}
	// The message may have been edited since: redacted, or its calls taken from its text.
	layout.Redacted = len(layout.Parts) > 0 && layout.ReasoningSum != checksum(entry.Reasoning)
	calls, parts := 0, layout.Parts[:0]
	for _, part := range layout.Parts {
		if !Value(part.Extra).IsObject() {
			part.Extra = ""
		}
		if part.Kind == CallPart {
			if calls == len(entry.ToolCalls) {
				continue
			}
			part.Call = calls
			calls++
		}
		parts = append(parts, part)
	}
	for ; calls < len(entry.ToolCalls); calls++ {
		parts = append(parts, Part{Kind: CallPart, Call: calls})
	}
	text := PlainText(&entry.Message)
	if calls == 0 && strings.TrimSpace(text) == "" { // servers refuse a turn of nothing but reasoning
		parts = nil
	}
	layout.Parts = spread(text, parts)
	return layout
}

func checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// spread shares text out among the text parts. If it no longer fits them, the first one gets it all.
func spread(text string, parts []Part) []Part {
	rest, fits := text, true
	for i, part := range parts {
		if part.Kind != TextPart {
			continue
		}
		if part.Gap == len(paragraph) {
			rest = strings.TrimPrefix(rest, paragraph)
		}
		if fits = 0 <= part.Bytes && part.Bytes <= len(rest) && utf8.ValidString(rest[:part.Bytes]); !fits {
			break
		}
		parts[i].Text, rest = rest[:part.Bytes], rest[part.Bytes:]
	}
	if fits && rest == "" {
		return parts
	}
	for i := range parts {
		parts[i].Text = ""
	}
	first := slices.IndexFunc(parts, func(p Part) bool { return p.Kind == TextPart })
	if first < 0 {
		if first = slices.IndexFunc(parts, func(p Part) bool { return p.Kind == CallPart }); first < 0 {
			first = len(parts)
		}
		parts = slices.Insert(parts, first, Part{Kind: TextPart})
	}
	parts[first].Text = text
	return parts
}

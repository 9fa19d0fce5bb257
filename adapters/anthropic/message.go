package anthropic

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
	"github.com/libpraxo/libpraxo/internal/provider"
)

// encoded is an entry in the forms in which it can be sent.
type encoded struct {
	plain    *message
	thinking *message // nil if it has none for this server
	prefix   string   // the digest of the request that the thinking is bound to
}

// message is content blocks, which join those of a neighbour with the same role.
type message struct {
	role, blocks string
	cacheable    bool // a thinking block takes no cache mark
	digest       func() []byte
}

func newMessage(role string, blocks []string, cacheable bool) *message {
	m := &message{role: role, blocks: strings.Join(blocks, ","), cacheable: cacheable}
	m.digest = sync.OnceValue(func() []byte {
		sum := sha256.Sum256([]byte(provider.Value(m.role + m.blocks + "]}").Respelt())) // an export may change its spelling
		return sum[:]
	})
	return m
}

func encodeMessage(r *provider.Request, item provider.Item) encoded {
	if item.Role == wire.Assistant {
		return encodeAssistant(r, item)
	}
	blocks := contentBlocks(provider.Contents(&item.Message))
	if item.Role == wire.Tool {
		blocks = []string{encodeResult(item, blocks)}
	}
	return encoded{plain: newMessage(userRole, blocks, true)}
}

func encodeResult(item provider.Item, blocks []string) string {
	result := typed("tool_result")
	result.SetText("tool_use_id", item.Labels[0].ID)
	hasFiles := provider.Files(&item.Message) != nil
	switch {
	case hasFiles && item.IsError: // the server refuses is_error beside anything but text
		result.Set("content", provider.Array(slices.Insert(blocks, 0, provider.TextBlock("Error:"))))
	case hasFiles:
		result.Set("content", provider.Array(blocks))
	case blocks != nil:
		result.SetText("content", provider.PlainText(&item.Message))
	case item.IsError:
		result.SetText("content", "Error") // the server refuses a failure without words
	}
	if item.IsError && !hasFiles {
		result.Set("is_error", "true")
	}
	return result.String()
}

func encodeAssistant(r *provider.Request, item provider.Item) encoded {
	layout := r.Layout(item.Entry)
	var plain, all []string
	cacheable := false
	for _, part := range layout.Parts {
		var block string
		switch {
		case part.Kind == provider.OpaquePart && part.Extra != "":
			if !layout.Redacted || signed(provider.Value(part.Extra)) {
				all, cacheable = append(all, string(part.Extra)), false
			}
			continue
		case part.Kind == provider.CallPart:
			label := item.Labels[part.Call]
			block = `{"type":"tool_use","id":` + jsontext.Quote(label.ID) + `,"name":` + jsontext.Quote(label.Name) +
				`,"input":` + provider.Arguments(item.ToolCalls[part.Call]) + "}"
		case blank(part.Text):
			continue
		default:
			block = provider.TextBlock(part.Text)
		}
		plain, all, cacheable = append(plain, block), append(all, block), true
	}
	result := encoded{plain: newMessage(assistantRole, plain, true), prefix: layout.Prefix}
	if len(all) > len(plain) {
		result.thinking = newMessage(assistantRole, all, cacheable)
	}
	return result
}

// signed reports whether a thinking block is signed or encrypted. Those of other makers' servers are neither.
func signed(block provider.Value) bool {
	return block.Get("signature").Text() != "" || block.Get("data") != ""
}

// blank reports whether the server would refuse a block of this text.
func blank(text string) bool { return strings.TrimSpace(text) == "" }

// prefix is a request so far. A thinking block is valid only after the very tools, system prompt, messages
// and thinking that came before it when it was made, so a turn keeps their digest. Nothing is hashed in a
// conversation without thinking.
type prefix struct {
	tools, system string
	messages      []*message // not hashed yet
	hash          hash.Hash
}

func (p *prefix) digest() string {
	if p.hash == nil {
		p.hash = sha256.New()
		_, _ = fmt.Fprintf(p.hash, "%s\x00%s\x00", p.tools, p.system) // a hash never fails
	}
	for _, m := range p.messages {
		p.hash.Write(m.digest())
	}
	p.messages = p.messages[:0]
	return hex.EncodeToString(p.hash.Sum(nil)[:16])
}

package anthropic

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
)

// prefix is a request so far. A thinking block is valid only after the very tools, system prompt, messages
// and thinking that came before it when it was made, so a turn keeps their digest. Nothing is hashed in a
// conversation without thinking.
type prefix struct {
	head     []string
	messages []*message // not hashed yet
	hash     hash.Hash
}

func (p *prefix) add(m *message) { p.messages = append(p.messages, m) }

func (p *prefix) digest() string {
	if p.hash == nil {
		p.hash = sha256.New()
		for _, text := range p.head {
			_, _ = io.WriteString(p.hash, text) // a hash never fails
			p.hash.Write([]byte{0})
		}
	}
	for _, m := range p.messages {
		p.hash.Write(m.digest())
	}
	p.messages = p.messages[:0]
	return hex.EncodeToString(p.hash.Sum(nil)[:16])
}

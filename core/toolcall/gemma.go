package toolcall

import (
	"github.com/libpraxo/libpraxo/core/wire"
)

// gemmaQuote encloses Gemma's strings, which have no escapes.
const gemmaQuote = `<|"|>`

// gemma reads Gemma 4's <|tool_call>call:name{key:value,…}<tool_call|>.
func (s *scanner) gemma() {
	if !s.eat("<|tool_call>") || !s.next("call:") {
		return
	}
	name := s.name()
	if !s.at("{") {
		return
	}
	if input, ok := s.literal(gemmaSyntax); ok && s.add(Call{Name: name, Input: wire.JSON(input)}, ordinary) {
		s.closers("<tool_call|>", "<|tool_response>")
	}
}

func (s *scanner) gemmaString() (string, bool) {
	if !s.eat(gemmaQuote) {
		return s.jsonString()
	}
	start := s.pos
	ok := s.seek(gemmaQuote)
	text := s.text[start:s.pos]
	return text, ok && s.eat(gemmaQuote)
}

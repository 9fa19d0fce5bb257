package toolcall

import "strings"

// llama reads what follows Llama 3's <|python_tag|> or Llama 4's <|python_start|>, and the like tokens of
// LFM2 and Granite 3.
func (s *scanner) llama() {
	if !s.eat("<|python_tag|>", "<|python_start|>", "<|tool_call_start|>", "<|tool_call|>") {
		return
	}
	s.list(func() { s.first(s.taggedJSON, s.pythonic, s.builtIn, s.element) })
	s.closers("<|python_end|>", "<|tool_call_end|>")
}

// builtIn reads name.call(key=value, …), in which Llama 3.1 calls the tools that it was trained on.
func (s *scanner) builtIn() {
	start := s.pos
	if name, ok := strings.CutSuffix(s.name(), ".call"); ok {
		s.addKeywords(name)
	} else {
		s.pos = start
	}
}

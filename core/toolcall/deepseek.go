package toolcall

// deepSeek reads the calls of DeepSeek V3, R1 and V3.1, in their section or without it.
func (s *scanner) deepSeek() {
	// The distilled R1 models misspell the section's opener.
	if s.eat("<｜tool▁calls▁begin｜>", "<｜tool_calls_begin｜>", "<｜tool calls begin｜>", "<｜tool▁calls｜>",
		`<｜tool\_calls\_begin｜>`) || s.at(deepSeekCall) {
		s.list(s.deepSeekCall)
		s.closers("<｜tool▁calls▁end｜>")
	}
}

const deepSeekCall = "<｜tool▁call▁begin｜>"

// deepSeekCall reads function<sep>name and a JSON fence, or since V3.1 name<sep>{…}.
func (s *scanner) deepSeekCall() {
	if !s.eat(deepSeekCall) {
		return
	}
	s.space()
	name := s.name()
	if !s.next("<｜tool▁sep｜>") {
		return
	}
	if s.space(); name == "function" && !s.at("{") {
		name = s.name()
	}
	if s.addEmpty(name, "<｜tool▁call▁end｜>", ordinary) || s.addFencedJSON(name) {
		s.closers("<｜tool▁call▁end｜>")
	}
}

package toolcall

import "strings"

// element reads a call, or a section of calls, in any of the XML-like formats.
func (s *scanner) element() {
	// The word "calls" names a section only after the DSML prefix.
	if name := s.peekTag(); name == "tool_calls" || name == "function_calls" || name == "calls" && !s.at("<calls") {
		s.block(func(*tag) {
			s.list(func() { s.first(s.taggedJSON, s.pythonic, s.callElement) })
		})
	} else {
		s.callElement()
	}
}

func (s *scanner) callElement() {
	switch name := s.peekTag(); name {
	case "tool_call", "function_call":
		s.block(s.toolCall)
	case "function", "invoke":
		s.namedCall()
		// Models often leave out the opener of the section, and still close it.
		if !s.inBlock {
			s.extend(s.eatSectionEnd)
		}
	case "tool_call_invoke":
		s.block(s.contractInvoke)
	case "todo_add":
		s.block(s.todo)
	case "skill.install":
		s.block(s.skillInstall)
	default:
		if isDotted(name) && s.ahead(func() bool { return s.eatTag(name) && s.next("{") }) {
			s.block(func(*tag) { s.addJSON(name, lastWins) })
		}
	}
}

func (s *scanner) eatSectionEnd() bool {
	return s.eatTag("/tool_call") || s.eatTag("/tool_calls") || s.eatTag("/function_calls") || s.eatTag("/calls")
}

// block reads an element whose body, read by the function given, is complete without the closing tag.
func (s *scanner) block(body func(*tag)) {
	t, ok := s.openTag()
	if !ok {
		if s.stripping && s.atEnd() {
			s.end = s.pos
		}
		return
	}
	start, outer := s.pos, s.inBlock
	s.inBlock = true
	body(&t)
	s.inBlock = outer
	if t.empty || s.closeTag(t.name) || !s.stripping {
		return
	}
	// Strip removes the rest of the element, up to its closing tag or else to the end.
	failed := s.pos
	s.pos = max(start, s.end)
	if closer := "</" + t.spelling + ">"; s.seek(closer) {
		s.pos += len(closer)
	}
	s.end, s.pos = s.pos, max(s.pos, failed)
}

// toolCall reads the body of <tool_call>, a tag that Hermes, Qwen3-Coder, GLM, MiniMax and the contract share.
func (s *scanner) toolCall(t *tag) {
	if name := t.get("name"); name != "" {
		s.arguments(t, name, lastWins)
		return
	}
	fenced := s.next("```json", "```")
	if isNameByte(s.peek()) {
		s.glm(t)
		return
	}
	s.list(func() { s.first(s.taggedJSON, s.pythonic, s.namedCall) })
	if fenced {
		s.closers("```")
	}
}

// isDotted reports whether a name has the form group.tool.
func isDotted(name string) bool {
	return strings.Contains(name, ".") && isLetter(name[0]) && !strings.HasSuffix(name, ".") && !strings.ContainsAny(name, ":/")
}

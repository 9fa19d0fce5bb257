package toolcall

import "strings"

// element reads a call, or a section of calls, in any of the XML-like formats.
func (s *scanner) element() {
	switch name := s.peekTag(); name {
	case "tool_calls", "function_calls", "calls":
		if name != "calls" || !s.at("<calls") { // alone, that word is a section only in DSML
			s.block(func(*tag) bool {
				return s.list(func() { s.first(s.taggedJSON, s.pythonic, s.callElement) })
			})
		}
	default:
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
		for _, section := range [...]string{"tool_call", "tool_calls", "function_calls", "calls"} {
			if !s.inBlock && s.closeTag(section) {
				break
			}
		}
	case "tool_call_invoke":
		s.block(s.contractInvoke)
	case "todo_add":
		s.block(s.todo)
	case "skill.install":
		s.block(s.skillInstall)
	default:
		if isDotted(name) && s.ahead(func() bool { return s.eatTag(name) && s.next("{") }) {
			s.block(func(*tag) bool { return s.addJSON(name, lastWins) })
		}
	}
}

// block reads an element whose body, read by the function given, is complete without the closing tag.
func (s *scanner) block(body func(*tag) bool) {
	t, ok := s.openTag()
	if !ok {
		if s.stripping && s.atEnd() {
			s.end = s.pos
		}
		return
	}
	start, outer := s.pos, s.inBlock
	s.inBlock = true
	complete := body(&t)
	s.inBlock = outer
	if !t.empty && !s.closeTag(t.name) && !complete && s.stripping {
		// Strip removes a broken element up to its closing tag, or else to the end.
		failed := s.pos
		s.pos = max(start, s.end)
		s.rawText(t.name, nil)
		s.end, s.pos = s.pos, max(s.pos, failed)
	}
}

// toolCall reads the body of <tool_call>, a tag that Hermes, Qwen3-Coder, GLM, MiniMax and the contract share.
func (s *scanner) toolCall(t *tag) bool {
	if name := t.get("name"); name != "" {
		return s.arguments(t, name, lastWins)
	}
	fenced := s.next("```json", "```")
	if isNameByte(s.peek()) {
		return s.glm(t)
	}
	complete := s.list(func() { s.first(s.taggedJSON, s.pythonic, s.namedCall) })
	if fenced {
		s.closers("```")
	}
	return complete
}

// isDotted reports whether a name has the form group.tool.
func isDotted(name string) bool {
	return strings.Contains(name, ".") && isLetter(name[0]) && !strings.HasSuffix(name, ".") && !strings.ContainsAny(name, ":/")
}

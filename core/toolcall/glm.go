package toolcall

import "strings"

// glm reads a bare name and its <arg_key> and <arg_value> pairs, inside the tag given.
func (s *scanner) glm(t *tag) {
	spaced := s.text[s.pos-1] == ' '
	name := s.name()
	if s.space(); s.at("{") && s.declared(name) {
		s.addJSON(name, ordinary)
		return
	}
	var input object
	for ; s.eatTag("arg_key"); s.space() {
		key := strings.TrimSpace(s.while(func(c byte) bool { return c != '<' }))
		if !s.eatTag("/arg_key") || !s.nextTag("arg_value") {
			return
		}
		text, ok := s.rawValue("arg_value", func() bool { return s.eatTag("arg_key") || s.atCallEnd(t) })
		if !ok {
			return
		}
		input.set(key, typed(text, s.typesOf(name, key)))
	}
	// Prose about the tags, such as "<tool_call> and </tool_call>", looks like a call without arguments.
	if len(input) == 0 && s.tool(name) == nil && (spaced || !isLetter(name[0])) {
		return
	}
	if s.atCallEnd(t) {
		s.add(Call{Name: name, Input: input.close()}, ordinary)
	}
}

package toolcall

import (
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// pythonic reads [name(key=value, …), …]. Every name must be a declared tool.
func (s *scanner) pythonic() {
	start := s.pos
	if s.anyName || !s.eat("[") || !s.ahead(func() bool { return s.nextName() != "" && s.at("(") }) {
		s.pos = start
		return
	}
	calls, end, declared := len(s.calls), s.end, true
	complete := s.items("]", pythonSyntax, func() bool {
		name := s.nextName()
		declared = declared && s.declared(name)
		return s.addKeywords(name)
	})
	// With a parenthesis after it, the list is the text of a Markdown link.
	if complete && declared && !s.at("(") {
		s.end = s.pos
	} else {
		s.calls, s.end = s.calls[:calls], end
	}
}

// addKeywords reads (key=value, …) as the arguments of a call.
func (s *scanner) addKeywords(name string) bool {
	s.scratch = append(s.scratch[:0], '{')
	return s.eat("(") && s.items(")", pythonSyntax, func() bool {
		s.space()
		key := s.while(func(c byte) bool { return isNameByte(c) || c >= 0x80 })
		s.scratch = append(jsontext.AppendString(s.scratch, key), ':')
		return key != "" && s.next("=") && s.value(pythonSyntax, 1)
	}) && s.add(Call{Name: name, Input: wire.JSON(append(s.scratch, '}'))}, ordinary)
}

package toolcall

import "strings"

// Formats look ahead only through the methods in this file, which note when the answer could change with more
// text. That is all that a format has to do to work on a stream.

// maxName bounds a name, and with it how long a word can hold back a stream.
const maxName = 256

func (s *scanner) atEnd() bool {
	if s.pos < len(s.text) {
		return false
	}
	s.starved = true
	return true
}

// peek gives the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.atEnd() {
		return 0
	}
	return s.text[s.pos]
}

func (s *scanner) at(token string) bool {
	rest := s.text[s.pos:]
	if len(rest) < len(token) {
		s.starved = s.starved || strings.HasPrefix(token, rest)
		return false
	}
	return rest[0] == token[0] && rest[:len(token)] == token
}

// eat passes the first of the tokens that comes next.
func (s *scanner) eat(tokens ...string) bool {
	for _, token := range tokens {
		if s.at(token) {
			s.pos += len(token)
			return true
		}
	}
	return false
}

// next is eat after any white space.
func (s *scanner) next(tokens ...string) bool {
	s.space()
	return s.eat(tokens...)
}

// ahead reports what read reports, and goes back. What read passes must be short, or be read only once more.
func (s *scanner) ahead(read func() bool) bool {
	start := s.pos
	ok := read()
	s.pos = start
	return ok
}

// while passes and gives the bytes that match.
func (s *scanner) while(match func(byte) bool) string {
	start := s.pos
	for !s.atEnd() && match(s.text[s.pos]) {
		s.pos++
	}
	return s.text[start:s.pos]
}

// seek advances to the next token, or else to the end.
func (s *scanner) seek(token string) bool {
	i := strings.Index(s.text[s.pos:], token)
	if i < 0 {
		s.pos, s.starved = len(s.text), true
		return false
	}
	s.pos += i
	return true
}

func (s *scanner) space() { s.while(isSpace) }

// blanks passes white space within a line.
func (s *scanner) blanks() { s.while(isBlank) }

func (s *scanner) atLineEnd() bool {
	return s.ahead(func() bool { s.blanks(); return s.atEnd() || s.at("\n") })
}

// startsLine reports whether only blanks come before pos in its line.
func (s *scanner) startsLine(pos int) bool {
	for pos > 0 && isBlank(s.text[pos-1]) {
		pos--
	}
	return pos == 0 || s.text[pos-1] == '\n'
}

// name passes and gives the name of a tool or a tag, which may be empty.
func (s *scanner) name() string {
	start := s.pos
	for s.pos-start < maxName && isNameByte(s.peek()) {
		s.pos++
	}
	return s.text[start:s.pos]
}

// nextName is name after any white space.
func (s *scanner) nextName() string {
	s.space()
	return s.name()
}

func isBlank(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' }
func isSpace(c byte) bool  { return c == '\n' || isBlank(c) }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isNameByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' || c == ':' || c == '/'
}

func isName(text string) bool {
	s := scanner{text: text}
	return text != "" && s.name() == text
}

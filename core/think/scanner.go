package think

import "strings"

// scanner finds the tags that are outside code and quoted strings, in linear time.
type scanner struct {
	text   string
	pos    int
	fences bool // a code fence hides tags
}

// hasTag reports whether text holds any tag, at the speed of a search for one byte.
func hasTag(text string) bool {
	for _, first := range []byte{'<', '[', "◁"[0]} {
		for rest := text; ; rest = rest[1:] {
			i := strings.IndexByte(rest, first)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if kind, _, _ := tagAt(rest); kind >= 0 {
				return true
			}
		}
	}
	return false
}

// tagAt gives the place in tags of the one that text begins with, or -1.
func tagAt(text string) (kind, length int, opens bool) {
	for kind := range tags {
		if t := &tags[kind]; strings.HasPrefix(text, t.opener) {
			return kind, len(t.opener), true
		} else if strings.HasPrefix(text, t.closer) {
			return kind, len(t.closer), false
		}
	}
	return -1, 0, false
}

// next moves past the next tag. At the end of the text, kind is -1.
func (s *scanner) next() (start, kind int, opens bool) {
	for s.pos < len(s.text) {
		start = s.pos
		switch s.text[start] {
		case '<', '[', "◁"[0]:
			if kind, length, opens := tagAt(s.text[start:]); kind >= 0 {
				s.pos += length
				return start, kind, opens
			}
			s.argument()
		case '"':
			s.quoted()
		case '`', '~':
			s.code()
		default:
			s.pos++
		}
	}
	return s.pos, -1, false
}

// argument passes the raw value in a tool call that is written as XML, or else one byte.
func (s *scanner) argument() {
	rest := s.text[s.pos:]
	s.pos++
	for _, t := range [...]tag{{"<parameter", "</parameter>"}, {"<arg_value>", "</arg_value>"}} {
		if after, ok := strings.CutPrefix(rest, t.opener); ok {
			value, _, _ := strings.Cut(after, t.opener)
			if end := strings.Index(value, t.closer); end >= 0 {
				s.pos += len(t.opener) + end
			}
		}
	}
}

// quoted passes a string that closes on its line, or else the quotation mark alone.
func (s *scanner) quoted() {
	start := s.pos
	if s.pos++; start > 0 && (isWord(s.text[start-1]) || s.text[start-1] == '\\') {
		return
	}
	for i := s.pos; i < len(s.text) && s.text[i] != '\n'; i++ {
		switch s.text[i] {
		case '\\':
			i++
		case '"':
			if i+1 == len(s.text) || !isWord(s.text[i+1]) {
				s.pos = i + 1
			}
			return
		}
	}
}

// code passes a fence or a code span, or else the run of backticks or tildes alone.
func (s *scanner) code() {
	const fence = 3
	start := s.pos
	rest := strings.TrimLeft(s.text[start:], s.text[start:start+1])
	s.pos = len(s.text) - len(rest)
	delimiter := s.text[start:s.pos]
	switch line := strings.TrimRight(s.text[:start], " \t"); {
	case len(delimiter) >= fence && s.fences && (line == "" || strings.HasSuffix(line, "\n") || len(delimiter) == fence && strings.Contains(rest, delimiter)):
		_, after, _ := strings.Cut(rest, delimiter)
		s.pos = len(s.text) - len(after)
	case len(delimiter) < fence && delimiter[0] == '`':
		if end := strings.IndexAny(rest, "`\n"); end >= 0 && strings.HasPrefix(rest[end:], delimiter) {
			s.pos += end + len(delimiter)
		}
	}
}

func isWord(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

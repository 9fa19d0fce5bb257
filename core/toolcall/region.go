package toolcall

import "strings"

// region is reasoning or a code fence: text in which markup is only quoted. The zero value is neither.
type region struct {
	closer string
	fence  bool
}

// maxTicks is the longest run of backticks that opens inline code. Each length may search a paragraph once in vain.
const maxTicks = 4

var reasoningTags = [...]struct{ opener, closer string }{
	{"<think>", "</think>"},
	{"<thinking>", "</thinking>"},
	{"[THINK]", "[/THINK]"},
	{"<seed:think>", "</seed:think>"},
	{"<|channel>", "<channel|>"},
}

func (s *scanner) reasoning() {
	for _, tags := range reasoningTags {
		if s.eat(tags.opener) {
			s.region = region{closer: tags.closer}
			return
		}
		// Many chat templates put the opener in the prompt, so all calls before a lone closer were drafts.
		if s.eat(tags.closer) {
			s.calls, s.markup = s.calls[:0], s.markup[:0]
			return
		}
	}
}

func (s *scanner) leaveRegion() {
	start, closer := s.pos, s.region.closer
	if !s.region.fence {
		if s.eat(closer) {
			s.region = region{}
		}
		return
	}
	if len(s.run(closer[0])) < len(closer) {
		return
	}
	afterJSON := s.text[start-1] == '}' || s.text[start-1] == ']'
	if s.startsLine(start) && !isLetter(s.peek()) || afterJSON && s.atLineEnd() {
		s.region = region{}
	}
}

func (s *scanner) run(repeated byte) string {
	return s.while(func(c byte) bool { return c == repeated })
}

// code reads what a run of backticks or tildes opens: a fenced call, a fence or inline code.
func (s *scanner) code() {
	start := s.pos
	delimiter := s.run(s.peek())
	if len(delimiter) >= 3 {
		s.blanks()
		language := strings.ToLower(s.name())
		opensFence := s.atLineEnd() || s.startsLine(start) && !s.ahead(func() bool {
			s.while(func(c byte) bool { return c != '\n' && c != delimiter[0] })
			return s.at(delimiter[:1])
		})
		if (language == "json" || language == "" && opensFence) && s.fencedCalls(delimiter, language) {
			return
		}
		if opensFence {
			s.region = region{closer: delimiter, fence: true}
			return
		}
	}
	if delimiter[0] == '`' && len(delimiter) <= maxTicks {
		s.inlineCode(delimiter)
	}
}

// fencedCalls reads the body of a fence and its closer, if the body is nothing but calls.
func (s *scanner) fencedCalls(delimiter, language string) bool {
	calls := len(s.calls)
	complete := s.list(func() {
		if language == "json" && s.at("<") {
			s.element()
		} else {
			s.untaggedJSON()
		}
	})
	if complete && s.extend(func() bool { return len(s.run(delimiter[0])) >= len(delimiter) || s.atEnd() }) {
		return true
	}
	s.calls, s.end = s.calls[:calls], s.start
	return false
}

// inlineCode passes a code span. Backticks that nothing closes are ordinary text.
func (s *scanner) inlineCode(ticks string) {
	start := s.pos
	// Only a span that begins like a call may go on to the end of its paragraph. Otherwise a stray backtick
	// would pair with one in the arguments of a call on the next line.
	multiline := s.at("<") || s.at("{") || s.at("[")
	for {
		s.while(func(c byte) bool { return c != '`' && c != '\n' })
		if s.at("`") {
			if s.run('`') == ticks {
				return
			}
		} else if !multiline || !s.eat("\n") || s.atLineEnd() {
			s.pos = start
			return
		}
	}
}

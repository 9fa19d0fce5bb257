package think

import (
	"slices"
	"strings"
)

// Stream splits a text as it arrives. It reads a block at the start as it comes, and cannot know of any other before
// its closing tag: Split of the whole text has the last word. The zero value is ready for use.
type Stream struct {
	held    string // may be the start of a tag, or is white space that a block may follow or end with
	closer  string // of the block that is open
	begun   bool   // the open block has given text
	answers bool   // no block can begin any more
	split   bool   // there has been a block
}

// longestHeld bounds the white space that is read again with each delta.
const longestHeld = 256

// Write takes a delta, and gives what is now known to be reasoning, and what is taken for the answer.
func (s *Stream) Write(delta string) (reasoning, answer string) {
	if s.answers {
		return "", delta
	}
	text := s.held + delta
	for {
		if s.closer != "" {
			thought, rest, closed := strings.Cut(text, s.closer)
			if !closed {
				thought = thought[:len(thought)-partAtEnd(thought, s.closer)]
			}
			known := strings.TrimRight(thought, blank)
			if len(thought)-len(known) > longestHeld {
				known = thought
			}
			if s.held = text[len(known):]; !s.begun {
				known = strings.TrimLeft(known, blank)
			}
			if reasoning, s.begun = reasoning+known, s.begun || known != ""; !closed {
				return reasoning, ""
			}
			text, s.closer = rest, ""
		}
		start := strings.TrimLeft(text, blank)
		if s.split {
			start = strings.TrimLeft(strings.TrimPrefix(start, harmonyFinal), blank)
			text = start
		}
		if kind, length, opens := tagAt(start); opens {
			text, s.closer, s.begun, s.split = start[length:], tags[kind].closer, false, true
			continue
		}
		if s.held = text; len(text) > longestHeld || !mayOpen(start) {
			s.held, s.answers = "", true
			return reasoning, text
		}
		return reasoning, ""
	}
}

// Closes reports whether text holds a closing tag, after which Split may differ from what Write has given.
func Closes(text string) bool {
	return slices.ContainsFunc(tags[:], func(t tag) bool { return strings.Contains(text, t.closer) })
}

func mayOpen(start string) bool {
	begins := func(t tag) bool { return strings.HasPrefix(t.opener, start) }
	return slices.ContainsFunc(tags[:], begins) || strings.HasPrefix(harmonyFinal, start)
}

// partAtEnd gives the length of the longest start of marker that text ends with.
func partAtEnd(text, marker string) int {
	n := min(len(text), len(marker))
	for !strings.HasSuffix(text, marker[:n]) {
		n--
	}
	return n
}

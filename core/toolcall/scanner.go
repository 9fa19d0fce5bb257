package toolcall

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// scanner walks a text once. Wherever markup could begin it takes a step, in which a format tries to read it.
//
// A format that does not see its opener leaves pos alone. One that fails later leaves pos where it failed,
// and the scan goes on from there. That keeps the time linear, and it keeps markup that is quoted in the
// arguments of a cut-off call from being taken for a call.
type scanner struct {
	text      string
	tools     []wire.ToolSpec
	anyName   bool // every name counts as declared, as in the contract
	stripping bool // malformed and unclosed blocks are markup too
	partial   bool // more text may follow

	pos    int
	region region
	calls  []found
	markup []span

	// Of the current step.
	start   int
	end     int  // where its markup ends so far
	starved bool // it looked past the end of the text
	inBlock bool // it is inside an element that will read its own closing tag
	plain   bool // whatever follows, all that it has read is prose

	scratch []byte
	schemas map[string]any // parsed on first use, by tool name
}

type span struct{ start, end int }

type found struct {
	Call
	style style
}

// style is what Parse and Extract need to know about a call's format.
type style int

const (
	ordinary style = iota
	lastWins
	kimiStyle
)

func scanWhole(s *scanner) *scanner {
	s.scan()
	return s
}

// scan advances to the end of the text, or to the first step that depends on text yet to come.
// It gives the position up to which every byte is known to be either prose or listed in s.markup.
func (s *scanner) scan() (decided int) {
	for s.skipProse(); s.pos < len(s.text); s.skipProse() {
		start, region, calls := s.pos, s.region, len(s.calls)
		s.start, s.end, s.starved, s.plain = start, start, false, false
		s.step()
		if s.starved && s.partial {
			decided = start
			if s.plain {
				decided = s.pos
			}
			s.pos, s.region, s.calls = start, region, s.calls[:calls]
			return decided
		}
		if s.end > start {
			s.markup = append(s.markup, span{start, s.end})
		}
		s.pos = max(s.pos, start+1)
	}
	return s.pos
}

// skipProse advances to the next byte at which markup could begin.
func (s *scanner) skipProse() {
	pos := s.pos
	for ; pos < len(s.text) && pos > 0 && s.text[pos-1] != '\n'; pos++ {
		if c := s.text[pos]; c == '<' || c == '[' || c == '{' || c == '`' || c == '~' {
			break
		}
	}
	s.pos = pos
}

func (s *scanner) step() {
	if s.region != (region{}) {
		s.leaveRegion()
		return
	}
	switch s.peek() {
	case '`', '~':
		s.code()
	case '<':
		s.first(s.reasoning, s.harmony, s.llama, s.kimi, s.deepSeek, s.gemma, s.element)
	case '[':
		s.first(s.reasoning, s.mistral, s.pythonic, s.bareJSON)
	case '{':
		s.bareJSON()
	default:
		s.first(s.harmony, s.dottedLine)
	}
	s.closers(turnEnds[:]...)
}

// turnEnds are the tokens with which chat templates end a turn.
var turnEnds = [...]string{
	"<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "</s>", "<|endoftext|>", "<|end_of_text|>", "<|end|>",
	"<｜end▁of▁sentence｜>", "<|observation|>", "<|user|>", "[e~[", "<end_of_turn>", "<turn|>", "<seed:eos>",
}

// first tries formats until one sees its opener.
func (s *scanner) first(formats ...func()) {
	start := s.pos
	for _, format := range formats {
		if format(); s.pos != start {
			return
		}
	}
}

// add records a call whose markup ends at pos, unless its input is no JSON object within the limits.
func (s *scanner) add(call Call, style style) bool {
	input, err := jsontext.Limits{}.Canonical(string(call.Input))
	if err != nil || input[0] != '{' || call.Name == "" {
		return false
	}
	call.Input = wire.JSON(input)
	s.calls = append(s.calls, found{call, style})
	s.end = s.pos
	return true
}

// addJSON reads a JSON object as the arguments of a call.
func (s *scanner) addJSON(name string, style style) bool {
	s.space()
	if !s.at("{") {
		return false
	}
	input, ok := s.wholeJSON()
	return ok && s.add(Call{Name: name, Input: input}, style)
}

// addEmpty records a call without arguments if its closer comes next.
func (s *scanner) addEmpty(name, closer string, style style) bool {
	s.space()
	return s.at(closer) && s.add(Call{Name: name, Input: "{}"}, style)
}

// list reads items for as long as each gives calls. It reports false if there was none, or one was broken.
func (s *scanner) list(item func()) bool {
	for count := 0; ; count++ {
		before, calls := s.pos, len(s.calls)
		s.space()
		if count > 0 && s.eat(";", ",") {
			if s.space(); s.atEnd() || s.ahead(func() bool { return s.eat(turnEnds[:]...) }) {
				s.end = s.pos
				return true
			}
		}
		start := s.pos
		item()
		if s.pos == start {
			s.pos = before
			return count > 0
		}
		if len(s.calls) == calls || s.pos != s.end {
			return false
		}
	}
}

// closers takes each of the tokens that directly follows a call as part of its markup. A server may have
// removed any of them, so none is required.
func (s *scanner) closers(tokens ...string) {
	for s.extend(func() bool { return s.eat(tokens...) }) {
	}
}

// extend adds white space and whatever read accepts to the markup that ends at pos.
func (s *scanner) extend(read func() bool) bool {
	if s.pos != s.end || s.end == s.start {
		return false
	}
	s.space()
	if !read() {
		s.pos = s.end
		return false
	}
	s.end = s.pos
	return true
}

func (s *scanner) declared(name string) bool {
	return s.tool(name) != nil || s.anyName && isName(name)
}

func (s *scanner) tool(name string) *wire.ToolSpec {
	for i := range s.tools {
		if s.tools[i].Name == name {
			return &s.tools[i]
		}
	}
	return nil
}

// prose gives the text from a position before all markup, without that markup.
func (s *scanner) prose(from int) string {
	var out strings.Builder
	for _, markup := range s.markup {
		out.WriteString(s.text[from:markup.start])
		from = markup.end
	}
	return out.String() + s.text[from:]
}

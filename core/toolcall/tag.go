package toolcall

import "strings"

// tagName passes the start of an XML-like tag, up to the end of its name. It gives that name without a
// namespace or DeepSeek's DSML prefix, and with the slash of a closing tag; or "" where there is no tag.
func (s *scanner) tagName() string {
	if !s.eat("<") {
		return ""
	}
	closing := s.eat("/")
	if s.eat("｜DSML｜", "｜｜DSML｜｜", "|DSML|", "||DSML||") {
		s.eat(" ")
	}
	name := strings.TrimSuffix(s.name(), "/")
	if _, local, spaced := strings.Cut(name, ":"); spaced {
		name = local
	}
	if strings.Contains(name, "/") {
		return ""
	}
	if closing {
		return "/" + name
	}
	return name
}

// peekTag gives the name of the tag that comes next.
func (s *scanner) peekTag() string {
	start := s.pos
	name := s.tagName()
	s.pos = start
	return name
}

// eatTag passes a tag without attributes, if it comes next.
func (s *scanner) eatTag(name string) bool {
	start := s.pos
	if s.tagName() == name && s.eat(">") {
		return true
	}
	s.pos = start
	return false
}

// nextTag is eatTag after any white space.
func (s *scanner) nextTag(name string) bool {
	s.space()
	return s.eatTag(name)
}

// closeTag takes an element's closing tag as part of the markup, if it directly follows a call.
func (s *scanner) closeTag(name string) bool {
	return s.extend(func() bool { return s.eatTag("/" + name) })
}

// tag is an opening tag.
type tag struct {
	name       string
	spelling   string // the name as written, with its namespace or DSML prefix
	attributes []attribute
	assigned   bool // written <name=value>, which counts as an attribute called name
	empty      bool // written <name/>
}

type attribute struct{ key, value string }

func (t *tag) get(key string) string {
	for _, attribute := range t.attributes {
		if attribute.key == key {
			return attribute.value
		}
	}
	return ""
}

func (s *scanner) openTag() (t tag, ok bool) {
	start := s.pos
	t.name = s.tagName()
	t.spelling = s.text[start+1 : s.pos]
	if t.assigned = s.eat("="); t.assigned {
		value := s.while(func(c byte) bool { return c != '>' && c != '<' && c != '\n' })
		t.attributes = []attribute{{"name", strings.Trim(value, ` "'`)}}
		return t, s.eat(">")
	}
	for !s.next(">", "/>") {
		key := s.name()
		if key == "" || !s.next("=") {
			return t, false
		}
		value, ok := s.attributeValue()
		if !ok {
			return t, false
		}
		t.attributes = append(t.attributes, attribute{key, value})
	}
	t.empty = s.text[s.pos-2] == '/'
	return t, true
}

func (s *scanner) attributeValue() (string, bool) {
	if !s.next(`"`, "'") {
		value := s.name()
		return value, value != ""
	}
	quote := s.text[s.pos-1 : s.pos]
	value := s.while(func(c byte) bool { return c != quote[0] && c != '<' && c != '\n' })
	return value, s.eat(quote)
}

// rawValue gives an argument's text, and passes its closing tag. The text has no escapes and may quote
// that tag, so it counts only where follows accepts what comes after it.
func (s *scanner) rawValue(spelling string, follows func() bool) (string, bool) {
	start, closer := s.pos, "</"+spelling+">"
	for from := start; s.seek(closer); from = s.pos {
		end := s.pos
		s.pos += len(closer)
		if s.ahead(func() bool { s.space(); return follows() }) {
			// If this closer is that of a later argument, the value's own was misplaced or misspelled.
			overran := (from > start || !isLetter(spelling[0])) && strings.Contains(s.text[from:end], "<"+spelling)
			return s.text[start:end], !overran
		}
	}
	return "", false
}

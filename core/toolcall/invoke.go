package toolcall

import (
	"bytes"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// namedCall reads <invoke name="…">, plain or in DSML, or the <function=…> of Qwen3-Coder and Llama 3.1.
func (s *scanner) namedCall() {
	if name := s.peekTag(); (name == "invoke" || name == "function") && !s.ahead(func() bool { return s.eatTag(name) }) {
		s.block(func(t *tag) { s.arguments(t, t.get("name"), ordinary) })
	}
}

// arguments reads the body of a tag that names a tool: a JSON object, or <parameter> elements.
func (s *scanner) arguments(t *tag, name string, style style) {
	var input object
	if !t.empty {
		if s.space(); s.at("{") {
			s.addJSON(name, style)
			return
		}
		for ; s.peekTag() == "parameter"; s.space() {
			key, value, ok := s.parameter(t, name)
			if !ok {
				return
			}
			input.set(key, value)
		}
		// Until the closing tag, more parameters could have followed.
		if !s.atCallEnd(t) && (len(input) == 0 || s.peekTag() != t.name) {
			return
		}
	}
	s.add(Call{Name: name, Input: input.close()}, style)
}

// atCallEnd reports whether a call's closing tag comes next, or, as the model may forget that, its section's.
func (s *scanner) atCallEnd(call *tag) bool {
	return s.ahead(func() bool { return s.eatTag("/"+call.name) || s.eatSectionEnd() })
}

// atValueEnd reports whether what comes next shows that a </parameter> before it was no part of the value.
func (s *scanner) atValueEnd(call *tag) bool {
	next := s.peekTag()
	return next == "parameter" || next == call.name || s.atCallEnd(call)
}

// parameter reads one <parameter> element.
func (s *scanner) parameter(call *tag, tool string) (key string, value wire.JSON, ok bool) {
	t, ok := s.openTag()
	key, text := t.get("name"), ""
	switch {
	case !ok || key == "":
		return "", "", false
	case t.assigned:
		text, ok = s.qwenValue(call, tool)
	case !t.empty:
		text, ok = s.rawValue(t.spelling, func() bool { return s.atValueEnd(call) })
	}
	switch isString := t.get("string"); {
	case !ok:
		return "", "", false
	case isString == "true":
		return key, typed(text, stringType), true
	case isString != "false":
		return key, typed(text, s.typesOf(tool, key)), true
	}
	if literal, isJSON := wholeLiteral(text, jsonSyntax); isJSON {
		return key, literal, true
	}
	return key, typed(text, anyType), true
}

// qwenValue reads the value after <parameter=…>. The model may forget to close it, and then it ends with
// the next parameter or with the call.
func (s *scanner) qwenValue(call *tag, tool string) (string, bool) {
	start, quotesCloser := s.pos, false
	inLines := s.at("\n") || s.at("\r\n")
	for s.seek("<") {
		end := s.pos
		switch {
		case s.eatTag("/parameter"):
			if s.ahead(func() bool { s.space(); return s.atValueEnd(call) }) {
				return trimLayout(s.text[start:end]), true
			}
			quotesCloser = true
		case s.ahead(func() bool { return s.endsUnclosedValue(tool, inLines) }):
			if before, _, nested := strings.Cut(s.text[start:end], "<function="); nested {
				// What ends the value belongs to another call: one that it quotes, or the real one after a draft.
				if i := strings.LastIndex(before, "</think>"); i >= 0 {
					s.pos = start + i
				}
				return "", false
			}
			// A closer with stray text after it leaves the end of the value in doubt.
			return trimLayout(s.text[start:end]), !quotesCloser
		default:
			s.pos++
		}
	}
	return "", false
}

// endsUnclosedValue reads the next parameter's tag or the call's end. Where tags have lines of their own,
// one in the middle of a line is only mentioned.
func (s *scanner) endsUnclosedValue(tool string, inLines bool) bool {
	start := s.pos
	if s.eat("<parameter=") {
		key := s.name()
		return s.eat(">") && (s.text[start-1] == '\n' || s.property(tool, key) != nil && (!inLines || s.atLineEnd()))
	}
	return s.eat("</function>") && (s.nextTag("/tool_call") || s.at("<function=") || s.text[start-1] == '\n' && s.atEnd())
}

// trimLayout removes the one line break on each side that the chat template adds.
func trimLayout(text string) string {
	if rest, ok := strings.CutPrefix(text, "\r\n"); ok {
		return strings.TrimSuffix(strings.TrimSuffix(rest, "\n"), "\r")
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n")
}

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

// object builds a JSON object, with a comma before each member. wire.Object would not escape the keys.
type object []byte

func (o *object) set(key string, value wire.JSON) {
	*o = append(append(jsontext.AppendString(append(*o, ','), key), ':'), value...)
}

func (o object) close() wire.JSON {
	return wire.JSON("{" + string(bytes.TrimPrefix(o, []byte(","))) + "}")
}

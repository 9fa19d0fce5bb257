package toolcall

import (
	"strings"

	"github.com/libpraxo/libpraxo/core/wire"
)

// This file has the formats that only the PRAXO-CORE contract uses.

// dottedLine reads a line that begins with fs.read {…}.
func (s *scanner) dottedLine() {
	start := s.pos
	s.blanks()
	// Looking no further than a tool's name spares a stream from holding back the first word of each line.
	possible := s.anyName
	for i := 0; i < len(s.tools) && !possible; i++ {
		possible = isDotted(s.tools[i].Name) && s.at(s.tools[i].Name)
	}
	if possible {
		if name := s.name(); isDotted(name) && s.declared(name) {
			if s.blanks(); s.at("{") {
				s.addJSON(name, lastWins)
				return
			}
		}
	}
	s.pos = start
}

// contractInvoke reads <tool_name>…</tool_name><parameters>{…}</parameters>.
func (s *scanner) contractInvoke(t *tag) {
	if !s.nextTag("tool_name") {
		return
	}
	name := s.nextName()
	if !s.nextTag("/tool_name") {
		return
	}
	if !s.nextTag("parameters") {
		s.addEmpty(name, "</"+t.name+">", ordinary)
	} else if s.addEmpty(name, "</parameters>", ordinary) || s.addJSON(name, ordinary) {
		s.closeTag("parameters")
	}
}

func (s *scanner) todo(t *tag) {
	if t.empty {
		return
	}
	start := s.pos
	closed := s.seek("</" + t.spelling + ">")
	body := strings.TrimSpace(s.text[start:s.pos])
	input, ok := wholeLiteral(body, jsonSyntax)
	if !ok || input[0] != '{' {
		if !closed {
			return
		}
		input = wire.Open(nil).String("content", body).JSON()
	}
	s.add(Call{Name: "todo.add", Input: input}, ordinary)
}

// skillInstall takes its input from the attributes. Without any, the tag is an ordinary dotted one.
func (s *scanner) skillInstall(t *tag) {
	if len(t.attributes) == 0 {
		s.addJSON(t.name, lastWins)
		return
	}
	if !t.empty && !s.seek("</"+t.spelling+">") {
		return
	}
	input := wire.Open(nil)
	for _, attribute := range t.attributes {
		input = input.String(attribute.key, attribute.value) // a name needs no escapes
	}
	s.add(Call{Name: t.name, Input: input.JSON()}, ordinary)
}

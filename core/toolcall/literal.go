package toolcall

import (
	"encoding/json"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// syntax is a way to write a value. Python's takes in JSON's, since models mix the two.
type syntax int

const (
	jsonSyntax syntax = iota
	pythonSyntax
	gemmaSyntax // JSON with bare keys, and a token for the quote
)

const maxDepth = 256

// literal reads one value and gives it as compact JSON. The digits of a number are copied, never converted.
func (s *scanner) literal(syntax syntax) (wire.JSON, bool) {
	s.scratch = s.scratch[:0]
	if !s.value(syntax, 0) {
		return "", false
	}
	return wire.JSON(s.scratch), true
}

// wholeLiteral gives text as JSON if it is one value and nothing more.
func wholeLiteral(text string, syntax syntax) (wire.JSON, bool) {
	s := scanner{text: text}
	value, ok := s.literal(syntax)
	s.space()
	return value, ok && s.atEnd()
}

func (s *scanner) emit(text string) bool {
	s.scratch = append(s.scratch, text...)
	return true
}

func (s *scanner) value(syntax syntax, depth int) bool {
	s.space()
	python := syntax == pythonSyntax
	switch c := s.peek(); {
	case depth >= maxDepth:
		return false
	case s.eat("{"):
		return s.emit("{") && s.items("}", syntax, func() bool {
			return s.key(syntax) && s.next(":") && s.emit(":") && s.value(syntax, depth+1)
		}) && s.emit("}")
	case s.eat("["):
		return s.emit("[") && s.items("]", syntax, func() bool { return s.value(syntax, depth+1) }) && s.emit("]")
	case python && s.eat("("):
		return s.emit("[") && s.items(")", syntax, func() bool { return s.value(syntax, depth+1) }) && s.emit("]")
	case isDigit(c) || c == '-' || python && (c == '+' || c == '.'):
		return s.number(syntax)
	case s.eat("true") || python && s.eat("True"):
		return s.emit("true")
	case s.eat("false") || python && s.eat("False"):
		return s.emit("false")
	case s.eat("null") || python && s.eat("None"):
		return s.emit("null")
	}
	return s.quoted(syntax)
}

// items reads a list with commas, and its closer.
func (s *scanner) items(closer string, syntax syntax, item func() bool) bool {
	if s.next(closer) {
		return true
	}
	for item() {
		comma := s.next(",")
		if (!comma || syntax == pythonSyntax) && s.next(closer) {
			return true
		}
		if !comma {
			break
		}
		s.emit(",")
	}
	return false
}

func (s *scanner) key(syntax syntax) bool {
	s.space()
	if syntax == pythonSyntax && isDigit(s.peek()) {
		return s.emit(jsontext.Quote(s.while(isDigit)))
	}
	if syntax == gemmaSyntax && !s.at(gemmaQuote) && !s.at(`"`) {
		key := s.while(func(c byte) bool { return c != ':' && isNameByte(c) || c >= 0x80 })
		return key != "" && s.emit(jsontext.Quote(key))
	}
	return s.quoted(syntax)
}

func (s *scanner) number(syntax syntax) bool {
	number := s.while(func(c byte) bool { return isDigit(c) || strings.IndexByte("+-.eE_", c) >= 0 })
	if syntax == pythonSyntax {
		number = respell(number)
	}
	return json.Valid([]byte(number)) && s.emit(number)
}

// respell writes Python's +1, 1_000, .5 and 5. as JSON does.
func respell(number string) string {
	number = strings.ReplaceAll(strings.TrimPrefix(number, "+"), "_", "")
	whole, fraction, pointed := strings.Cut(number, ".")
	if !pointed || !strings.ContainsAny(number, "0123456789") {
		return number
	}
	if whole == "" || whole == "-" {
		whole += "0"
	}
	if fraction == "" || !isDigit(fraction[0]) {
		fraction = "0" + fraction
	}
	return whole + "." + fraction
}

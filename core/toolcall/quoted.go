package toolcall

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// quoted reads a string and emits it as JSON.
func (s *scanner) quoted(syntax syntax) bool {
	read := s.jsonString
	switch syntax {
	case pythonSyntax:
		read = s.pythonString
	case gemmaSyntax:
		read = s.gemmaString
	}
	text, ok := read()
	s.scratch = jsontext.AppendString(s.scratch, text)
	return ok
}

// jsonString reads a JSON string, tolerating backslashes that the model did not escape.
func (s *scanner) jsonString() (string, bool) {
	if !s.eat(`"`) {
		return "", false
	}
	start, sloppy := s.pos, false
	for {
		s.while(func(c byte) bool { return c != '"' && c != '\\' && c >= ' ' })
		if !s.eat(`\`) {
			break
		}
		// A folder's path may end in a backslash, and cannot hold a quote.
		if sloppy && hasDrive(s.text[start:]) && (s.at(`",`) || s.at(`"}`) || s.at(`"]`)) {
			break
		}
		if !s.eat(`"`, `\`, "/", "b", "f", "n", "r", "t", "'") && !s.unicodeEscape() {
			sloppy = true
		}
	}
	body := s.text[start:s.pos]
	if !s.eat(`"`) {
		return "", false
	}
	// One bad escape in a path shows that its \n and \t are no escapes either.
	if sloppy && looksLikePath(body) {
		// \\server\share keeps both of its leading backslashes.
		lead := 0
		if strings.HasPrefix(body, `\\`) && !strings.HasPrefix(body, `\\\`) {
			lead = 2
		}
		return body[:lead] + strings.ReplaceAll(strings.ReplaceAll(body[lead:], `\"`, `"`), `\\`, `\`), true
	}
	return unescape(body, jsonSyntax)
}

func (s *scanner) unicodeEscape() bool {
	isHex := func(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
	return s.ahead(func() bool { return s.eat("u") && len(s.while(isHex)) >= 4 })
}

// looksLikePath tells a path, or a command with one, from prose or code with a stray backslash.
func looksLikePath(body string) bool {
	for word := range strings.SplitSeq(body, " ") {
		if word == body || hasDrive(strings.TrimLeft(word, `\"'`)) {
			return true
		}
	}
	return false
}

func hasDrive(path string) bool {
	return len(path) > 2 && isLetter(path[0]) && path[1:3] == `:\`
}

// pythonString reads a string that may hold line breaks, since chat templates do not escape them.
func (s *scanner) pythonString() (string, bool) {
	raw := (s.at(`r"`) || s.at("r'")) && s.eat("r")
	start := s.pos
	if !s.eat(`"""`, "'''", `"`, "'") {
		return "", false
	}
	quote := s.text[start:s.pos]
	for start = s.pos; !s.at(quote); s.pos++ {
		if s.eat(`\`); s.atEnd() {
			return "", false
		}
	}
	body := s.text[start:s.pos]
	s.pos += len(quote)
	if raw {
		return body, true
	}
	return unescape(body, pythonSyntax)
}

// unescape decodes the escapes in a string's body. A backslash that begins none stands for itself.
func unescape(body string, syntax syntax) (string, bool) {
	if !strings.Contains(body, `\`) {
		return body, true
	}
	out := make([]byte, 0, len(body))
	for {
		before, after, more := strings.Cut(body, `\`)
		out = append(out, before...)
		if !more {
			return string(out), true
		}
		char, size := escape(after, syntax)
		if utf16.IsSurrogate(char) {
			rest, paired := strings.CutPrefix(after[size:], `\`)
			low, lowSize := escape(rest, syntax)
			if char = utf16.DecodeRune(char, low); !paired || char == utf8.RuneError {
				return "", false
			}
			size += 1 + lowSize
		}
		if char != noChar {
			out = utf8.AppendRune(out, char)
		}
		body = after[size:]
	}
}

// noChar is what Python's escaped line break stands for.
const noChar = -1

// escape decodes what follows a backslash, and gives its length.
func escape(text string, syntax syntax) (char rune, size int) {
	if text == "" {
		return '\\', 0
	}
	python := syntax == pythonSyntax
	if i := strings.IndexByte(`"'\/bfnrtav`, text[0]); i >= 0 && (python || i < 9) {
		return rune("\"'\\/\b\f\n\r\t\a\v"[i]), 1
	}
	from, to, base := 1, 0, 16
	switch c := text[0]; {
	case c == 'u':
		to = 5
	case !python:
	case c == '\n':
		return noChar, 1
	case c == 'x':
		to = 3
	case c == 'U':
		to = 9
	default:
		head := text[:min(3, len(text))]
		from, to, base = 0, len(head)-len(strings.TrimLeft(head, "01234567")), 8
	}
	if from < to && to <= len(text) {
		if code, err := strconv.ParseUint(text[from:to], base, 21); err == nil {
			return rune(code), to
		}
	}
	return '\\', 0
}

// gemmaQuote encloses Gemma's strings, which have no escapes.
const gemmaQuote = `<|"|>`

func (s *scanner) gemmaString() (string, bool) {
	if !s.eat(gemmaQuote) {
		return s.jsonString()
	}
	start := s.pos
	ok := s.seek(gemmaQuote)
	text := s.text[start:s.pos]
	return text, ok && s.eat(gemmaQuote)
}

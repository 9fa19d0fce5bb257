package jsontext

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/fault"
)

// scanner reads a text once. Its methods take the offset where a thing starts and give the offset after it,
// or failed with err set.
type scanner struct {
	text   string
	limits Limits
	dedupe bool // collect overridden
	build  bool // make the values

	values     int
	overridden []span
	err        error
}

const failed = -1

func (s *scanner) document() any {
	if len(s.text) > s.limits.Bytes {
		s.exceeds("a JSON text may have at most %d bytes", s.limits.Bytes)
		return nil
	}
	value, i := s.value(skipSpace(s.text, 0), 0)
	if i != failed {
		if i = skipSpace(s.text, i); i < len(s.text) {
			s.expected(i, "the end of the text")
		}
	}
	return value
}

func (s *scanner) value(i, depth int) (any, int) {
	if s.values++; s.build && s.values > s.limits.Values {
		return nil, s.exceeds("a JSON text may hold at most %d values", s.limits.Values)
	}
	switch c := at(s.text, i); c {
	case '"':
		end := s.quoted(i)
		if s.build && end != failed {
			return Unquote(s.text[i:end]), end
		}
		return nil, end
	case '{', '[':
		if depth == s.limits.Depth {
			return nil, s.exceeds("JSON may be nested at most %d deep", s.limits.Depth)
		}
		if c == '{' {
			return s.object(i, depth+1)
		}
		return s.array(i, depth+1)
	case 't':
		return true, s.word(i, "true")
	case 'f':
		return false, s.word(i, "false")
	case 'n':
		return nil, s.word(i, "null")
	}
	end := s.number(i)
	if s.build && end != failed {
		return json.Number(s.text[i:end]), end
	}
	return nil, end
}

func (s *scanner) object(i, depth int) (any, int) {
	var object map[string]any
	if s.build {
		object = map[string]any{}
	}
	text := s.text
	if i = skipSpace(text, i+1); at(text, i) == '}' {
		return object, i + 1
	}
	var keys keySet
	for {
		if at(text, i) != '"' {
			return nil, s.expected(i, "a key in double quotes")
		}
		end := s.quoted(i)
		if end == failed {
			return nil, failed
		}
		var key string
		if s.dedupe {
			key = Unquote(text[i:end])
			if earlier, found := keys.add(key, i); found {
				s.overridden = append(s.overridden, earlier)
			}
		}
		if i = skipSpace(text, end); at(text, i) != ':' {
			return nil, s.expected(i, "':'")
		}
		value, end := s.value(skipSpace(text, i+1), depth)
		if end == failed {
			return nil, failed
		}
		if s.build {
			object[key] = value
		}
		switch i = skipSpace(text, end); at(text, i) {
		case ',':
			i = skipSpace(text, i+1)
		case '}':
			return object, i + 1
		default:
			return nil, s.expected(i, "',' or '}'")
		}
	}
}

func (s *scanner) array(i, depth int) (any, int) {
	array := []any{}
	text := s.text
	i = skipSpace(text, i+1)
	for more := at(text, i) != ']'; more; {
		value, end := s.value(i, depth)
		if end == failed {
			return nil, failed
		}
		if s.build {
			array = append(array, value)
		}
		switch i = skipSpace(text, end); at(text, i) {
		case ',':
			i = skipSpace(text, i+1)
		case ']':
			more = false
		default:
			return nil, s.expected(i, "',' or ']'")
		}
	}
	if !s.build {
		return nil, i + 1
	}
	return array, i + 1
}

func (s *scanner) word(i int, word string) int {
	if !strings.HasPrefix(s.text[i:], word) {
		return s.expected(i, "a value")
	}
	return i + len(word)
}

func (s *scanner) number(i int) int {
	text := s.text
	if at(text, i) == '-' {
		i++
	} else if !isDigit(at(text, i)) {
		return s.expected(i, "a value")
	}
	start := i
	if at(text, i) == '0' {
		i++
	} else if i = s.digits(i); i == failed {
		return failed
	}
	count := i - start
	if at(text, i) == '.' {
		if i = s.digits(i + 1); i == failed {
			return failed
		}
		count = i - start - 1
	}
	if s.build && count > s.limits.Digits {
		return s.exceeds("a JSON number may have at most %d digits", s.limits.Digits)
	}
	if c := at(text, i); c == 'e' || c == 'E' {
		return s.exponent(i + 1)
	}
	return i
}

func (s *scanner) exponent(i int) int {
	if c := at(s.text, i); c == '+' || c == '-' {
		i++
	}
	end := s.digits(i)
	if s.build && end != failed {
		if n, err := strconv.Atoi(s.text[i:end]); err != nil || n > s.limits.Exponent {
			return s.exceeds("a JSON number's exponent must be within ±%d", s.limits.Exponent)
		}
	}
	return end
}

func (s *scanner) digits(start int) int {
	i := start
	for isDigit(at(s.text, i)) {
		i++
	}
	if i == start {
		return s.expected(i, "a digit")
	}
	return i
}

func (s *scanner) quoted(i int) int {
	text := s.text
	for i++; ; {
		i = skipPlain(text, i)
		switch c := at(text, i); {
		case c == '"':
			return i + 1
		case c == '\\':
			_, size := unescape(text[i:])
			if size == 0 {
				return s.invalid(i, "a bad escape or a lone surrogate")
			}
			i += size
		case c >= utf8.RuneSelf:
			for at(text, i) >= utf8.RuneSelf {
				_, size := utf8.DecodeRuneInString(text[i:])
				if size == 1 {
					return s.invalid(i, "bad UTF-8")
				}
				i += size
			}
		case i == len(text):
			return s.expected(i, `'"'`)
		default:
			return s.invalid(i, "an unescaped control character in a string")
		}
	}
}

func (s *scanner) expected(i int, what string) int {
	found := "the end of the text"
	if i < len(s.text) {
		_, size := utf8.DecodeRuneInString(s.text[i:])
		found = strconv.Quote(s.text[i : i+size])
	}
	return s.invalid(i, fmt.Sprintf("expected %s, found %s", what, found))
}

func (s *scanner) invalid(i int, cause string) int {
	before := s.text[:i]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	s.err = fault.New(fault.JSONInvalid, "invalid JSON at line %d, column %d: %s", line, column, cause)
	return failed
}

func (s *scanner) exceeds(rule string, limit int) int {
	s.err = fault.New(fault.JSONCapacity, rule, limit)
	return failed
}

// at gives the byte at i, or past the end a NUL, which is valid nowhere in JSON.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

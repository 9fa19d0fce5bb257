package jsontext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/fault"
)

// scanner reads a text once. Its methods take the offset where a thing starts and give the offset after it,
// which after a failure is the end of the text. So the scan stops there, and err keeps the first cause.
type scanner struct {
	text   string
	limits Limits // with its defaults only if build is set, since that takes as long as a scan of a small text
	dedupe bool   // collect overridden
	build  bool   // make the values

	values     int
	overridden []span
	err        error
}

func (s *scanner) document() any {
	if len(s.text) > s.limits.MaxBytes() {
		s.exceeds("a JSON text may have at most %d bytes", s.limits.MaxBytes())
		return nil
	}
	value, i := s.value(skipSpace(s.text, 0), s.limits.maxDepth())
	if i = skipSpace(s.text, i); i < len(s.text) {
		s.expected(i, "the end of the text")
	}
	return value
}

// value reads a value that may nest so many levels deep.
func (s *scanner) value(i, levels int) (any, int) {
	if s.values++; s.build && s.values > s.limits.Values {
		return nil, s.exceeds("a JSON text may hold at most %d values", s.limits.Values)
	}
	switch c := at(s.text, i); c {
	case '"':
		end := s.quoted(i)
		if s.build {
			return Unquote(s.text[i:end]), end
		}
		return nil, end
	case '{', '[':
		if levels == 0 {
			return nil, s.exceeds("JSON may be nested at most %d deep", s.limits.maxDepth())
		}
		if c == '{' {
			return s.object(i, levels-1)
		}
		return s.array(i, levels-1)
	case 't':
		return true, s.word(i, "true")
	case 'f':
		return false, s.word(i, "false")
	case 'n':
		return nil, s.word(i, "null")
	}
	end := s.number(i)
	if s.build {
		return json.Number(s.text[i:end]), end
	}
	return nil, end
}

func (s *scanner) object(i, levels int) (any, int) {
	var object map[string]any
	if s.build {
		object = map[string]any{}
	}
	text := s.text
	if i = skipSpace(text, i+1); at(text, i) == '}' {
		return object, i + 1
	}
	members := make([]member, 0, 16) // on the stack, and enough for most objects
	var index keyIndex
	for {
		if at(text, i) != '"' {
			return nil, s.expected(i, "a key in double quotes")
		}
		key, end := plainString(text, i)
		if end == 0 {
			end = s.quoted(i)
			if s.dedupe {
				key = Unquote(text[i:end])
			}
		}
		if s.dedupe {
			members = append(members, member{key, i})
			if n, found := index.repeated(members); found {
				s.overridden = append(s.overridden, span{members[n].start, members[n+1].start})
			}
		}
		if i = skipSpace(text, end); at(text, i) != ':' {
			return nil, s.expected(i, "':'")
		}
		value, end := s.value(skipSpace(text, i+1), levels)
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

func (s *scanner) array(i, levels int) (any, int) {
	array := []any{}
	text := s.text
	i = skipSpace(text, i+1)
	for more := at(text, i) != ']'; more; {
		value, end := s.value(i, levels)
		if s.build {
			array = append(array, value)
		}
		i = skipSpace(text, end)
		if more = at(text, i) == ','; more {
			i = skipSpace(text, i+1)
		} else if at(text, i) != ']' {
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
	start, wanted := i, "a value"
	if at(text, i) == '-' {
		start, wanted = i+1, "a digit"
	}
	if i = skipDigits(text, start); i == start {
		return s.expected(i, wanted)
	} else if text[start] == '0' {
		i = start + 1
	}
	count := i - start
	if at(text, i) == '.' {
		i = s.digits(i + 1)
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
	if s.build {
		if n, err := strconv.Atoi(s.text[i:end]); err != nil || n > s.limits.Exponent {
			return s.exceeds("a JSON number's exponent must be within ±%d", s.limits.Exponent)
		}
	}
	return end
}

func (s *scanner) digits(start int) int {
	i := skipDigits(s.text, start)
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
			end := skipUnescaped(text, i)
			if !IsUTF8(text[i:end]) {
				return s.invalid(i+FirstBadByte(text[i:end]), "bad UTF-8")
			}
			i = end
		case i == len(text):
			return s.expected(i, `'"'`)
		default:
			return s.invalid(i, "an unescaped control character in a string")
		}
	}
}

func (s *scanner) expected(i int, what string) int {
	if s.err != nil {
		return len(s.text)
	}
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
	return len(s.text)
}

func (s *scanner) exceeds(rule string, limit int) int {
	s.err = cmp.Or[error](s.err, fault.New(fault.JSONCapacity, rule, limit))
	return len(s.text)
}

// at gives the byte at i, or past the end a NUL, which is valid nowhere in JSON.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipDigits(text string, i int) int {
	for at(text, i)-'0' <= 9 {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(text string, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

package jsontext

import (
	"iter"
	"math/bits"
	"strings"
)

// Members gives the decoded keys and raw values of a checked object, in order, and nothing for any other value.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		i := skipSpace(object, 0)
		if at(object, i) != '{' {
			return
		}
		for i = skipSpace(object, i+1); at(object, i) == '"'; {
			key, start := KeyAt(object, i)
			end := ValueEnd(object, start)
			if !yield(key, object[start:end]) {
				return
			}
			i = SkipSeparator(object, end)
		}
	}
}

// Elements gives the raw values of a checked array, and nothing for any other value.
func Elements(array string) iter.Seq[string] {
	return func(yield func(value string) bool) {
		i := skipSpace(array, 0)
		if at(array, i) != '[' {
			return
		}
		for i = skipSpace(array, i+1); i < len(array) && array[i] != ']'; {
			end := ValueEnd(array, i)
			if !yield(array[i:end]) {
				return
			}
			i = SkipSeparator(array, end)
		}
	}
}

// Trim removes JSON's white space from both ends of text.
func Trim(text string) string {
	end := len(text)
	for end > 0 && isSpace(text[end-1]) {
		end--
	}
	return text[skipSpace(text[:end], 0):end]
}

// KeyAt gives the key that starts at i in checked text, and where its value starts.
func KeyAt(text string, i int) (key string, value int) {
	key, end := plainString(text, i)
	if end == 0 {
		end = stringEnd(text, i)
		key = Unquote(text[i:end])
	}
	return key, SkipSeparator(text, end)
}

// SkipSeparator steps over a comma or colon, if there is one, and the space around it.
func SkipSeparator(text string, i int) int {
	i = skipSpace(text, i)
	if c := at(text, i); c == ',' || c == ':' {
		return skipSpace(text, i+1)
	}
	return i
}

// ValueEnd gives the offset after the value that starts at i. The text need not be valid: a string or a bracket
// that is never closed runs to its end.
func ValueEnd(text string, i int) int {
	switch at(text, i) {
	case '"':
		return stringEnd(text, i)
	case '{', '[':
		return containerEnd(text, i)
	}
	for i++; i < len(text); i++ {
		if c := text[i]; c <= ' ' || c == ',' || c == '}' || c == ']' {
			return i
		}
	}
	return len(text)
}

func containerEnd(text string, i int) int {
	for depth := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func stringEnd(text string, i int) int {
	if i+9 <= len(text) { // most keys and names end within a word, sooner than a search is set up
		w := word(text[i+1 : i+9])
		if n := bits.TrailingZeros64(flagEscaped(w)&^w&highs) / 8; n < 8 && text[i+1+n] == '"' {
			return i + n + 2
		}
	}
	for {
		next := strings.IndexByte(text[i+1:], '"')
		if next < 0 {
			return len(text)
		}
		i += 1 + next
		backslashes := 0
		for text[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i + 1
		}
	}
}

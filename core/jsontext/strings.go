package jsontext

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The characters with a two-byte escape, and the letter of each.
const (
	shortEscaped = "\"\\\n\t\r\b\f/"
	shortLetters = `"\ntrbf/`
)

// Quote gives s as a JSON string. HTML is not escaped, and bad UTF-8 becomes U+FFFD.
func Quote(s string) string {
	if skipPlain(s, 0) == len(s) {
		return `"` + s + `"`
	}
	return string(AppendString(make([]byte, 0, len(s)+len(s)/8+8), s))
}

// AppendString appends Quote(s) to dst.
func AppendString(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	kept := 0
	for i := skipPlain(s, 0); i < len(s); i = skipPlain(s, i) {
		c := s[i]
		if c >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
				i += size
				continue
			}
		}
		dst = append(dst, s[kept:i]...)
		if c >= utf8.RuneSelf {
			dst = utf8.AppendRune(dst, utf8.RuneError)
		} else if short := strings.IndexByte(shortEscaped, c); short >= 0 {
			dst = append(dst, '\\', shortLetters[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		i++
		kept = i
	}
	return append(append(dst, s[kept:]...), '"')
}

// Unquote gives the text of a checked JSON string, and "" for any other value. It allocates only for an escape.
func Unquote(raw string) string {
	if len(raw) < 2 || raw[0] != '"' {
		return ""
	}
	rest := raw[1 : len(raw)-1]
	i := strings.IndexByte(rest, '\\')
	if i < 0 {
		return rest
	}
	var out strings.Builder
	out.Grow(len(rest))
	for ; i >= 0; i = strings.IndexByte(rest, '\\') {
		r, size := unescape(rest[i:])
		out.WriteString(rest[:i])
		out.WriteRune(r)
		rest = rest[i+max(size, 1):]
	}
	out.WriteString(rest)
	return out.String()
}

// ToValidUnicode puts U+FFFD in place of each lone surrogate escape and each run of bad UTF-8 in a JSON text.
func ToValidUnicode(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	var out strings.Builder
	kept := 0
	for i := 0; i < len(text); {
		next := strings.IndexByte(text[i:], '\\')
		if next < 0 {
			break
		}
		i += next
		_, size := unescape(text[i:])
		if _, isUnit := codeUnit(text[i:]); isUnit && size == 0 {
			out.WriteString(text[kept:i] + "\uFFFD")
			size, kept = 6, i+6
		}
		i += max(size, 1)
	}
	if kept == 0 {
		return text
	}
	return out.String() + text[kept:]
}

// unescape decodes the escape that starts s. Its size is 0 if it is malformed or a lone surrogate.
func unescape(s string) (r rune, size int) {
	if short := strings.IndexByte(shortLetters, at(s, 1)); short >= 0 {
		return rune(shortEscaped[short]), 2
	}
	first, ok := codeUnit(s)
	if !ok {
		return utf8.RuneError, 0
	}
	if !utf16.IsSurrogate(first) {
		return first, 6
	}
	second, _ := codeUnit(s[6:])
	if r = utf16.DecodeRune(first, second); r == utf8.RuneError {
		return r, 0
	}
	return r, 12
}

// codeUnit reads a leading \uXXXX.
func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}

// plainString gives the string at i and the offset after it, or 0 if it needs decoding. Nearly every key is plain.
func plainString(text string, i int) (plain string, end int) {
	if end = skipPlain(text, i+1); at(text, end) != '"' {
		return "", 0
	}
	return text[i+1 : end], end + 1
}

// skipPlain gives the offset of the first quote, backslash, control or non-ASCII byte from i on, or the length.
func skipPlain(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction sets the high bit of a byte that was too small. Its borrow spoils only later bytes.
		if special := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs; special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	for ; i < len(text); i++ {
		if c := text[i]; c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\' {
			break
		}
	}
	return i
}

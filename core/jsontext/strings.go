package jsontext

import (
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	vector "github.com/segmentio/asm/utf8"
)

// The characters with a two-byte escape, and the letter of each.
const (
	shortEscaped = "\"\\\n\t\r\b\f/"
	shortLetters = `"\ntrbf/`
)

// escapes has each byte that a string cannot hold as it is.
var escapes = [...]string{
	`\u0000`, `\u0001`, `\u0002`, `\u0003`, `\u0004`, `\u0005`, `\u0006`, `\u0007`,
	`\b`, `\t`, `\n`, `\u000b`, `\f`, `\r`, `\u000e`, `\u000f`,
	`\u0010`, `\u0011`, `\u0012`, `\u0013`, `\u0014`, `\u0015`, `\u0016`, `\u0017`,
	`\u0018`, `\u0019`, `\u001a`, `\u001b`, `\u001c`, `\u001d`, `\u001e`, `\u001f`,
	'"': `\"`, '\\': `\\`,
}

// Quote gives s as a JSON string. HTML is not escaped, and bad UTF-8 becomes U+FFFD.
func Quote(s string) string {
	i := skipPlain(s, 0)
	if i == len(s) {
		return `"` + s + `"`
	}
	s = mended(s, i)
	var out strings.Builder // unlike a slice, it is neither zeroed first nor copied afterwards
	out.Grow(len(s) + len(s)/16 + 8)
	out.WriteByte('"')
	kept := 0
	for i = skipUnescaped(s, i); i < len(s); i = skipUnescaped(s, kept) {
		out.WriteString(s[kept:i])
		out.WriteString(escapes[s[i]])
		kept = i + 1
	}
	out.WriteString(s[kept:])
	out.WriteByte('"')
	return out.String()
}

// AppendString appends Quote(s) to dst.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	kept := 0
	if i := skipPlain(s, 0); i < len(s) {
		s = mended(s, i)
		for i = skipUnescaped(s, i); i < len(s); i = skipUnescaped(s, kept) {
			dst, kept = append(append(dst, s[kept:i]...), escapes[s[i]]...), i+1
		}
	}
	return append(append(dst, s[kept:]...), '"')
}

// mended puts U+FFFD in place of each byte that is no UTF-8. Those before from are ASCII.
func mended(s string, from int) string {
	if IsUTF8(s[from:]) {
		return s
	}
	return strings.Map(func(r rune) rune { return r }, s)
}

// IsUTF8 is utf8.ValidString, but far faster on text that is not ASCII.
func IsUTF8(s string) bool { return vector.Valid(unsafe.Slice(unsafe.StringData(s), len(s))) }

// FirstBadByte gives the offset of the first byte that is no UTF-8, or -1.
func FirstBadByte(s string) int {
	for i, r := range s {
		if r == utf8.RuneError && !strings.HasPrefix(s[i:], "\uFFFD") {
			return i
		}
	}
	return -1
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
	for ; i+8 <= len(text); i += 8 {
		w := word(text[i : i+8])
		if special := (w | flagEscaped(w)) & highs; special != 0 {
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

// skipUnescaped is skipPlain that also passes non-ASCII bytes.
func skipUnescaped(text string, i int) int {
	for ; i+16 <= len(text); i += 16 {
		b := text[i : i+16]
		v, w := word(b[:8]), word(b[8:])
		if first, second := flagEscaped(v)&^v&highs, flagEscaped(w)&^w&highs; first != 0 {
			return i + bits.TrailingZeros64(first)/8
		} else if second != 0 {
			return i + 8 + bits.TrailingZeros64(second)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

// word gives eight bytes as one number, the first lowest.
func word(b string) uint64 {
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

// flagEscaped sets the high bit of a word's first quote, backslash or control, and of no ASCII byte before it.
// A subtraction sets the high bit of a byte that was too small. Its borrow spoils only later bytes.
func flagEscaped(w uint64) uint64 {
	// Flipping one bit makes the quote the byte after the controls, so that one subtraction finds them all.
	return ((w ^ ones*('"'^' ')) - ones*(' '+1)) | ((w ^ ones*'\\') - ones)
}

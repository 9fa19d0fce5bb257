package media

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

func isTextType(mimeType string) bool {
	return strings.HasPrefix(mimeType, "text/") || strings.HasSuffix(mimeType, "json") || strings.HasSuffix(mimeType, "xml")
}

// isText refuses a NUL, or UTF-16 without its mark would pass as text in which redaction finds nothing.
func isText(data string) bool {
	return data != "" && strings.IndexByte(data, 0) < 0 && utf8.ValidString(data)
}

// decodeText reads UTF-8, UTF-16 with a byte order mark, and Windows-1252, in which Excel saves CSV.
func decodeText(data string) (text string, ok bool) {
	if isText(data) {
		return data, true
	}
	fallback := transform.Transformer(transform.Nop)
	if isWestern(data) {
		fallback = charmap.Windows1252.NewDecoder()
	}
	text, _, err := transform.String(unicode.BOMOverride(fallback), data)
	return text, err == nil && isText(text)
}

// isWestern tells Windows-1252 from binary data, from damaged UTF-8 and from the code pages of other scripts, all of
// which it would turn into nonsense: its bytes beyond ASCII come three in a row at most, and form no UTF-8.
func isWestern(data string) bool {
	run := 0
	for _, r := range data {
		switch {
		case r == utf8.RuneError && run < 3:
			run++
		case r >= utf8.RuneSelf, r < ' ' && !strings.ContainsRune("\t\n\f\r\x1a\x1b", r):
			return false
		default:
			run = 0
		}
	}
	return true
}

// framed gives a text file as a model reads it. With its name, the model can tell it from others and from the prompt.
func framed(name, text string) string {
	if text = strings.TrimPrefix(text, "\uFEFF"); name == "" {
		return text
	}
	return "<file name=" + jsontext.Quote(name) + ">\n" + strings.TrimSuffix(text, "\n") + "\n</file>"
}

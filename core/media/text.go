package media

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

func isTextType(mimeType string) bool {
	return strings.HasPrefix(mimeType, "text/") || strings.HasSuffix(mimeType, "json") || strings.HasSuffix(mimeType, "xml")
}

// isText refuses a NUL, or UTF-16 without its mark would pass as text in which redaction finds nothing.
func isText(data string) bool { return strings.IndexByte(data, 0) < 0 && jsontext.IsUTF8(data) }

// DecodeText gives the text of a file in UTF-8, or in UTF-16 with a byte order mark. Any other encoding is an error,
// as the bytes do not tell one code page from another. With the error comes all that was read.
func DecodeText(data string) (string, error) {
	if isText(data) { // which spares a large file its copy
		return strings.TrimPrefix(data, "\uFEFF"), nil
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), data)
	number := 0
	for line := range strings.Lines(text) {
		if number++; !isText(line) {
			problem := "is not UTF-8"
			if utf8.ValidString(line) { // which may be no more than a C string's length, with its end
				problem += " text, as it has a NUL byte"
			}
			return text, fmt.Errorf("line %d %s: save the text as UTF-8, or as UTF-16 with a byte order mark", number, problem)
		}
	}
	return text, err
}

// framed gives a text file as a model reads it. With its name, the model can tell it from others and from the prompt.
func framed(name, text string) string {
	if name == "" {
		return text
	}
	return "<file name=" + jsontext.Quote(name) + ">\n" + strings.TrimSuffix(text, "\n") + "\n</file>"
}

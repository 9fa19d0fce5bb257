package provider

import (
	"strings"
	"unicode/utf8"
)

// Text joins the JSON strings that a server sends as deltas. Some servers cut a character between two of
// them, as UTF-8 bytes or as a surrogate pair, so a first half waits for its second.
type Text struct {
	whole   strings.Builder
	half    string // still escaped
	damaged bool   // something was replaced by U+FFFD
}

// Add appends a string, and gives the whole characters that it added. Any other value adds nothing.
func (t *Text) Add(delta Value) string {
	if len(delta) <= len(`""`) || !delta.IsString() {
		return ""
	}
	if t.half != "" {
		delta, t.half = `"`+Value(t.half)+delta[1:], ""
	}
	inner := string(delta[1 : len(delta)-1])
	if cut := len(inner) - halfAtEnd(inner); cut < len(inner) {
		delta, t.half = Value(`"`+inner[:cut]+`"`), inner[cut:]
	}
	text, exact := delta.decode()
	t.damaged = t.damaged || !exact
	return t.write(text)
}

// write gives text as a part of the whole, so that a reader who keeps it does not keep the event.
func (t *Text) write(text string) string {
	start := t.whole.Len()
	t.whole.WriteString(text)
	return t.whole.String()[start:]
}

// flush gives up on a character that was never completed, and gives what that added.
func (t *Text) flush() string {
	if t.half == "" {
		return ""
	}
	t.half, t.damaged = "", true
	return t.write("\uFFFD")
}

// String gives the whole characters so far.
func (t *Text) String() string { return t.whole.String() }

// halfAtEnd gives the length of the unfinished character that ends the inside of a JSON string, or 0.
func halfAtEnd(inner string) int {
	for n := 1; n < utf8.UTFMax && n <= len(inner) && inner[len(inner)-n] >= utf8.RuneSelf; n++ {
		if tail := inner[len(inner)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRuneInString(tail) {
			return n
		}
	}
	const escape = len(`\ud83c`)
	start := len(inner) - escape
	if start < 0 || inner[start:start+2] != `\u` || inner[start+2]|0x20 != 'd' || !strings.Contains("89abAB", inner[start+3:start+4]) {
		return 0
	}
	if backslashes := start - len(strings.TrimRight(inner[:start], `\`)); backslashes%2 == 1 {
		return 0 // the backslash is itself escaped
	}
	return escape
}

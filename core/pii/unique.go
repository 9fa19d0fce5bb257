package pii

import (
	"crypto/hmac"
	"crypto/sha256"
	"io"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

const (
	markerStart = "[" + markerWord + ":"
	// tagLetters end a unique marker. No rule takes letters for a number, and 26^8 tags seldom meet in one session.
	tagLetters = 8
	// longestMarker bounds what is taken for the start of a marker.
	longestMarker = 256
)

// unique gives each value its own marker.
type unique struct {
	salt  string
	found func(marker, value string)
}

// Unique gives a redactor like r that writes [REDACTED:<rule>#<tag>]. A value has the same tag under the same salt,
// wherever and in whichever order it is met, and without the salt the tag says nothing of it. found, which may be
// nil, is told of each value.
func (r *Redactor) Unique(salt string, found func(marker, value string)) *Redactor {
	return &Redactor{extra: r.extra, wanted: r.wanted, contract: r.contract, unique: &unique{salt, found}}
}

// of gives the marker for a value that a rule has found. A nil unique gives the rule's one marker.
func (u *unique) of(rule, value string) string {
	if u == nil {
		return marker(rule)
	}
	mac := hmac.New(sha256.New, []byte(u.salt))
	_, _ = io.WriteString(mac, value) // a hash never fails to write
	tag := mac.Sum(nil)[:tagLetters]
	for i := range tag {
		tag[i] = 'a' + tag[i]%26
	}
	made := marker(rule + "#" + string(tag))
	if u.found != nil {
		u.found(made, value)
	}
	return made
}

// Restore puts values in place of the markers in a text. lookUp reports whether it knows a marker.
func Restore(text string, lookUp func(marker string) (value string, known bool)) string {
	if !strings.Contains(text, markerStart) {
		return text
	}
	var out strings.Builder
	for {
		start := strings.Index(text, markerStart)
		if start < 0 {
			return out.String() + text
		}
		out.WriteString(text[:start])
		text = text[start:]
		length := strings.IndexByte(text[:min(len(text), longestMarker)], ']') + 1
		value, known := lookUp(text[:length])
		if !known {
			value, length = markerStart, len(markerStart)
		}
		out.WriteString(value)
		text = text[length:]
	}
}

// MapStrings gives checked JSON with each string and key changed by a function.
func MapStrings(text string, change func(string) string) string {
	var out []byte
	copied := 0
	for start, end := nextToken(text, 0); start < len(text); start, end = nextToken(text, end) {
		if text[start] != '"' {
			continue
		}
		plain := jsontext.Unquote(text[start:end])
		if changed := change(plain); changed != plain {
			out, copied = jsontext.AppendString(append(out, text[copied:start]...), changed), end
		}
	}
	if out == nil {
		return text
	}
	return string(append(out, text[copied:]...))
}

// CutOpenMarker splits streamed text before a marker that may have begun and has not ended.
func CutOpenMarker(text string) (whole, open string) {
	start := strings.LastIndexAny(text, "[]")
	if start < 0 || len(text)-start >= longestMarker || !strings.HasPrefix(markerStart, text[start:]) && !strings.HasPrefix(text[start:], markerStart) {
		return text, ""
	}
	return text[:start], text[start:]
}

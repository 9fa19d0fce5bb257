package pii

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

// shortValue is the length below which a value is hidden only as a whole word, as it may be part of any other.
const shortValue = 8

// Hide puts a marker in place of a known value in plain text, also where that is escaped as in JSON or in a URL.
func Hide(text, value, marker string) string {
	for _, form := range formsOf(value) {
		text = hideForm(text, form, marker)
	}
	return text
}

func formsOf(value string) []string {
	if value == "" {
		return nil
	}
	quoted := jsontext.Quote(value)
	quoted = quoted[1 : len(quoted)-1]
	return slices.Compact([]string{value, quoted, asciiOnly(quoted), url.QueryEscape(value), url.PathEscape(value)})
}

func inMarker(text string, at int) bool {
	before := text[max(at-longestMarker, 0):at]
	return strings.LastIndex(before, markerStart) > strings.LastIndexByte(before, ']')
}

func asciiOnly(quoted string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(quoted)) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func hideForm(text, form, marker string) string {
	s, matches := scan{text: text}, []span(nil)
	for at := s.next(form, 0); at >= 0; at = s.next(form, at) {
		if end := at + len(form); !inMarker(text, at) && (len(form) >= shortValue || s.startsWord(at) && !isAlphanumeric(s.at(end))) {
			matches, at = append(matches, span{at, end}), end
		} else {
			at++
		}
	}
	return replace(text, matches, func(string) string { return marker })
}

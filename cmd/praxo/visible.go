package main

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/wire"
)

// terminalSafe makes text safe for a terminal, and keeps its lines, its tabs and the joiners that scripts and emoji need.
func terminalSafe(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// oneLine makes text a single line in which every character can be seen.
func oneLine(text string) string {
	return escape(text, func(r rune) bool {
		return !unicode.IsPrint(r) || r > unicode.MaxASCII && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
	})
}

// escape writes the hidden characters as JSON does, so JSON keeps its value. Bad UTF-8 becomes U+FFFD.
func escape(text string, hidden func(rune) bool) string {
	var shown strings.Builder
	for _, r := range text {
		switch {
		case !hidden(r):
			shown.WriteRune(r)
		case r == '\n':
			shown.WriteString(`\n`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&shown, `\u%04x`, unit)
			}
		}
	}
	return shown.String()
}

// compact gives JSON without the space between its tokens, which could push the rest out of sight.
func compact(text wire.JSON) string {
	if tight, err := jsontext.Compact(string(text)); err == nil {
		return tight
	}
	return string(text)
}

// shorten cuts a long text, and says so.
func shorten(text string) string {
	const longest = 200
	if utf8.RuneCountInString(text) <= longest {
		return text
	}
	return fmt.Sprintf("%.*s… (%d bytes)", longest, text, len(text))
}

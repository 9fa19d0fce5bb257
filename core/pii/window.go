package pii

import (
	"strings"
	"unicode/utf8"
)

// A finder gives the next stretch of text that may hold one match, looking for its anchor at or after from
// and reaching back no further than floor. next is where to look afterwards, or -1 when there is no window.
// Go's regexp takes tens of nanoseconds a byte, and a finder about one.
type finder func(text string, floor, from int) (start, end, next int)

// tail is the number of digits with which every numeric rule ends.
const tail = 4

// hasAnchor reports whether text has what every rule of the contract needs: an @, or four digits in a row.
func hasAnchor(text string) bool {
	return strings.IndexByte(text, '@') >= 0 || endOfDigits(text, 0) >= 0
}

// aroundAt finds an @ with whatever could belong to an address on both sides.
func aroundAt(text string, floor, from int) (start, end, next int) {
	for {
		offset := strings.IndexByte(text[from:], '@')
		if offset < 0 {
			return 0, 0, -1
		}
		at := from + offset
		from = at + 1
		for start = at; start > floor && inAddress(text[start-1]); {
			start--
		}
		for end = from; end < len(text) && inAddress(text[end]); {
			end++
		}
		if start < at && strings.IndexByte(text[from:end], '.') >= 0 {
			return start, end, from
		}
	}
}

// digitGroups makes a finder for groups of digits of the given sizes and then the tail, at word boundaries.
// The bytes in between may part the groups, and those in before may lead up to the first.
func digitGroups(between, before string, sizes ...int) finder {
	const longestGap, longestLead = len(") "), len("+1 (")
	return func(text string, floor, from int) (start, end, next int) {
	candidates:
		for end = endOfDigits(text, from); end >= 0; end = endOfDigits(text, end) {
			if insideWord(text, end) {
				continue
			}
			start = end - tail
			for i := len(sizes) - 1; i >= 0; i-- {
				size := sizes[i]
				start = backOver(text, between, start, max(floor, start-longestGap))
				if start-size < floor || !allDigits(text[start-size:start]) {
					continue candidates
				}
				start -= size
			}
			first := start
			start = backOver(text, before, start, max(floor, start-longestLead))
			// A window that began inside a word would show the pattern a boundary that is not there.
			for start <= first && insideWord(text, start) {
				start++
			}
			if start <= first {
				return start, end, end
			}
		}
		return 0, 0, -1
	}
}

// endOfDigits gives the end of the first run of at least tail digits at or after from, or -1.
// Such a run cannot hide between two probes that lie tail bytes apart.
func endOfDigits(text string, from int) int {
	for probe := from + tail - 1; probe < len(text); probe += tail {
		if !isDigit(text[probe]) {
			continue
		}
		for probe+1 < len(text) && isDigit(text[probe+1]) {
			probe++
		}
		if allDigits(text[probe+1-tail : probe]) {
			return probe + 1
		}
	}
	return -1
}

// backOver moves at backward over bytes of set, as far as floor.
func backOver(text, set string, at, floor int) int {
	for at > floor && strings.IndexByte(set, text[at-1]) >= 0 {
		at--
	}
	return at
}

func allDigits(text string) bool { return count(text, isDigit) == len(text) }

func insideWord(text string, at int) bool {
	return at > 0 && at < len(text) && isWord(text[at]) && isWord(text[at-1])
}

func isDigit(c byte) bool { return c-'0' < 10 }

// isWord is what \b takes for part of a word.
func isWord(c byte) bool { return isAlphanumeric(c) || c == '_' }

func inAddress(c byte) bool {
	return isWord(c) || c == '.' || c == '-' || c == '+' || c == '%' || c >= utf8.RuneSelf
}

package structured

import (
	"cmp"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

const (
	// maxCandidates bounds the fences, and apart from them the bracketed spans, that are tried.
	maxCandidates = 16

	fence = "```"

	// scalarBytes is what numbers, true, false, null and the separators between them are made of.
	scalarBytes = " \t\r\n,0123456789+-.Eaeflnrstu"
)

// candidates gives the parts of an answer that may be its JSON, likeliest first. None is empty.
func candidates(text string) []string {
	text = strings.TrimSpace(text)
	// Nothing inside a whole value is a candidate: a part of a wrong answer is not a right one.
	if jsontext.Check(text) == nil {
		return []string{text}
	}
	var all []string
	for _, candidate := range slices.Concat(fenced(text), bracketed(text), []string{text}) {
		if candidate != "" && !slices.Contains(all, candidate) {
			all = append(all, candidate)
		}
	}
	return all
}

// fenced gives the contents of the code fences, less a "json" tag. The last may be unclosed.
func fenced(text string) []string {
	var blocks []string
	for len(blocks) < maxCandidates {
		_, rest, found := strings.Cut(text, fence)
		if !found {
			break
		}
		var block string
		block, text, _ = strings.Cut(strings.TrimLeft(rest, "`"), fence)
		text = strings.TrimLeft(text, "`")
		if tag := len("json"); len(block) >= tag && strings.EqualFold(block[:tag], "json") {
			block = block[tag:]
		}
		blocks = append(blocks, strings.TrimSpace(block))
	}
	return blocks
}

// bracketed gives the longest of the outermost bracketed spans, longest first.
func bracketed(text string) []string {
	var spans []string
	for start := strings.IndexAny(text, "{["); start >= 0; start = strings.IndexAny(text, "{[") {
		text = text[start:]
		end := spanEnd(text)
		if end > 1 {
			spans = append(spans, text[:end])
			slices.SortStableFunc(spans, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
			spans = spans[:min(len(spans), maxCandidates)]
		}
		text = text[end:]
	}
	return spans
}

// spanEnd gives the length of the span that the bracket at the start of text opens.
// Once it has held a string or another bracket it is taken for JSON and runs to its closing bracket or the end,
// so that a malformed or cut-off answer never passes by one of its parts.
// Before that, a word shows it to be prose, as in "[0, 1) is" or ":-[ sorry", and it ends there.
func spanEnd(text string) int {
	depth, committed := 1, false
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			committed = true
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			committed = true
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		default:
			if !committed && !strings.Contains(scalarBytes, text[i:i+1]) {
				if committed = text[0] == '{' && opensLooseObject(text); !committed {
					return i
				}
			}
		}
	}
	return len(text)
}

// opensLooseObject reports whether a brace is followed by a comment, or by a key that is unquoted or in single quotes.
func opensLooseObject(text string) bool {
	const keyBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	rest := strings.TrimLeft(strings.TrimLeft(text[1:], " \t\r\n"), keyBytes)
	return rest != "" && strings.Contains(":'/", rest[:1])
}

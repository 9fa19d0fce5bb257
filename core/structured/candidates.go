package structured

import (
	"cmp"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
)

const (
	// maxCandidates bounds the fences, and apart from them the bracketed spans, that are tried.
	maxCandidates = 16

	fence = "```"
)

// candidates gives the parts of an answer that may be its JSON, likeliest first. None is empty.
func candidates(text string) []string {
	text = strings.TrimSpace(text)
	// Nothing inside a whole value is a candidate: a part of a wrong answer is not a right one.
	if fault.Code(jsontext.Check(text)) != fault.JSONInvalid {
		return []string{text}
	}
	var all []string
	for _, candidate := range slices.Concat(fenced(text), bracketed(text)) {
		if candidate == "" {
			continue
		}
		// A citation or checkbox does not stand in for a likelier value of its type that turns out wrong.
		citation := isCitation(candidate)
		if !slices.ContainsFunc(all, func(likelier string) bool { return likelier == candidate || citation && likelier[0] == candidate[0] }) {
			all = append(all, candidate)
		}
	}
	return all
}

// fenced gives the contents of the code fences. The last may be unclosed.
func fenced(text string) []string {
	var blocks []string
	offset, start := 0, -1
	for line := range strings.Lines(text) {
		// Backticks with a quote after them on their line are inside a JSON string.
		if at := strings.LastIndex(line, fence); at >= 0 && !strings.Contains(line[at:], `"`) {
			if start < 0 {
				start = offset + len(line)
			} else {
				blocks = append(blocks, strings.Trim(text[start:offset+at], "` \t\r\n"))
				if start = -1; len(blocks) == maxCandidates {
					break
				}
			}
		}
		offset += len(line)
	}
	if start >= 0 {
		blocks = append(blocks, strings.TrimSpace(text[start:]))
	}
	return blocks
}

// bracketed gives the longest of the outermost bracketed spans, longest first. A span runs to its closing
// bracket or to the end, so that a malformed or cut-off answer never passes by one of its parts.
func bracketed(text string) []string {
	var spans []string
	for start := strings.IndexAny(text, "{["); start >= 0; start = strings.IndexAny(text, "{[") {
		text = text[start:]
		end := 1
		if len(text) > 1 && opensJSON(text) {
			end = jsontext.ValueEnd(text, 0)
			spans = append(spans, text[:end])
			slices.SortStableFunc(spans, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
			spans = spans[:min(len(spans), maxCandidates)]
		}
		text = text[end:]
	}
	return spans
}

// opensJSON reports whether the bracket at the start of text opens JSON, or an attempt at it
// with comments, single quotes or unquoted keys. One in prose, as in "[0, 1) is" or ":-[ sorry", does not.
func opensJSON(text string) bool {
	const (
		space       = " \t\r\n"
		numberBytes = "0123456789+-.eE"
		keyBytes    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	)
	rest := strings.TrimLeft(text[1:], space)
	if text[0] == '{' {
		afterKey := strings.TrimLeft(rest, keyBytes)
		return rest == "" || strings.ContainsAny(rest[:1], `"'/}`) || strings.HasPrefix(afterKey, ":")
	}
	for before := ""; len(rest) != len(before); {
		before = rest
		for _, word := range []string{"true", "false", "null"} {
			rest = strings.TrimPrefix(rest, word)
		}
		rest = strings.TrimLeft(rest, space+numberBytes+",")
	}
	return rest == "" || strings.ContainsAny(rest[:1], `"'/{[]`)
}

// isCitation reports whether a candidate could be a mere citation or checkbox, like [1] or [ ].
func isCitation(candidate string) bool {
	return strings.ContainsAny(candidate[:1], "{[") && !strings.ContainsAny(candidate, `",`)
}

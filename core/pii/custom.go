package pii

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// customRule is a user's pattern, compiled.
type customRule struct {
	name, marker string
	pattern      *regexp.Regexp

	// regexp jumps to a pattern's literal start, but not if \b comes first, and is then several times as slow.
	// For such a pattern, prefix is that literal, and afterOne is the pattern after the character that \b must see.
	prefix   string
	afterOne *regexp.Regexp
}

func compileRule(given Pattern) (rule customRule, err error) {
	rule = customRule{name: given.Name, marker: marker(given.Name)}
	if rule.pattern, err = regexp.Compile(given.Pattern); err != nil {
		return rule, err
	}
	if rest, ok := strings.CutPrefix(given.Pattern, `\b`); ok {
		// If either of these does not compile, the pattern alone serves.
		loose, err := regexp.Compile(rest)
		if rule.afterOne, _ = regexp.Compile(`(?s:.)(?:` + given.Pattern + `)`); err == nil && rule.afterOne != nil {
			rule.prefix, _ = loose.LiteralPrefix()
		}
	}
	return rule, nil
}

// replace puts the marker in place of every match.
func (r *customRule) replace(text string) string {
	if r.prefix == "" {
		if !r.pattern.MatchString(text) {
			return text // without the copy that replacing makes
		}
		return r.pattern.ReplaceAllLiteralString(text, r.marker)
	}
	return replaceEach(text, r.marker, func(from int) (start, end int) {
		offset := strings.Index(text[from:], r.prefix)
		switch from += offset; {
		case offset < 0:
		case from == 0:
			if match := r.pattern.FindStringIndex(text); match != nil {
				return match[0], match[1]
			}
		default:
			if match := r.afterOne.FindStringIndex(text[from-1:]); match != nil {
				_, size := utf8.DecodeRuneInString(text[from-1+match[0]:])
				return from - 1 + match[0] + size, from - 1 + match[1]
			}
		}
		return 0, 0
	})
}

// matchesAll reports whether the first match is the whole text.
func (r *customRule) matchesAll(text string) bool {
	match := r.pattern.FindStringIndex(text)
	return match != nil && match[0] == 0 && match[1] == len(text)
}

// replaceEach puts marker in place of each match that next finds from the end of the one before, until it gives 0, 0.
func replaceEach(text, marker string, next func(from int) (start, end int)) string {
	start, end := next(0)
	if end == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text) + len(marker))
	copied := 0
	for ; end > 0; start, end = next(end) {
		out.WriteString(text[copied:start])
		out.WriteString(marker)
		copied = end
	}
	out.WriteString(text[copied:])
	return out.String()
}

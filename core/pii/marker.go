package pii

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/libpraxo/libpraxo/core/jsontext"
)

const markerWord = "REDACTED"

func marker(name string) string { return "[" + markerWord + ":" + name + "]" }

// Marker gives the first of r's markers that occurs in the strings or keys of a JSON text, or "". It also knows a
// marker that a model has put in another case, URL-encoded, escaped or stripped of its brackets, and gives it as r
// writes it. The contract's redactor always gives "", as the contract lets a marker reach a tool.
func (r *Redactor) Marker(jsonText string) string {
	if r.contract || (r.wanted == 0 && r.extra == nil) || (!hasMarkerWord(jsonText) && !strings.Contains(jsonText, `\u00`)) {
		return ""
	}
	if unbounded.Check(jsonText) != nil {
		return r.markerIn(jsonText)
	}
	for start, end := nextToken(jsonText, 0); start < len(jsonText); start, end = nextToken(jsonText, end) {
		if jsonText[start] != '"' {
			continue
		}
		if found := r.markerIn(jsontext.Unquote(jsonText[start:end])); found != "" {
			return found
		}
	}
	return ""
}

func (r *Redactor) markerIn(text string) string {
	if !hasMarkerWord(text) {
		return ""
	}
	names := r.names()
	r.markersOnce.Do(func() { r.markers = markerPattern(names) })
	groups := r.markers.FindStringSubmatchIndex(text)
	for i, name := range names {
		if groups != nil && groups[2*(i+1)] >= 0 {
			return marker(name)
		}
	}
	return ""
}

func (r *Redactor) names() (names []string) {
	for _, extra := range r.extra {
		names = append(names, extra.name)
	}
	for k := email; k <= credential; k++ {
		if r.wanted.has(k) {
			names = append(names, ruleNames[k])
		}
	}
	return names
}

func hasMarkerWord(text string) bool {
	for i := range len(text) - len(markerWord) + 1 {
		if text[i]|0x20 == 'r' && text[i+2]|0x20 == 'd' && strings.EqualFold(text[i:i+len(markerWord)], markerWord) {
			return true
		}
	}
	return false
}

// markerPattern has a group for each name. It wants the bracket or a tight colon, so that neither the words
// "redacted email" nor a variable redacted_email is a marker.
func markerPattern(names []string) *regexp.Regexp {
	const (
		bracket = `(?:[\[<［【]|%(?:25)?5B|&#91;|&#x5B;|&lt;)`
		colon   = `(?:\\?[:：]|%(?:25)?3A|&#58;|&#x3A;)`
		gap     = `(?:[ _+\\-]|%20)`
	)
	gaps := strings.NewReplacer("_", gap+"*", "-", gap+"*", " ", gap+"*")
	groups := make([]string, len(names))
	for i, name := range names {
		name = strings.ToValidUTF8(name, "\uFFFD")
		groups[i] = "(" + gaps.Replace(regexp.QuoteMeta(name)) + "|" + regexp.QuoteMeta(url.QueryEscape(name)) + ")"
	}
	return regexp.MustCompile(`(?i)(?:` + bracket + ` ?` + markerWord + `(?:` + colon + `|` + gap + `)+|` + markerWord + colon + `)` +
		`(?:` + strings.Join(groups, "|") + `)(?:$|[^\w])`)
}

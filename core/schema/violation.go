package schema

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/libpraxo/libpraxo/core/compact"
)

const (
	maxViolations = 100
	maxDescribed  = 20
	maxName       = 200 // bytes of a key, pattern or address that is shown
	maxMessage    = 1000
	maxPath       = 2000
)

// Violation is one way in which a value breaks a schema.
type Violation struct {
	// Path is $, $.name or $.list[2]. A missing or forbidden property is reported at its own path.
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (v Violation) String() string { return v.Path + ": " + v.Message }

// Describe gives violations as lines for a model to read.
func Describe(violations []Violation) string {
	var lines []string
	for _, v := range violations[:min(len(violations), maxDescribed)] {
		lines = append(lines, v.String())
	}
	if len(violations) > maxDescribed {
		lines = append(lines, "(and more)")
	}
	return strings.Join(lines, "\n")
}

// report gives the first so many of the findings about a value, by path and then by message, without repeats.
func report(found []finding, value any, count int, explain bool) []Violation {
	slices.SortFunc(found, comparePlaces)
	var violations []Violation
	for len(found) > 0 && len(violations) < count {
		here := found[0]
		var messages []string
		for ; len(found) > 0 && comparePlaces(here, found[0]) == 0; found = found[1:] {
			messages = append(messages, clip(found[0].describe(value, explain), maxMessage))
		}
		slices.Sort(messages)
		path := here.path(value)
		for _, message := range slices.Compact(messages) {
			violations = append(violations, Violation{path, message})
		}
	}
	return violations[:min(len(violations), count)]
}

func comparePlaces(a, b finding) int {
	for i := range min(a.depth(), b.depth()) {
		if x, y := a.token(i), b.token(i); x != y {
			return cmp.Or(cmp.Compare(indexWidth(x), indexWidth(y)), strings.Compare(x, y))
		}
	}
	return cmp.Compare(a.depth(), b.depth())
}

// indexWidth puts index 9 before index 10. It is 0 for an ordinary key.
func indexWidth(token string) int {
	if token != "" && '0' <= token[0] && token[0] <= '9' {
		return len(token)
	}
	return 0
}

// path writes the finding's place. Only the value tells an index from a key made of digits.
func (f finding) path(value any) string {
	path := []byte("$")
	for i := range f.depth() {
		token := f.token(i)
		array, _ := value.([]any)
		if index, err := strconv.Atoi(token); err == nil && uint(index) < uint(len(array)) {
			path, value = append(path, "["+token+"]"...), array[index]
			continue
		}
		object, _ := value.(map[string]any)
		value = object[token]
		if name := clip(token, maxName); name == "" || strings.ContainsFunc(name, unicode.IsControl) {
			path = append(path, "["+quote(token)+"]"...)
		} else {
			path = append(path, "."+name...)
		}
	}
	return clip(string(path), maxPath)
}

func quote(name string) string { return strconv.Quote(clip(name, maxName)) }

// clip shortens s to whole characters within the limit, marking the cut.
func clip(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	return compact.Cut(s, limit-len(ellipsis)) + ellipsis
}

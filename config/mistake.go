package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/libpraxo/libpraxo/core/fault"
)

// longestShownKey is how much of a key a message repeats.
const longestShownKey = 80

// A Mistake is a place where a text breaks its schema. It is the cause of the AGENT_INVALID_OPTIONS that says so.
type Mistake struct {
	// Path leads to the place by keys (string) and indexes (int).
	Path    []any
	problem string
}

func mistake(format string, args ...any) *Mistake {
	return &Mistake{problem: fmt.Sprintf(format, args...)}
}

// unknownKey names the nearest known key. The Python binding reads this wording, to spell both as its keywords.
func unknownKey(key, nearest string) *Mistake {
	return mistake("is an unknown key; the nearest known one is %q", nearest).under(key)
}

func (m *Mistake) Error() string {
	var path strings.Builder
	for _, step := range m.Path {
		switch key, isKey := step.(string); {
		case !isKey:
			fmt.Fprintf(&path, "[%d]", step)
		case key == "" || len(key) > longestShownKey || strings.ContainsFunc(key, needsQuotes):
			fmt.Fprintf(&path, "[%.*q]", longestShownKey, key)
		default:
			path.WriteString("." + key)
		}
	}
	return strings.TrimPrefix(path.String(), ".") + " " + m.problem
}

func needsQuotes(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-$", r)
}

// under moves the mistake into a member or an element.
func (m *Mistake) under(step any) *Mistake {
	m.Path = slices.Insert(m.Path, 0, step)
	return m
}

// in gives the coded error for a mistake in the named text.
func (m *Mistake) in(what string) error {
	if len(m.Path) > 0 {
		what += ": "
	}
	return &fault.Error{Code: fault.InvalidOptions, Message: what + m.Error(), Cause: m}
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidOptions, format, args...)
}

// within says in which part of a config err arose, and keeps its code.
func within(err error, format string, args ...any) error {
	return fault.Wrap(err, fault.From(err, fault.InvalidOptions).Code, format, args...)
}

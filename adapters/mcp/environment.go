package mcp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// environment holds variables by their envName.
type environment map[string]string

func newEnvironment(variables map[string]string) environment {
	env := make(environment, len(variables))
	for name, value := range variables {
		env[envName(name)] = value
	}
	return env
}

// inherited reports whether a child gets the variable without asking for it. Such a variable is no secret.
func inherited(name string) bool {
	return slices.Contains(inheritedNames, envName(name))
}

// minimal gives what every child gets.
func (e environment) minimal() environment {
	child := environment{}
	for _, name := range inheritedNames {
		if value, ok := e[name]; ok {
			child[name] = value
		}
	}
	return child
}

// list gives the form that os/exec takes. It is never nil, which would stand for the process's own.
func (e environment) list() []string {
	list := make([]string, 0, len(e))
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	return list
}

// expander fills in ${...}. It keeps its first error, and the values that may be secrets.
type expander struct {
	env    environment
	values []string
	err    error
}

// expand gives the text of a config key with its variables filled in. Values are not expanded in turn.
func (x *expander) expand(key, text string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text
		}
		out.WriteString(before)
		out.WriteString(x.lookUp(key, reference))
		text = after
	}
}

func (x *expander) lookUp(key, reference string) string {
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
	switch name {
	case "pathSeparator", "/":
		return string(filepath.Separator)
	case "userHome":
		name = homeName
	}
	value, set := x.env[envName(name)]
	if value == "" && hasFallback {
		return fallback
	}
	if !set {
		x.err = cmp.Or(x.err, fmt.Errorf("%s: ${%s} is not set in the environment", key, name))
	}
	if !inherited(name) {
		x.values = append(x.values, value)
	}
	return value
}

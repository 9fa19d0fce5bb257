package mcp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const windows = runtime.GOOS == "windows"

// inheritedNames gives the variables that every child gets. The first is the user's home.
func inheritedNames() []string {
	if windows {
		return []string{
			"USERPROFILE", "APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT",
			"PROCESSOR_ARCHITECTURE", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME",
		}
	}
	return []string{"HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}
}

// envName gives the spelling under which a variable is kept. Windows ignores case.
func envName(name string) string {
	if windows {
		return strings.ToUpper(name)
	}
	return name
}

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
	return slices.Contains(inheritedNames(), envName(name))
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
	return regexp.MustCompile(`\$\{[^}]*\}`).ReplaceAllStringFunc(text, func(match string) string {
		return x.lookUp(key, match[len("${"):len(match)-1])
	})
}

func (x *expander) lookUp(key, reference string) string {
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")
	switch name {
	case "pathSeparator", "/":
		return string(filepath.Separator)
	case "userHome":
		name = inheritedNames()[0]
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

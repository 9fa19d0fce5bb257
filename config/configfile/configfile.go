// Package configfile reads a config as a person saved it, for the commands.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/libpraxo/libpraxo/config"
	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
)

// maxBrackets bounds the nesting that hujson, which has no bound of its own, could meet.
const maxBrackets = 100_000

// File is a config as a person saved it.
type File struct {
	Name string
	Text string // standard JSON, with each token on the line where the file has it
	tree hujson.Value
}

// ReadText reads a text file within the limit on JSON, as media.DecodeText does.
func ReadText(from io.Reader) (string, error) {
	limit := jsontext.Limits{}.MaxBytes()
	data, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if err != nil {
		return "", err
	} else if len(data) > limit {
		return "", fmt.Errorf("it is longer than %d bytes", limit)
	}
	return media.DecodeText(string(data))
}

// Enter reads a config file, and makes its folder the working directory. Its relative paths then mean the
// same wherever the command is given, also those that only an MCP server knows to be paths.
func Enter(name string) (*File, error) {
	if config.IsStoreURL(name) {
		return nil, usageError("this needs the agent's config file, not a store's URL")
	}
	file, err := os.Open(name)
	if err != nil {
		if strings.Contains(name, "://") { // a mistyped URL may hold a password
			return nil, usageError("a store's URL begins with sqlite: or postgres://")
		}
		return nil, usageError("%v", err)
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := ReadText(file)
	if strings.HasPrefix(text, "SQLite format 3") {
		return nil, usageError("%s: this is a database, not a config: put sqlite: before its path", name)
	} else if err != nil {
		return nil, usageError("%s: %v", name, err)
	}
	f := &File{Name: name}
	if err := f.parse([]byte(text)); err != nil {
		return nil, f.Explain(err)
	}
	// A pipe has no folder, and leaves the working directory as it is.
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if path, err := filepath.EvalSymlinks(name); err == nil {
			if err := os.Chdir(filepath.Dir(path)); err != nil {
				return nil, usageError("%v", err)
			}
		}
	}
	return f, nil
}

func (f *File) parse(text []byte) (err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return fault.New(fault.JSONInvalid, "the file is empty")
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return fault.New(fault.JSONCapacity, "it has more than %d opening brackets", maxBrackets)
	}
	if f.tree, err = hujson.Parse(append(text, '\n')); err != nil { // the newline ends a comment on the last line
		// hujson goes on to quote the literal, which may be a key.
		message, _, quotes := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal")
		if quotes {
			message += `this is no JSON value; a key or text needs straight double quotes, one line, and \\ for each \`
		}
		return fault.New(fault.JSONInvalid, "%s", message)
	}
	standard := f.tree.Clone()
	standard.Standardize()
	f.Text = standard.String()
	return nil
}

// Explain puts the file's name, and the line if it is known, before an error's message.
func (f *File) Explain(err error) error {
	if err == nil {
		return nil
	}
	if mistake, ok := errors.AsType[*config.Mistake](err); ok {
		return fault.New(fault.InvalidOptions, "%s: line %d: %s", f.Name, f.lineOf(mistake.Path), strings.TrimSpace(mistake.Error()))
	}
	return fault.Within(err, fault.InvalidOptions, "%s", f.Name)
}

// lineOf gives the line of the key or element that a path ends in. Of a repeated key it takes the last.
func (f *File) lineOf(path []any) int {
	value, offset := &f.tree, f.tree.StartOffset
	for _, step := range path {
		switch inner := value.Value.(type) {
		case *hujson.Object:
			for i := range inner.Members {
				if m := &inner.Members[i]; m.Name.Value.(hujson.Literal).String() == step {
					value, offset = &m.Value, m.Name.StartOffset
				}
			}
		case *hujson.Array:
			if i, ok := step.(int); ok && i < len(inner.Elements) {
				value = &inner.Elements[i]
				offset = value.StartOffset
			}
		}
	}
	return 1 + strings.Count(f.Text[:offset], "\n")
}

// Need gives the JSON of a key that the command cannot do without.
func (f *File) Need(key string) (string, error) {
	part, err := config.Part(f.Text, key)
	if err == nil && part == "" {
		err = fault.New(fault.InvalidOptions, "it has no %q, which this needs", key)
	}
	return part, f.Explain(err)
}

func usageError(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, format, args...)
}

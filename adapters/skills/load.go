package skills

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/libpraxo/libpraxo/core"
	"github.com/libpraxo/libpraxo/core/jsontext"
	"github.com/libpraxo/libpraxo/core/media"
	"github.com/libpraxo/libpraxo/core/wire"
)

const (
	largestFile = 8 << 20
	mostListed  = 100 // files
)

// Load reads a skill as it is now. The model is told what goes wrong, but never where the skill is.
func (f *Folders) Load(_ context.Context, name, file string) (core.ToolResult, error) {
	at, known := f.places[strings.ToLower(name)]
	if !known {
		return core.ErrorResult(fmt.Sprintf("there is no skill named %.80q", name)), nil
	}
	load := at.resource
	file = path.Clean(strings.ReplaceAll(strings.TrimSpace(file), `\`, "/"))
	if file == "." || strings.EqualFold(file, skillFile) {
		load, file = at.instructions, skillFile
	}
	result, err := load(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w%s", err, at.listing())
	}
	if err != nil {
		return core.ErrorResult(fmt.Sprintf("cannot load %.200q: %v", file, err)), nil
	}
	return result, nil
}

func (p place) instructions(string) (core.ToolResult, error) {
	doc, err := p.document()
	return textResult(doc.body + p.listing()), err
}

// resource gives a file's text, or the file itself if a model can look at it.
func (p place) resource(file string) (core.ToolResult, error) {
	if !filepath.IsLocal(file) || slices.ContainsFunc(strings.Split(file, "/"), isClutter) {
		return core.ToolResult{}, errors.New("a path is relative to the skill, stays within it, and names no hidden file")
	}
	data, err := p.read(file)
	if err != nil {
		return core.ToolResult{}, err
	}
	block := wire.ContentBlock{Type: "file", Name: path.Base(file), Bytes: string(data)}
	if content := media.Of(block); content.Kind == media.Image || content.Kind == media.PDF {
		result := textResult(file + " is attached")
		if block.MimeType = content.MimeType; content.Kind == media.Image {
			block.Type = "image"
		}
		result.Blocks = []wire.ContentBlock{block}
		return result, nil
	}
	text, err := decode(data)
	return textResult(text), err
}

func textResult(text string) core.ToolResult {
	return core.ToolResult{Content: wire.JSON(jsontext.Quote(text))}
}

// read follows no link that leads out of the folder. Its errors have no path.
func (p place) read(file string) (data []byte, err error) {
	defer func() {
		if withPath, ok := errors.AsType[*fs.PathError](err); ok {
			err = withPath.Err
		}
	}()
	root, err := os.OpenRoot(p.folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // it was only read
	switch info, err := root.Stat(file); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, errors.New("it is not a plain file")
	}
	opened, err := root.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = opened.Close() }()
	if data, err = io.ReadAll(io.LimitReader(opened, largestFile+1)); len(data) > largestFile {
		return nil, fmt.Errorf("it is larger than %d MiB", largestFile>>20)
	}
	return data, err
}

// decode reads a text with any line ends.
func decode(data []byte) (string, error) {
	text, err := media.DecodeText(string(data))
	if err != nil {
		return "", err
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), nil
}

// listing names the skill's other files, or is empty.
func (p place) listing() string {
	root, err := os.OpenRoot(p.folder)
	if err != nil {
		return ""
	}
	defer func() { _ = root.Close() }()
	var files []string
	_ = fs.WalkDir(root.FS(), ".", func(file string, entry fs.DirEntry, err error) error { // what cannot be read is not listed
		switch {
		case err != nil, file == ".", file == p.file:
		case isClutter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case isClutter(entry.Name()), entry.IsDir():
		case len(files) == mostListed:
			files = append(files, "and more")
			return fs.SkipAll
		default:
			files = append(files, file)
		}
		return nil
	})
	if files == nil {
		return ""
	}
	return "\n\nThis skill's files, which load_skill reads: " + strings.Join(files, ", ")
}

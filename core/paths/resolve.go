package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/libpraxo/libpraxo/core/fault"
)

// Linux's own limits, past which a path cannot be opened.
const (
	maxPathBytes = 4096
	maxLinks     = 40
)

const separator = string(filepath.Separator)

// resolve gives the absolute path, free of links, that opening path would reach once its missing
// directories were made. filepath.EvalSymlinks cannot serve: it fails on what does not exist yet.
func resolve(path string) (string, error) {
	if err := checkText(path); err != nil {
		return "", err
	}
	if len(path) > maxPathBytes {
		return "", fault.New(fault.Policy, "the path is longer than %d bytes", maxPathBytes)
	}
	if path[0] == '~' {
		return "", fault.New(fault.Policy, "path %q begins with ~, which only some programs expand", path)
	}
	resolved, err := absolute(path)
	if err == nil {
		resolved, err = walk(resolved)
	}
	if err != nil {
		return "", fault.Wrap(err, fault.Policy, "cannot resolve %q", path)
	}
	return resolved, nil
}

// absolute leaves .. alone where the system does, since a link before it changes its meaning.
func absolute(path string) (string, error) {
	if runtime.GOOS == "windows" {
		return filepath.Abs(path)
	}
	if filepath.IsAbs(path) {
		return path, nil
	}
	dir, err := os.Getwd()
	return dir + separator + path, err
}

// walk follows an absolute path, one component at a time.
func walk(path string) (string, error) {
	reached, rest := restart("", path)
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(reached, name) // reached has no links, so folding .. is right
		target, err := linkTarget(next)
		if err != nil {
			return "", err
		}
		if target == "" {
			reached = next
			continue
		}
		if links++; links > maxLinks {
			return "", errors.New("too many symbolic links")
		}
		if runtime.GOOS == "linux" && strings.HasPrefix(next, "/proc/") {
			return "", errors.New("a link in /proc leads elsewhere in each process")
		}
		reached, rest = restart(reached, target+separator+rest)
	}
	return reached, nil
}

// restart splits path into the directory that it starts from, which is dir if it is relative, and the rest.
func restart(dir, path string) (start, rest string) {
	if volume := filepath.VolumeName(path); volume != "" {
		return volume + separator, path[len(volume):]
	}
	if os.IsPathSeparator(path[0]) {
		return filepath.VolumeName(dir) + separator, path
	}
	return dir, path
}

// linkTarget gives what a link points to, or "" for anything else and for what does not exist.
func linkTarget(path string) (string, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return "", nil
	}
	// A junction on Windows is irregular.
	if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", err
	}
	target, err := os.Readlink(path)
	return filepath.FromSlash(target), err
}

func withinResolved(root, target string) bool {
	below, err := filepath.Rel(root, target)
	return err == nil && filepath.IsLocal(below)
}

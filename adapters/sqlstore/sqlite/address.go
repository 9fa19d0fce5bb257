package sqlite

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/libpraxo/libpraxo/core/fault"
)

// withSettings matches a path that ends as a URL with settings does.
var withSettings = regexp.MustCompile(`(?s)^(.*)\?(\w+=[^/\\]*)$`)

// parseAddress gives the path in "sqlite:PATH?mode=MODE", and SQLite's mode: ro, rw, or by default rwc.
func parseAddress(address string) (path, mode string, err error) {
	path, ok := strings.CutPrefix(address, "sqlite:")
	mode = "rwc"
	if parts := withSettings.FindStringSubmatch(path); parts != nil {
		if settings := parts[2]; settings == "mode=ro" || settings == "mode=rw" || settings == "mode=rwc" {
			path, mode = parts[1], strings.TrimPrefix(settings, "mode=")
		} else if _, err := os.Stat(path); err != nil { // release 1.0 made files with such names
			return "", "", fault.New(fault.InvalidOptions, `a SQLite store's URL takes no setting but "?mode=" with ro, rw or rwc`)
		}
	}
	if !ok || path == "" || path == ":memory:" {
		return "", "", fault.New(fault.InvalidOptions, `a SQLite store is "sqlite:" followed by the path of a file`)
	}
	// Other libraries take these for relative paths. As root, the store would be made where nobody looks for it.
	if inRoot := filepath.Clean(path); strings.HasPrefix(path, "//") && filepath.Dir(inRoot) == "/" && absent(inRoot) {
		name := filepath.Base(inRoot)
		return "", "", fault.New(fault.InvalidOptions, "a SQLite store's path follows the colon: write %q, or %q for the root folder",
			"sqlite:"+name, "sqlite:/"+name)
	}
	return path, mode, nil
}

// source gives the URI for a new connection. None of its settings writes to the file.
func (c *connector) source() string {
	settings := url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {"synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)", "temp_store(MEMORY)", "journal_size_limit(16777216)"},
	}
	if c.readOnly {
		settings.Set("mode", "ro")
	}
	// Even a reader makes the log and its index. Without a log nobody is writing, and the file is whole by itself.
	switch {
	case !c.protected:
	case absent(c.path + "-wal"):
		settings.Set("immutable", "1")
	case lacksIndex(c.path):
		// Nobody is writing without an index either. SQLite builds one in memory only in exclusive mode, whose lock
		// a reader cannot take, so it is told to take none.
		settings.Set("vfs", "unix-none")
		settings.Add("_pragma", "locking_mode(EXCLUSIVE)")
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(c.path), "/"), RawQuery: settings.Encode()}
	return uri.String()
}

func absent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

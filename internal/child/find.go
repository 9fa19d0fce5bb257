// Package child finds programs, and starts them so that all that they start can be ended.
package child

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Find searches the child's PATH, where exec.LookPath would search the process's.
func Find(command, cwd, searchPath string) (string, error) {
	if info, err := os.Stat(cwd); cwd != "" && (err != nil || !info.IsDir()) {
		return "", fmt.Errorf("cwd %q is not a directory", cwd)
	}
	if filepath.IsAbs(command) {
		return exec.LookPath(command)
	}
	if filepath.Base(command) != command {
		path, err := filepath.Abs(filepath.Join(cwd, command))
		if err != nil {
			return "", err
		}
		return exec.LookPath(path)
	}
	for _, folder := range filepath.SplitList(searchPath) {
		// A relative entry would run whatever lies in the working directory.
		if filepath.IsAbs(folder) {
			if path, err := exec.LookPath(filepath.Join(folder, command)); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("command %q is not on the PATH", command)
}

// Package testenv finds what tests need beyond Go, and skips visibly without it.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Skip skips the test, or fails it when PRAXO_NO_SKIP forbids skips.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("PRAXO_NO_SKIP") != "" {
		t.Fatalf("skips are forbidden: %s", why)
	}
	t.Skip(why)
}

// Root gives the top of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatal("no go.mod above the working directory")
	return ""
}

// Shared gives a path in other people's test data, which lies in $PRAXO_SHARED or beside the repository.
func Shared(t testing.TB, name string) string {
	t.Helper()
	base := os.Getenv("PRAXO_SHARED")
	if base == "" {
		base = filepath.Join(Root(t), "..", "shared")
	}
	path := filepath.Join(base, name)
	if _, err := os.Stat(path); err != nil {
		Skip(t, "needs "+name+" under $PRAXO_SHARED")
	}
	return path
}

// Var gives an environment variable, such as the address of a server.
func Var(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		Skip(t, "needs $"+name)
	}
	return value
}

// Program gives the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Skip(t, "needs "+name)
	}
	return path
}

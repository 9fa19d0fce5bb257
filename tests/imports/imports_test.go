// Package imports holds the rule that data flows one way: capi, config, core, adapters.
package imports

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/internal/testenv"
)

const module = "github.com/libpraxo/libpraxo/"

// mayImport gives, for each top folder, the others that it may import.
var mayImport = map[string][]string{
	"core":     {},
	"spec":     {},
	"internal": {"core"},
	"adapters": {"core", "internal"},
	"config":   {"core", "internal", "adapters", "spec"},
	"capi":     {"core", "config"},
	"cmd":      {"core", "config"},
}

// list gives a list of each package's, such as its Imports, by the package's path in the module.
func list(t *testing.T, field string) map[string][]string {
	command := exec.Command("go", "list", "-f", "{{.ImportPath}}{{range ."+field+"}} {{.}}{{end}}", "./...")
	command.Dir = testenv.Root(t)
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		packages[strings.TrimPrefix(words[0], module)] = words[1:]
	}
	if len(packages["core"]) == 0 {
		t.Fatalf("go list does not know core:\n%s", output)
	}
	return packages
}

func TestImportsPointOneWay(t *testing.T) {
	for name, imports := range list(t, "Imports") {
		from := strings.Split(name, "/")
		for _, path := range imports {
			own, ours := strings.CutPrefix(path, module)
			to := strings.Split(own, "/")
			switch {
			case path == "C" && from[0] != "capi":
				t.Errorf("%s uses cgo", name)
			case !ours:
			case from[0] == "adapters" && to[0] == "adapters" && from[1] != to[1],
				from[0] != to[0] && !slices.Contains(mayImport[from[0]], to[0]):
				t.Errorf("%s imports %s", name, own)
			}
		}
	}
}

func TestCoreHasNoNetworkOrDatabase(t *testing.T) {
	for name, dependencies := range list(t, "Deps") {
		for _, forbidden := range []string{"net/http", "database/sql", "os/exec"} {
			if strings.HasPrefix(name, "core") && slices.Contains(dependencies, forbidden) {
				t.Errorf("%s depends on %s", name, forbidden)
			}
		}
	}
}

func TestLibraryTakesNoSignals(t *testing.T) {
	for name, imports := range list(t, "Imports") {
		if !strings.HasPrefix(name, "cmd/") && slices.Contains(imports, "os/signal") {
			t.Errorf("%s imports os/signal", name)
		}
	}
}

// Each of these adds to the library's size and load time. html/template also makes the linker keep every unused method.
func TestLibraryLeavesOutHeavyPackages(t *testing.T) {
	dependencies := list(t, "Deps")["capi"]
	if !slices.Contains(dependencies, module+"adapters/otel") {
		t.Fatalf("the library's dependencies are not all listed: %v", dependencies)
	}
	for _, path := range dependencies {
		for _, heavy := range []string{"google.golang.org/grpc", "github.com/grpc-ecosystem/", "golang.org/x/net/http2", "html/template"} {
			if strings.HasPrefix(path, heavy) {
				t.Errorf("the library depends on %s", path)
			}
		}
	}
}

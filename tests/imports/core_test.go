package imports

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/internal/testenv"
)

// layers gives, for each package in core/internal, the others there that it may import.
var layers = map[string][]string{
	"port":    {},
	"prompt":  {},
	"session": {"port"},
	"record":  {"port"},
	"ledger":  {"port"},
	"state":   {"port", "record"},
	"machine": {"port", "record", "state", "prompt"},
	"builtin": {"port", "prompt", "machine"},
	"archive": {"port", "record", "state", "session"},
	"replay":  {"port", "record", "state", "prompt", "machine", "ledger"},
	"runner":  {"ledger", "port", "record", "state", "prompt", "machine", "session", "archive"},
}

// pure are the packages that do no I/O and keep no time. They may import these of the standard library.
var (
	pure        = []string{"record", "state", "prompt", "machine", "replay", "ledger"}
	pureImports = []string{"cmp", "fmt", "hash/crc32", "maps", "math", "math/bits", "slices", "sort", "strconv", "strings", "time", "github.com/tidwall/match"}
)

func TestTheCoresLayersPointOneWay(t *testing.T) {
	for name, imports := range list(t, "Imports") {
		layer, inside := strings.CutPrefix(name, "core/internal/")
		if _, known := layers[layer]; inside && !known {
			t.Errorf("%s has no place among the layers", name)
		}
		for _, path := range imports {
			other, internal := strings.CutPrefix(path, module+"core/internal/")
			if internal && name != "core" && !slices.Contains(layers[layer], other) ||
				slices.Contains(pure, layer) && !strings.HasPrefix(path, module) && !slices.Contains(pureImports, path) {
				t.Errorf("%s imports %s", name, path)
			}
		}
	}
}

// sources parses a folder's files, without its tests.
func sources(t *testing.T, folder string) map[string]*ast.File {
	paths, err := filepath.Glob(filepath.Join(testenv.Root(t), folder, "*.go"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("%s has no sources: %v", folder, err)
	}
	files := map[string]*ast.File{}
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			if files[path], err = parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments); err != nil {
				t.Fatal(err)
			}
		}
	}
	return files
}

func TestTheMachineHasNoGoroutineClockOrStoredClosure(t *testing.T) {
	for _, layer := range pure {
		for path, file := range sources(t, "core/internal/"+layer) {
			ast.Inspect(file, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.GoStmt, *ast.ChanType, *ast.SelectStmt:
					t.Errorf("%s has a goroutine or a channel", path)
				case *ast.SelectorExpr:
					if from, ok := node.X.(*ast.Ident); ok && from.Name == "time" && !slices.Contains([]string{"Duration", "Time", "Hour", "Minute", "Millisecond"}, node.Sel.Name) {
						t.Errorf("%s uses time.%s", path, node.Sel.Name)
					}
				case *ast.StructType:
					for _, field := range node.Fields.List {
						if _, isFunc := field.Type.(*ast.FuncType); isFunc {
							t.Errorf("%s keeps a function in %v", path, field.Names)
						}
					}
				}
				return true
			})
		}
	}
}

func TestOnlyItsOwnPackageCanWriteARunsState(t *testing.T) {
	for _, file := range sources(t, "core/internal/state") {
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, ok := node.(*ast.TypeSpec); ok && spec.Name.Name == "State" {
				for _, field := range spec.Type.(*ast.StructType).Fields.List {
					if len(field.Names) == 0 || slices.ContainsFunc(field.Names, (*ast.Ident).IsExported) {
						t.Errorf("State exposes %v", field.Names)
					}
				}
			}
			return true
		})
	}
}

func TestTheCoresFaceIsSmall(t *testing.T) {
	if files := sources(t, "core"); len(files) > 12 {
		t.Errorf("core has %d files", len(files))
	}
}

func TestEveryPackageSaysWhatItIs(t *testing.T) {
	for name := range list(t, "GoFiles") {
		if strings.HasPrefix(name, "tests/") {
			continue
		}
		documented := false
		for _, file := range sources(t, name) {
			documented = documented || file.Doc != nil
		}
		if !documented {
			t.Errorf("%s has no doc comment", name)
		}
	}
}

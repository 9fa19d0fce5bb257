package paths_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/libpraxo/libpraxo/core/fault"
	"github.com/libpraxo/libpraxo/core/paths"
	"github.com/libpraxo/libpraxo/internal/testenv/vectors"
)

var checkers = map[string]func([]paths.Grant) (*paths.Checker, error){"resolving": paths.New, "text": paths.NewTextOnly}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestVectors(t *testing.T) {
	type given struct {
		Grants       []paths.Grant
		MakeDirs     []string
		Target, Need string
	}
	vectors.Run(t, "policy", func(t *testing.T, input given, expect struct{ Allowed, Error bool }) {
		t.Chdir(t.TempDir())
		for _, dir := range input.MakeDirs {
			must(t, os.Mkdir(dir, 0o700))
		}
		for name, build := range checkers {
			checker, err := build(input.Grants)
			must(t, err)
			if got, err := checker.Check(input.Target, input.Need); got.Allowed != expect.Allowed || (err != nil) != expect.Error {
				t.Errorf("%s: got %+v, %v", name, got, err)
			}
		}
	})
}

func TestReasons(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range [][4]string{
		{"a", "a", "read", paths.Allowed}, {"a/", "a/b", "readwrite", paths.Insufficient}, {"a", "ab", "read", paths.Outside},
		{".", "..a", "read", paths.Allowed}, {".", "../a", "read", paths.Outside}, {".", "/a", "read", paths.Outside},
		{"..", "../../a", "read", paths.Outside}, {"/", "/a", "read", paths.Allowed}, {"", "a", "read", paths.NoRoots},
	} {
		for name, build := range checkers {
			var grants []paths.Grant
			if c[0] != "" {
				grants = []paths.Grant{{Root: c[0], Access: paths.Read}}
			}
			checker, err := build(grants)
			must(t, err)
			if got, err := checker.Check(c[1], c[2]); got.Reason != c[3] || got.Allowed != (c[3] == paths.Allowed) || err != nil {
				t.Errorf("%s %v: got %+v, %v", name, c, got, err)
			}
		}
	}
}

func TestErrors(t *testing.T) {
	for _, grant := range []paths.Grant{{Access: paths.Read}, {Root: "a", Access: "READ"}, {Root: "~/a", Access: paths.Read}} {
		if _, err := paths.New([]paths.Grant{grant}); fault.Code(err) != fault.Policy {
			t.Errorf("%v: got %v", grant, err)
		}
	}
	t.Chdir(t.TempDir())
	must(t, os.Symlink("b", "a"))
	must(t, os.Symlink("a", "b"))
	checker, err := paths.New([]paths.Grant{{Root: ".", Access: paths.Read}})
	must(t, err)
	for _, target := range []string{"", "x\x00", "~", "a/x", strings.Repeat("x/", 3000)} {
		if got, err := checker.Check(target, paths.Read); fault.Code(err) != fault.Policy || got.Allowed {
			t.Errorf("%.20q: got %+v, %v", target, got, err)
		}
	}
}

func TestReplacingARootDoesNotMoveItsGrant(t *testing.T) {
	t.Chdir(t.TempDir())
	checker, err := paths.New([]paths.Grant{{Root: "root", Access: paths.Read}})
	must(t, err)
	must(t, os.Symlink(".", "root"))
	if got, err := checker.Check("root/x", paths.Read); got.Allowed || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

// The system is the judge: the test writes to each path, and looks where the file went.
func TestChecksAgreeWithTheFileSystem(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	names := []string{"root", "out", "d", "d", "k", "l", "k", "l", "..", "..", "."}
	walk := func() string {
		steps := make([]string, 1+random.IntN(3))
		for i := range steps {
			steps[i] = names[random.IntN(len(names))]
		}
		return strings.Join(steps, "/")
	}
	outcomes := map[bool]int{}
	for range 40 {
		// Deeper than a path and its links can climb, so nothing is written outside.
		top, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		base := top + strings.Repeat("/p", 16)
		for _, dir := range []string{"root", "root/d", "out", "out/d"} {
			must(t, os.MkdirAll(base+"/"+dir, 0o700))
			for _, link := range []string{"/k", "/l"} {
				target := []string{"..", "../out", "../root", "d", "../d", base + "/root/d", base + "/out/new", "new", "../new", "k", "l"}[random.IntN(11)]
				must(t, os.Symlink(target, base+"/"+dir+link))
			}
		}
		checker, err := paths.New([]paths.Grant{{Root: base + "/root", Access: paths.Write}})
		must(t, err)
		for range 100 {
			target := base + "/root/" + walk() + []string{"", "/new"}[random.IntN(2)]
			got, checkErr := checker.Check(target, paths.Write)
			if os.WriteFile(target, nil, 0o600) != nil {
				continue
			}
			written, err := filepath.EvalSymlinks(target)
			must(t, err)
			must(t, os.Remove(written))
			if inside := strings.HasPrefix(written, base+"/root/"); got.Allowed != inside || checkErr != nil {
				t.Fatalf("%s went to %s: %+v, %v", target, written, got, checkErr)
			}
			outcomes[got.Allowed]++
		}
	}
	if outcomes[true] < 100 || outcomes[false] < 100 {
		t.Errorf("too few cases: %v", outcomes)
	}
}

func TestLinkIsFollowedAfterAMissingDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("..", "up"))
	checker, err := paths.New([]paths.Grant{{Root: ".", Access: paths.Write}})
	must(t, err)
	if got, err := checker.Check("missing/../up/x", paths.Write); got.Allowed || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNormalize(t *testing.T) {
	for path, want := range map[string]string{
		`C:\a\.\b\..\c\`: "C:/a/c", `C:\..`: "C:/", `c:`: "c:", "/../a//b": "/a/b", "a/../..": "..", "a/..": ".", "x/../c:/a": "./c:/a",
	} {
		if got, err := paths.Normalize(path); got != want || err != nil {
			t.Errorf("%s: got %q, %v", path, got, err)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	f.Add(`C:\a/../..\b`)
	f.Add(`./c:/../..//.`)
	f.Fuzz(func(t *testing.T, path string) {
		once, err := paths.Normalize(path)
		if err != nil {
			return
		}
		if twice, err := paths.Normalize(once); twice != once || err != nil || paths.IsAbsText(once) != paths.IsAbsText(path) {
			t.Fatalf("%q, then %q, %v", once, twice, err)
		}
	})
}

"""The installed tree: by make and by CMake, moved, and removed again."""

import shlex
import shutil
import stat
import unittest
from pathlib import Path

import support

PROGRAM = support.ROOT / "bindings/c/tests/install_test.c"
CONSUMER = Path(__file__).resolve().parent / "consumer"


def make(*arguments, **options):
    """Run make on the libraries that are already built: links are slow."""
    return support.run("make", "-C", support.ROOT, f"BUILD={support.var('PRAXO_BUILD')}", *arguments, **options)


def built_libraries():
    """The CMake option to the same end."""
    return f"-DPRAXO_BUILD_DIR={support.var('PRAXO_BUILD')}"


def tree(root):
    """Map each file's path to its link target, or to its mode and a hash of its bytes."""
    return {
        str(path.relative_to(root)): (
            str(path.readlink()) if path.is_symlink() else (stat.S_IMODE(path.stat().st_mode), hash(path.read_bytes()))
        )
        for path in root.rglob("*")
        if not path.is_dir()
    }


class InstallTest(unittest.TestCase):
    def setUp(self):
        self.folder = support.folder(self)

    def cmake(self, source, *options):
        """Configure and build a project, and give its build folder."""
        cmake, build = support.program("cmake"), self.folder / "cmake build"
        support.run(cmake, "-S", source, "-B", build, *options)
        support.run(cmake, "--build", build, "--parallel", 2)
        return build

    def run_consumer(self, *options):
        support.compiler("any.cpp")
        build = self.cmake(CONSUMER, f"-DPROGRAM={PROGRAM}", *options)
        self.assertIn("0 tests failed out of 2", support.run("ctest", "--output-on-failure", cwd=build))
        return build

    def test_the_tree(self):
        make("install", f"DESTDIR={self.folder}", "PREFIX=/opt/Ann's tools", umask=0o077)
        prefix = self.folder / "opt/Ann's tools"
        files = tree(prefix)
        self.assertEqual(len(files), len(tree(self.folder)))
        self.assertEqual(files["lib/libpraxo.so"], "libpraxo.so.1")
        self.assertEqual(files["lib/libpraxo_core.a"], "libpraxo.a")
        programs = ["lib/libpraxo.so.1", "bin/praxo", "bin/praxo-bridge"]
        data = ["lib/libpraxo.a", "lib/pkgconfig/praxo.pc", "lib/cmake/praxo/praxoConfig.cmake", "share/praxo/LICENSE"]
        data += [f"include/{path.name}" for path in (support.ROOT / "include").iterdir()]
        data += [f"share/praxo/fortran/{path.name}" for path in support.ROOT.glob("bindings/fortran/*.f90")]
        data += [f"share/praxo/objc/{path.name}" for path in support.ROOT.glob("bindings/objc/*")]
        for mode, names in ((0o755, programs), (0o644, data)):
            for name in names:
                self.assertEqual(files[name][0], mode, name)
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in prefix.rglob("*") if path.is_dir()}, {0o755})

    def test_uninstall_leaves_only_what_was_not_ours(self):
        (self.folder / "lib").mkdir()
        (self.folder / "lib/libpraxo_other.so").touch()
        for target in ("install", "install", "uninstall", "uninstall"):
            make(target, f"PREFIX={self.folder}")
        self.assertEqual([path.name for path in self.folder.rglob("*praxo*")], ["libpraxo_other.so"])
        self.assertEqual(list(tree(self.folder)), ["lib/libpraxo_other.so"])

    def test_an_install_replaces_the_fortran_sources_of_an_older_one(self):
        sources = self.folder / "share/praxo/fortran"
        sources.mkdir(parents=True)
        (sources / "03_praxo_json.f90").touch()
        make("install", f"PREFIX={self.folder}")
        self.assertEqual(len(list(sources.glob("*_praxo_json.f90"))), 1)

    def test_a_second_install_builds_nothing_and_needs_no_go(self):
        make("install", f"PREFIX={self.folder}", "GO=false")
        self.assertEqual(tree(self.folder), tree(support.prefix()))

    def test_cmake_installs_the_same_tree_without_python(self):
        options = ["-DBUILD_TESTING=OFF", f"-DCMAKE_INSTALL_PREFIX={self.folder}/staged/a b", built_libraries()]
        build = self.cmake(support.ROOT, *options)
        self.assertNotIn("python", (build / "CMakeCache.txt").read_text().lower().replace(str(support.ROOT), ""))
        support.run("cmake", "--install", build, "--prefix", "/a b", env={"DESTDIR": self.folder / "staged"})
        self.assertEqual(tree(self.folder / "staged/a b"), tree(support.prefix()))
        support.run("cmake", "--build", build, "--target", "uninstall")
        self.assertEqual(tree(self.folder / "staged"), {})

    def test_a_moved_prefix_with_a_deep_libdir(self):
        make("install", f"PREFIX={self.folder}/first", "LIBDIR=lib/deep")
        libdir = (self.folder / "first").rename(self.folder / "then here") / "lib/deep"
        query = [support.program("pkg-config"), "--cflags", "--libs", "praxo"]
        flags = shlex.split(support.run(*query, env={"PKG_CONFIG_PATH": libdir / "pkgconfig"}))
        support.run(*support.compiler(PROGRAM), PROGRAM, *flags, "-o", self.folder / "app")
        support.run(self.folder / "app", env={"LD_LIBRARY_PATH": libdir})
        self.run_consumer(f"-Dpraxo_DIR={libdir}/cmake/praxo")

    def test_add_subdirectory(self):
        build = self.run_consumer(f"-DPRAXO_SOURCE={support.ROOT}", built_libraries())
        support.run("cmake", "--install", build, "--prefix", self.folder / "host")
        self.assertFalse((self.folder / "host").exists(), "a host's install took ours along")

    def test_find_package_compares_versions(self):
        cmake = support.program("cmake")
        for wanted, found in {"": 1, "1.0": 1, "1...<2": 1, "0.2": 0, "1.99": 0, "2": 0, "1.99 EXACT": 0}.items():
            with self.subTest(wanted):
                project = support.folder(self)
                (project / "CMakeLists.txt").write_text(
                    "cmake_minimum_required(VERSION 3.21)\nproject(asks NONE)\n"
                    f'find_package(praxo {wanted} QUIET PATHS "{support.prefix()}" NO_DEFAULT_PATH)\n'
                    'message(STATUS "found=${praxo_FOUND}")\n'
                )
                self.assertIn(f"found={found}", support.run(cmake, "-S", project, "-B", project / "build"))


class RebuildTest(unittest.TestCase):
    """The real recipe, on a library small enough to link many times, in folders with spaces."""

    def setUp(self):
        self.source = support.folder(self) / "the source"
        shutil.copytree(support.ROOT / "mk", self.source / "mk")
        shutil.copy(support.ROOT / "Makefile", self.source)
        self.write("go.mod", "module small\n\ngo 1.26\n")
        self.write("go.sum", "")
        self.write("include/praxo.h", '#define PRAXO_VERSION "1.0.0"\n#define WORD "first word"\n')
        self.write(
            "capi/main.go", 'package main\n\n// #cgo CFLAGS: -I${SRCDIR}/../include\nimport "C"\n\nfunc main() {}\n'
        )
        self.write("capi/word.c", '#include "praxo.h"\nconst char *praxo_word(void) { return WORD; }\n')
        self.write("capi/heavy.c", '//go:build !praxo_no_cel\n\nconst char *px_heavy(void) { return "heavy part"; }\n')

    def write(self, name, text):
        (self.source / name).parent.mkdir(exist_ok=True)
        (self.source / name).write_text(text)

    def make(self, *arguments, library="libpraxo.so"):
        support.run("make", "BUILD=the build", *arguments, cwd=self.source)
        return (self.source / "the build" / library).read_bytes()

    def test_links_again_only_when_the_library_would_differ(self):
        self.assertIn(b"first word", self.make())
        self.write("capi/word_test.go", "package main\n")
        self.make("GO=false")
        self.write("include/praxo.h", '#define PRAXO_VERSION "1.0.0"\n#define WORD "second word"\n')
        self.assertIn(b"second word", self.make())
        self.assertIn(b"second word", self.make("all", library="libpraxo.a"))
        self.assertNotIn(str(self.source).encode(), self.make())
        (self.source / "capi/word.c").unlink()
        self.assertNotIn(b"second word", self.make())

    def test_tags_leave_parts_out(self):
        self.assertNotIn(b"heavy part", self.make("lean", library="lean/libpraxo.so"))
        self.assertIn(b"heavy part", self.make("lean", "TAGS=praxo_no_mcp", library="lean/libpraxo.so"))

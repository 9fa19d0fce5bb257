"""Every *_test.c and *_test.cpp here, built against the installed prefix. A program exits with 77 to skip."""

import os
import shlex
import unittest
from pathlib import Path

import support

HERE = Path(__file__).resolve().parent
SOURCES = sorted([*HERE.glob("*_test.c"), *HERE.glob("*_test.cpp")])


def words(variable):
    return shlex.split(os.environ.get(variable, ""))


class SharedLibraryTest(unittest.TestCase):
    """Needs only a compiler. The sanitizer, race and cross builds run it too, through the PRAXO_TEST_ variables."""

    def test_each_program(self):
        self.assertTrue(SOURCES)
        left_out = words("PRAXO_TEST_LEAVE_OUT")
        for source in SOURCES:
            if not any(source.match(pattern) for pattern in left_out):
                with self.subTest(source.name):
                    folder = support.folder(self)
                    program = support.build(source, folder, *words("PRAXO_TEST_FLAGS"))
                    support.run(*words("PRAXO_TEST_EMULATOR"), program, cwd=folder)


class PackageTest(unittest.TestCase):
    def test_each_program_shared_and_static_by_find_package(self):
        cmake, folder = support.program("cmake"), support.folder(self)
        support.compiler("any.cpp")
        support.run(cmake, "-S", HERE, "-B", folder, f"-DCMAKE_PREFIX_PATH={support.prefix()}")
        support.run(cmake, "--build", folder, "--parallel", os.cpu_count())
        report = support.run(support.program("ctest"), "--output-on-failure", cwd=folder)
        self.assertIn(f"0 tests failed out of {2 * len(SOURCES)}", report)
        if "(Skipped)" in report:
            support.skip(report)

    def test_the_shortest_of_each_language_by_pkg_config(self):
        def flags(*query):
            where = {"PKG_CONFIG_LIBDIR": support.prefix() / "lib/pkgconfig", "PKG_CONFIG_PATH": ""}
            return shlex.split(support.run(support.program("pkg-config"), *query, "praxo", env=where))

        shared = [*flags("--libs"), f"-Wl,-rpath,{support.prefix()}/lib"]
        static = ["-l:libpraxo.a" if flag == "-lpraxo" else flag for flag in flags("--libs", "--static")]
        longest_first = sorted(SOURCES, key=lambda source: -source.stat().st_size)
        for source in {source.suffix: source for source in longest_first}.values():
            folder = support.folder(self)
            compiler = [*support.compiler(source), "-pthread"]
            support.run(*compiler, *flags("--cflags"), "-c", source, "-o", "test.o", cwd=folder)
            for libraries in (shared, static):
                with self.subTest(source.name, libraries=libraries):
                    support.run(*compiler, "test.o", *libraries, "-lm", "-o", "test", cwd=folder)
                    support.run(folder / "test", cwd=folder)

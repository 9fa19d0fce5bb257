"""The installed libraries inside other people's programs."""

import re
import unittest

import support

PROGRAM = support.ROOT / "bindings/c/tests/install_test.c"


class LinkingTest(unittest.TestCase):
    def setUp(self):
        self.prefix, self.folder = support.prefix(), support.folder(self)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_the_c_cores_command_line(self):
        command = ["cc", PROGRAM, f"-I{self.prefix}/include", f"-L{self.prefix}/lib", "-lpraxo_core"]
        support.run(*command, cwd=self.folder)
        support.run(self.folder / "a.out")
        self.assertNotIn("libpraxo", support.run("readelf", "--dynamic", self.folder / "a.out"))

    def test_the_soname_and_no_dependency_but_the_c_library(self):
        dynamic = support.run("readelf", "--dynamic", self.prefix / "lib/libpraxo.so", env={"LC_ALL": "C"})
        self.assertIn("soname: [libpraxo.so.1]", dynamic)
        needed = set(re.findall(r"Shared library: \[lib(\w+)", dynamic))
        self.assertLessEqual(needed, {"c", "dl", "m", "pthread", "resolv"})

    def test_each_header_stands_alone_in_cpp_with_c_linkage(self):
        for header in sorted((self.prefix / "include").iterdir()):
            source = self.write("alone.cpp", f"#include <{header.name}>\n" * 2)
            support.run(*support.compiler(source), f"-I{self.prefix}/include", "-fsyntax-only", source)
        names = support.run("nm", "-D", "--defined-only", "-P", self.prefix / "lib/libpraxo.so").splitlines()
        includes = "".join(f"#include <{header.name}>\n" for header in (self.prefix / "include").glob("*.h"))
        uses = "".join(f"auto *use_{name.split()[0]} = {name.split()[0]};\n" for name in names)
        support.run(support.build(self.write("all.cpp", includes + uses + "int main() {}\n"), self.folder))

    def test_a_host_may_use_every_name_that_we_use_inside(self):
        rows = support.run("nm", "-P", "--defined-only", self.prefix / "lib/libpraxo.a").splitlines()
        names = {row.split()[0] for row in rows if re.match(r"(?!praxo_|px_|main |__|_[A-Z])[A-Za-z_]\w* ", row)}
        self.assertIn("crosscall2", names)
        host = self.write("host.c", "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names))
        for static in (False, True):
            with self.subTest(static=static):
                support.run(support.build(PROGRAM, self.folder, host, "-fno-builtin", "-rdynamic", static=static))

    def test_a_host_keeps_its_own_sqlite(self):
        for name, table in (("libpraxo.so", "--dynamic"), ("libpraxo.a", "--extern-only")):
            symbols = support.run("nm", table, self.prefix / "lib" / name)
            self.assertIn("praxo_version", symbols)
            self.assertNotIn("sqlite", symbols)

    def test_beside_another_go_archive(self):
        self.write(
            "other.go",
            'package main\n\nimport "C"\n\n//export other\nfunc other() C.int { return 7 }\n\nfunc main() {}\n',
        )
        support.run("go", "build", "-buildmode=c-archive", "-o", "other.a", "other.go", cwd=self.folder)
        source = self.write(
            "both.c",
            "#include <praxo.h>\nint other(void);\n"
            'int main(void) { int64_t n = 0; praxo_json_int("3", "", &n); return n + other() != 10; }\n',
        )
        support.run(support.build(source, self.folder, self.folder / "other.a", static=True))

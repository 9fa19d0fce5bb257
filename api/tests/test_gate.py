"""The gate, run as a command on a small library that each test changes in one way."""

import os
import shutil
import subprocess
import sys
import unittest

import support

HEADER = """\
#include <stddef.h>
#define PRAXO_VERSION "1.0.0"
#define PRAXO_SPEC_VERSION "0.2.0"
#define PRAXO_SDK_VERSION "0.2.0"
#define PRAXO_CORE_VERSION PRAXO_SPEC_VERSION
#define PRAXO_GREETING "a b"
#define PRAXO_TWICE(x) ((x) * 2)
typedef enum praxo_kind { PRAXO_A = 0, PRAXO_B = 1 } praxo_kind;
typedef struct praxo_call { union { int *a; char *b; } as; int step; size_t length; } praxo_call;
typedef struct { int low; int high; } PxRange;
typedef struct PxSink PxSink;
typedef praxo_kind (*praxo_tool_fn)(const praxo_call *call);
static inline int praxo_inline(void) { return 1; }
int praxo_add(int count);
int praxo_use(praxo_tool_fn fn);
int px_emit(PxSink *sink, PxRange *range);
"""
SOURCE = """\
#include "praxo.h"
struct PxSink { int hidden; };
int praxo_add(int count) { return count + 1; }
int praxo_use(praxo_tool_fn fn) { return fn(NULL); }
int px_emit(PxSink *sink, PxRange *range) { return sink->hidden + range->low; }
"""
NEXT_VERSION = ('"1.0.0"', '"1.1.0"')


class GateTest(unittest.TestCase):
    def setUp(self):
        support.program("abidiff")
        self.root = support.folder(self)
        for name in ("include", "lib", "spec"):
            (self.root / name).mkdir()
        (self.root / "spec/SPEC_VERSION").write_text("0.2.0\n")
        self.build()
        self.passes("record")

    def build(self, *changes, debug="-g"):
        """Build the library with each (old, new) replaced in its header and its source."""
        header, source = HEADER, SOURCE
        for old, new in changes:
            self.assertIn(old, header + source)
            header, source = header.replace(old, new), source.replace(old, new)
        (self.root / "include/praxo.h").write_text(header)
        (self.root / "praxo.c").write_text(source)
        support.run(*support.compiler("praxo.c"), debug, "-fPIC", "-Iinclude", "-c", "praxo.c", cwd=self.root)
        support.run(*support.compiler("praxo.c"), "-shared", "praxo.o", "-o", "lib/libpraxo.so", cwd=self.root)
        support.run("ar", "rcs", "lib/libpraxo.a", "praxo.o", cwd=self.root)

    def files(self):
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.root.rglob("*") if path.is_file()}

    def gate(self, action, env=None):
        before = self.files()
        command = [sys.executable, support.ROOT / "api/gate.py", action, self.root, "--root", self.root]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))
        if action == "check" or done.returncode:
            self.assertEqual(self.files(), before, "the gate wrote")
        return done

    def passes(self, action):
        done = self.gate(action)
        self.assertEqual(done.returncode, 0, done.stderr)

    def fails(self, action, cause):
        done = self.gate(action)
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertIn(cause, done.stderr)

    def test_lists_only_what_the_library_must_export(self):
        self.assertEqual(
            (self.root / "api/1.0.0/symbols.txt").read_text().split(), ["praxo_add", "praxo_use", "px_emit"]
        )
        self.assertNotIn("ptrdiff_t", (self.root / "api/1.0.0/header.txt").read_text())

    def test_is_blind_to_comments_spacing_and_private_types(self):
        self.build(
            ("int praxo_add(int count)", "/* ; { */ int\n  praxo_add ( int count // why\n)"),
            ("(x) ((x) * 2)", "( x )  ((x)*2) /* twice */"),
            ("int hidden;", "double more; int hidden;"),
        )
        self.passes("check")

    def test_sees_each_change_to_a_header(self):
        for change in [
            ("int count", "long count"),
            ('"a b"', '"a  b"'),
            ("PRAXO_TWICE(x)", "PRAXO_TWICE (x)"),
            ("PRAXO_B = 1", "PRAXO_B = 2"),
            ("return 1;", "return 2;"),
            ("#include <stddef.h>", "#include <stdio.h>"),
        ]:
            with self.subTest(change):
                self.build(change)
                self.fails("check", "has changed")

    def test_sees_a_new_header(self):
        (self.root / "include/praxo_more.h").write_text("#define PRAXO_MORE 1\n")
        self.fails("check", "+#define PRAXO_MORE 1")

    def test_needs_every_file_of_the_baseline(self):
        for name in ("library.abi", "symbols.txt", "header.txt"):
            (self.root / "api/1.0.0" / name).unlink()
            self.fails("check", f"{name} is missing")

    def test_a_new_version_needs_its_own_baseline(self):
        self.build(NEXT_VERSION)
        self.fails("check", "api/1.1.0/header.txt is missing")

    def test_refuses_a_header_that_does_not_compile(self):
        (self.root / "include/praxo.h").write_text(HEADER + "unknown praxo_broken(void);\n")
        self.fails("check", "praxo.h does not compile")
        self.fails("record", "praxo.h does not compile")

    def test_the_version_macros_agree_with_the_spec(self):
        for change, cause in [
            (('SPEC_VERSION "0.2.0"', 'SPEC_VERSION "0.3.0"'), "PRAXO_SPEC_VERSION is 0.3.0"),
            (('SDK_VERSION "0.2.0"', 'SDK_VERSION "0.3.0"'), "PRAXO_SDK_VERSION is 0.3.0"),
            (("CORE_VERSION PRAXO_SPEC_VERSION", "CORE_VERSION PRAXO_VERSION"), "PRAXO_CORE_VERSION is 1.0.0"),
            (("PRAXO_SDK_VERSION", "PRAXO_OTHER"), "must define PRAXO_SDK_VERSION"),
        ]:
            with self.subTest(change):
                self.build(change)
                self.fails("check", cause)
        self.build()
        (self.root / "spec/SPEC_VERSION").write_text("0.3.0\n")
        self.fails("check", "spec/SPEC_VERSION is 0.3.0")

    def test_overwrites_only_an_unreleased_baseline(self):
        self.passes("record")
        self.build(("int count", "long count"))
        self.fails("record", "has changed")
        (self.root / "api/UNRELEASED").write_text("1.1.0\n")
        self.fails("record", "has changed")
        (self.root / "api/UNRELEASED").write_text("1.0.0\n")
        self.fails("check", "has changed")
        self.passes("record")
        self.passes("check")

    def test_the_exports_equal_the_declarations(self):
        self.build(("struct PxSink {", "int prx_leak; struct PxSink {"))
        self.fails("check", "libpraxo.so exports prx_leak")
        self.build(("int praxo_add(int count) { return count + 1; }", ""))
        self.fails("check", "libpraxo.so lacks praxo_add")

    def test_reads_the_archive_too(self):
        support.run("objcopy", "--localize-symbol=px_emit", self.root / "lib/libpraxo.a")
        self.fails("check", "libpraxo.a lacks px_emit")

    def test_sees_a_binary_built_from_another_header(self):
        self.build(("int count", "long count"))
        (self.root / "include/praxo.h").write_text(HEADER)
        self.fails("check", "more than additions")

    def test_refuses_a_binary_without_types(self):
        self.build(debug="-g0")
        self.fails("check", "no debug information")

    def test_a_minor_version_may_add(self):
        self.build(
            NEXT_VERSION,
            ("size_t length;", "size_t length; const char *more;"),
            ("PRAXO_B = 1", "PRAXO_B = 1, PRAXO_C = 2"),
            ("char *b;", "char *b; long *c;"),
            ("int praxo_add(int count);", "int praxo_add(int count); int praxo_more(void);"),
            ("struct PxSink {", "int praxo_more(void) { return 2; } struct PxSink {"),
        )
        self.passes("record")
        self.passes("check")

    def test_a_minor_version_may_not_break(self):
        for change in [
            ("int count", "long count"),
            ("praxo_add", "praxo_sum"),
            ("PRAXO_B = 1", "PRAXO_B = 2"),
            ("int step;", "void *first; int step;"),
            ("int step; size_t length;", "float step; size_t length; int more;"),
            ("int high;", "int high; int more;"),
            ("char *b;", "char *b; long c[2];"),
        ]:
            with self.subTest(change):
                self.build(NEXT_VERSION, change)
                self.fails("record", "more than additions since 1.0.0")

    def test_a_major_version_may_break(self):
        self.build(('"1.0.0"', '"2.0.0"'), ("praxo_add", "praxo_sum"))
        self.passes("record")
        self.passes("check")

    def test_without_abidiff_it_skips_aloud_or_fails(self):
        tools = support.folder(self)
        for name in (support.compiler("praxo.c")[0], "nm", "as"):
            (tools / os.path.basename(name)).symlink_to(shutil.which(name))
        done = self.gate("check", {"PATH": str(tools), "PRAXO_NO_SKIP": ""})
        self.assertEqual((done.returncode, "needs abidiff" in done.stdout), (0, True), done.stderr)
        self.assertIn("skips are forbidden", self.gate("check", {"PATH": str(tools), "PRAXO_NO_SKIP": "1"}).stderr)

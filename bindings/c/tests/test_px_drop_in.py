"""Programs for the C Core, built as that Core's users build them."""

import ctypes
import json
import unittest
from pathlib import Path

import support

HERE = Path(__file__).resolve().parent

# Both C and C++. A program that includes only praxo.h may use the second table's names for itself.
PROGRAM = r"""
#include "%s"
#include <stdio.h>
#ifndef PRAXO_CORE_H
typedef int PxEvent;
static int px_agent_run(PxEvent event) { return event; }
#define FAILS() px_agent_run(1)
#else
static PxValue *generate(PxArena *arena, PxValue *messages, PxValue *tools, void *ctx) {
    return arena && messages && !tools ? (struct PxValue *)ctx : NULL;
}
static const PxAgentOptions options = {generate, NULL, NULL, NULL, 0, 0};
#define FAILS() px_agent_run(&arena, &options, NULL, "hello", NULL)
#endif
int main(void) {
    PxArena arena;
    px_arena_init(&arena);
    PxValue *list = px_parse(&arena, "[1.5]");
    px_arr_push(&arena, list, px_bool(&arena, FAILS() && list->as.array.items[0]->type == PX_NUM));
    puts(px_stringify(&arena, list));
    puts(PRAXO_SDK_VERSION " " PRAXO_SPEC_VERSION " " PRAXO_CORE_VERSION);
    px_arena_free(&arena);
    return 0;
}
"""


class DropInTest(unittest.TestCase):
    def build_and_run(self, source, compiler="cc", *flags, arguments=()):
        tree, folder = support.prefix(), support.folder(self)
        command = [support.program(compiler), *flags, source, f"-I{tree}/include", f"-L{tree}/lib", "-lpraxo_core"]
        support.run(*command, cwd=folder)
        return support.run(folder / "a.out", *arguments, cwd=folder)

    def test_the_px_tests_with_no_other_flag(self):
        for name in ("px_value_test.c", "px_core_test.c", "px_agent_test.c"):
            with self.subTest(name):
                self.assertEqual(self.build_and_run(HERE / name), "")

    def test_the_published_vectors(self):
        files = sorted(support.shared("contract/vectors").glob("*.json"))
        count = sum(len(json.loads(f.read_bytes())["vectors"]) for f in files if f.stem not in ("plugin", "toolcall"))
        output = self.build_and_run(HERE / "px_vectors.c", "cc", "-std=c99", *support.WARNINGS, arguments=files)
        self.assertEqual(output, f"{count} passed, 0 failed\n")

    def test_each_header_in_each_language(self):
        for header in ("praxo.h", "praxo_core.h"):
            for compiler, standard, name in (("cc", "c99", "a.c"), ("cc", "c11", "a.c"), ("c++", "c++17", "a.cpp")):
                with self.subTest(header, standard=standard):
                    source = support.folder(self) / name
                    source.write_text(PROGRAM % header)
                    output = self.build_and_run(source, compiler, f"-std={standard}", *support.WARNINGS)
                    self.assertEqual(output, "[1.5,true]\n0.2.0 0.2.0 0.2.0\n")

    def test_the_json_suite_survives_parse_and_stringify(self):
        files = sorted(support.shared("suites/json").rglob("y_*.json"))
        self.assertTrue(files)
        library = ctypes.CDLL(support.var("PRAXO_LIBRARY"))
        library.px_parse.restype, library.px_stringify.restype = ctypes.c_void_p, ctypes.c_char_p
        arena = ctypes.pointer(ctypes.c_void_p())
        self.addCleanup(library.px_arena_free, arena)
        for file in files:
            with self.subTest(file.name):
                value = library.px_parse(arena, file.read_bytes())
                self.assertTrue(value)
                text = library.px_stringify(arena, ctypes.c_void_p(value))
                self.assertEqual(json.loads(text), json.loads(file.read_bytes()))

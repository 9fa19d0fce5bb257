"""The ctypes declarations against the header, as the C compiler reads it."""

import ctypes
import re
import runpy
import unittest

import praxo
import support
from praxo._ffi import header

INCLUDE = support.ROOT / "include"
RENAMED = {"body": "as"}  # a keyword of Python


def category(kind):
    """Say how a C type, or a ctypes one, is passed."""
    if not isinstance(kind, str):
        if kind is None:
            return "void"
        return "pointer" if kind in (ctypes.c_void_p, ctypes.c_char_p) or hasattr(kind, "contents") else kind
    if "*" in kind or "_fn" in kind:
        return "pointer"
    scalars = {"void": "void", "size_t": ctypes.c_size_t, "int64_t": ctypes.c_int64, "uint64_t": ctypes.c_uint64}
    return {**scalars, "double": ctypes.c_double}.get(kind.split()[0], ctypes.c_int)


class DeclarationsTest(unittest.TestCase):
    def test_the_generated_file_is_current(self):
        generator = runpy.run_path(support.ROOT / "bindings/python/generate_header.py")
        self.assertEqual(generator["OUTPUT"].read_text(), generator["generate"](), "run generate_header.py")

    def test_functions(self):
        source = support.run(*support.compiler("praxo.c"), "-E", "-P", "-x", "c", INCLUDE / "praxo.h")
        self.assertGreater(len(header.SIGNATURES), 30)
        for name, (result, *parameters) in header.SIGNATURES.items():
            with self.subTest(name):
                found = re.search(rf"([\w *]+?)(?:\(\*)?\b{name}\)?\(([^)]*)\)", source)
                self.assertIsNotNone(found)
                declared = [found[1], *(each for each in found[2].split(",") if each != "void")]
                self.assertEqual([*map(category, (result, *parameters))], [*map(category, declared)])

    def test_structs_and_constants(self):
        facts = {f'!strcmp(PRAXO_VERSION, "{praxo.__version__}")': 1}
        for name, value in vars(header).items():
            if name.isupper() and type(value) is int:
                facts[f"PRAXO_{name}"] = value
            elif re.fullmatch("C[A-Z][a-z].*", name):
                struct = "praxo" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name[1:])
                for field, kind in value._fields_:
                    member = RENAMED.get(field, field)
                    facts[f"offsetof({struct}, {member})"] = getattr(value, field).offset
                    facts[f"sizeof((({struct} *)0)->{member})"] = ctypes.sizeof(kind)
        self.assertGreater(len(facts), 150)

        folder = support.folder(self)
        lines = "".join(f'printf("%d\\n", (int)({fact}));\n' for fact in facts)
        source = folder / "facts.c"
        source.write_text(f"#include <praxo.h>\n#include <stdio.h>\n#include <string.h>\nint main(void) {{{lines}}}\n")
        support.run(*support.compiler(source), f"-I{INCLUDE}", source, "-o", folder / "facts")
        self.assertEqual(dict(zip(facts, map(int, support.run(folder / "facts").split()), strict=True)), facts)

"""The Fortran binding, built from its installed sources as docs/migration.md says."""

import json
import tempfile
import unittest
from pathlib import Path

import support

HERE = Path(__file__).resolve().parent
STRICT = ["-std=f2008", *support.WARNINGS, "-Wtrampolines", "-Wimplicit-interface", "-fcheck=all", "-g"]
SCRIPT = {
    "provider": "script",
    "responses": [
        {"toolCalls": [{"name": "add", "arguments": {"a": 2, "b": 3}}], "inputTokens": 9},
        {"content": "The sum is 5."},
    ],
}


class FortranTest(unittest.TestCase):
    flags = ("-O2",)

    @classmethod
    def setUpClass(cls):
        made = tempfile.TemporaryDirectory(prefix="praxo-")
        cls.addClassCleanup(made.cleanup)
        cls.folder, tree = Path(made.name), support.prefix()
        compiler = [support.program("gfortran"), *STRICT, *cls.flags]
        modules = [*sorted(tree.glob("share/praxo/fortran/*.f90")), HERE / "fixtures.f90"]
        support.run(*compiler, "-c", *modules, cwd=cls.folder)
        linked = [*cls.folder.glob("*.o"), f"-L{tree}/lib", f"-Wl,-rpath,{tree}/lib", "-lpraxo"]
        for name in ("agent_test", "provider_test"):
            support.run(*compiler, HERE / f"{name}.f90", "-o", name, *linked, cwd=cls.folder)

    def check(self, name, *arguments):
        self.assertEqual(support.run(self.folder / name, *arguments), "")

    def test_an_agent_of_fortran_parts(self):
        self.check("agent_test")

    def test_a_scripted_provider(self):
        self.check("provider_test", json.dumps(SCRIPT))

    def test_a_provider_on_llama_server(self):
        model = {"provider": "openai", "name": "adder", "baseUrl": support.var("PRAXO_TEST_LLAMA") + "/v1"}
        self.check("provider_test", json.dumps(model))

    def test_the_stack_is_not_executable(self):
        headers = support.run(support.program("readelf"), "--wide", "--segments", self.folder / "agent_test")
        self.assertRegex(headers, r"GNU_STACK.* RW +0x")


class SanitizedTest(FortranTest):
    """The same without optimization, where a leak or a bad access fails the program."""

    flags = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")

"""The Fortran binding, built from its installed sources as docs/migration.md says."""

import json
import re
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
PROGRAMS = sorted(path.stem for path in HERE.glob("*_test.f90"))
# The Fortran Core's modules at 0.2.0, and their public names.
CORE = {
    "praxo_agent": "agent_options run_agent",
    "praxo_checkpoint": "checkpoint_allowlist",
    "praxo_context": "context_budget estimate_tokens",
    "praxo_interfaces": "event_sink model policy registry tool",
    "praxo_json": "encode_json json_children json_document json_equal json_get json_kind json_node json_real json_text "
    "parse_json",
    "praxo_middleware": "call_limit fallback_model redact_email redact_json_email redact_json_pii redact_pii "
    "repair_interface structured_model structured_output tool_selection",
    "praxo_pattern": "match_pattern",
    "praxo_plugin": "parse_manifest plugin_manifest",
    "praxo_policy": "normalize_path path_checker path_grant",
    "praxo_runtime": "filter_sink memory_record memory_store multi_sink recording_sink",
    "praxo_schema": "validate_schema validation_error",
    "praxo_stream": "stream_kinds stream_part",
    "praxo_toolcall": "parse_input_json parse_tool_call parsed_tool_call strip_markup",
    "praxo_types": "action decision event message request response run_result same_string sdk_error session "
    "string_item string_value text_message tool_call tool_spec usage",
    "praxo_unicode": "decode_json_string quote_json unicode_length valid_utf8",
}


class NamesTest(unittest.TestCase):
    """Reads the snapshot that the ABI gate holds the installed modules to."""

    def setUp(self):
        version = re.search(r'PRAXO_VERSION "(.*)"', (support.prefix() / "include/praxo.h").read_text())[1]
        self.listing = (support.ROOT / "api" / version / "fortran.txt").read_text()

    def test_the_public_names_are_the_cores_and_one_addition(self):
        wanted = {(module, name) for module, names in CORE.items() for name in names.split()}
        found = set(re.findall(r"^(\w+): (\w+)", self.listing, re.MULTILINE))
        self.assertEqual(found, wanted | {("praxo_provider", "provider_model")})

    def test_the_programs_use_every_name_and_call_every_binding(self):
        source = "\n".join(path.read_text() for path in HERE.glob("*.f90"))
        code = re.sub(r"'[^'\n]*'|!.*|^ *use\b.*", "", source, flags=re.MULTILINE)
        names = set(re.findall(r"^\w+: (\w+)", self.listing, re.MULTILINE))
        self.assertEqual(names - set(re.findall(r"(?<![%\w])\w+", code)), set())
        called = set()
        for unit in re.split(r"end (?:subroutine|function)", code):
            for kind, listed in re.findall(r"(?:type|class)\((\w+)\).*::(.*)", unit):
                for variable in re.findall(r"\w+", listed):
                    called |= {f"{kind}%{name}" for name in re.findall(rf"\b{variable}%(\w+)\(", unit)}
        bindings = re.findall(r"^\w+: (\w+%\w+)\((?!.*deferred)", self.listing, re.MULTILINE)
        self.assertEqual(set(bindings) - called, set())


class FortranTest(unittest.TestCase):
    flags = ("-O2",)

    @classmethod
    def setUpClass(cls):
        made = tempfile.TemporaryDirectory(prefix="praxo-")
        cls.addClassCleanup(made.cleanup)
        cls.folder, tree = Path(made.name), support.prefix()
        cls.compiler = [support.program("gfortran"), *STRICT, *cls.flags]
        modules = [*sorted(tree.glob("share/praxo/fortran/*.f90")), HERE / "fixtures.f90"]
        support.run(*cls.compiler, "-c", *modules, cwd=cls.folder)
        cls.linked = [*cls.folder.glob("*.o"), f"-L{tree}/lib", f"-Wl,-rpath,{tree}/lib", "-lpraxo"]
        for name in PROGRAMS:
            support.run(*cls.compiler, HERE / f"{name}.f90", "-o", name, *cls.linked, cwd=cls.folder)

    def check(self, name, *arguments):
        self.assertEqual(support.run(self.folder / name, *arguments), "")

    def test_an_agent_of_fortran_parts(self):
        self.check("agent_test")

    def test_json_and_unicode(self):
        self.check("json_test")

    def test_the_middleware(self):
        self.check("middleware_test")

    def test_the_operations(self):
        self.check("operations_test")

    def test_a_scripted_provider(self):
        self.check("provider_test", json.dumps(SCRIPT))

    def test_a_provider_on_llama_server(self):
        model = {"provider": "openai", "name": "adder", "baseUrl": support.var("PRAXO_TEST_LLAMA") + "/v1"}
        self.check("provider_test", json.dumps(model))

    def test_the_programs_in_the_docs(self):
        blocks = re.findall(r"```fortran\n(.*?)```", (support.ROOT / "docs/migration.md").read_text(), re.DOTALL)
        self.assertTrue(blocks)
        for code in blocks:
            (self.folder / "app.f90").write_text(code)
            support.run(*self.compiler, "app.f90", "-o", "app", *self.linked, cwd=self.folder)
            self.assertEqual(support.run(self.folder / "app").splitlines(), re.findall(r"! prints: (.*)", code))

    def test_the_stack_is_not_executable(self):
        headers = support.run(support.program("readelf"), "--wide", "--segments", self.folder / "agent_test")
        self.assertRegex(headers, r"GNU_STACK.* RW +0x")


class SanitizedTest(FortranTest):
    """The same without optimization, where a leak or a bad access fails the program."""

    flags = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")

"""The package's types against the schemas and against its own code. tests/checkers runs the type checkers."""

import ast
import inspect
import json
import runpy
import typing
from pathlib import Path

from fixtures import TestCase, python, script

import praxo
import praxo.types
import support
from praxo._config import wire
from praxo.records import camel

PACKAGE = Path(praxo.__file__).parent


def classes(stub):
    return {node.name: node for node in ast.parse((PACKAGE / stub).read_text()).body if isinstance(node, ast.ClassDef)}


def declared_keys(name):
    """Give the keys of a TypedDict in the stubs, with those of its bases."""
    node = (classes("_keywords.pyi") | classes("_signatures.pyi")).get(name)
    if node is None:
        return set(getattr(getattr(praxo.types, name, None), "__annotations__", ()))
    own = {each.target.id for each in node.body if isinstance(each, ast.AnnAssign)}
    return own.union(*(declared_keys(getattr(base, "value", base).id) for base in node.bases))


def sample(annotation, spell, above=()):
    """Make a value that has every key of every TypedDict within a type."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if typing.is_typeddict(annotation) and annotation not in above:
        fields = typing.get_type_hints(annotation).items()
        return {spell(key): sample(each, spell, (*above, annotation)) for key, each in fields}
    inner = next(filter(None, (sample(member, spell, above) for member in members)), None)
    return inner and {"Sequence": [inner], "Mapping": {"own_name": inner}}.get(origin.__name__, inner)


class TypesTest(TestCase):
    maxDiff = None

    def test_the_generated_file_is_current(self):
        generator = runpy.run_path(support.ROOT / "bindings/python/generate_types.py")
        self.assertTrue(generator["OUTPUT"].read_text() == generator["generate"](), "run generate_types.py")

    def test_every_typed_key_reaches_the_library_in_its_spelling(self):
        given, wanted = (sample(praxo.types.AgentConfig, spell) for spell in (str, camel))
        self.assertIn("budget_tokens", json.dumps(given))
        self.assertEqual(wire(given), wanted)

    def test_the_stub_has_every_parameter_of_the_agent(self):
        stubs = {node.name: node for node in classes("_signatures.pyi")["Agent"].body if hasattr(node, "name")}
        for name, function in inspect.getmembers(praxo.Agent, inspect.isroutine):
            if name.startswith("_") and name != "__init__":
                continue
            with self.subTest(name):
                parameters = inspect.signature(function).parameters.values()
                if name not in stubs:
                    self.assertNotIn(inspect.Parameter.VAR_KEYWORD, [each.kind for each in parameters])
                    continue
                stub = stubs[name].args
                typed = {each.arg for each in stub.args + stub.kwonlyargs}
                if stub.kwarg:
                    keys = stub.kwarg.annotation.slice
                    typed |= declared_keys(getattr(keys, "value", keys).id)
                self.assertLessEqual({each.name for each in parameters if each.kind != each.VAR_KEYWORD}, typed)

    def test_annotations_work_when_a_program_runs(self):
        class Desk(praxo.Agent[dict, str]):
            pass

        for kind in (Desk, praxo.Agent[dict], praxo.Agent[dict, str]):
            self.assertEqual(kind(script("a"), deps_type=dict).run("x", deps={}).output, "a")
        self.assertEqual(praxo.Agent.from_config({"model": script("a")}, deps_type=dict).run("x").output, "a")
        self.assertEqual(typing.get_args(praxo.Stream[int]), (int,))

    def test_the_types_load_only_when_they_are_named(self):
        program = """
            import sys, praxo
            praxo.Agent(lambda request: "a").run("x")
            print({"praxo.types", "typing_extensions"} & sys.modules.keys(), praxo.types.ModelConfig(provider="script"))
        """
        self.assertEqual(python(program), "set() {'provider': 'script'}\n")

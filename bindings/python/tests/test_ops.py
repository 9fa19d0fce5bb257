"""The operations as Python has them. The vectors in spec/ cover what each one decides."""

import copy
import ctypes
import gc
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from fixtures import TestCase, add, call, python, script

import praxo
import support
from praxo import _ffi

FINE = Decimal("0.1000000000000000000001")


def fail(*_):
    raise ValueError("no")


def interrupt(*_):
    raise KeyboardInterrupt


class ImportTest(TestCase):
    def test_the_operations_are_imported_when_named(self):
        source = """
            import sys, praxo
            print("praxo.ops" in sys.modules, "decimal" in sys.modules, "validate" in dir(praxo))
            from praxo import *
            print(validate is praxo.ops.validate, hasattr(praxo, "dumps"))
        """
        self.assertEqual(python(source).split(), ["False", "False", "True", "True", "False"])


class JSONTest(TestCase):
    def test_numbers_and_nuls_survive(self):
        text = ' [18446744073709551617, 0.1000000000000000000001, 0.1, 1e999, "a\\u0000"] '
        self.assertEqual(praxo.parse_json(text), [2**64 + 1, FINE, 0.1, Decimal("1e999"), "a\0"])
        self.assertEqual(praxo.compact_json(text), text.replace(" ", ""))

    def test_equality_is_decimal(self):
        self.assertIs(praxo.json_equal('{"a":1.0,"b":[]}', '{"b":[],"a":10e-1}'), True)
        self.assertIs(praxo.json_equal("9007199254740992", "9007199254740993"), False)

    def test_refusals(self):
        for text in ["", "NaN", "1 2", "1\0", '"\\ud800"', '"\ud800"', b'"\xff"']:
            for read in (praxo.parse_json, praxo.compact_json, lambda text: praxo.json_equal("1", text)):
                with self.subTest(text=ascii(text)), self.fails("JSON_INVALID"):
                    read(text)
        for text in ["[" * 300 + "]" * 300, "1e" + "9" * 30]:
            with self.fails("JSON_CAPACITY"):
                praxo.parse_json(text)
        self.assertRaises(TypeError, praxo.parse_json, None)


class SchemaTest(TestCase):
    def test_errors(self):
        schema = {"properties": {"n": {"minimum": 0}}, "required": ["name"]}
        self.assertEqual([error.path for error in praxo.validate(schema, {"n": -1})], ["$.n", "$.name"])
        self.assertEqual(praxo.validate(schema, {"n": -1, "name": ""}, dialect="contract"), [])

    def test_numbers_are_exact(self):
        self.assertTrue(praxo.validate({"maximum": 2**53}, 2**53 + 1))
        self.assertTrue(praxo.validate({"maximum": 0.1}, FINE))
        self.assertEqual(praxo.validate({"type": "number", "multipleOf": Decimal("0.01")}, Decimal("19.99")), [])

    def test_no_verdict(self):
        for code, schema, data, options in [
            ("SCHEMA_INVALID", {"type": "text"}, 1, {}),
            ("INVALID_ARGUMENT", {}, 1, {"dialect": "loose"}),
            ("INVALID_ARGUMENT", {}, 1, {"limits": {"Depth": 1}}),
            ("INVALID_ARGUMENT", {}, object(), {}),
            ("INVALID_ARGUMENT", {}, float("nan"), {}),
            ("JSON_INVALID", {}, Decimal("NaN"), {}),
            ("JSON_CAPACITY", {}, 10**500, {}),
        ]:
            with self.subTest(data=data, options=options), self.fails(code):
                praxo.validate(schema, data, **options)
        self.assertEqual(praxo.validate({}, 10**500, limits={"digits": 600}), [])

    def test_a_large_document(self):
        errors = praxo.validate({"items": {"type": "string"}}, ["word"] * 100_000 + [1])
        self.assertEqual([error.path for error in errors], ["$[100000]"])

    def test_structured_output(self):
        schema, asked = praxo.Schema({"required": ["n"]}), []

        def repair(output, errors, attempt):
            asked.append((output, [error.path for error in errors], attempt))
            return '{"n":1}' if attempt == 2 else "{ }"

        self.assertEqual(schema.apply("\0{}", repair), '{"n":1}')
        self.assertEqual(asked, [("\0{}", ["$.n"], 1), ("{ }", ["$.n"], 2)])
        with self.fails("AGENT_STRUCTURED_OUTPUT") as caught:
            schema.apply("{}", fail)
        self.assertIsInstance(caught.exception.__cause__, ValueError)
        self.assertEqual(praxo.extract_json('It is\n```json\n{"n": 2}\n```'), {"n": 2})
        with self.fails("JSON_INVALID"):
            praxo.extract_json("no idea")


class TextTest(TestCase):
    def test_extract_types_values_by_the_tools(self):
        content = "Adding.<tool_call>\n<function=add>\n<parameter=a>\n2\n</parameter>\n</function>\n</tool_call>"
        as_text = {"name": "add", "parameters": {"properties": {"a": {"type": "string"}}}}
        for tool, value in [(add, 2), (praxo.tool(add).spec, 2), (as_text, "2")]:
            found = praxo.extract_tool_calls(content, [tool])
            self.assertEqual(
                found, {"calls": [{"id": found["calls"][0]["id"], **call("add", a=value)}], "text": "Adding."}
            )
        self.assertEqual(praxo.extract_tool_calls("prose"), {"calls": [], "text": "prose"})

    def test_redaction_with_own_patterns(self):
        text = "KEY-77 jo@mail.example"
        self.assertEqual(praxo.redact(text), "KEY-77 [REDACTED:email]")
        self.assertEqual(praxo.redact(text, {"key": r"KEY-\d+"}), "[REDACTED:key] [REDACTED:email]")
        listed = [{"name": "key", "pattern": r"KEY-\d+"}]
        self.assertEqual(
            praxo.redact_value([text, FINE], listed, built_in=False), ["[REDACTED:key] jo@mail.example", FINE]
        )
        with self.fails("AGENT_INVALID_OPTIONS"):
            praxo.redact(text, {"bad": "("})
        with self.fails("INVALID_ARGUMENT"):
            praxo.redact("\ud800")


class GuardsTest(TestCase):
    def test_a_refused_path_is_false(self):
        root = support.folder(self)
        grants = praxo.Grants({root: "read"})
        self.assertTrue(grants.check(root / "a", "read"))
        self.assertFalse(grants.check(root / "a", "write"))
        with self.fails("INVALID_ARGUMENT"):
            grants.check(f"{root}/a\0/../..", "read")
        self.assertEqual(praxo.normalize_path("C:\\a\\..\\b"), "C:/b")

    def test_a_call_limit_holds_across_threads(self):
        limit = praxo.CallLimit(tools=100)
        with ThreadPoolExecutor(8) as pool:
            calls = [pool.submit(limit.tool) for _ in range(300)]
        self.assertEqual(sum(each.exception() is None for each in calls), 100)
        self.assertEqual(limit.used, {"models": 0, "tools": 100})

    def test_a_huge_limit_does_not_wrap_round(self):
        limit = praxo.CallLimit(models=2**64 + 1)
        limit.model()
        limit.model()
        self.assertEqual(limit.used.models, 2)

    def test_selection_takes_names_specs_and_functions(self):
        chosen = praxo.select_tools(["add", "b"], ["a", {"name": "b"}, add])
        self.assertEqual([tool["name"] for tool in chosen], ["b", "add"])
        with self.fails("AGENT_TOOL_NOT_SELECTED"):
            praxo.check_selected("add", "a")

    def test_fallback(self):
        self.assertEqual(praxo.fallback(fail, lambda: praxo.fallback(fail, lambda: [2]), interrupt), [2])
        with self.fails("MODEL_ERROR") as caught:
            praxo.fallback(lambda: 1 / 0, fail)
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        tried = []
        self.assertRaises(KeyboardInterrupt, praxo.fallback, fail, interrupt, lambda: tried.append(1))
        self.assertEqual(tried, [])


class SinksTest(TestCase):
    def test_as_an_agents_sinks(self):
        everything, results, ends = praxo.RecordingSink(), praxo.RecordingSink(), []
        sinks = [praxo.MultiSink(everything, praxo.FilterSink(ends.append, "run.completed"))]
        sinks += [praxo.FilterSink(results, ["tool.result"])]
        gc.collect()
        result = praxo.Agent(script([call("add", a=2**60, b=1)], "done"), [add], sink=sinks).run("go")
        self.assertEvents(everything.events, "run.started", "tool.call", "run.completed")
        self.assertEqual(everything.events[1].data.arguments, {"a": 2**60, "b": 1})
        self.assertEvents(results.events, "tool.result")
        self.assertEqual([event.run_id for event in ends], [result.run_id])

    def test_a_failure_fails_the_run(self):
        with self.fails("SINK_ERROR"):
            praxo.Agent(script("done"), sink=praxo.MultiSink(fail)).run("go")

    def test_what_is_no_sink_or_event(self):
        async def later(event):
            pass

        for target in (later, []):
            self.assertRaises(TypeError, praxo.MultiSink, target)
        for event in ({}, {"type": "a", "at": "noon"}, {"type": "a", "odd": 1}):
            with self.fails("INVALID_ARGUMENT"):
                praxo.RecordingSink().emit(event)


class HandlesTest(TestCase):
    def test_closed_objects_refuse(self):
        with praxo.Allowlist("t") as allowlist:
            envelope = allowlist.marshal("t", [FINE])
            self.assertEqual(json.loads(envelope, parse_float=Decimal), {"type": "t", "data": [FINE]})
            self.assertRaises(TypeError, copy.copy, allowlist)
        with self.fails("INVALID_HANDLE"):
            allowlist.unmarshal(envelope)

    def test_collected_objects_leave_no_handle(self):
        count = ctypes.CDLL(_ffi.library_path()).praxo_handle_count
        gc.collect()
        before = count()
        made = [praxo.Schema({}), praxo.Memory(), praxo.CallLimit(), praxo.Grants([]), praxo.MultiSink(print)]
        self.assertEqual(count(), before + 6)
        del made
        self.assertEqual(count(), before)

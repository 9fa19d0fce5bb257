"""Small inputs that ask for endless work."""

import json

import capped
from capped import calling

import praxo

ALLOW = {"effect": "allow"}


def doubling(levels, keyword):
    """Give a schema that tries 2**levels ways to match a value."""
    steps = {str(n): {keyword: [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/0", "$defs": steps | {str(levels): {"required": ["absent"]}}}


class Case(capped.Case):
    def setUp(self):
        self.ran = 0

    def tool(self, parameters=None, result=None, **options):
        def f(**arguments):
            self.ran += 1
            return result

        return praxo.tool(f, parameters=parameters or {"type": "object"}, **options)


class SchemaTest(Case):
    def answer(self, schema, text):
        praxo.Agent(lambda request: text, structured_output={"schema": schema}).run("x")

    def test_branches_that_double(self):
        for keyword in ("anyOf", "oneOf", "allOf"):
            with self.subTest(keyword):
                with self.fails("AGENT_STRUCTURED_OUTPUT", "work|steps"):
                    self.answer(doubling(30, keyword), "{}")
                result = praxo.Agent(calling(("f", {})), [self.tool(doubling(30, keyword))]).run("x")
                self.assertRegex(result.session.messages[2].content, "invalid arguments.*(work|steps)")
        self.assertEqual(self.ran, 0)

    def test_branches_that_double_with_the_value(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT", "work|steps"):
            self.answer({"type": "array", "anyOf": [{"items": {"$ref": "#"}}] * 2}, "[" * 200 + "1" + "]" * 200)

    def test_references_without_end(self):
        with self.fails("SCHEMA_INVALID"):
            self.answer({"$ref": "#"}, "{}")
        with self.fails("JSON_CAPACITY", "chain at most 64"):
            self.answer(doubling(1000, "anyOf"), "{}")

    def test_a_pattern_that_would_backtrack(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT", "does not satisfy"):
            self.answer({"pattern": "^(a+)+$"}, json.dumps("a" * 10_000 + "!"))

    def test_look_around_that_would_backtrack(self):
        for pattern in ("^(?=(a+)+$)", "(?<=^(a|aa)+b)!", "^(?:(?!.*b)a*)*$"):
            with self.subTest(pattern), self.fails("AGENT_STRUCTURED_OUTPUT", "does not satisfy"):
                self.answer({"pattern": pattern}, json.dumps("a" * 100_000 + "!"))

    def test_much_look_around_on_a_long_text(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT", "work|steps"):
            self.answer({"pattern": "(?=a)" * 10_000}, json.dumps("a" * 10_000_000))

    def test_readings_that_double(self):
        schema = {"properties": {"n": {"type": "integer"}}, "allOf": [{"anyOf": [{}, {}]}] * 60}
        result = praxo.Agent(calling(("f", {"n": "1"})), [self.tool(schema)]).run("x")
        self.assertIn("must be integer", result.session.messages[2].content)
        self.assertEqual(self.ran, 0)

    def test_a_long_pattern_on_a_long_text(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT", "work|steps"):
            self.answer({"pattern": "[ab]{1000}" * 100 + "c"}, json.dumps("a" * 10_000_000))

    def test_a_schema_that_is_too_large_to_compile(self):
        for schema in ({"pattern": "a{1000}" * 2000}, {"properties": {str(n): {} for n in range(100_000)}}):
            with self.fails("JSON_CAPACITY", "at most"):
                self.answer(schema, "{}")

    def test_too_many_values(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT", "1000000"):
            self.answer({"uniqueItems": True}, "[" + "{}," * 20_000_000 + "{}]")

    def test_a_deep_answer(self):
        with self.fails("AGENT_STRUCTURED_OUTPUT", "256"):
            self.answer({"type": "array"}, capped.DEEP_ARRAY)


class NumberTest(Case):
    NUMBERS = ("1e999999999", "1e-999999999", "1e" + "9" * 1000, "9" * 10_000_000, "0." + "0" * 10_000_000 + "1")

    def test_in_an_answer(self):
        for number in self.NUMBERS:
            agent = praxo.Agent(lambda request, n=number: f"[{n}]")
            with self.subTest(number[:20]), self.fails("AGENT_STRUCTURED_OUTPUT", "400"):
                agent.run("x", structured_output={"schema": {"items": {"multipleOf": 3}}})

    def test_in_a_rule(self):
        for number in self.NUMBERS:
            rules = [ALLOW, {"effect": "deny", "when": "number(args.text) % 7 == 1"}]
            agent = praxo.Agent(calling(("f", {"text": number})), [self.tool()], policy={"rules": rules})
            with self.subTest(number[:20]), self.fails("AGENT_POLICY_DENIED", "400"):
                agent.run("x")
        self.assertEqual(self.ran, 0)


class RuleTest(Case):
    def decide(self, condition, **arguments):
        rules = [ALLOW, {"effect": "deny", "when": condition}]
        try:
            praxo.Agent(calling(("f", arguments)), [self.tool()], policy={"rules": rules}).run("x")
        finally:
            self.assertEqual(self.ran, 0)

    def test_nested_loops(self):
        with self.fails("AGENT_POLICY_DENIED", "cost"):
            self.decide("args.n.exists(a, args.n.exists(b, args.n.exists(c, a + b + c < 0)))", n=list(range(10_000)))

    def test_values_that_double(self):
        for start, doubled in (("'x'", "v + v"), ("[1]", "v + v"), ("[1]", "[v, v]")):
            value = f"[{start}]" + f".map(v, {doubled})" * 40
            with self.subTest(start=start, doubled=doubled), self.fails("AGENT_POLICY_DENIED", "cost"):
                self.decide(f"dyn({value}) != dyn({value})".replace("[v, v]", "dyn([v, v])"))

    def test_a_number_that_squares(self):
        with self.fails("AGENT_POLICY_DENIED", "2000 digits"):
            self.decide("[args.n]" + ".map(v, v * v)" * 40 + "[0] < 0", n=99)

    def test_a_long_pattern_on_a_long_text(self):
        with self.fails("AGENT_POLICY_DENIED", "cost"):
            self.decide(f"args.text.matches('{'[ab]{1000}' * 100}c')", text="a" * 10_000_000)

    def test_a_condition_that_is_too_long_or_deep(self):
        for condition in ("(" * capped.MILLION + "true" + ")" * capped.MILLION, "(" * 40_000 + "true" + ")" * 40_000):
            with self.fails("AGENT_INVALID_OPTIONS", "limit"):
                self.decide(condition)


class CallsTest(Case):
    FLOOD = calling(*[("f", {})] * 100_000)

    def test_a_call_limit_stops_100000_calls(self):
        with self.fails("AGENT_TOOL_CALL_LIMIT") as caught:
            praxo.Agent(self.FLOOD, [self.tool()], tool_call_limit=10).run("x")
        self.assertEqual(self.ran, 10)
        self.assertEqual(len(caught.exception.result.session.messages), 2 + 100_000)

    def test_100000_calls_with_no_limit(self):
        for parallel in (False, True):
            self.ran = 0
            self.assertEqual(praxo.Agent(self.FLOOD, [self.tool(parallel=parallel)]).run("x").output, "done")
            self.assertEqual(self.ran, 100_000)

    def test_a_model_that_never_stops(self):
        with self.fails("AGENT_MAX_STEPS"):
            praxo.Agent(lambda request: {"toolCalls": [{"name": "f", "arguments": {}}]}, [self.tool()]).run("x")
        self.assertEqual(self.ran, 8)


class HostTest(Case):
    def test_a_model_function_that_streams_for_ever(self):
        def model(request):
            while True:
                yield "x" * 65536

        with self.fails("MODEL_ERROR", str(64 << 20)):
            praxo.Agent(model).run("x")

    def test_a_huge_answer(self):
        with self.fails("MODEL_ERROR", str(64 << 20)):
            praxo.Agent(lambda request: "x" * (100 << 20)).run("x")

    def test_a_huge_result(self):
        with self.fails("TOOL_ERROR", str(64 << 20)):
            praxo.Agent(calling(("f", {})), [self.tool(result="x" * (100 << 20))]).run("x")

    def test_deep_values(self):
        deep = []
        for _ in range(capped.MILLION):
            deep = [deep]
        with self.fails("TOOL_ERROR", "recursion"):
            praxo.Agent(calling(("f", {})), [self.tool(result=deep)]).run("x")
        with self.fails("INVALID_ARGUMENT", "recursion"):
            praxo.Agent(calling()).run("x", attributes={"a": deep})
        with self.fails("INVALID_ARGUMENT", "recursion"):
            praxo.Agent(calling(("f", {"a": deep}))).run("x")

"""Tools: their schemas, the values that they get, and those that they give."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import functools
import importlib.util
import json
import pathlib
import uuid
from collections.abc import Callable
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypedDict, TypeVar

from fixtures import TestCase, call, script

import praxo
import support

T = TypeVar("T")


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclasses.dataclass
class Tree:
    name: str
    children: list[Tree] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Box(Generic[T]):
    item: T


@dataclasses.dataclass
class Crate(Generic[T]):
    box: Box[list[T]]


class Visit(TypedDict, total=False):
    day: datetime.date


class Point(NamedTuple):
    x: int
    y: int = 0


def told(function, arguments, **options):
    """Give the message that the model gets when it calls a tool with this JSON."""
    tool = function if isinstance(function, praxo.Tool) else praxo.tool(function)

    def model(request):
        return "done" if request.step > 1 else {"toolCalls": [{"name": tool.name, "arguments": arguments}]}

    return praxo.Agent(model, tools=[tool]).run("x", **options).session.messages[2]


class ArgumentTest(TestCase):
    def received(self, annotation, text):
        got = []

        def take(value):
            got.append(value)

        take.__annotations__["value"] = annotation
        message = told(take, f'{{"value": {text}}}')
        self.assertEqual(message.is_error, not got)
        return got

    def test_the_function_receives_its_types(self):
        utc = datetime.timezone.utc
        for annotation, text, want in (
            (int, "2.0", 2),
            (int, '"2"', 2),
            (int | str, '"2"', "2"),
            (int, "9007199254740993.0", 9007199254740993),
            (int, "1e30", 10**30),
            (float, "2", 2.0),
            (float | int, "9007199254740993", 9007199254740993),
            (int | float, "2.5", 2.5),
            (int | None, "null", None),
            (Literal["a", 1], "1", 1),
            (Colour, '"red"', Colour.RED),
            (list[Colour], '["blue"]', [Colour.BLUE]),
            (set[int], "[1, 1]", {1}),
            (tuple[int, str], '[1, "a"]', (1, "a")),
            (tuple[int, ...], "[1, 2]", (1, 2)),
            (dict[int, Colour], '{"1": "red"}', {1: Colour.RED}),
            (Tree, '{"name": "a", "children": [{"name": "b"}]}', Tree("a", [Tree("b")])),
            (Box[Colour], '{"item": "red"}', Box(Colour.RED)),
            (Crate[Colour], '{"box": {"item": ["red"]}}', Crate(Box([Colour.RED]))),
            (Tree | Point, '{"x": 1}', Point(1)),
            (Visit, '{"day": "2027-01-02"}', {"day": datetime.date(2027, 1, 2)}),
            (datetime.datetime, '"2027-01-02T03:04:05Z"', datetime.datetime(2027, 1, 2, 3, 4, 5, tzinfo=utc)),
            (decimal.Decimal, "0.12345678901234567890123", decimal.Decimal("0.12345678901234567890123")),
            (uuid.UUID, f'"{uuid.UUID(int=1)}"', uuid.UUID(int=1)),
            (pathlib.Path, '"a/b"', pathlib.Path("a/b")),
            (Annotated[int, "A count.", {"minimum": 0}], "0", 0),
            (Any, '{"a": [18446744073709551617]}', {"a": [2**64 + 1]}),
        ):
            with self.subTest(annotation=annotation):
                self.assertEqual(repr(self.received(annotation, text)), repr([want]))

    def test_bad_arguments_go_back_to_the_model(self):
        for annotation, text in (
            (int, '"two"'),
            (int, "true"),
            (float, "1e399"),
            (Colour, '"green"'),
            (set, "[[1]]"),
            (Tree, '{"name": "a", "leaves": []}'),
            (datetime.date, '"yesterday"'),
            (Annotated[int, {"minimum": 0}], "-1"),
        ):
            with self.subTest(annotation=annotation):
                self.assertEqual(self.received(annotation, text), [])

    def test_pydantic(self):
        if importlib.util.find_spec("pydantic") is None:
            support.skip("needs pydantic")
        import pydantic

        class Line(pydantic.BaseModel):
            count: int = pydantic.Field(gt=0)

        class Order(pydantic.BaseModel):
            lines: list[Line]

            @pydantic.field_validator("lines")
            @classmethod
            def some(cls, lines):
                assert lines, "an order needs lines"
                return lines

        @praxo.tool
        def place(order: Order, copies: int = pydantic.Field(2, le=3, description="How many.")):
            return [order] * copies

        self.assertEqual(place.parameters["properties"]["copies"]["description"], "How many.")
        order = {"lines": [{"count": 1}]}
        self.assertEqual(json.loads(told(place, {"order": order}).content), [order, order])
        self.assertIn("an order needs lines", told(place, {"order": {"lines": []}}).content)
        self.assertTrue(told(place, {"order": order, "copies": 4}).is_error)

        class Listing(pydantic.BaseModel):
            sizes: dict[str, Any]
            first: pathlib.Path
            names: list[str]

        listing = Listing.model_construct(sizes={"a": {"\udce9": 1}}, first=pathlib.Path("\udce9"), names=["\udce9"])
        content = told(praxo.tool(lambda: listing, name="ls"), {}).content
        self.assertEqual(json.loads(content), {"sizes": {"a": {"\ufffd": 1}}, "first": "\ufffd", "names": ["\ufffd"]})
        result = praxo.Agent(script(json.dumps(order)), output_type=Order).run("x")
        self.assertEqual(result.output, Order(lines=[Line(count=1)]))

    def test_the_context(self):
        def look(context: praxo.Context[list]):
            context.deps.append(context)

        seen = []
        told(look, {}, deps=seen, run_id="r", session=praxo.Session("s", tenant_id="t"))
        (context,) = seen
        self.assertEqual((context.run_id, context.session.id, context.session.tenant_id), ("r", "s", "t"))
        self.assertTrue(context.idempotency_key)
        self.assertEqual(praxo.tool(look).parameters["properties"], {})

    def test_types_that_only_a_type_checker_imports(self):
        def look(context, n: int) -> Unknown:  # noqa: F821
            return [context.deps, n]

        for annotation in (
            "praxo.Context[Pool]",
            "Context[db.Pool[Row]] | None",
            "typing.Optional['praxo.Context[Pool]']",
            "Annotated[praxo.Context[json.Missing], 'Some words.']",
            "praxo.Context[Tree[int]]",
            praxo.Context["Pool"],  # noqa: F821
        ):
            with self.subTest(annotation=annotation):
                look.__annotations__["context"] = annotation
                self.assertEqual(told(look, {"n": 1}, deps="db").content, '["db",1]')

    def test_a_default_of_none_allows_null(self):
        def find(name: str = None, colour: Colour | None = None):  # noqa: RUF013
            return [name, colour]

        self.assertEqual(praxo.validate(praxo.tool(find).parameters, {"name": None}), [])
        for arguments, want in (({}, "[null,null]"), ({"name": None}, "[null,null]"), ({"name": "a"}, '["a",null]')):
            self.assertEqual(told(find, arguments).content, want)

    def test_the_model_hears_of_a_refusal_and_not_of_a_fault(self):
        @dataclasses.dataclass
        class Account:
            number: int

            def __post_init__(self):
                raise TypeError("password=hunter2") if self.number else ValueError("no such account")

        @praxo.tool(name="open")
        def tool(account: Account):
            pass

        turns = [call("open", account={"number": 0})], [call("open", account={"number": 1})], "done"
        result = praxo.Agent(script(*turns), [tool], on_tool_error="report").run("x")
        self.assertIn("no such account", result.session.messages[2].content)
        self.assertNotIn("hunter2", result.session.to_json())
        self.assertEqual([repr(error) for error in result.exceptions], ["TypeError('password=hunter2')"])

    def test_a_model_cannot_set_what_is_hidden_from_it(self):
        def read(user: str, context: praxo.Context, **more):
            return [user, type(context).__name__]

        bound = functools.partial(read, user="ann")
        self.assertEqual(told(bound, {}).content, '["ann","Context"]')
        self.assertTrue(told(bound, {"user": "root"}).is_error)
        self.assertEqual(told(read, {"user": "u", "context": 1, "x": 2}).content, '["u","Context"]')

    def test_other_keywords_have_their_type(self):
        def paint(**walls: Colour):
            return repr(walls)

        self.assertIn("Colour.RED", told(paint, {"north": "red"}).content)
        self.assertTrue(told(paint, {"north": "green"}).is_error)

    def test_a_schema_of_ones_own(self):
        def check(value: complex):
            return value

        tool = praxo.tool(check, parameters={"type": "object", "properties": {"value": {"const": 1}}})
        self.assertEqual((told(tool, {"value": 1}).content, told(tool, {"value": 2}).is_error), ("1", True))

    def test_methods_and_callable_objects(self):
        class Counter:
            start = 10

            @praxo.tool
            def plus(self, n: int):
                return self.start + n

            async def __call__(self, n: int):
                return self.start - n

        self.assertEqual(told(Counter().plus, {"n": 1}).content, "11")
        self.assertEqual(Counter().plus(2), 12)
        self.assertEqual(told(Counter(), {"n": 1}).content, "9")


class ResultTest(TestCase):
    def test_values_become_json(self):
        for value, want in (
            ("é", '"é"'),
            (None, "null"),
            (2**80, str(2**80)),
            ({10, 9}, "[9,10]"),
            (Tree("a"), '{"name":"a","children":[]}'),
            ([Colour.RED, datetime.date(2027, 1, 2), decimal.Decimal("1.10")], '["red","2027-01-02","1.10"]'),
        ):
            self.assertEqual(told(praxo.tool(lambda v=value: v, name="give"), {}).content, want)

    def test_what_json_cannot_hold_is_the_tools_failure(self):
        loop = []
        loop.append(loop)
        for value in (float("nan"), [float("inf")], object(), b"bytes", loop):
            with self.fails("TOOL_ERROR"):
                told(praxo.tool(lambda v=value: v, name="give", parameters={"type": "object"}), {})

    def test_a_lone_surrogate_is_replaced(self):
        name = "caf\udce9"
        for value, want in (
            (name, '"caf\ufffd"'),
            (
                {name: [pathlib.Path(name), Tree(name)]},
                '{"caf\ufffd":["caf\ufffd",{"name":"caf\ufffd","children":[]}]}',
            ),
            ("\ud83d\ude00", '"\U0001f600"'),
        ):
            self.assertEqual(told(praxo.tool(lambda v=value: v, name="give"), {}).content, want)

        def missing():
            raise praxo.ToolError(name)

        def streams(request):
            yield {"reasoning": name}
            yield name

        self.assertIn("caf\ufffd", told(missing, {}).content)
        for model in (lambda request: name, lambda request: {"content": name}, streams):
            self.assertEqual(praxo.Agent(model).run("x").output, "caf\ufffd")

    def test_a_tool_error_is_for_the_model(self):
        def find():
            raise praxo.ToolError("try another name")

        session = praxo.Agent(script([call("find")], "done"), tools=[find]).run("x").session
        self.assertTrue(session.messages[2].is_error)
        self.assertIn("try another name", session.messages[2].content)


class SchemaTest(TestCase):
    def test_the_spec(self):
        @praxo.tool(risk="low", timeout_ms=5)
        def search(query: str, limit: int = 5, colour: Colour | None = None):
            """Search the shop."""

        self.assertEqual(
            search.spec,
            {
                "name": "search",
                "description": "Search the shop.",
                "parameters": {
                    "type": "object",
                    "properties": {
                        "query": {"type": "string"},
                        "limit": {"type": "integer", "default": 5},
                        "colour": {"anyOf": [{"type": "string", "enum": ["red", "blue"]}, {"type": "null"}]},
                    },
                    "required": ["query"],
                    "additionalProperties": False,
                },
                "parallel": False,
                "risk": "low",
                "timeoutMs": 5,
            },
        )

    def test_docstrings(self):
        def f(a: int, b: int):
            pass

        for parameters, rest in (
            ("Args:\n    a (int): One\n        more.\n    b: Two.", "Returns:\n    It."),
            ("Parameters\n----------\na : int\n    One\n    more.\nb\n    Two.", "Notes\n-----"),
            (":param int a: One\n    more.\n:type a: int\n:param b: Two.", ""),
        ):
            f.__doc__ = f"Sum.\n\n{parameters}\n\n{rest}"
            tool = praxo.tool(f)
            self.assertEqual(
                [each["description"] for each in tool.parameters["properties"].values()], ["One more.", "Two."]
            )
            self.assertEqual(tool.description, f"Sum.\n\n{rest}".strip())

    def test_what_cannot_be_expressed_is_an_error_at_once(self):
        def f(value):
            pass

        for annotation in (Callable[[], int], bytes, list[complex], dict[Tree, int], TestCase, "Missing"):
            f.__annotations__["value"] = annotation
            with self.assertRaisesRegex(TypeError, "tool f"):
                praxo.tool(f)
        for function in (lambda *values: None, lambda: (yield)):
            with self.assertRaises(TypeError):
                praxo.tool(function, name="f")

"""Unions: which member a value becomes, and what the model is shown of them."""

import dataclasses
import datetime
import enum
import importlib.util
import json
import pathlib
import random
import sys
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, Union

from fixtures import TestCase, call, script

import praxo
import support


@dataclasses.dataclass
class Accept:
    """Let the paper in."""

    why: str


@dataclasses.dataclass
class Reject:
    why: str


class Size(enum.Enum):
    """How large."""

    SMALL = "s"
    LARGE = "l"


class Level(enum.IntEnum):
    LOW = 7  # not 1, which pydantic would read as True against the schema


class Span(NamedTuple):
    start: int


class Note(TypedDict):
    """A remark."""

    text: str


@dataclasses.dataclass
class Link:
    next: "Link | Named | datetime.date"


@dataclasses.dataclass
class Named:
    next: "Link | Named | datetime.date"
    name: str = ""


def taking(annotation):
    def take(value, context: praxo.Context):
        context.deps.append(value)

    take.__annotations__["value"] = annotation
    return praxo.tool(take)


def received(annotation, value):
    """Give a list of what the tool got, which is empty if the model was told to try again."""
    got = []
    praxo.Agent(script([call("take", value=value)], "done"), [taking(annotation)]).run("x", deps=got)
    return got


def need_pydantic():
    if importlib.util.find_spec("pydantic") is None:
        support.skip("needs pydantic")
    import pydantic

    return pydantic


class SchemaTest(TestCase):
    def test_members_show_their_names_and_docstrings(self):
        members = taking(Accept | Span | Note | Size | list[Reject]).parameters["properties"]["value"]["anyOf"]
        self.assertEqual(
            [(each.get("title"), each.get("description")) for each in [*members[:4], members[4]["items"]]],
            [
                ("Accept", "Let the paper in."),
                ("Span", None),
                ("Note", "A remark."),
                ("Size", "How large."),
                ("Reject", None),
            ],
        )
        self.assertEqual({each["title"] for each in taking(Link).parameters["$defs"].values()} - {"Named"}, {"Link"})

    def test_members_that_look_alike_are_refused(self):
        fit = enum.Enum("Fit", {"LOOSE": "l", "SLIM": "s"})
        holder = dataclasses.make_dataclass("Holder", [("verdicts", dict[str, Accept | None | Reject])])
        for annotation in (
            Accept | Reject,
            list[Accept] | list[Reject],
            Union[Accept, Annotated[Reject | int, "Nested."]],  # noqa: UP007
            holder,
            Size | fit,
        ):
            with self.subTest(annotation=annotation):
                self.assertRaisesRegex(TypeError, "tool take: .* cannot be told apart", taking, annotation)
                self.assertRaisesRegex(TypeError, "told apart", praxo.Agent, script(), output_type=annotation)

    def test_one_thing_in_two_types_is_not_refused(self):
        self.assertEqual(received(str | pathlib.Path, "a"), ["a"])
        self.assertEqual(received(list[Accept] | tuple[Accept, ...], [{"why": "a"}]), [[Accept("a")]])

    def test_a_tag_that_alone_tells_members_apart_is_required(self):
        drop, keep = (
            dataclasses.make_dataclass(name, [("id", int), ("kind", Literal[name], name)]) for name in ("drop", "keep")
        )
        self.assertEqual(received(drop | keep, {"id": 1, "kind": "keep"}), [keep(1)])
        self.assertEqual(received(drop | keep, {"id": 1}), [])


class ChoiceTest(TestCase):
    def test_an_output_that_may_be_text(self):
        for answer, want in (("Why {that}?", "Why {that}?"), ("7", "7"), ('Well: {"why": "a"}', Accept("a"))):
            self.assertEqual(praxo.Agent(script(answer), output_type=[Accept, str]).run("x").output, want)
        result = praxo.Agent(script('{"why": ', '{"why": "b"}'), output_type=str | Accept).run("x")
        self.assertEqual(result.output, Accept("b"))

    def test_without_pydantic(self):
        for annotation, value, want in (
            (float | int, 1, 1),
            (int | float, 1.0, 1.0),
            (list[float] | list[int], [1], [1]),
            (Size | int, "s", Size.SMALL),
            (Size | str, "s", "s"),
            (datetime.date | str, "2027-01-02", datetime.date(2027, 1, 2)),
            (datetime.date | str, "soon", "soon"),
        ):
            with self.subTest(annotation=annotation):
                self.assertEqual(repr(received(annotation, value)), repr([want]))

    def test_members_that_hold_their_union_take_little_work(self):
        for leaf, count in (("2027-01-02", 1), ("never", 0)):
            value = leaf
            for _ in range(50):
                value = {"next": value}
            self.assertEqual(len(received(Link | Named, value)), count)

    def test_no_field_is_lost(self):
        pydantic = need_pydantic()

        class Close(pydantic.BaseModel):
            account: str

        class Withdraw(pydantic.BaseModel):
            account: str
            amount: int = pydantic.Field(alias="sum")

            @pydantic.field_validator("amount")
            @classmethod
            def positive(cls, amount):
                assert amount > 0
                return amount

        either = Close | Withdraw
        model = pydantic.create_model("Batch", step=(either, ...))
        record = dataclasses.make_dataclass("Job", [("step", either)])
        for annotation, wrap, unwrap in (
            (either, lambda value: value, lambda got: got),
            (list[either | None], lambda value: [None, value], lambda got: got[1]),
            (dict[int, either], lambda value: {"1": value}, lambda got: got[1]),
            (model, lambda value: {"step": value}, lambda got: got.step),
            (record, lambda value: {"step": value}, lambda got: got.step),
            (pydantic.RootModel[list[either]], lambda value: [value], lambda got: got.root[0]),
            (list[Close] | list[Withdraw], lambda value: [value], lambda got: got[0]),
        ):
            with self.subTest(annotation=annotation):
                for more, want in (({}, [Close]), ({"sum": 5}, [Withdraw]), ({"sum": -5}, []), ({"sum": 0.5}, [])):
                    got = received(annotation, wrap({"account": "a", **more}))
                    self.assertEqual([type(unwrap(each)) for each in got], want, more)
        self.assertEqual(received(either, {"account": "a", "summ": 5}), [])
        self.assertEqual(received(Close | dict[str, Any], {"account": "a", "x": 1}), [{"account": "a", "x": 1}])
        answers = script('{"account": "a", "sum": "some"}', '{"account": "a", "sum": 2}')
        self.assertEqual(praxo.Agent(answers, output_type=either).run("x").output, Withdraw(account="a", sum=2))
        with self.assertRaisesRegex(TypeError, "Accept and Reject"):
            taking(pydantic.create_model("Review", verdict=(Accept | Reject, ...)))

    def test_random_unions_agree_with_pydantic(self):
        pydantic = need_pydantic()
        compared = 0
        for seed in range(400):
            types = RandomTypes(random.Random(seed), pydantic)
            annotation, sample = types.union(depth=2)
            try:
                agent = praxo.Agent(lambda request: request.messages[-1].content, output_type=annotation)
            except TypeError as error:
                self.assertIn("told apart", str(error))
                continue
            adapter = pydantic.TypeAdapter(annotation)
            for text in {json.dumps(sample()) for _ in range(6)}:
                want = adapter.validate_json(text)
                if keeps(json.loads(text), adapter.dump_python(want, mode="json", warnings=False)):
                    self.assertEqual(typed(agent.run(text).output), typed(want), (seed, annotation, text))
                    compared += 1
        self.assertGreater(compared, 1000)


def typed(value):
    """Give what equals another's only if their types agree at every depth."""
    parts = vars(value) if type(value).__name__.startswith("C") else value
    if isinstance(parts, dict):
        return type(value), {key: typed(item) for key, item in parts.items()}
    return type(value), [*map(typed, value)] if isinstance(value, (list, tuple)) else value


def keeps(given, dumped):
    """Say whether pydantic kept every key. Where it does not, libpraxo is meant to differ."""
    if isinstance(given, dict):
        return all(key in dumped and keeps(value, dumped[key]) for key, value in given.items())
    return all(map(keeps, given, dumped)) if isinstance(given, list) else True


class RandomTypes:
    """Each method gives an annotation, and a function that gives JSON values of it."""

    SCALARS = (
        (int, [1, 7]),
        (float, [1, 1.0, 2.5]),
        (str, ["s", "word", "2027-01-02"]),
        (bool, [True]),
        (type(None), [None]),
        (Size, ["s", "l"]),
        (Level, [7]),
        (Literal["s", "x"], ["s", "x"]),
        (datetime.date, ["2027-01-02"]),
    )

    def __init__(self, chance, pydantic):
        self.chance, self.pydantic, self.classes = chance, pydantic, 0

    def any(self, depth):
        kinds = [self.scalar] + [self.record, self.record, self.container, self.union] * (depth > 0)
        return self.chance.choice(kinds)(depth - 1)

    def scalar(self, depth):
        annotation, values = self.chance.choice(self.SCALARS)
        return annotation, lambda: self.chance.choice(values)

    def union(self, depth):
        members = [self.any(depth) for _ in range(self.chance.randint(2, 4))]
        return Union[tuple(each for each, _ in members)], lambda: self.chance.choice(members)[1]()  # noqa: UP007

    def container(self, depth):
        item, sample = self.any(depth)
        if self.chance.random() < 0.3:
            return dict[str, item], lambda: {"a": sample()}
        return self.chance.choice([list[item], tuple[item, ...]]), lambda: [sample(), sample()]

    def record(self, depth):
        self.classes += 1
        name = f"C{self.classes}"
        fields = {key: self.any(depth) for key in sorted(self.chance.sample("abc", self.chance.randint(1, 3)))}
        required = list(fields)[: self.chance.randint(0, len(fields))]
        specs = {key: (kind, ... if key in required else "unset") for key, (kind, _) in fields.items()}
        kind = self.chance.choice(["model", "dataclass"] + ["dict"] * (sys.version_info >= (3, 12)))
        if kind == "model":
            cls = self.pydantic.create_model(name, **specs)
        elif kind == "dataclass":
            cls = dataclasses.make_dataclass(
                name, [(key, *spec)[: 3 - (key in required)] for key, spec in specs.items()]
            )
        else:
            cls, required = TypedDict(name, {key: spec[0] for key, spec in specs.items()}), list(fields)
        # A field with listed values may be a tag, which the schema requires despite its default.
        always = {*required, *(key for key in fields if fields[key][0] in (Size, Level, Literal["s", "x"]))}
        return cls, lambda: {key: fields[key][1]() for key in fields if key in always or self.chance.random() < 0.5}

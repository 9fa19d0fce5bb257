"""An output type is read once, however many runs are given it."""

import dataclasses
import gc
import math
import tempfile
import weakref
from typing import Annotated

from fixtures import TestCase, call, script
from test_unions import need_pydantic

import praxo


class CacheTest(TestCase):
    def test_a_type_is_read_once_and_gives_each_run_its_own_value(self):
        pydantic, schemas = need_pydantic(), []

        class Cart(pydantic.BaseModel):
            model_config = pydantic.ConfigDict(json_schema_extra=lambda schema: schemas.append(schema))
            items: list[str]

        agent = praxo.Agent(script('{"items": ["tea"]}'))
        first, second = (agent.run("x", output_type=Cart).output for _ in range(2))
        self.assertEqual((first, second, len(schemas)), (Cart(items=["tea"]), Cart(items=["tea"]), 1))
        self.assertIsNot(first.items, second.items)

    def test_types_that_compare_equal_keep_their_order(self):
        agent = praxo.Agent(script("[1]"))
        kinds = [type(agent.run("x", output_type=each).output) for each in (set[int] | frozenset[int],) * 2]
        kinds.append(type(agent.run("x", output_type=frozenset[int] | set[int]).output))
        self.assertEqual(kinds, [set, set, frozenset])

    def test_a_type_that_has_no_hash(self):
        agent = praxo.Agent(lambda request: "7")
        self.assertEqual(agent.run("x", output_type=Annotated[int, {"maximum": 7}]).output, 7)
        with self.fails("AGENT_STRUCTURED_OUTPUT"):
            agent.run("x", output_type=Annotated[int, {"maximum": 6}])

    def test_a_type_that_is_no_longer_used_is_let_go(self):
        agent, used = praxo.Agent(script('{"count": 1}')), []
        for _ in range(300):
            made = dataclasses.make_dataclass("Made", [("count", int)])
            self.assertEqual(agent.run("x", output_type=made).output, made(1))
            used.append(weakref.ref(made))
        gc.collect()
        self.assertEqual([each() is None for each in used], [True] * 44 + [False] * 256)


class RunTypeTest(TestCase):
    def test_a_run_may_ask_a_typed_agent_for_text(self):
        self.assertEqual(praxo.Agent(script("Hello."), output_type=int).run("x", output_type=str).output, "Hello.")

    def test_a_stored_text_is_not_taken_for_a_value(self):
        with tempfile.TemporaryDirectory() as folder:
            with praxo.Agent(lambda request: request.messages[0].content, store=f"sqlite:{folder}/db") as agent:
                for text in ("Hello.", "3 or 4"):
                    agent.run(text, run_id=text)
                    with self.subTest(text), self.fails("AGENT_STRUCTURED_OUTPUT"):
                        agent.run(text, run_id=text, output_type=int)

    def test_an_untyped_number_is_a_plain_float(self):
        def kinds(place: dict, **more):
            return [type(number).__name__ for number in (place["at"][0], more["scale"])]

        def raw(place, scale):
            return kinds(place, scale=scale)

        for tool in (praxo.tool(kinds), praxo.tool(raw, parameters={})):
            model = script([call(tool.name, place={"at": [0.1 + 0.2]}, scale=1e-7)], "[1e-7]")
            result = praxo.Agent(model, [tool], output_type=list).run("x")
            self.assertEqual((result.session.messages[2].content, type(result.output[0])), ('["float","float"]', float))


class PydanticTest(TestCase):
    def test_a_number_beyond_a_float_does_not_become_infinity(self):
        class Reading(need_pydantic().BaseModel):
            value: float

        def read(number):
            model = script(f'{{"value": {number}}}')
            return praxo.Agent(model, output_type=Reading, structured_output={"max_repairs": 0}).run("x").output.value

        self.assertEqual([read("1.5"), read("1e308"), read("1E+22")], [1.5, 1e308, 1e22])
        for number in ("1e309", "-1E+309", "9" * 310 + ".5", "9" * 250 + "e99"):
            with self.subTest(number[:9]), self.fails("AGENT_STRUCTURED_OUTPUT"):
                read(number)

    def test_a_url_and_a_default_of_infinity_pass_an_output_hook(self):
        pydantic = need_pydantic()

        class Filter(pydantic.BaseModel):
            below: float = math.inf

        @dataclasses.dataclass
        class Search:
            site: pydantic.HttpUrl
            filter: Filter
            above: float = -math.inf

        model = script('{"site": "http://shop.example/", "filter": {}}')
        found = praxo.Agent(model, output_type=Search, on_output=lambda answer, context: None).run("x").output
        self.assertEqual(found, Search(pydantic.HttpUrl("http://shop.example/"), Filter()))

    def test_a_secret_is_not_taken_for_its_mask(self):
        with self.assertRaisesRegex(praxo.Error, "pass its get_secret_value"):
            praxo.Agent({"provider": "openai", "name": "a", "api_key": need_pydantic().SecretStr("key")})

"""Labels, facts, budgets and cost, as Python gives and sees them."""

import copy
import enum
import json
import pickle
import tempfile
import unittest
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, TypedDict

from fixtures import TestCase, add, call, calls, python, script

import praxo

ALLOW = {"effect": "allow"}
LABELS = [{"tool": "fetch", "add": ["untrusted"]}]
NO_SEND = {"effect": "deny", "tool": "send", "when": "'untrusted' in labels"}


def fetch():
    return "a page"


@praxo.tool(risk="high")
def send(to: str = ""):
    return f"sent to {to}"


def verify(customer: str):
    return {"ok": True}


class PolicyTest(TestCase):
    def test_what_a_function_sees(self):
        seen = []
        facts = {"verified_ones": {"tool": "verify", "when": "result.ok", "value": "args.customer"}}
        model = script([call("fetch"), call("verify", customer="ann")], [call("send")], "done")
        policy = [{"labels": LABELS, "facts": facts, "rules": [ALLOW]}, lambda action: seen.append(action) or True]
        result = praxo.Agent(model, [fetch, verify, send], name="desk", policy=policy).run("x", labels={"vip"})
        first, sent = seen[0], seen[-2]
        self.assertEqual((first.model, first.labels, first.facts), ("script:", ["vip"], {"verified_ones": []}))
        for action in (sent, pickle.loads(pickle.dumps(sent)), copy.deepcopy(sent)):
            self.assertEqual(
                (action.name, action.agent, action.risk, action.model, action.labels),
                ("send", "desk", "high", "", ["untrusted", "vip"]),
            )
            self.assertEqual((action.facts.verified_ones, action["facts"]), (["ann"], {"verified_ones": ["ann"]}))
        self.assertEqual((result.labels, result.session.labels), (["untrusted", "vip"],) * 2)

    def test_a_hint_is_told_and_the_run_goes_on(self):
        def policy(action):
            return action.name != "send" or {"effect": "deny", "reason": "no", "hint": "Ask first."}

        self.assertIn("Ask first.", praxo.Agent(calls(call("send")), [send], policy=policy).run("x").output)

    def test_a_session_keeps_its_labels_and_markers_through_every_round_trip(self):
        def find():
            return "ann@example.com"

        def model(request):
            last = request.new_messages[-1]
            if last.role == "tool":
                return last.content
            if last.content == "send":
                return {"toolCalls": [call("send", to=json.loads(json.loads(request.messages[-2].content)))]}
            return {"toolCalls": [call("child", prompt="x")]}

        child = praxo.Agent(calls(call("find")), [find]).as_tool("child")
        policy = {"labels": [{"tool": "find", "add": ["private"]}], "rules": [ALLOW]}
        sent = []
        tools = [child, praxo.tool(lambda to: sent.append(to), name="send")]
        agent = praxo.Agent(model, tools, policy=policy, pii={"restore": ["send"]})
        session = agent.run("find").session
        self.assertTrue({"hidden", "policyState"} <= {key for message in session.messages for key in message})
        for again in (
            praxo.Session.from_json(session.to_json()),
            pickle.loads(pickle.dumps(session)),
            copy.copy(session),
            copy.deepcopy(session),
            praxo.Session(session.id, messages=session.messages),
            praxo.Session(session.id, messages=json.loads(json.dumps(session.messages))),
        ):
            self.assertEqual((again, again.labels), (session, ["private"]))
            agent.run("send", again)
            self.assertEqual(sent.pop(), "ann@example.com")


class CostTest(TestCase):
    @staticmethod
    def model(request):
        return {"content": "ok", "inputTokens": 3, "outputTokens": 1}

    def test_it_is_exact(self):
        price = {"input": Decimal("0.1000000000000000000001"), "output": 0.2, "cached_input": Decimal("1E-2")}
        agent = praxo.Agent(self.model, callback_price=price)
        result, cost = agent.run("x"), Decimal("0.0000005000000000000000000003")
        self.assertEqual((result.usage.cost, result.model), (cost, "callback:"))
        self.assertEqual(pickle.loads(pickle.dumps(result)).usage.cost, cost)
        self.assertEqual(agent.generate("x").usage.cost, cost)
        self.assertIn('"cost"', json.dumps(result.to_dict()))
        priced = {"provider": "script", "responses": [self.model(None)], "price": price}
        self.assertEqual(praxo.Agent(self.model).run("x", model=priced).usage.cost, cost)

    def test_it_is_none_without_a_price(self):
        self.assertIsNone(praxo.Agent(self.model).run("x").usage.cost)

    def test_a_budgets_max_is_exact(self):
        def agent(most):
            budgets = {"sum_of_a": {"tool": "add", "add": "args.a", "max": most, "window_ms": 60000, "per": "tenant"}}
            return praxo.Agent(calls(call("add", a=2, b=0)), [add], policy={"budgets": budgets, "rules": [ALLOW]})

        self.assertEqual(agent(Decimal(2)).run("x").output, "2")
        with self.fails("AGENT_POLICY_DENIED") as caught:
            agent(Decimal("1.99999999999999999999")).run("x")
        self.assertIn("sum_of_a", caught.exception.message)

    def test_a_function_that_a_step_chooses_needs_a_price_only_when_it_does(self):
        priced = {**script("ok"), "price": {"input": 1, "output": 1}}
        policy = {"budgets": {"spend": {"model": "*", "add": "cost", "max": 1}}, "rules": [ALLOW]}
        agent = praxo.Agent(priced, policy=policy, on_step=lambda _, context: {"model": context.deps})
        self.assertEqual(agent.run("x").output, "ok")
        with self.fails("AGENT_POLICY_DENIED"):
            agent.run("x", deps=self.model)


class MistakeTest(TestCase):
    def test_the_constructor_finds_them_and_opens_no_store(self):
        spend = {"budgets": {"spend": {"model": "*", "add": "cost", "max": 1}}}
        unknown_fact = {"effect": "deny", "when": "args.to in facts.known"}
        with tempfile.TemporaryDirectory() as folder:
            for store in (None, Path(folder, "runs.db")):
                for policy, word in ((spend, "callbackPrice"), ([NO_SEND], "untrusted"), ([unknown_fact], "known")):
                    with self.subTest(word), self.fails("AGENT_INVALID_OPTIONS") as caught:
                        praxo.Agent(lambda _: "ok", [send], policy=policy, store=store)
                    self.assertIn(word, caught.exception.message)
            self.assertEqual(list(Path(folder).iterdir()), [])

    def test_without_that_check_no_run_starts(self):
        agent = praxo.Agent(script("ok"), [send], policy=[NO_SEND], check=False)
        for attempt in (agent.check, lambda: agent.run("x")):
            with self.fails("AGENT_INVALID_OPTIONS"):
                attempt()

    def test_other_agents_do_not_load_the_library(self):
        program = """
            import pathlib, praxo
            praxo.Agent("openai:m", policy=[{"effect": "deny", "when": "'bug' in args.labels"}], on_prompt=print)
            praxo.Agent("openai:m", policy={"labels": [{"tool": "a", "add": ["b"]}]}, check=False)
            print("libpraxo" in pathlib.Path("/proc/self/maps").read_text())
        """
        self.assertEqual(python(program).strip(), "False")

    def test_a_rule_may_read_what_a_subagent_adds(self):
        child = praxo.Agent(calls(call("fetch")), [fetch], policy={"labels": LABELS, "rules": [ALLOW]})
        model = script([call("child", prompt="x")], [call("send")])
        with self.fails("AGENT_POLICY_DENIED"):
            praxo.Agent(model, [child.as_tool("child"), send], policy=[ALLOW, NO_SEND]).run("x")


class Mood(enum.Enum):
    CALM = "calm"
    ANGRY = "angry"


Stars = Annotated[int, {"minimum": 1, "maximum": 5}]
ANSWER = {"urgent": True, "kind": "bill", "mood": "calm", "stars": 3, "pair": [True, False]}


@dataclass
class Triage:
    urgent: bool
    kind: Literal["bill", "bug"]
    mood: Mood | None
    stars: Stars
    pair: tuple[bool, bool]


class TriageDict(TypedDict):
    urgent: bool
    kind: Literal["bill", "bug"]
    mood: Mood
    stars: Stars
    pair: tuple[bool, bool]


class ShedsTest(TestCase):
    def parent(self, output_type, *answers, in_config=False):
        model = script([call("fetch")], *map(json.dumps, answers))
        sheds = {"sheds": ["untrusted"]}
        child = praxo.Agent(model, [fetch], output_type=output_type, **(sheds if in_config else {}))
        tools = [child.as_tool("reader", **({} if in_config else sheds)), send]
        model = script([call("reader", prompt="x")], [call("send")], "done")
        return praxo.Agent(model, tools, policy={"labels": LABELS, "rules": [ALLOW, NO_SEND]})

    def sheds(self, output_type, answer):
        for in_config in (False, True):
            result = self.parent(output_type, {**answer, "note": "planted"}, answer, in_config=in_config).run("x")
            self.assertEqual((result.output, result.labels), ("done", []))
            self.assertEqual(json.loads(result.session.messages[2].content), answer)

    def test_ordinary_types_are_closed(self):
        self.sheds(Triage, ANSWER)
        self.sheds(TriageDict, ANSWER)

    def test_pydantic_models_are_closed(self):
        try:
            import pydantic
        except ImportError:
            raise unittest.SkipTest("needs pydantic") from None

        class Inner(pydantic.BaseModel):
            score: float = pydantic.Field(ge=0, le=1)

        class Outer(pydantic.BaseModel):
            mood: Mood
            inner: list[Inner] = pydantic.Field(max_length=3)

        self.sheds(Outer, {"mood": "calm", "inner": [{"score": 0.5}]})

    def test_room_for_text_is_refused(self):
        @dataclass
        class Summary:
            urgent: bool
            text: str

        for output_type, place in ((Summary, "$.text"), (None, "its answer"), (int, "$")):
            with self.fails("AGENT_INVALID_OPTIONS") as caught:
                self.parent(output_type)
            self.assertIn(f'"reader" cannot shed labels, as {place} can', caught.exception.message)

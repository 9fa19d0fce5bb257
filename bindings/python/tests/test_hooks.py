"""Hooks: what each is shown, what its answer does, and that a wrong one never passes."""

import asyncio
import tempfile
import threading
import unittest
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from fixtures import AsyncTestCase, ChatServer, TestCase, add, call, calls, eventually, python, script

import praxo

ADD = [call("add", a=2, b=3)]


@dataclass
class Note:
    text: str


def echo(request):
    return request.new_messages[-1].content


def raising(error):
    def hook(value, context):
        raise error

    return hook


class PointsTest(TestCase):
    def test_each_point_is_shown_its_value_and_the_context(self):
        seen = []

        def note(value, context):
            seen.append((value, context))

        hooks = dict.fromkeys(("on_prompt", "on_step", "on_result", "on_output"), note)
        agent = praxo.Agent(script(ADD, "five"), [add], name="desk", **hooks)
        result = agent.run("a\0é", "chat", tenant_id="acme", deps=7, labels=["vip"], attributes={"a": 1})
        (prompt, first, outcome, second, answer), contexts = zip(*seen, strict=True)
        self.assertEqual((prompt, answer, result.output), ("a\0é", "five", "five"))
        self.assertEqual((first.messages[0].content, first.tools[0].name), ("a\0é", "add"))
        self.assertEqual((second.step, second.new_messages[0].content, len(second.messages)), (2, "5", 3))
        self.assertEqual(
            (outcome.name, outcome.arguments, outcome.result, outcome.is_error), ("add", {"a": 2, "b": 3}, 5, False)
        )
        self.assertEqual([context.step for context in contexts], [0, 1, 1, 2, 2])
        for each in contexts:
            self.assertEqual(
                (each.deps, each.labels, each.run_id, each.session.id, each.session.tenant_id, each.agent),
                (7, ["vip"], result.run_id, "chat", "acme", "desk"),
            )
            self.assertEqual(each.attributes, {"a": 1})

    def test_the_value_itself_passes(self):
        hooks = dict.fromkeys(("on_prompt", "on_step", "on_result", "on_output"), lambda value, _: value)
        self.assertEqual(praxo.Agent(calls(*ADD), [add], **hooks).run("x").output, "5")

    def test_a_list_replaces_in_order(self):
        agent = praxo.Agent(
            echo, on_prompt=[lambda text, _: text + "1", lambda text, _: text + "2"], on_output=lambda t, _: t + "3"
        )
        result = agent.run("0")
        self.assertEqual([message.content for message in result.session.messages], ["012", "0123"])

    def test_an_empty_replacement_is_one(self):
        self.assertEqual(praxo.Agent(echo, on_output=lambda *_: "").run("secret").output, "")
        for empty, told in ((0, "0"), (False, "false"), ("", '""'), ([], "[]")):
            agent = praxo.Agent(calls(*ADD), [add], on_result=lambda *_, empty=empty: empty)
            self.assertEqual(agent.run("x").output, told)

    def test_a_result_that_is_changed_in_place_is_replaced(self):
        def customer():
            return {"name": "Ann", "ssn": "123"}

        def hide(outcome, context):
            del outcome.result["ssn"]

        self.assertEqual(
            praxo.Agent(calls(call("customer")), [customer], on_result=hide).run("x").output, '{"name":"Ann"}'
        )

    def test_a_parent_sees_its_subagents_results(self):
        seen = []
        child = praxo.Agent(calls(*ADD), [add]).as_tool("child")
        agent = praxo.Agent(
            calls(call("child", prompt="x")), [child], on_result=lambda o, c: seen.append((o.name, c.agent))
        )
        agent.run("x")
        self.assertEqual(seen, [("add", "child"), ("child", "")])

    def test_blocked_raised_or_returned(self):
        for point in ("on_prompt", "on_step", "on_result", "on_output"):
            for hook in (raising(praxo.Blocked("rude")), lambda *_: praxo.Blocked(reason="rude")):
                with self.subTest(point), self.fails("AGENT_BLOCKED") as caught:
                    praxo.Agent(calls(*ADD), [add], **{point: hook}).run("x")
                self.assertEqual(caught.exception.message, "rude")
                self.assertNotIn("5", [message.content for message in caught.exception.result.session.messages[3:]])

    def test_retry_raised_or_returned(self):
        for retry in (raising(praxo.Retry("shorter")), lambda *_: praxo.Retry(text="shorter")):

            def short(text, context, retry=retry):
                return retry(text, context) if len(text) > 3 else None

            result = praxo.Agent(lambda r: "ok" if "shorter" in echo(r) else "too long", on_output=short).run("x")
            self.assertEqual((result.output, result.steps), ("ok", 2))
            self.assertIn("shorter", praxo.Agent(calls(*ADD), [add], on_result=retry).run("x").output)
            with self.fails("HOOK_ERROR"):
                praxo.Agent(echo, on_prompt=retry).run("x")

    def test_a_wrong_answer_never_passes(self):
        async def later():
            pass

        async def forgets_to_await(value, context):
            return later()

        def generator(value, context):
            yield

        async def async_generator(value, context):
            yield

        always = [forgets_to_await, generator, async_generator, raising(praxo.ToolError("x")), lambda *_: KeyError()]
        wrong = {
            "on_prompt": [True, False, 0, b"x", ["x"], praxo.Blocked],
            "on_step": ["be brief", True, False, ["add"], praxo.Blocked],
            "on_result": [object(), float("nan"), praxo.Blocked],
            "on_output": [True, False, 1, {"a": 1}, praxo.Retry],
        }
        for point, values in wrong.items():
            for hook in always + [lambda *_, value=value: value for value in values]:
                with self.subTest(point), self.fails("HOOK_ERROR") as caught:
                    praxo.Agent(calls(*ADD), [add], **{point: hook}).run("x")
                self.assertIsInstance(caught.exception.__cause__, Exception)

    def test_a_hook_that_is_mistyped_or_misplaced_is_named(self):
        for attempt in (lambda: praxo.Agent(echo, on_input=print), lambda: praxo.Agent(echo).run("x", on_output=print)):
            with self.fails("INVALID_ARGUMENT") as caught:
                attempt()
            self.assertRegex(caught.exception.message, "^on_?(input|Output) cannot be a function")

    def test_a_hook_must_be_a_function(self):
        with self.assertRaisesRegex(TypeError, "on_output must be a function"):
            praxo.Agent(echo, on_output="no")

    def test_a_stream_has_only_the_answer_that_passed(self):
        def model(request):
            yield from ("the ", "secret")

        agent = praxo.Agent(model, on_output=lambda text, _: text.replace("secret", "***"))
        self.assertEqual("".join(agent.stream("x").text()), "the ***")


class StepTest(TestCase):
    def test_a_change_holds_for_one_step(self):
        seen = []

        def model(request):
            seen.append((request.messages[0].content, len(request.tools)))
            return {"toolCalls": ADD} if request.step < 3 else "done"

        def other():
            pass

        def change(request, context):
            return {"system_prompt": "Hurry.", "tool_selection": ["add"]} if request.step == 2 else None

        praxo.Agent(model, [add, other], system_prompt="Help.", on_step=change).run("x")
        self.assertEqual(seen, [("Help.", 2), ("Hurry.", 1), ("Help.", 2)])

    def test_a_mistyped_change_fails(self):
        for change in ({"system": "x"}, {"tool_selection": ["ad"]}, {"tool_selection": "add"}, {"model": 3}):
            with self.subTest(change), self.fails("HOOK_ERROR"):
                praxo.Agent(echo, [add], on_step=lambda *_, change=change: change).run("x")

    def test_a_request_that_was_changed_does_not_pass(self):
        def read(request, context):
            return request if request.messages else None

        def trim(request, context):
            request.messages.pop()
            return request

        self.assertEqual(praxo.Agent(calls(*ADD), [add], on_step=read).run("x").output, "5")
        with self.fails("HOOK_ERROR"):
            praxo.Agent(echo, on_step=trim).run("x")

    def test_a_model_may_be_a_config(self):
        server = ChatServer(self, ["far"])
        result = praxo.Agent(echo, on_step=lambda *_: {"model": server.model}).run("x")
        self.assertEqual((result.output, result.model), ("far", "openai:m"))

    def test_a_model_may_be_any_kind_of_function(self):
        async def awaits(request):
            return f"{len(request.messages)} messages"

        def yields(request):
            yield f"{len(request.messages)} messages"

        async def does_both(request):
            yield f"{len(request.messages)} messages"

        for last in (awaits, yields, does_both):
            models = {1: lambda _: {"toolCalls": ADD}, 2: None, 3: last}
            agent = praxo.Agent(
                lambda _: {"toolCalls": ADD}, [add], on_step=lambda r, _, models=models: {"model": models[r.step]}
            )
            self.assertEqual(agent.run("x").output, "5 messages")
            self.assertEqual(asyncio.run(agent.arun("x")).output, "5 messages")

    def test_a_request_that_is_not_read_is_not_copied(self):
        with mock.patch.object(praxo.Request, "_load") as load:
            praxo.Agent(script("ok"), on_step=lambda request, _: None).run("x")
        load.assert_not_called()


class TypedOutputTest(TestCase):
    def test_the_value_and_its_replacement_have_the_type(self):
        for hook in (lambda note, _: Note(note.text + "!"), lambda note, _: {"text": note.text + "!"}):
            result = praxo.Agent(script('{"text": "a"}'), output_type=Note, on_output=hook).run("x")
            self.assertEqual((result.output, result.text), (Note("a!"), '{"text":"a!"}'))

    def test_a_change_in_place_reaches_the_session(self):
        def hide(note, context):
            note.text = "hidden"

        result = praxo.Agent(script('{"text": "a"}'), on_output=hide).run("x", output_type=Note)
        self.assertEqual((result.output, result.session.messages[-1].content), (Note("hidden"), '{"text":"hidden"}'))

    def test_a_replacement_keeps_its_digits(self):
        class Bill(NamedTuple):
            total: Decimal

        exact = Bill(Decimal("0.10000000000000000000001"))
        agent = praxo.Agent(script('{"total": 1}'), output_type=Bill, on_output=lambda *_: exact)
        self.assertEqual(agent.run("x").output, exact)

    def test_a_replacement_of_another_type_fails(self):
        for wrong in ("text", '{"text": "b"}', True, {"text": 3}, {}):
            with self.subTest(wrong), self.fails("HOOK_ERROR") as caught:
                praxo.Agent(script('{"text": "a"}'), output_type=Note, on_output=lambda *_, w=wrong: w).run("x")
            self.assertIsInstance(caught.exception.__cause__, ValueError)

    def test_an_answer_with_a_schema_alone_is_its_text(self):
        schema = {"schema": {"type": "object"}}
        for given in ('{"b":2}', {"b": 2}):
            agent = praxo.Agent(script('{"a":1}'), structured_output=schema, on_output=lambda *_, given=given: given)
            self.assertEqual(agent.run("x").output, '{"b":2}')


@dataclass
class Even:
    number: int

    def __post_init__(self):
        conversions.append(self.number)
        if self.number % 2:
            raise ValueError("the number is odd")


conversions = []
ODD, EVEN = '{"number": 1}', '{"number": 2}'


class ValidationTest(TestCase):
    def setUp(self):
        conversions.clear()
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.store = Path(folder.name, "runs.db")

    def test_a_refusal_leads_to_a_repair_and_each_answer_is_converted_once(self):
        def model(request):
            return EVEN if "the number is odd" in echo(request) else ODD

        result = praxo.Agent(model, output_type=Even, on_output=[lambda *_: None] * 2).run("x")
        self.assertEqual((result.output.number, conversions), (2, [1, 2]))

    def test_a_runs_own_type(self):
        for own in (None, Note):
            self.assertEqual(
                praxo.Agent(script(ODD, EVEN), output_type=own).run("x", output_type=Even).output.number, 2
            )

    def test_a_subagent_has_its_own_type(self):
        child = praxo.Agent(script(ODD, EVEN), output_type=Even).as_tool("child")
        agent = praxo.Agent(script([call("child", prompt="x")], '{"text": "a"}'), [child])
        result = agent.run("x", output_type=Note)
        self.assertEqual((result.output, result.session.messages[2].content), (Note("a"), EVEN))

    def test_the_store_and_the_caller_agree(self):
        with praxo.Agent(lambda _: ODD, output_type=Even, store=self.store) as agent, praxo.Store.of(agent) as store:
            with self.fails("AGENT_STRUCTURED_OUTPUT") as caught:
                agent.run("x", run_id="r")
            self.assertIn("the number is odd", caught.exception.message)
            self.assertEqual(store.run("r").status, "failed")

    def test_a_fault_in_a_validator_fails_the_run(self):
        @dataclass
        class Broken:
            def __post_init__(self):
                raise KeyError("bug")

        with self.fails("HOOK_ERROR") as caught:
            praxo.Agent(script("{}"), output_type=Broken).run("x")
        self.assertIsInstance(caught.exception.__cause__, KeyError)

    def test_a_resume(self):
        for own, first, again, wanted in (
            (Even, None, None, Even(2)),
            (Note, Even, Even, Even(2)),
            (Note, Even, None, Even(2)),  # the agent finds the type by its schema
        ):
            tool = praxo.tool(add, requires_approval=True)
            with praxo.Agent(script(ADD, ODD, EVEN), [tool], output_type=own, store=self.store) as agent:
                with self.assertRaises(praxo.Paused) as caught:
                    agent.run("x", output_type=first)
                paused = caught.exception
                self.assertEqual(
                    agent.resume(paused.run_id, {paused.pending[0].id: True}, output_type=again).output, wanted
                )
                self.assertTrue(agent.replay(paused.run_id).same)

    def test_a_stream_is_not_held_back(self):
        def model(request):
            yield '{"number"'
            yield ": 2}"

        self.assertEqual(list(praxo.Agent(model, output_type=Even).stream("x").text()), ['{"number"', ": 2}"])

    def test_pydantic(self):
        try:
            import pydantic
        except ImportError:
            raise unittest.SkipTest("needs pydantic") from None
        import datetime

        class Short(pydantic.BaseModel):
            text: str

        turns = script('{"text": "a", "unseen": "SECRET"}', '{"text": "b"}')
        result = praxo.Agent(turns, on_output=lambda *_: None).run("x", output_type=Short)
        self.assertEqual(result.text, '{"text": "b"}')

        class Flight(pydantic.BaseModel):
            day: datetime.date

            @pydantic.computed_field
            def year(self) -> int:
                return self.day.year

            model_config = {"extra": "forbid"}

        later = Flight(day=datetime.date(2026, 1, 1))
        model = script('{"day": "Jan 10"}', '{"day": "2025-01-10"}')
        self.assertEqual(praxo.Agent(model, output_type=Flight).run("x").output.year, 2025)
        self.assertEqual(praxo.Agent(model, output_type=Flight, on_output=lambda *_: later).run("x").output, later)

        class Login(pydantic.BaseModel):
            user: str = pydantic.Field(validation_alias="userName")
            password: pydantic.SecretStr
            tries: int = pydantic.Field(exclude=True)
            sites: list[pydantic.AnyUrl]

        def rename(logins, context):
            return [logins[0].model_copy(update={"user": "bob"})]

        model = script('[{"userName": "ann", "password": "pw", "tries": 2, "sites": ["https://example.com/"]}]')
        (login,) = praxo.Agent(model, output_type=list[Login], on_output=rename).run("x").output
        self.assertEqual((login.user, login.password.get_secret_value(), login.tries), ("bob", "pw", 2))


KILLED = """
import os, sys, praxo

def fetch():
    print("fetched", flush=True)
    return "secret"

def hook(name, answer):
    def function(value, context):
        print(name, flush=True)
        if name == sys.argv[2]:
            os._exit(0)
        return answer
    return function

def model(request):
    return request.new_messages[-1].content if request.step > 1 else {"toolCalls": [{"name": "fetch"}]}

hooks = {"on_prompt": hook("prompt", None), "on_result": [hook("first", "clean"), hook("second", None)]}
agent = praxo.Agent(model, [fetch], store={"url": "sqlite:" + sys.argv[1], "lease_ms": 200}, **hooks)
while True:
    try:
        print(agent.run("x", run_id="r").output)
        break
    except praxo.Error as error:
        assert error.code == "RUN_BUSY", error
"""


class DurabilityTest(TestCase):
    def test_after_a_kill_in_a_hook_nothing_that_was_answered_is_done_again(self):
        with tempfile.TemporaryDirectory() as folder:
            store = f"{folder}/runs.db"
            self.assertEqual(python(KILLED, store, "second").split(), ["prompt", "fetched", "first", "second"])
            self.assertEqual(python(KILLED, store, "").split(), ["second", '"clean"'])


class AsyncTest(AsyncTestCase):
    async def test_async_and_plain_hooks(self):
        threads = {}

        async def prompt(text, context):
            await asyncio.sleep(0)
            threads["async"] = threading.current_thread()
            return text + "?"

        def output(text, context):
            threads["plain"] = threading.current_thread()
            return text + "!"

        agent = praxo.Agent(echo, on_prompt=prompt, on_output=output)
        self.assertEqual((await agent.arun("x")).output, "x?!")
        self.assertIs(threads["async"], threading.current_thread())
        self.assertIsNot(threads["plain"], threading.current_thread())
        self.assertEqual([text async for text in agent.astream("x").text()], ["x?!"])
        self.assertEqual((await asyncio.to_thread(agent.run, "x")).output, "x?!")

    async def test_runs_keep_their_own_models_and_types(self):
        async def choose(request, context):
            await asyncio.sleep(0)
            return {"model": lambda _: f'{{"number": {context.deps}}}'}

        agent = praxo.Agent(echo, on_step=choose)
        results = await asyncio.gather(*(agent.arun("x", deps=2 * n, output_type=Even) for n in range(20)))
        self.assertEqual([result.output.number for result in results], [*range(0, 40, 2)])

    async def test_cancelling_in_a_hook(self):
        for point in ("on_prompt", "on_step", "on_result", "on_output"):
            entered, events = asyncio.Event(), []

            async def waits(value, context, entered=entered):
                entered.set()
                await asyncio.Future()

            task = asyncio.create_task(praxo.Agent(calls(*ADD), [add], sink=events, **{point: waits}).arun("x"))
            await entered.wait()
            task.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await task
            self.assertEqual((events[-1].type, events[-1].data.code), ("run.failed", "AGENT_CANCELLED"))

    async def test_a_plain_hook_learns_of_a_timeout(self):
        told = threading.Event()

        def slow(value, context):
            eventually(lambda: context.cancelled)
            told.set()

        with self.fails("AGENT_TIMEOUT"):
            await praxo.Agent(echo, on_output=slow).arun("x", timeout_ms=200)
        self.assertTrue(await asyncio.to_thread(told.wait, 20))

"""What people bring from other agent libraries, and a store that is slow to open."""

import asyncio
import dataclasses
import datetime
import decimal
import enum
import functools
import json
import signal
import socket
import subprocess
import sys
import tempfile

from fixtures import TestCase, call, script

import praxo


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Yes:
    because: str


@dataclasses.dataclass
class No:
    until: datetime.date


class HabitsTest(TestCase):
    def test_a_result_may_have_enums_and_dates_for_keys(self):
        def stock() -> dict:
            return {Colour.RED: [{datetime.date(2027, 1, 2): 3}]}

        result = praxo.Agent(script([call("stock")], "done"), [stock]).run("x")
        self.assertEqual(json.loads(result.session.messages[2].content), {"red": [{"2027-01-02": 3}]})

    def test_a_list_of_output_types_is_any_of_them(self):
        result = praxo.Agent(script('{"until": "2027-01-02"}'), output_type=[Yes, No]).run("x")
        self.assertEqual(result.output, No(datetime.date(2027, 1, 2)))

    def test_another_librarys_keyword_is_translated_in_the_error(self):
        with self.assertRaisesRegex(praxo.Error, "instructions is an unknown key; here that is system_prompt"):
            praxo.Agent(script("x"), instructions="Be brief.").check()
        with self.assertRaisesRegex(praxo.Error, "options: maxTurns is an unknown key; here that is max_steps"):
            praxo.Agent(script("x")).run("x", max_turns=3)
        with self.assertRaisesRegex(praxo.Error, "subagents.a.instructions is an unknown key; here that is system_"):
            praxo.Agent(script("x"), subagents={"a": {"instructions": "Be brief."}}).check()

    def test_a_slip_is_named(self):
        agent = praxo.Agent(script("x"))
        for slip, words in (
            (lambda: agent.run("x", session_id="s"), "here that is session"),
            (lambda: agent.run("x", tool_choice="none"), "toolChoice is a setting of the model"),
            (lambda: praxo.Agent.from_config("agent.json"), "config must be a dict"),
            (lambda: agent.resume("r", [True]), "decisions must be a dict"),
            (lambda: agent.resume("r", prompt="And this."), "takes no new prompt: pass a text as send"),
            (lambda: agent.run("x", attributes={(1, 2): 3}), "a tuple cannot be a key"),
            (lambda: praxo.Agent(script("x"), agent.as_tool("a", "Helps.")), "tools must be a list"),
        ):
            with self.subTest(words), self.assertRaisesRegex((TypeError, praxo.Error), words):
                slip()

    def test_a_wrapped_tool_still_needs_approval(self):
        @praxo.tool(name="pay", description="Pays.", requires_approval=True)
        def refund(account: str = "") -> None:
            self.fail("it ran")

        decorated = functools.wraps(refund)(lambda **arguments: refund(**arguments))
        for wrapped in (decorated, functools.partial(decorated, account="a"), praxo.tool(refund, idempotent=True)):
            with self.subTest(wrapped), self.assertRaisesRegex(praxo.Error, "AGENT_INTERRUPT_UNHANDLED"):
                praxo.Agent(script([call("pay")]), [wrapped]).run("x")
        self.assertEqual(praxo.tool(decorated).description, "Pays.")
        self.assertEqual(
            praxo.tool(praxo.tool(refund, parameters={"maxProperties": 0})).parameters, {"maxProperties": 0}
        )
        self.assertFalse(praxo.tool(refund, requires_approval=False).spec["requiresApproval"])

    def test_a_rule_compares_a_decimal_attribute(self):
        agent = praxo.Agent(script("ok"), policy=[{"effect": "allow", "model": "*", "when": "attributes.credit > 10"}])
        self.assertEqual(agent.run("x", attributes={"credit": decimal.Decimal("10.01")}).output, "ok")

    def test_text_gives_only_text_after_a_look_at_the_stream(self):
        agent = praxo.Agent(lambda request: (yield from "abc"))
        stream = agent.stream("x", kinds=["messages"])
        self.assertEqual([next(stream).text, *stream.text()], ["a", "b", "c"])
        stream = agent.stream("x")
        self.assertEqual((stream.result.output, [*stream.text()]), ("abc", []))

    def test_the_options_of_a_recovery_may_be_async_or_none(self):
        async def options(run):
            return {"send": "more"} if run.session_id == "a" else None

        with tempfile.TemporaryDirectory() as folder:
            with praxo.Agent(lambda request: request.messages[-1].content, store=f"sqlite:{folder}/db") as agent:
                agent.submit("first", "a")
                agent.submit("second", "b")
                results = asyncio.run(agent.arecover(options=options))
        self.assertCountEqual([result.output for result in results], ["more", "second"])


class SilentDatabaseTest(TestCase):
    def setUp(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.listener.close)
        self.listener.settimeout(60)
        self.url = f"postgres://nobody@127.0.0.1:{self.listener.getsockname()[1]}/none?sslmode=disable"

    def test_ctrl_c_ends_the_wait(self):
        store = {"url": self.url, "timeoutMs": 600_000}
        program = f"import praxo; praxo.Agent(lambda request: '', store={store!r}).run('x')"
        child = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True)
        self.addCleanup(child.kill)
        with self.listener.accept()[0]:
            child.send_signal(signal.SIGINT)
            report = child.communicate(timeout=60)[1]
        self.assertIn("KeyboardInterrupt", report)

    def test_the_event_loop_goes_on_meanwhile(self):
        async def main():
            run = asyncio.create_task(praxo.Agent(script("x"), store=self.url).arun("x"))
            connection, _ = await asyncio.to_thread(self.listener.accept)
            self.assertFalse(run.done())
            self.listener.close()
            connection.close()
            with self.fails("STORE_ERROR"):
                await run

        asyncio.run(main())

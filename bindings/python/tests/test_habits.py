"""What people bring from other agent libraries, and a store that is slow to open."""

import asyncio
import dataclasses
import datetime
import enum
import json
import signal
import socket
import subprocess
import sys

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

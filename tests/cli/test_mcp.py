"""A server made with the official Python SDK: its login, its pin and its questions, from each kind of host."""

import asyncio
import importlib.util
import json
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import CommandTest, script, turn

import praxo
import support

HERE = Path(__file__).parent
PROTOCOLS = ("2026-07-28", "2025-11-25")
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


class OfficialServerTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        if not importlib.util.find_spec("mcp"):
            support.skip("needs the package mcp")
        server = subprocess.Popen([sys.executable, HERE / "sdk_server.py"], stdout=subprocess.PIPE, text=True)
        cls.addClassCleanup(server.communicate)
        cls.addClassCleanup(server.kill)
        cls.origin = server.stdout.readline().strip()

    def server(self, **keys):
        return {"url": self.origin + "/mcp", "oauth": {"tokenDir": str(self.folder / "tokens")}, **keys}

    def use(self, tool, **keys):
        servers = {"tables": self.server(**keys)}
        self.configure_tools(turn((tool, "Friday")), mcpServers=servers, policy=None)

    def log_in(self):
        self.use("echo")
        terminal = self.terminal("login", "agent.json", "tables", "--no-browser")
        terminal.expect("in a browser:\r\n")
        terminal.expect("\r\n")
        with fetch(terminal.screen.splitlines()[1]) as page:
            self.assertIn(b"close this page", page.read())
        self.assertEqual(terminal.finish(), 0, terminal.screen)

    def expire_tokens(self):
        with fetch(self.origin + "/expire", b"") as answer:
            return json.load(answer)

    def tool_result(self, result):
        (record,) = (record for record in self.journal(result["runId"]) if record["kind"] == "result")
        return json.loads(record["message"]["content"])

    def test_a_run_needs_a_login_and_then_works(self):
        self.use("echo", oauth={})
        home = {"HOME": str(self.folder), "XDG_STATE_HOME": ""}
        self.assertEqual(
            self.json("run", "agent.json", "Go.", env=home, status=1)["error"]["code"], "MCP_LOGIN_REQUIRED"
        )
        self.assertIn('["tables"]', self.praxo("login", "agent.json", "table", status=2).stderr)

        browser = self.folder / "browser.py"
        browser.write_text("import sys, urllib.request\nurllib.request.urlopen(sys.argv[1]).close()\n")
        env = {"BROWSER": f"{sys.executable} {browser}", "no_proxy": "*", **home}
        file = Path(self.json("login", "agent.json", "tables", env=env)["tokenFile"])
        self.assertEqual((file.parent, file.stat().st_mode & 0o777), (self.folder / ".local/state/praxo/tokens", 0o600))
        for protocol in PROTOCOLS:
            self.use("echo", oauth={}, protocol=protocol)
            self.assertEqual(self.tool_result(self.json("run", "agent.json", "Go.", env=home)), "Friday")

    def test_a_subagents_server_has_a_login_too(self):
        child = {"model": script(), "mcpServers": {"tables": self.server()}}
        self.configure(model=script(), subagents={"waiter": child})
        for name in ("tables", "waiter/tables"):
            terminal = self.terminal("login", "agent.json", name, "--no-browser")
            terminal.expect("/authorize?")
            terminal.type("\x03")
            self.assertEqual(terminal.finish(), 130)

    def test_processes_that_race_refresh_once(self):
        self.log_in()
        before = self.expire_tokens()
        with ThreadPoolExecutor(6) as pool:
            results = pool.map(lambda _: self.json("run", "agent.json", "Go."), range(6))
            self.assertEqual([*map(self.tool_result, results)], ["Friday"] * 6)
        self.assertEqual(self.expire_tokens(), before + 1)

    def test_the_pin_that_check_prints(self):
        self.log_in()
        pin = self.json("check", "agent.json", "--connect")["pins"]["tables"]
        self.assertIn(f'"pin": "{pin}"', self.praxo("check", "agent.json", "--connect").stdout)
        self.use("echo", pin=pin)
        self.praxo("run", "agent.json", "Go.")
        self.use("echo", pin="sha256:" + "0" * 64)
        self.assertIn(pin, self.praxo("run", "agent.json", "Go.", status=1).stderr)

    def test_a_form_at_the_terminal(self):
        self.log_in()
        for protocol in PROTOCOLS:
            self.use("book", elicitation="ask", protocol=protocol)
            terminal = self.terminal("run", "agent.json", "Go.", "--json")
            for question, answer in (
                ("Book Friday?\\u001b[2J\r\nFill in its form?", "y"),
                ("Name: ", ""),
                ("It needs a value.\r\n  Name: ", 'Zoë "Z"'),
                ("Guests (a whole number): ", "two"),
                ("That does not fit", "2"),
                ("Late (y or n) [false]: ", "y"),
                ("Room (bar | garden) [bar]: ", "roof"),
                ("That does not fit", ""),
                ('"late":true,"room":"bar"}? [y]es, [n]o, [e]dit: ', "y"),
            ):
                terminal.expect(question)
                terminal.type(answer + "\n")
            self.assertEqual(terminal.finish(), 0, terminal.screen)
            result = json.loads(next(line for line in terminal.screen.splitlines() if line.startswith("{")))
            self.assertEqual(self.tool_result(result), 'Zoë "Z" 2 bar True')
            self.praxo("replay", "agent.json", result["runId"])  # the journal has the result, so nobody is asked
        self.assertEqual(self.tool_result(self.json("run", "agent.json", "Go.")), "cancel")

    def agent(self, approver, protocol, **keywords):
        servers = {"tables": self.server(elicitation="ask", protocol=protocol)}
        agent = praxo.Agent(script(turn(("book", "Friday"))), mcp_servers=servers, approver=approver, **keywords)
        self.addCleanup(agent.close)
        return agent

    def test_a_form_in_python(self):
        self.log_in()

        def fill_in(pending):
            self.assertEqual((pending.kind, pending.name, pending.reason[:12]), ("question", "book", "Book Friday?"))
            self.assertEqual(pending.arguments["required"], ["name", "guests"])
            return {"decision": "respond", "result": {"name": "Py", "guests": 3}}

        async def decline(pending):
            return False

        def fail(pending):
            raise LookupError("nobody is there")

        for protocol in PROTOCOLS:
            result = self.agent(fill_in, protocol, store=self.folder / "runs.db").run("Go.")
            self.assertEqual(result.session.messages[2].content, '"Py 3 bar False"')
            self.assertEqual(
                asyncio.run(self.agent(decline, protocol).arun("Go.")).session.messages[2].content, '"decline"'
            )
            with self.assertRaises(praxo.Error) as caught:
                self.agent(fail, protocol).run("Go.")
            self.assertEqual((caught.exception.code, type(caught.exception.__cause__)), ("APPROVER_ERROR", LookupError))

    def test_a_form_in_c(self):
        self.log_in()
        self.use("book", elicitation="ask")
        program, config = support.build(HERE / "answer.c", self.folder), (self.folder / "agent.json").read_text()
        output = support.run(program, config, cwd=self.folder)
        self.assertEqual(self.tool_result(json.loads(output)), "C 2 bar False")

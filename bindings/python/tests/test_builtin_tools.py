"""Tool search, skills and cut results, from Python and from a config file."""

import json
import re
import sys

from fixtures import TestCase, add, call, script

import praxo
import support

SERVER = """
import json, sys
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("get_time", "listInvoices", "void_invoice")]
for request in map(json.loads, sys.stdin):
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s"}},
        "tools/list": {"tools": tools},
        "tools/call": {"content": [{"type": "text", "text": "none"}]},
    }
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}), flush=True)
"""


class BuiltInToolsTest(TestCase):
    def test_a_search_finds_a_servers_tools_and_a_later_agent_still_has_them(self):
        offered = []
        config = {
            "tool_search": {"pinned": ["*_time"]},
            "mcp_servers": {"s": {"command": sys.executable, "args": ["-c", SERVER], "protocol": "2025-06-18"}},
            "store": support.folder(self) / "runs.db",
            "on_step": lambda request, context: offered.append([tool["name"] for tool in request.tools]),
        }
        helper = praxo.Agent(script("hi")).as_tool("helper", pinned=True)
        for model in script([call("search_tools", query="invoice list")], [call("listInvoices")], "done"), script("hi"):
            with praxo.Agent(model, [add, helper], **config) as agent:
                agent.run("x", "session")
        first = ["search_tools", "helper", "get_time"]
        self.assertEqual(offered, [first] + [[*first, "listInvoices", "void_invoice"]] * 3)

    def test_a_marker_from_a_later_part_is_searched_and_restored(self):
        sent = []

        def fetch():
            return "from ann@example.com " + "filler " * 100 + "to bob@example.com, who wrote back"

        def send(to: str):
            sent.append(to)

        def model(request):
            last = request.messages[-1].content
            self.assertNotIn("@example", json.dumps([message.content for message in request.messages]))
            markers, ids = re.findall(r"\[REDACTED[^]]*]", last), re.findall(r"the id ([\w-]+)", last)
            marks.extend(ids)
            turns = [
                lambda: call("fetch"),
                lambda: call("read_result", id=marks[0], query="wrote back"),
                lambda: call("read_result", id=marks[0], query=markers[0]),
                lambda: call("send", to=markers[0]),
            ]
            step = len(request.messages) // 2
            return {"toolCalls": [turns[step]()]} if step < len(turns) else "done"

        marks = []
        options = {"read_results": True, "max_tool_result_bytes": 300, "pii": {"restore": ["*"]}}
        praxo.Agent(model, [fetch, send], **options).run("x")
        self.assertEqual(sent, ["bob@example.com"])

    def test_a_skill_is_labelled_and_grants_no_tool(self):
        folder = support.folder(self)
        (folder / "SKILL.md").write_text("---\nname: sums\ndescription: Adds.\nallowed-tools: add\n---\nCall add.")
        rules = [{"effect": "allow", "tool": "load_skill"}]
        policy = {"rules": rules, "labels": [{"tool": "load_skill", "add": ["skilled"]}]}
        model = script([{"name": "load_skill", "arguments": {"name": "sums"}}], [call("add", a=1, b=2)])
        with self.fails("AGENT_POLICY_DENIED") as caught:
            praxo.Agent(model, [add], skills=[folder], policy=policy).run("x")
        result = caught.exception.result
        self.assertEqual((result.session.messages[2].content, result.labels), ('"Call add."', ["skilled"]))

    def test_mistakes_are_named(self):
        for config, message in (
            ({"skills": ["no such folder"]}, "no such folder"),
            ({"skills": "skills"}, "skills"),
            ({"tool_search": {"pined": []}}, "pinned"),
            ({"read_results": True, "tools": [praxo.tool(add, name="read_result")]}, "already a tool"),
        ):
            with self.fails("AGENT_INVALID_OPTIONS") as caught:
                praxo.Agent(script("hi"), **config).check()
            self.assertIn(message, str(caught.exception))

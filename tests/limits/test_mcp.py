"""An MCP server that sends too much."""

import itertools
import json
import sys

import capped
import servers

import praxo


class Floods:
    def refused(self, flood, code, words):
        server = self.server(flood) | {"protocol": "2025-06-18"}
        with praxo.Agent(capped.calling(("read", {})), mcp_servers={"flood": server}) as agent:
            with self.fails(code, words):
                agent.run("x")

    def test_a_result_of_a_gigabyte(self):
        self.refused("gigabyte", "MCP_ERROR", str(64 << 20))

    def test_an_endless_line(self):
        self.refused("line", "MCP_ERROR", str(64 << 20))

    def test_an_endless_list(self):
        self.refused("pages", "MCP_ERROR", "1000 pages")
        self.refused("tools", "MCP_ERROR", "10000 tools")

    def test_nesting(self):
        self.refused("deep list", "MCP_ERROR", "nest|deep|depth")
        self.refused("deep result", "MCP_ERROR", "nest|deep|depth")


class StdioTest(Floods, capped.Case):
    def server(self, flood):
        return {"command": sys.executable, "args": [servers.__file__, flood]}


class JSONTest(Floods, capped.Case):
    def frame(self, chunks):
        return {"Content-Type": "application/json"}, chunks

    def server(self, flood):
        def answer(body):
            request = json.loads(body)
            return (200, *self.frame(servers.mcp_reply(flood, request))) if "id" in request else (202, {}, [])

        return {"url": servers.serve(self, answer)}


class EventsTest(JSONTest):
    def frame(self, chunks):
        return {"Content-Type": "text/event-stream"}, itertools.chain([b"data: "], chunks, [b"\n\n"])

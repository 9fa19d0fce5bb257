"""Strict mode, a named tool and serial calls, from an agent's keywords to its tool."""

import dataclasses
import json
import threading
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer

import praxo


@dataclasses.dataclass
class Report:
    title: str
    pages: int = 1
    tags: list[str] | None = dataclasses.field(default_factory=list)


def least(schema):
    """Write every required property as a strict server must, with null wherever that is allowed."""
    if {"type": "null"} in schema.get("anyOf", ()):
        return None
    return {name: least(schema["properties"][name]) for name in schema["required"]} if "required" in schema else "x"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if isinstance(request.get("tool_choice"), dict):
            tool = request["tools"][0]["function"]
            function = {"name": tool["name"], "arguments": json.dumps(least(tool["parameters"]))}
            message = {"tool_calls": [{"id": each, "function": function} for each in "ab"]}
        else:
            message = {"content": json.dumps(least(request["response_format"]["json_schema"]["schema"]))}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode())

    def log_message(self, *_):
        pass


class StrictTest(unittest.TestCase):
    def test_defaults_reach_the_named_tool_once_in_each_run(self):
        server, seen = HTTPServer(("127.0.0.1", 0), Handler), []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)

        def search(query: str, like: Report, limit: int = 10, after: str | None = None, cap: int | None = 5) -> str:
            seen.append((query, like, limit, after, cap))
            return "found"

        model = {
            "provider": "openai",
            "base_url": f"http://127.0.0.1:{server.server_port}",
            "quirks": {"like": "openai"},
            "strict": True,
            "parallel_tool_calls": False,
            "tool_choice": {"name": "search"},
        }
        with praxo.Agent(model, [search], output_type=Report) as agent:
            result = agent.run("more", agent.run("go").session)
        self.assertEqual((result.output, result.steps), (Report("x"), 2))
        self.assertEqual(seen, [("x", Report("x"), 10, None, None)] * 2)

    def test_generate_can_name_the_tool_to_call(self):
        def model(request):
            return f"{request.tool_choice} {[tool.name for tool in request.tools]}"

        tools = [praxo.tool(lambda: 0, name=name) for name in ("other", "add")]
        response = praxo.generate(model, "x", tools, tool_choice={"name": "add"})
        self.assertEqual(response.message.content, "required ['add']")
        for choice, why in (({"name": "ad"}, "not among the request's tools"), ("add", '{"name": TOOL}')):
            with self.assertRaisesRegex(praxo.Error, why):
                praxo.generate(model, "x", tools, tool_choice=choice)

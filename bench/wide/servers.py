"""What the benchmark talks to: four providers and an MCP server on loopback. As a program, the MCP server on stdio."""

import contextlib
import json
import re
import sys
import threading
from collections.abc import Iterator
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from typing import Any

from inputs import MARK, tool


def model_reply(provider: str, text: str) -> dict[str, Any]:
    output = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    replies: dict[str, dict[str, Any]] = {
        "openai": {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]},
        "openai-responses": {"status": "completed", "output": [output]},
        "anthropic": {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"},
        "gemini": {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}]},
    }
    return replies[provider]


@cache
def catalogue(count: int) -> list[dict[str, Any]]:
    specs = (tool(Random(number), f"{MARK}_{number}") for number in range(count))
    return [{"name": s["name"], "description": s["description"], "inputSchema": s["parameters"]} for s in specs]


def mcp_reply(request: dict[str, Any], more_tools: int = 0) -> dict[str, Any]:
    """Answer for a server whose tools, echo and pay, give their text back in capitals."""
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    match request["method"]:
        case "initialize":
            about = {"name": "wide", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
            return reply | {"result": result}
        case "tools/list":
            schema = tool(Random(0), "")["parameters"]
            tools = [{"name": name, "inputSchema": schema} for name in ("echo", "pay")]
            return reply | {"result": {"tools": tools + catalogue(more_tools)}}
        case "tools/call":
            text = request["params"]["arguments"]["text"].upper()
            return reply | {"result": {"content": [{"type": "text", "text": text}]}}
    return reply | {"error": {"code": -32601, "message": "no such method"}}


class Handler(BaseHTTPRequestHandler):
    """Serves /mcp, /mcp/N with N more tools, and /PROVIDER/..., whose model says how many marks the request held.

    The model also repeats the markers that can be restored.
    A key that begins with "once" is refused if the request before had it too.
    """

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    last_key = ""

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        _, service, *rest = self.path.split("/")
        key, Handler.last_key = Handler.last_key, self.headers.get("Authorization", "")
        if key == Handler.last_key and key.startswith("Bearer once"):
            self.send(401, '{"error": {"message": "the key has expired"}}')
        elif service != "mcp":
            markers = b" ".join(re.findall(rb"\[REDACTED:email#\w+\]", body)).decode()
            self.send(200, json.dumps(model_reply(service, f"saw {body.count(MARK.encode())} marks {markers}")))
        elif "id" in (request := json.loads(body)):
            self.send(200, json.dumps(mcp_reply(request, *map(int, rest))))
        else:
            self.send(202, "")

    def send(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the table clean."""


@contextlib.contextmanager
def serving() -> Iterator[str]:
    """Run the server, and give its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin.buffer):
        if "id" in message:
            print(json.dumps(mcp_reply(message)), flush=True)

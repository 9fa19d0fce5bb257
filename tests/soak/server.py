"""The world of service.py, on one loopback port, which it prints: a model, an MCP server and a collector of traces.

It is a process of its own, so that the service's measurements are the service's alone. It ends with its input.
"""

import json
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY_LIFE = 200  # requests
state = {"requests": 0, "key": 1}


def turn(messages):
    """Give the calls or the text that follow, by the plan that the prompt names."""
    start = max(i for i, message in enumerate(messages) if message["role"] == "user" and "plan:" in str(message))
    plan, everything = re.search(r"plan:(\w+)", str(messages[start]))[1], json.dumps(messages[start:])
    step = sum(message["role"] == "assistant" for message in messages[start:])

    def found(pattern):
        return (re.findall(pattern, everything) or [""])[-1]

    steps = {
        "works": [
            [("search_tools", {"query": "fetch a page"}), ("load_skill", {"name": "refunds"})],
            [("fetch", {}), ("shoot", {}), ("crm_lookup", {})],
            [("read_result", {"id": found(r"[a-z]{12}-\d+")})],
        ],
        "pays": [[("pay", {"to": found(r"\[REDACTED:email#\w+\]")})]],
        "breaks": [[("flaky", {})]],
        "ends": [[("finish", {})]],
        "hands": [[("expert", {})]],
    }.get(plan, [])
    return plan, steps[step] if step < len(steps) else '{"done": true}'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1  # one write to a reply, or each would wait for an acknowledgement

    def send(self, status, body="", kind="application/json", missing=0):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(body) + missing)
        self.send_header("Mcp-Session-Id", "soak")
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/mcp":
            self.serve_tools(json.loads(body))
        elif self.path.endswith("/chat/completions"):
            self.serve_model(json.loads(body))
        else:
            self.send(200, kind="application/x-protobuf")

    def do_GET(self):
        self.send(405)

    def do_DELETE(self):
        self.send(200)

    def serve_tools(self, request):
        results = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s"}},
            "tools/list": {"tools": [{"name": "lookup", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": "a customer"}]},
        }
        if "id" not in request:
            return self.send(202)
        return self.send(200, json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]}))

    def serve_model(self, request):
        state["requests"] += 1
        state["key"] += state["requests"] % KEY_LIFE == 0
        if self.headers["Authorization"] != f"Bearer key-{state['key']}":
            return self.send(401, json.dumps({"error": "expired"}))
        plan, next_turn = turn(request["messages"])
        if plan == "refused":
            return self.send(400, json.dumps({"error": "no"}))
        message = {"content": next_turn}
        if isinstance(next_turn, list):
            calls = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in next_turn]
            message = {"tool_calls": [{"index": i, "id": f"c{i}", "function": call} for i, call in enumerate(calls)]}
        usage = {"prompt_tokens": 10, "completion_tokens": 1}
        if not request.get("stream"):
            return self.send(
                200, json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})
            )
        events = [
            {"choices": [{"delta": message}]},
            {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": usage},
        ]
        lines = [f"data: {json.dumps(event)}\n\n" for event in events] + ["data: [DONE]\n\n"]
        if plan not in ("stalls", "drops"):
            return self.send(200, "".join(lines), "text/event-stream")
        self.close_connection = plan == "drops"  # or it waits for the client to hang up
        return self.send(200, lines[0], "text/event-stream", missing=100)

    def do_PUT(self):
        """Give the key of the day."""
        self.send(200, f"key-{state['key']}")

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *request):
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(*request)


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()

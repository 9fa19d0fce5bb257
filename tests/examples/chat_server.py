"""A chat-completions server on loopback, whose turns a test supplies."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(name, **arguments):
    """Give the deltas of a turn that calls a tool."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return [{"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": function}]}]


def say(text):
    """Give the deltas of a turn that answers."""
    return [{"content": text[start : start + 8]} for start in range(0, len(text), 8)]


def serve(test, turn):
    """Serve until the test ends, and give the base URL. `turn` maps the tool results so far to deltas."""
    return serve_requests(test, lambda messages: turn([m["content"] for m in messages if m["role"] == "tool"]))


def serve_requests(test, turn, usage=None):
    """As `serve`, but `turn` gets all of a request's messages. Each reply reports `usage`."""
    reported = {"usage": usage} if usage else {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            deltas = turn(request["messages"])
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
            self.end_headers()
            if request.get("stream"):
                self.stream(deltas)
            else:
                deltas = list(deltas)
                message = {"role": "assistant", **deltas[0], "content": "".join(d.get("content", "") for d in deltas)}
                reply = {"choices": [{"message": message, "finish_reason": "stop"}], **reported}
                self.wfile.write(json.dumps(reply).encode())

        def stream(self, deltas):
            try:
                for delta in deltas:
                    self.wfile.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode())
                last = {"choices": [{"delta": {}, "finish_reason": "stop"}], **reported}
                self.wfile.write(f"data: {json.dumps(last)}\n\ndata: [DONE]\n\n".encode())
            except ConnectionError:
                pass  # the run was cancelled

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 2048

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.05]).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}/v1"

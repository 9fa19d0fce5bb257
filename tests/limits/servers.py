"""Servers that say too much. As a program, this is an MCP server on stdio: servers.py FLOOD."""

import contextlib
import itertools
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MEGABYTE = b"x" * (1 << 20)
DEEP = b"[" * 1_000_000 + b"]" * 1_000_000


def endless(piece, start=b""):
    return itertools.chain([start], itertools.repeat(piece * max(1, 65536 // len(piece))))


def gigabyte(start, end):
    return itertools.chain([start], itertools.repeat(MEGABYTE, 1024), [end])


def event(data):
    return b"data: " + json.dumps(data).encode() + b"\n\n"


def serve(test, answer):
    """Give the URL of a loopback server. `answer` takes a request's JSON, and gives (status, headers, chunks)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, headers, chunks = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            with contextlib.suppress(ConnectionError):
                self.end_headers()
                for chunk in chunks:
                    self.wfile.write(chunk)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    test.addCleanup(server.server_close)
    test.addCleanup(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"


def mcp_reply(flood, request):
    """Give the chunks that answer an MCP request, from a server whose one tool, or whose list, overflows."""
    start = b'{"jsonrpc":"2.0","id":%s,"result":' % json.dumps(request["id"]).encode()
    text = start + b'{"content":[{"type":"text","text":"'
    tool = {"name": "read", "inputSchema": {"type": "object"}}
    match request["method"], flood:
        case "initialize", _:
            about = {"name": "flood", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        case "tools/list", "pages":
            result = {"tools": [], "nextCursor": str(request["id"])}
        case "tools/list", "tools":
            result = {"tools": [tool | {"name": f"read{number}"} for number in range(100_000)]}
        case "tools/list", "deep list":
            return [start, b'{"tools":[{"name":"read","inputSchema":{"type":"object","default":', DEEP, b"}}]}}"]
        case "tools/list", _:
            result = {"tools": [tool]}
        case _, "gigabyte":
            return gigabyte(text, b'"}]}}')
        case _, "line":
            return endless(MEGABYTE, text)
        case _, "deep result":
            return [start, b'{"content":[],"structuredContent":{"a":', DEEP, b"}}}"]
    return [start, json.dumps(result).encode(), b"}"]


if __name__ == "__main__":
    for line in sys.stdin:
        if "id" in (message := json.loads(line)):
            sys.stdout.buffer.writelines(itertools.chain(mcp_reply(sys.argv[1], message), [b"\n"]))
            sys.stdout.buffer.flush()

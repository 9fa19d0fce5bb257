"""What the tests of agents share."""

import asyncio
import json
import sys
import textwrap
import threading
import time
import unittest
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import praxo
import support


def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def calls(*wanted):
    """A model that makes these calls in one turn, and then answers with their results."""

    async def model(request):
        if request.new_messages[-1].role != "tool":
            return {"toolCalls": list(wanted)}
        return " ".join(message.content for message in request.new_messages)

    return model


def script(*responses):
    """The config of a model that gives these answers: texts, or lists of calls."""
    turns = [{"content": each} if isinstance(each, str) else {"toolCalls": each} for each in responses]
    return {"provider": "script", "responses": turns}


def python(source, *arguments, **options):
    """Run a program in a new interpreter, with warnings as errors, and give all that it prints."""
    merged = "import os; os.dup2(1, 2)\n" + textwrap.dedent(source)
    return support.run(sys.executable, "-W", "error", "-c", merged, *arguments, timeout=120, **options)


class Checks:
    @contextmanager
    def fails(self, code):
        with self.assertRaises(praxo.Error) as caught:
            yield caught
        self.assertEqual(caught.exception.code, code, caught.exception)

    def assertEvents(self, events, *types):
        self.assertEqual([event.type for event in events], list(types))


class TestCase(Checks, unittest.TestCase):
    pass


class AsyncTestCase(Checks, unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self):
        self.troubles = []
        loop = asyncio.get_running_loop()
        loop.set_debug(False)
        loop.set_exception_handler(lambda loop, context: self.troubles.append(context))

    async def asyncTearDown(self):
        self.assertEqual(self.troubles, [])


class ChatServer:
    """A chat-completions server on loopback that says `words`, and with `hang` then waits for the client to go."""

    def __init__(self, test, words=("Hello",), hang=False):
        self.requests = []
        self.asked = threading.Event()
        self.dropped = threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                server.requests.append((self.headers, body))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for word in words:
                    self.send_chunk({"content": word}, None)
                server.asked.set()
                if hang:
                    with suppress(ConnectionError):  # a client that leaves bytes unread resets the connection
                        self.rfile.read(1)
                    server.dropped.set()
                else:
                    self.send_chunk({}, "stop")
                    self.wfile.write(b"data: [DONE]\n\n")

            def handle(self):
                with suppress(ConnectionError):  # a cancelled client may go at any time
                    super().handle()

            def send_chunk(self, delta, reason):
                chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

            def log_message(self, *arguments):
                pass

        listener = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        test.addCleanup(listener.server_close)
        test.addCleanup(listener.shutdown)
        self.url = f"http://127.0.0.1:{listener.server_port}/v1"
        self.model = {"provider": "openai", "name": "m", "base_url": self.url, "stream": True}


def eventually(condition):
    """Wait for what another thread does."""
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)

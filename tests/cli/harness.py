"""Runs the installed `praxo` as a user would: by pipes, or on a terminal."""

import json
import os
import select
import subprocess
import sys
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import support

PATIENCE = 60
SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("tool_server.py"))]}
ASK_TO_PAY = {"rules": [{"effect": "allow"}, {"name": "money", "effect": "ask", "tool": "pay", "reason": "it costs"}]}


def turn(*calls):
    """A scripted turn with calls, each a tool's name and its text."""
    return {"toolCalls": [{"id": f"c{i}", "name": n, "arguments": {"text": t}} for i, (n, t) in enumerate(calls)]}


def script(*turns, answer="Done."):
    return {"provider": "script", "responses": [*turns, {"content": answer, "inputTokens": 7, "outputTokens": 2}]}


def await_true(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)


class Terminal:
    """A command whose three streams and controlling terminal are one pty."""

    def __init__(self, test, words, cwd, term):
        import fcntl
        import pty
        import termios

        self.master, slave = pty.openpty()
        self.process = subprocess.Popen(
            words,
            cwd=cwd,
            env=os.environ | {"TERM": term},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)
        self.received, self.read_to = b"", 0
        test.addCleanup(os.close, self.master)
        test.addCleanup(self.process.wait)
        test.addCleanup(self.process.kill)

    @property
    def screen(self):
        return self.received.decode().replace("\r\n", "\n")

    def read(self):
        if not select.select([self.master], [], [], PATIENCE)[0]:
            raise AssertionError(f"nothing more came after {self.received!r}")
        try:
            data = os.read(self.master, 1 << 16)
        except OSError:  # how Linux says that the other side has closed
            data = b""
        self.received += data
        return data

    def expect(self, text):
        while (found := self.received.find(text.encode(), self.read_to)) < 0:
            if not self.read():
                raise AssertionError(f"it ended without {text!r}: {self.screen}")
        self.read_to = found + len(text.encode())

    def type(self, text):
        os.write(self.master, text.encode())

    def finish(self):
        while self.read():
            pass
        return self.process.wait(PATIENCE)


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.program = support.prefix() / "bin/praxo"
        self.folder = support.folder(self)

    def configure(self, name="agent.json", /, **config):
        (self.folder / name).write_text(json.dumps(config, indent=2))

    def configure_tools(self, *turns, **config):
        defaults = {"mcpServers": {"tools": SERVER}, "policy": ASK_TO_PAY, "store": "sqlite:runs.db"}
        wanted = {"model": script(*turns), **defaults, **config}
        self.configure(**{key: value for key, value in wanted.items() if value is not None})

    def praxo(self, *words, status=0, stdin=b"", cwd=None, env=None):
        done = subprocess.run(
            [self.program, *words],
            input=stdin,
            capture_output=True,
            cwd=cwd or self.folder,
            env=os.environ | (env or {}),
            timeout=PATIENCE,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def json(self, *words, **options):
        return json.loads(self.praxo(*words, "--json", **options).stdout)

    def spawn(self, *words):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen([self.program, *words], cwd=self.folder, **streams)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def terminal(self, *words, term="dumb"):
        """A dumb terminal gets no status line, which would come and go with the load of the machine."""
        if os.name != "posix":
            support.skip("needs a pty")
        return Terminal(self, [self.program, *words], self.folder, term)

    def journal(self, run):
        lines = self.praxo("show", "agent.json", run, "--json").stdout.splitlines()
        return [json.loads(line)["record"] for line in lines]

    def calls(self):
        path = self.folder / "calls"
        return [tuple(json.loads(line)) for line in path.read_text().splitlines()] if path.exists() else []

    def assert_server_gone(self):
        self.assertRaises(ProcessLookupError, os.kill, int((self.folder / "pid").read_text()), 0)

    def chat_server(self, *replies):
        """Give a model whose Nth reply streams these texts. In a reply, None holds on, False breaks off, and an
        Event is waited for.
        """
        left, over = list(replies), threading.Event()
        self.replies_left = left.__len__
        requests = self.requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for text in left.pop(0):
                    if isinstance(text, threading.Event):
                        text.wait(PATIENCE)
                        continue
                    if text is None:
                        over.wait()
                    if not text:
                        return
                    self.event({"delta": {"content": text}})
                self.event({"delta": {}, "finish_reason": "stop"})
                self.wfile.write(b"data: [DONE]\n\n")

            def event(self, choice):
                self.wfile.write(b"data: " + json.dumps({"choices": [{"index": 0, **choice}]}).encode() + b"\n\n")

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.addCleanup(over.set)
        url = f"http://127.0.0.1:{server.server_port}/v1"
        return {"provider": "openai", "baseUrl": url, "stream": True, "maxRetries": 0}

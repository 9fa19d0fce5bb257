"""The library as a guest: each host must behave as it would alone, and nothing may be printed."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import support

HERE = Path(__file__).resolve().parent
CHECKS = f"-I{support.ROOT}/bindings/c/tests"

# It closes its input before it answers, so that the next write to it meets a broken pipe.
DEAF_SERVER = """
import json, os, time
request = json.loads(input())
os.close(0)
info = {"name": "deaf", "version": "1"}
result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
time.sleep(1)
"""


class RudeModel(BaseHTTPRequestHandler):
    """Answers with the key that it was sent, and then sends bytes that nobody asked for, which net/http would log."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        message = {"role": "assistant", "content": self.headers["Authorization"]}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})
        head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        self.wfile.write((head + body).encode())
        time.sleep(0.02)
        self.wfile.write(b"and another thing")
        self.close_connection = True


class HostTest(unittest.TestCase):
    def check(self, *command, status=0, output="", config=None, **variables):
        environment = os.environ | variables | {"CONFIG": json.dumps(config)}
        done = subprocess.run(command, env=environment, cwd=support.folder(self), capture_output=True, timeout=300)
        self.assertEqual((done.stderr.decode(), done.stdout.decode(), done.returncode), ("", output, status))


class SharedTest(HostTest):
    static = False

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.host = support.build(HERE / "host.c", folder.name, CHECKS, static=cls.static)

    def test_fork(self):
        self.check(self.host, "forks_in_a_callback")

    def test_a_key_set_after_loading(self):
        with HTTPServer(("127.0.0.1", 0), RudeModel) as server:
            threading.Thread(target=server.handle_request, daemon=True).start()
            url = f"http://127.0.0.1:{server.server_port}/v1"
            model = {"provider": "openai", "name": "m", "baseUrl": url, "apiKeyEnv": "LATE_KEY", "stream": False}
            self.check(self.host, "sets_a_key_after_loading", config={"model": model})

    def test_decimal_commas(self):
        if not Path("/usr/share/i18n/locales/de_DE").exists():
            support.skip("needs the source of the locale de_DE")
        locales = support.folder(self)
        support.run(support.program("localedef"), "-i", "de_DE", "-f", "ISO-8859-15", locales / "de_DE")
        self.check(self.host, "writes_decimal_commas", LOCPATH=str(locales), LC_ALL="de_DE")

    def test_a_small_stack(self):
        self.check(self.host, "has_small_stacks")

    def test_a_storm_of_signals(self):
        self.check(self.host, "has_a_timer_signal")

    def test_blocked_signals_wait_for_the_host_and_reach_a_child(self):
        report = "import signal; exit(f'blocked: {signal.pthread_sigmask(signal.SIG_BLOCK, [])}')"
        server = {"command": sys.executable, "args": ["-c", report]}
        config = {"model": {"provider": "script", "responses": []}, "mcpServers": {"child": server}}
        self.check(self.host, "blocks_its_signals", config=config)

    def test_sigpipe(self):
        server = {"command": sys.executable, "args": ["-c", DEAF_SERVER], "protocol": "2025-06-18"}
        config = {"model": {"provider": "script", "responses": []}, "mcpServers": {"deaf": server}}
        self.check(self.host, "leaves_sigpipe_alone", config=config, output="survived\n", status=-signal.SIGPIPE)

    def test_its_own_sqlite(self):
        for library in ("libsqlite3.so", "libsqlite3.a"):
            with self.subTest(library):
                path = Path(support.run(*support.compiler("any.c"), f"-print-file-name={library}").strip())
                if not path.is_absolute():
                    support.skip(f"needs {library}")
                flags = [CHECKS, path, "-lm", "-rdynamic"]
                self.check(support.build(HERE / "own_sqlite.c", support.folder(self), *flags, static=self.static))


class StaticTest(SharedTest):
    static = True


class LoaderTest(HostTest):
    def test_dlclose_fork_and_earlier_handlers(self):
        source, program = HERE / "loader.c", support.folder(self) / "loader"
        support.run(*support.compiler(source), f"-I{support.prefix()}/include", source, "-o", program, "-ldl")
        self.check(program, os.environ["PRAXO_LIBRARY"])

    def test_a_cpp_plugin_reloads_in_mid_stream(self):
        folder, plugins = support.folder(self), []
        for version, level in enumerate(["-O0", "-O2", "-O0"]):
            built = support.build(HERE / "plugin.cpp", folder, "-shared", "-fPIC", level, f'-DVERSION="{version}"')
            self.assertNotIn(" u ", support.run(support.program("nm"), "-DC", built))
            plugins.append(built.rename(folder / f"{version}.so"))
        support.run(*support.compiler("any.cpp"), HERE / "reloader.cpp", "-o", folder / "reloader", "-ldl")
        self.check(folder / "reloader", *plugins, output="version 0\nversion 1\nversion 2\n")

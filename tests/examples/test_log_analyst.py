"""examples/log_analyst, built in each way and run against a server that plays the model."""

import json
import os
import subprocess
import threading
import unittest

from chat_server import call, say, serve

import support

PROJECT = support.ROOT / "examples/log_analyst"


class LogAnalystTest(unittest.TestCase):
    def setUp(self):
        self.folder = support.folder(self)
        self.logs = self.folder / "logs"
        self.logs.mkdir()
        (self.logs / "shop.log").write_bytes(b"INFO started\nERROR disk full, told ann@example.com \x1b[2J\xff\n")
        (self.folder / "private.log").write_text("ERROR the combination is 1234\n")
        (self.logs / "link.log").symlink_to("../private.log")

    def check_analysis(self, program):
        seen = []

        def model(results):
            seen[:] = results
            paths = [
                self.logs / "link.log",
                self.logs / "../private.log",
                self.logs / "gone.log",
                self.logs / "shop.log",
            ]
            turns = [call("list_logs"), *(call("search_log", path=str(path), text="ERROR") for path in paths)]
            if len(results) < len(turns):
                return turns[len(results)]
            evidence = results[-1].splitlines()
            return say(json.dumps({"severity": "major", "cause": "The disk is full.\x1b", "evidence": evidence}))

        environment = {"PRAXO_BASE_URL": serve(self, model)}
        output = support.run(program, self.logs, "What broke?", env=environment, stdin=subprocess.DEVNULL)
        self.assertEqual(output, "major: The disk is full.?\n  2: ERROR disk full, told [REDACTED:email] ?[2J?\n")
        listing, by_link, by_dots, missing, _ = seen
        self.assertIn(str(self.logs / "shop.log"), listing)
        self.assertIn("denied", by_link)
        self.assertIn("denied", by_dots)
        self.assertIn("no readable file", missing)

    def cmake(self, *options):
        cmake, build = support.program("cmake"), self.folder / "build"
        support.compiler("any.cpp")
        support.run(cmake, "-S", PROJECT, "-B", build, *options)
        support.run(cmake, "--build", build)
        return build / "log_analyst"

    def test_by_find_package(self):
        self.check_analysis(self.cmake(f"-DCMAKE_PREFIX_PATH={support.prefix()}"))

    def test_by_add_subdirectory(self):
        built = support.var("PRAXO_BUILD")
        self.check_analysis(self.cmake(f"-DPRAXO_SOURCE={support.ROOT}", f"-DPRAXO_BUILD_DIR={built}"))

    def test_the_stop_key_ends_a_turn_that_is_still_streaming(self):
        over = threading.Event()

        def model(_):
            yield {"content": "Let me think\n"}
            over.wait()

        environment = os.environ | {"PRAXO_BASE_URL": serve(self, model)}
        self.addCleanup(over.set)
        command = [support.build(PROJECT / "log_analyst.cpp", self.folder), self.logs, "What broke?"]
        with subprocess.Popen(command, env=environment, text=True, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ui:
            watchdog = threading.Timer(60, ui.kill)
            watchdog.start()
            self.addCleanup(watchdog.cancel)
            self.assertEqual([ui.stderr.readline() for _ in "12"], ["Press Enter to stop.\n", "Let me think\n"])
            self.assertIn("AGENT_CANCELLED", ui.communicate("\n")[1])
        self.assertEqual(ui.returncode, 1)

"""The C programs in examples/: offline, and on a real model server."""

import json
import os
import subprocess
import unittest

from chat_server import call, say, serve

import support

EXAMPLES = support.ROOT / "examples"


def adder(results):
    return say(f"The sum is {results[0]}.") if results else call("add", a=2, b=3)


class OfflineTest(unittest.TestCase):
    def server(self):
        return serve(self, adder)

    def example(self, name, *arguments, url=""):
        """Give what a program writes to its two streams."""
        program = support.build(EXAMPLES / name, support.folder(self))
        command = ["sh", "-c", 'ulimit -S -n "$(ulimit -H -n)"; exec "$@"', "sh", program, *arguments]
        done = subprocess.run(
            command, env=os.environ | {"PRAXO_BASE_URL": url}, capture_output=True, text=True, timeout=600
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout, done.stderr

    def test_add(self):
        output, log = self.example("add.c", url=self.server())
        self.assertEqual(output, "The sum is 5.\n")
        self.assertEqual(log.splitlines(), ["run.started", "tool.call", "add(2, 3)", "run.completed"])

    def test_demo(self):
        output, _ = self.example("demo.c", url=self.server())
        (called,) = (json.loads(line.split(None, 1)[1]) for line in output.splitlines() if line.startswith("tool.call"))
        self.assertEqual((called["name"], called["arguments"]), ("add", {"a": 2, "b": 3}))
        self.assertTrue(output.endswith("\nThe sum is 5.\n"), output)

    def test_many_runs(self):
        config = {"model": {"provider": "openai", "name": "adder", "baseUrl": self.server()}}
        self.check_many_runs(json.dumps(config))

    def check_many_runs(self, *config):
        output, _ = self.example("many_runs.c", *config)
        self.assertEqual(
            output, "The first answer: The sum is 5.\n1000 runs completed and 0 failed, with 1000 tool calls\n"
        )

    def test_with_their_scripts(self):
        self.check_many_runs()
        output, _ = self.example("demo.c")
        self.assertRegex(output, r"(?s)tool\.call .*add.*policy\.decision .*keep-files.*run\.completed.*The sum is 5\.")
        self.assertNotRegex(output, r"tool\.call .*delete_file")

    def test_none_is_left_out(self):
        for source in EXAMPLES.glob("*.c"):
            self.assertTrue(hasattr(self, f"test_{source.stem}"), source)


class LlamaTest(OfflineTest):
    test_with_their_scripts = test_none_is_left_out = None

    def server(self):
        return support.var("PRAXO_TEST_LLAMA") + "/v1"

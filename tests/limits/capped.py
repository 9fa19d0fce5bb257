"""Tests that each run in a child process with 4 GB of memory."""

import contextlib
import resource
import sys
import unittest
from pathlib import Path

import praxo
import support

# Go reserves far more address space than it uses, so the cap is on what can be written to.
CAP = (4 << 30, 4 << 30)
TIMEOUT = 180
MILLION = 1_000_000
DEEP_ARRAY = "[" * MILLION + "]" * MILLION
DEEP_OBJECT = '{"a":' * MILLION + "1" + "}" * MILLION


class Case(unittest.TestCase):
    def __init__(self, name="runTest"):
        super().__init__(name)
        if resource.getrlimit(resource.RLIMIT_DATA) != CAP:
            setattr(self, name, self.run_in_a_child)

    def run_in_a_child(self):
        support.run(
            *(sys.executable, "-m", "unittest", self.id()),
            cwd=Path(__file__).parent,
            timeout=TIMEOUT,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, CAP),
        )

    @contextlib.contextmanager
    def fails(self, code, words="."):
        with self.assertRaises(praxo.Error) as caught:
            yield caught
        self.assertEqual(caught.exception.code, code, caught.exception)
        self.assertRegex(caught.exception.message, words)
        self.assertLess(len(caught.exception.message), 10_000, "the message repeats the input")


def calling(*calls):
    """Give a model that makes the calls, as (name, arguments), and then says "done"."""
    turn = {"toolCalls": [{"name": name, "arguments": arguments} for name, arguments in calls]}
    return {"provider": "script", "responses": [turn, {"content": "done"}]}

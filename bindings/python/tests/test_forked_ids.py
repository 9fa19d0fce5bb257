"""Workers that a server forks before they load the library, as under `gunicorn --preload`."""

import sys
import unittest

import support

SERVER = """
import os, praxo
agent = praxo.Agent(lambda request: "hello")
for _ in range(16):
    if not os.fork():
        result = agent.run("x")
        print(result.run_id, result.session.id, flush=True)
        os._exit(0)
    os.wait()
"""


class ForkedWorkersTest(unittest.TestCase):
    def test_no_two_draw_the_same_id(self):
        ids = support.run(sys.executable, "-c", SERVER).split()
        self.assertEqual((len(ids), len(set(ids))), (32, 32))

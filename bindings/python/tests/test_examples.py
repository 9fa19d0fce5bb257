"""The Python programs in examples/."""

import re
import sys
import unittest

import support

EXAMPLES = support.ROOT / "examples"


class ExamplesTest(unittest.TestCase):
    def test_add_on_a_real_server(self):
        url = support.var("PRAXO_TEST_LLAMA") + "/v1"
        output = support.run(sys.executable, EXAMPLES / "add.py", env={"PRAXO_BASE_URL": url})
        self.assertEqual(output, "add(2, 3)\nThe sum is 5.\n")

    def test_the_refund_desk_resumes_in_another_process(self):
        folder = support.folder(self)

        def desk(*words):
            return support.run(sys.executable, EXAMPLES / "refund_desk.py", *words, cwd=folder, env={"PRAXO_MODEL": ""})

        def ledger():
            return (folder / "ledger.txt").read_text().splitlines()

        self.assertIn("Refunded 40", desk("request", "A-17", "40"))
        approved, rejected = (re.search(r"approve (\S+) (\S+)", desk("request", "B-2", "250")).groups() for _ in "12")
        self.assertEqual(len(ledger()), 1)
        self.assertIn("Refunded 250", desk("approve", *approved))
        self.assertNotIn("Refunded", desk("reject", *rejected))
        self.assertEqual([line.split()[:2] for line in ledger()], [["A-17", "40"], ["B-2", "250"]])

"""Every recorded reply of a real server is read as its model-labelled expectation says."""

import sys
import unittest

import support


class RecordingsTest(unittest.TestCase):
    def test_every_record_holds(self):
        support.prefix()
        replay, corpus = support.shared("recordings/replay.py"), support.shared("recordings/corpus.jsonl.gz")
        self.assertRegex(support.run(sys.executable, replay, corpus), r"\A([1-9]\d*) of \1 hold\n\Z")

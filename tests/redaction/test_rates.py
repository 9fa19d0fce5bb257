"""Holds the rates that docs/redaction.md gives, on the same set."""

import sys
import unittest
from collections import Counter

import praxo
from support import ROOT

sys.path.insert(0, str(ROOT / "bench" / "redaction"))
from samples import is_wrong, samples


class RatesTest(unittest.TestCase):
    def test_misses_and_false_alarms(self):
        wrong = Counter(
            (sample.held_out, "miss" if sample.rule else "false alarm")
            for sample in samples(1, 200)
            if is_wrong(sample, praxo.redact(sample.text))
        )
        most = Counter({(False, "miss"): 0, (False, "false alarm"): 8, (True, "miss"): 718, (True, "false alarm"): 135})
        self.assertEqual(wrong - most, Counter())

    def test_an_agent_shows_its_model_what_the_operation_gives(self):
        agent = praxo.Agent(lambda request: request.new_messages[-1].content, pii=True)
        for sample in samples(2, 3):
            self.assertEqual(agent.run(sample.text).output, praxo.redact(sample.text))

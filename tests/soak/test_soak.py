"""The quick form of run.py."""

import sys
import unittest
from pathlib import Path

import support


class SoakTest(unittest.TestCase):
    def test_nothing_grows(self):
        report = support.run(sys.executable, Path(__file__).with_name("run.py"))
        self.assertRegex(report, r"C: 100,000 runs.*\nPython: 10,000 runs.*\nService: 400 runs")

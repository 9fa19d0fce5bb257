"""Follows the tutorial: saves its files, types its commands, and expects what it shows."""

import os
import re
import sys
import unittest

from test_docs import BLOCK

import support


class TutorialTest(unittest.TestCase):
    def test_from_an_empty_folder(self):
        folder, prefix, typed = support.folder(self), support.prefix(), 0
        env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "CPATH": prefix / "include"}
        env |= {"LIBRARY_PATH": prefix / "lib", "LD_LIBRARY_PATH": prefix / "lib", "PYTHON": sys.executable}
        for language, text in BLOCK.findall((support.ROOT / "docs/tutorial.md").read_text()):
            if language in ("python", "c"):
                (folder / text.split()[1]).write_text(text)
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
                output = support.run("sh", "-c", command.replace("python ", '"$PYTHON" '), cwd=folder, env=env)
                typed += 1
                if shown:
                    self.assertEqual(output, shown, command)
        self.assertGreater(typed, 15)

"""mypy and pyright on programs that use the Python package: ours with mistakes, the examples and the docs' blocks."""

import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import support

HERE = Path(__file__).parent
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.M | re.S)


class CheckersTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = support.folder(self)
        for source in (HERE / "mistakes.py", HERE / "inferred.py", *support.ROOT.glob("examples/*.py")):
            shutil.copy(source, self.folder)
        for example in {path.parent for path in support.ROOT.glob("examples/*/*.py")}:
            for source in example.glob("*.py"):
                shutil.copy(source, self.folder)
        for page in (*support.ROOT.glob("*.md"), *support.ROOT.glob("docs/*.md")):
            for number, code in enumerate(BLOCK.findall(page.read_text()), 1):
                (self.folder / f"{page.stem.replace('-', '_')}_block_{number}.py").write_text(code)

    def output(self, *command):
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=600)
        self.assertEqual(done.returncode, 1, done.stdout + done.stderr)  # it ran, and found something
        return done.stdout

    def check(self, found):
        """`found` has a message for each file's name and line."""
        lines = (HERE / "mistakes.py").read_text().splitlines()
        marked = {("mistakes.py", at): line for at, line in enumerate(lines, 1) if line.endswith("# mistake")}
        self.assertGreaterEqual(len(marked), 15)
        self.assertEqual({place: found[place] for place in found.keys() - marked.keys()}, {}, "these are correct")
        self.assertEqual([marked[place] for place in marked.keys() - found.keys()], [], "these were missed")

    def test_mypy(self):
        options = ["--check-untyped-defs", "--strict-equality", "--python-executable", sys.executable]
        output = self.output(support.program("mypy"), *options, "--cache-dir=/dev/null", "--output=json", ".")
        errors = [each for each in map(json.loads, output.splitlines()) if each["severity"] == "error"]
        self.check({(each["file"], each["line"]): each["message"] for each in errors})

    def test_pyright(self):
        (self.folder / "pyrightconfig.json").write_text('{"reportUnnecessaryComparison": "error"}')
        output = self.output(support.program("pyright"), "--outputjson", "--pythonpath", sys.executable)
        errors = [each for each in json.loads(output)["generalDiagnostics"] if each["severity"] == "error"]
        self.check({(Path(each["file"]).name, each["range"]["start"]["line"] + 1): each["message"] for each in errors})

"""Run the binding's portable tests on the package that this Python has installed, on any platform."""

import os
import re
import sys
import sysconfig
import tempfile
import unittest
from pathlib import Path

import praxo

ROOT = Path(__file__).resolve().parents[3]
TESTS = [
    "installed",
    "test_agent.RunTest",
    "test_asyncio.ConcurrencyTest",
    "test_asyncio.CancellationTest",
    "test_store.SQLiteTest",
    "test_streams",
]


class InstalledTest(unittest.TestCase):
    def test_the_package_and_its_library_are_the_wheels(self):
        self.assertNotIn(ROOT / "bindings", Path(praxo.__file__).resolve().parents)
        self.assertFalse(os.environ.get("PRAXO_LIBRARY"))

    def test_the_readme_example(self):
        example = re.search("```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1]
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        printed = []
        names = {"print": printed.append}
        exec(example, names)
        names["agent"].close()
        self.assertIn("send waits for approval", printed)
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            self.assertFalse(sys._is_gil_enabled())


if __name__ == "__main__":
    sys.path += [str(ROOT / "bindings/python/tests"), str(ROOT / "tests")]
    unittest.main(module=None, argv=[sys.argv[0], *(sys.argv[1:] or TESTS)], verbosity=2)

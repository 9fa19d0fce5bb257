"""pip installs from a wheel, an sdist and a git URL, each into a new environment. Each links the library once."""

import importlib.util
import os
import re
import shutil
import sys
import sysconfig
import tempfile
import unittest
import zipfile
from pathlib import Path

import support

OFFLINE = ["--no-build-isolation", "--no-index", "--no-deps", "--no-cache-dir", "--disable-pip-version-check"]
OUTSIDE = {"PYTHONPATH": "", "PRAXO_LIBRARY": ""}


class PackagingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        specs = {name: importlib.util.find_spec(name) for name in ("setuptools", "wheel", "pip")}
        if None in specs.values():
            support.skip("needs pip, setuptools and wheel")
        # The new environments borrow the build tools for the install alone.
        cls.tools = {"PYTHONPATH": os.pathsep.join({str(Path(spec.origin).parents[1]) for spec in specs.values()})}
        made = tempfile.TemporaryDirectory(prefix="praxo-")
        cls.addClassCleanup(made.cleanup)
        cls.checkout = Path(made.name, "checkout")
        shutil.copytree(support.ROOT, cls.checkout, ignore=shutil.ignore_patterns(".*", "build", "lib", "__pycache__"))
        cls.project = cls.checkout / "bindings/python"

    def install_and_run(self, what):
        folder = support.folder(self)
        support.run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        python = folder / "venv/bin/python"
        support.run(python, "-m", "pip", "install", *OFFLINE, what, env=self.tools, cwd=folder, timeout=1800)
        example = re.search("```python\n(.*?)```", (support.ROOT / "README.md").read_text(), re.DOTALL)[1]
        self.assertIn("send waits for approval", support.run(python, "-c", example, env=OUTSIDE, cwd=folder))

    def test_wheel(self):
        folder = support.folder(self)
        support.run(sys.executable, "-m", "pip", "wheel", *OFFLINE, "-w", folder, self.project, timeout=1800)
        (wheel,) = folder.iterdir()
        self.assertTrue(wheel.name.endswith(f"-py3-none-{re.sub('[-.]', '_', sysconfig.get_platform())}.whl"), wheel)
        with zipfile.ZipFile(wheel) as archive:
            modules = {str(path.relative_to(self.project)) for path in self.project.glob("praxo/**/*.py*")}
            self.assertLessEqual({"praxo/lib/libpraxo.so.1", "praxo/py.typed", *modules}, set(archive.namelist()))
        self.install_and_run(wheel)

    def test_sdist(self):
        folder = support.folder(self)
        build = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
        support.run(sys.executable, "-c", build, folder, cwd=self.project)
        (sdist,) = folder.iterdir()
        self.install_and_run(sdist)

    def test_git_subdirectory(self):
        git = [support.program("git"), "-C", self.checkout, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
            support.run(*git, *words)
        self.install_and_run(f"git+{self.checkout.as_uri()}#subdirectory=bindings/python")

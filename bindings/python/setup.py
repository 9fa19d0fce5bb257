"""Builds libpraxo by its Makefile and puts it into the wheel. An sdist carries the library's sources in native/.

`make wheels` builds for other machines: it names their library in PRAXO_WHEEL_LIBRARY and their tag in PRAXO_WHEEL_TAG.
"""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # before setuptools 70.1
    from wheel.bdist_wheel import bdist_wheel

HERE = Path(__file__).resolve().parent
ROOT = HERE / "native" if (HERE / "native").is_dir() else HERE.parent.parent
SOURCES = "LICENSE Makefile go.mod go.sum adapters capi config core include internal mk spec".split()


def build_library():
    missing = [program for program in ("make", os.environ.get("GO", "go")) if shutil.which(program) is None]
    if missing:
        raise SystemExit(f"building praxo needs Go, a C compiler and make; not found: {', '.join(missing)}")
    make = ["make", "--no-print-directory", "-C", str(ROOT), "BUILD=build"]
    subprocess.run([*make, "shared"], check=True)
    return ROOT / "build" / subprocess.check_output([*make, "facts"], text=True).splitlines()[0]


class BuildWithLibrary(build_py):
    def run(self):
        super().run()
        library = os.environ.get("PRAXO_WHEEL_LIBRARY") or build_library()
        folder = (HERE if self.editable_mode else Path(self.build_lib)) / "praxo" / "lib"
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, folder)


class SdistWithSources(sdist):
    def make_release_tree(self, base_dir, files):
        super().make_release_tree(base_dir, files)
        native = Path(base_dir, "native")
        native.mkdir()
        for name in SOURCES:
            if (ROOT / name).is_dir():
                left_out = ["*_test.go", "testdata", "__pycache__", *(["vectors", "runner"] if name == "spec" else [])]
                shutil.copytree(ROOT / name, native / name, ignore=shutil.ignore_patterns(*left_out))
            else:
                shutil.copy(ROOT / name, native / name)


class PlatformWheel(bdist_wheel):
    def get_tag(self):
        # ctypes ties the wheel to no version of Python, but the library ties it to this platform.
        return "py3", "none", os.environ.get("PRAXO_WHEEL_TAG") or super().get_tag()[2]


class PlatformDistribution(Distribution):
    def has_ext_modules(self):
        return True


setup(
    distclass=PlatformDistribution,
    cmdclass={"build_py": BuildWithLibrary, "sdist": SdistWithSources, "bdist_wheel": PlatformWheel},
)

"""What `make wheels` built, each wheel installed by pip in a new place. `make test-wheels` runs this."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

import support

INSTALLED = Path(__file__).with_name("installed.py")
OUTSIDE = {"PYTHONPATH": "", "PRAXO_LIBRARY": ""}
INSTALL = ["install", "--no-index", "--no-compile", "--disable-pip-version-check"]


def tool(name):
    path = Path(support.var("PRAXO_CI_CACHE"), name)
    return path if path.exists() else support.skip(f"needs {path}, from `.ci/setup wheels`")


def wheel(tag):
    (found,) = Path(support.var("PRAXO_WHEELS")).glob(f"praxo-*-py3-none-{tag}.whl")
    return found


class WheelTest(unittest.TestCase):
    def in_new_environment(self, python):
        folder = support.folder(self)
        support.run(tool(f"{python}/bin/python"), "-m", "venv", "--without-pip", folder)
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        support.run(*pip, *INSTALL, wheel("manylinux_2_28_x86_64"), env=OUTSIDE)
        support.run(folder / "bin/python", INSTALLED, env=OUTSIDE)

    def unpacked(self, tag):
        folder = support.folder(self)
        support.run(sys.executable, "-m", "pip", *INSTALL, "--no-deps", "--platform", tag, "-t", folder, wheel(tag))
        return OUTSIDE | {"PYTHONPATH": folder}

    def test_auditwheel(self):
        for tag in ("manylinux_2_28_x86_64", "manylinux_2_28_aarch64"):
            with self.subTest(tag):
                report = " ".join(support.run(tool("wheels/bin/auditwheel"), "show", wheel(tag)).split())
                self.assertRegex(report, r'consistent with the following platform tag: "manylinux_2_(5|1\d|2[0-8])_')

    def test_oldest_python(self):
        self.in_new_environment("python3.10")

    def test_newest_python(self):
        self.in_new_environment("python3.15")

    def test_free_threaded_python(self):
        self.in_new_environment("python-free-threaded")

    def test_glibc_2_28(self):
        glibc = tool("sysroots/x86_64-conda-linux-gnu/sysroot/lib64")
        python = [glibc / "ld-linux-x86-64.so.2", "--library-path", glibc, tool("python3.10/bin/python")]
        self.assertEqual(
            support.run(*python, "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"), "glibc 2.28\n"
        )
        support.run(*python, INSTALLED, env=self.unpacked("manylinux_2_28_x86_64"))

    def test_arm64_under_qemu(self):
        qemu = [support.program("qemu-aarch64"), "-L", tool("sysroots/aarch64-conda-linux-gnu/sysroot")]
        python = tool("python-arm64/bin/python")
        support.run(*qemu, python, INSTALLED, "installed", env=self.unpacked("manylinux_2_28_aarch64"))

    def test_windows_under_wine(self):
        wine, python, prefix = support.program("wine"), tool("python-windows/python.exe"), support.folder(self)
        env = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
        self.addCleanup(subprocess.run, ["wineserver", "--kill"], env=os.environ | env)
        support.run(wine, "wineboot", "--init", env=env)
        support.run(wine, "winecfg", "-v", "win10", env=env)
        stand_in = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
        source = support.ROOT / "mk/wine/bcryptprimitives.c"
        support.run(support.program("x86_64-w64-mingw32-gcc-posix"), "-shared", source, "-o", stand_in)
        support.run(wine, python, INSTALLED, env=env | self.unpacked("win_amd64"), input="")

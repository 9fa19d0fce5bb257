"""What the Python-driven tests share. `make test` puts this folder on PYTHONPATH: `import support`."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror"]


def skip(why):
    """Skip the test, or fail it when PRAXO_NO_SKIP forbids skips."""
    if os.environ.get("PRAXO_NO_SKIP"):
        raise AssertionError(f"skips are forbidden: {why}")
    raise unittest.SkipTest(why)


def var(name):
    """Give an environment variable, such as the address of a server, or skip."""
    return os.environ.get(name) or skip(f"needs ${name}")


def program(name):
    """Give the path of a program, or skip."""
    return shutil.which(name) or skip(f"needs {name}")


def shared(name):
    """Give a path in other people's test data, in $PRAXO_SHARED or beside the repository, or skip."""
    path = Path(os.environ.get("PRAXO_SHARED") or ROOT.parent / "shared") / name
    return path if path.exists() else skip(f"needs {name} under $PRAXO_SHARED")


def prefix():
    """Give the installed tree under test."""
    return Path(var("PRAXO_PREFIX"))


def folder(test):
    """Give an empty folder that lasts as long as the test."""
    made = tempfile.TemporaryDirectory(prefix="praxo-")
    test.addCleanup(made.cleanup)
    return Path(made.name).resolve()


def run(*command, env=None, timeout=600, **options):
    """Run a command with `env` added to the environment, and give its output. Exit status 77 skips."""
    words = [str(word) for word in command]
    added = {name: str(value) for name, value in (env or {}).items()}
    done = subprocess.run(
        words, env=os.environ | added, timeout=timeout, capture_output=True, text=True, errors="replace", **options
    )
    report = f"{shlex.join(words)} exited with {done.returncode}\n{done.stdout}{done.stderr}".strip()
    if done.returncode == 77:
        skip(report)
    if done.returncode:
        raise AssertionError(report)
    return done.stdout


def compiler(source):
    """Give the command that compiles a .c file as C99 or a .cpp file as C++17, with warnings as errors."""
    is_c = Path(source).suffix == ".c"
    variable, default, standard = ("CC", "cc", "c99") if is_c else ("CXX", "c++", "c++17")
    name, *flags = shlex.split(os.environ.get(variable) or default)
    return [program(name), *flags, f"-std={standard}", *WARNINGS]


def build(source, into, *flags, static=False, against=None):
    """Build a C or C++ program in the folder `into`, against an installed tree alone, and give its path."""
    tree = against or prefix()
    library = [tree / "lib/libpraxo.a"] if static else [f"-L{tree}/lib", f"-Wl,-rpath,{tree}/lib", "-lpraxo"]
    output = Path(into) / Path(source).stem
    run(*compiler(source), "-g", f"-I{tree}/include", source, "-o", output, *library, "-pthread", "-lm", *flags)
    return output if output.exists() else output.with_suffix(".exe")

"""Run a folder of conformance vectors through the installed C library and through the Python package.

    PRAXO_PREFIX=/usr/local python3 run.py DIR

spec/README.md describes the vectors. A vector passes if it passes both ways.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import driver
import exact
import folder
import groups
from exact import Object

import praxo

HERE = Path(__file__).resolve().parent
TIMEOUT = 60  # seconds for one vector in C

Way = Callable[[str, Object], Any]  # performs an operation, and gives the report


def build_c_driver(prefix: Path, into: str) -> Path:
    program = Path(into) / "driver"
    compiler = [*shlex.split(os.environ.get("CC") or "cc"), "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    library = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lpraxo"]
    if subprocess.run(
        [*compiler, f"-I{prefix}/include", *sorted(HERE.glob("*.c")), "-o", program, *library]
    ).returncode:
        sys.exit(f"the C driver does not build against {prefix}")
    return program


def through_c(program: Path, operation: str, given: Object) -> Any:
    done = subprocess.run([program, operation], input=exact.dumps(given).encode(), capture_output=True, timeout=TIMEOUT)
    if done.returncode:
        raise RuntimeError(f"the driver exited with {done.returncode}: {done.stderr.decode(errors='replace').strip()}")
    return exact.loads(done.stdout)


def through_python(operation: str, given: Object) -> Any:
    return exact.loads(exact.dumps(driver.perform(operation, given)))


@contextmanager
def fresh_directory(given: Object) -> Iterator[None]:
    """Work in an empty directory, with the folders and links that a vector asks for."""

    def inside(name: str) -> Path:
        path = Path(os.path.realpath(name))
        if not path.is_relative_to(Path.cwd()):
            raise ValueError(f"{name!r} lies outside the vector's directory")
        return path

    before = os.getcwd()
    with tempfile.TemporaryDirectory(prefix="praxo-") as made:
        os.chdir(made)
        try:
            for name in given.get("makeDirs") or ():
                inside(name).mkdir(parents=True, exist_ok=True)
            for name, target in (given.get("makeLinks") or {}).items():
                inside(name).symlink_to(target)
            yield
        finally:
            os.chdir(before)


def faults(vector: groups.Vector, ways: dict[str, Way]) -> list[str]:
    """Give what is wrong with a vector, or with what either way makes of it."""
    if vector.fault:
        return [vector.fault]
    try:
        operation = groups.operation_of(vector)
    except ValueError as error:
        return [str(error)]
    found = []
    for way, perform in ways.items():
        try:
            with fresh_directory(vector.input):
                seen = perform(operation.name, operation.prepare(vector.input))
            found += [f"{way}: {difference}" for difference in groups.differences(operation, vector, seen)]
        except Exception as error:
            found.append(f"{way}: {type(error).__name__}: {error}")
    return found


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or not os.environ.get("PRAXO_PREFIX"):
        print(__doc__, file=sys.stderr)
        return 2
    praxo.stream_kinds()  # loads the library, whose path may be relative, before any vector changes the directory
    passed = failed = 0
    with tempfile.TemporaryDirectory(prefix="praxo-") as scratch:
        program = build_c_driver(Path(os.environ["PRAXO_PREFIX"]).resolve(), scratch)
        ways: dict[str, Way] = {"C": partial(through_c, program), "Python": through_python}
        for vector in folder.read(Path(arguments[0]), (HERE.parent / "SPEC_VERSION").read_text().strip()):
            found = faults(vector, ways)
            line = f"FAIL {vector.id}: {'; '.join(found)}" if found else f"PASS {vector.id}"
            print(line if line.isprintable() else ascii(line)[1:-1], flush=True)
            passed, failed = passed + (not found), failed + bool(found)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""Memory stays flat over many runs from C and Python, with failures and cancellations among them.

`make soak` passes --full: a million runs from C and 100,000 from Python. Without it there are a tenth as many.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import support

HERE = Path(__file__).resolve().parent
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10

# The peak may rise by this much after the first three tenths, in which the heaps find their size.
ALLOWANCE_MB = 8


def soak(language, runs, *command):
    """Give a line of report, or raise if memory grew."""
    peaks = [int(line) / MAXRSS_PER_MB for line in support.run(*command, runs, timeout=3600).splitlines()]
    report = f"{language}: {runs:,} runs; peak MB after each tenth: {' '.join(f'{peak:.1f}' for peak in peaks)}"
    if len(peaks) != 10 or peaks[-1] - peaks[2] > ALLOWANCE_MB:
        raise AssertionError(report)
    return report


def from_c(full=False):
    with tempfile.TemporaryDirectory() as folder:
        program = support.build(HERE / "soak.c", folder, f"-I{support.ROOT}/bindings/c/tests")
        return soak("C", 1_000_000 if full else 100_000, program)


def from_python(full=False):
    return soak("Python", 100_000 if full else 10_000, sys.executable, "-W", "error", HERE / "soak.py")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    for measure in (from_c, from_python):
        print(measure(parser.parse_args().full), flush=True)

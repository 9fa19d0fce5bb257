"""Memory stays flat over many runs from C and Python, with failures and cancellations among them.

So do the goroutines, descriptors, handles and files of a service that has a store and speaks HTTP.

`make soak` passes --full: a million runs from C, 100,000 from Python and 20,000 in the service. Without it there are a
tenth as many, and 400 in the service. --store gives it a PostgreSQL database of its own in place of SQLite.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import support

HERE = Path(__file__).resolve().parent
MAXRSS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10

# The peak may rise by this much after the first three tenths, in which the heaps find their size.
ALLOWANCE_MB = 8

# And so may each thing that the service holds. Idle connections come and go, with their goroutines.
ALLOWANCES = {"peak MB": 16, "goroutines": 30, "descriptors": 24, "handles": 0, "files": 0, "stored KB": 1024}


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


def goroutines(trace):
    """Give the fewest goroutines in each tenth of the Go scheduler's trace."""
    counts = [len(re.findall(r"^  G\d+: status=[^6]", dump, re.M)) for dump in trace.split("SCHED ")[1:-1]]
    return [min(counts[len(counts) * tenth // 10 : len(counts) * (tenth + 1) // 10 + 1]) for tenth in range(10)]


def as_a_service(full=False, store="sqlite:soak.db"):
    runs, pipes = 20_000 if full else 400, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([sys.executable, HERE / "server.py"], **pipes) as server,
    ):
        url = f"http://127.0.0.1:{int(server.stdout.readline())}"
        command = [sys.executable, "-W", "error", HERE / "service.py", str(runs), url, store]
        env = os.environ | {"TMPDIR": folder, "GODEBUG": f"schedtrace={1000 if full else 100},scheddetail=1"}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=3600)
    if done.returncode:
        raise AssertionError(re.sub(r"^(SCHED |  [PMG]\d+: ).*\n", "", done.stderr, flags=re.M))
    tenths = [json.loads(line) for line in done.stdout.splitlines()]
    held = {name: [tenth[name] for tenth in tenths] for name in tenths[0]} | {"goroutines": goroutines(done.stderr)}
    held["peak MB"] = [round(peak / MAXRSS_PER_MB) for peak in held.pop("peak")]
    report = f"Service: {runs:,} runs; after each tenth:"
    report += "".join(f"\n  {name}: {' '.join(map(str, held[name]))}" for name in ALLOWANCES)
    if len(tenths) != 10 or any(held[name][-1] - max(held[name][:3]) > rise for name, rise in ALLOWANCES.items()):
        raise AssertionError(report)
    return report


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--store", default="sqlite:soak.db")
    arguments = parser.parse_args()
    for measure in (from_c, from_python):
        print(measure(arguments.full), flush=True)
    print(as_a_service(arguments.full, arguments.store))

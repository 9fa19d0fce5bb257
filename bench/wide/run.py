"""Usage: make bench-wide ARGS=[FILTER]   (Linux only)

Times each feature of the three tables through each interface that has it, at its usual size and at ten times that, and
checks every result. FILTER is a regular expression over "table/case interface", such as "redact",
"^store/", "python$" or "footprint".

Times are CPU time of all threads. Memory is the process's peak above that of an idle one, inputs included. The
command line's figures are for the whole process, less those of `praxo version`. A ratio above 12 gets a "!".
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import agent_cases
import cases
import inputs
import store_cases
from jobs import ANSWER, Case, Job, marked_calls, mcp_server, run_files, script
from servers import serving

import praxo

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PREFIX = Path(os.environ["PRAXO_PREFIX"])
BUILD = Path(os.environ["PRAXO_BUILD"])
BUILT = BUILD / "bench/wide"

TABLES = {"core": cases.CASES, "agent": agent_cases.CASES, "store": store_cases.CASES}
SOURCES = {"c": "driver.c", "c++": "driver.cpp", "px": "driver_px.c", "meter": "meter.c"}
COMMAND_LINES = {
    "idle": ["version"],
    "run": ["run", "config", "Go on.", "--quiet"],
    "start": ["run", "config", "Go on.", "--quiet"],
    "attach": ["run", "config", "Go on.", "--quiet", "--file", "file.pdf"],
    "resume": ["resume", "config", "wide", "--quiet"],
    "verify": ["verify", "config", "wide", "--json"],
    "retry": ["retry", "config", "wide", "--quiet"],
    "recover": ["recover", "config", "--json"],
    "tenants": ["tenants", "config"],
    "usage": ["usage", "config", "--by", "session"],
    "prune": ["prune", "config", "--before", "2100-01-01T00:00:00Z", "--yes", "--json"],
    "backup": ["backup", "config", "copy.db"],
}
MOST_RATIO = 12
LEAST_KB = 1000  # a smaller growth is noise
WAITING_RUNS = 100_000


class Figures(NamedTuple):
    cpu_us: float
    peak_kb: float
    other: float  # a driver's threads, or the meter's wall time


class Failure(Exception):
    """A driver failed, or its result is wrong."""


@cache
def program(name: str) -> Path:
    """Compile a driver, or the meter."""
    BUILT.mkdir(parents=True, exist_ok=True)
    compiler = ["c++", "-std=c++17"] if name == "c++" else ["cc", "-std=c99"]
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", f"-I{PREFIX}/include"]
    link = ["-ldl"] if name == "meter" else [f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-lpraxo"]
    subprocess.run([*compiler, *flags, HERE / SOURCES[name], "-o", BUILT / name, *link], check=True)
    return BUILT / name


def output_of(*command: str | Path, folder: Path = ROOT) -> str:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    if done.returncode:
        raise Failure(done.stdout[-500:].strip())
    return done.stdout


def for_command_line(job: Job, url: str) -> Job:
    """Adapt a job to the command, whose tools are an MCP server's and which prints a run's answer alone."""
    if job.files["tools"]:
        job = job._replace(files=job.files | {"config": job.files["config"] | mcp_server("http", url)})
    scripted = job.operation in ("run", "start") and ANSWER in json.dumps(job.files["config"])
    return job._replace(expected=ANSWER, times=1) if scripted else job


def through_command_line(job: Job, folder: Path) -> tuple[str, str]:
    """Give the figures and the result. A history reaches the command through a store."""
    arguments = COMMAND_LINES[job.operation]
    if job.files and job.files["session"]["messages"]:
        with praxo.Store(folder / "runs.db") as store:
            store.import_session(praxo.Session(**job.files["session"]))
        (folder / "config").write_text(json.dumps(job.files["config"] | {"store": "sqlite:runs.db"}))
        arguments = [*arguments, "--session", "wide"]
    result, figures = output_of(program("meter"), PREFIX / "bin/praxo", *arguments, folder=folder)[:-1].rsplit("\n", 1)
    return figures, result


def measure(job: Job, interface: str, once: bool) -> Figures:
    """Run a job in a process and a folder of its own, and check its result."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in job.files.items():
            content = content if isinstance(content, (str, bytes)) else json.dumps(content, ensure_ascii=False)
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
        if interface == "cli":
            figures, result = through_command_line(job, folder)
        else:
            driver = (Path(sys.executable), HERE / "driver.py") if interface == "python" else (program(interface),)
            figures, result = output_of(*driver, job.operation, "1" if once else "1000", folder=folder).split("\n", 1)
        if job.operation == "backup":
            with praxo.Store(folder / "copy.db") as copy:
                result = json.dumps(copy.tenants())
    if result.count(job.expected) != job.times:
        raise Failure(f"{job.expected!r} occurs {result.count(job.expected)} times, not {job.times}: {result[:300]}")
    return Figures(*map(float, figures.split()))


@cache
def idle(interface: str) -> Figures:
    return min(measure(Job("idle", {}, inputs.MARK, 0), interface, once=True) for _ in range(3))


def cost(job: Job, interface: str, once: bool) -> tuple[float, float]:
    """Give a job's milliseconds and megabytes."""
    figures, base = measure(job, interface, once), idle(interface)
    cpu_us = figures.cpu_us - (base.cpu_us if interface == "cli" else 0)
    return max(cpu_us, 1) / 1e3, max(figures.peak_kb - base.peak_kb, LEAST_KB) / 1e3


def compared(usual: float, tenfold: float, digits: int) -> str:
    ratio = tenfold / usual
    return f"{usual:9.{digits}f}{tenfold:9.{digits}f}{ratio:6.1f}{'!' if ratio > MOST_RATIO else ' '}"


def print_case(case: Case, interfaces: list[str], url: str) -> bool:
    """Print a case's rows, and say whether all its results were right."""
    jobs = [case.make(Random(f"{case.name} {size}"), size, url) for size in (case.size, case.size * 10)]
    right = True
    for interface in interfaces:
        adapted = [for_command_line(job, url) for job in jobs] if interface == "cli" else jobs
        try:
            (ms, mb), (ms10, mb10) = (cost(job, interface, case.once) for job in adapted)
            row = compared(ms, ms10, 2) + compared(mb, mb10, 0)
        except Failure as failure:
            row, right = f"FAILED {failure}", False
        print(f"{case.name:25}{f'{case.size} {case.unit}':15}{interface:7}{row}", flush=True)
    return right


def print_redaction_gain() -> None:
    report = output_of("go", "test", "-run=^$", "-bench=^BenchmarkText$/prose", "-benchtime=0.3s", "./core/pii")
    times = {name: float(ns) for name, ns in re.findall(r"prose/([a-z]+)\S*\s+\d+\s+([\d.]+) ns/op", report)}
    print(f"redaction of prose: {times['plain'] / times['windows']:.0f}x the bare regular expressions (goal 10x)")


def print_waiting_runs(interface: str) -> None:
    rng = Random(0)
    files = run_files(script(marked_calls(rng, 1)), [inputs.tool(rng, "echo")])
    one, many = (
        measure(Job("hold", files | {"count": count}, ANSWER, count), interface, once=True)
        for count in (1, WAITING_RUNS)
    )
    each_kb = (many.peak_kb - one.peak_kb) / WAITING_RUNS
    print(
        f"{WAITING_RUNS} waiting runs, {interface}: {each_kb:.1f} KB each (goal 16),"
        f" {many.other:.0f} threads in the process ({one.other:.0f} with one run)"
    )


def print_library(build: str) -> None:
    library = Path(os.environ["PRAXO_LIBRARY"])
    if build == "lean":
        output_of("make", "lean", f"BUILD={BUILD}")
        library = BUILD / "lean" / library.name
    loads = [[*map(float, output_of(program("meter"), library).split())] for _ in range(30)]
    cpu_us, peak_kb, wall_us = map(min, zip(*loads, strict=True))
    print(
        f"{build} library: {library.stat().st_size / 1e6:.1f} MB; a process that loads it takes {wall_us / 1e3:.1f} ms"
        f" ({cpu_us / 1e3:.1f} ms of CPU) and {peak_kb / 1e3:.1f} MB"
    )


def main(wanted: re.Pattern[str]) -> bool:
    right = True
    print(f"{'case':25}{'usual size':15}{'through':7}{'ms':>9}{'at 10x':>9} ratio {'MB':>9}{'at 10x':>9} ratio")
    with serving() as url:
        for table, rows in TABLES.items():
            for case in rows:
                if interfaces := [i for i in case.interfaces.split() if wanted.search(f"{table}/{case.name} {i}")]:
                    right &= print_case(case, interfaces, url)
    print()
    if wanted.search("redact-gain go"):
        print_redaction_gain()
    for interface in "c", "python":
        if wanted.search(f"footprint-waiting {interface}"):
            print_waiting_runs(interface)
    for build in "full", "lean":
        if wanted.search(f"footprint-library {build}"):
            print_library(build)
    return right


if __name__ == "__main__":
    sys.exit(not main(re.compile(sys.argv[1] if len(sys.argv) > 1 else "")))

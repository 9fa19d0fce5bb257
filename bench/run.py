"""Usage: make bench ARGS="[workload|all] [peer|all]"   (comma-separated lists work too)

Prints one TSV row per peer and workload, then libpraxo's ratios to the peers that bench/peers/setup has
installed. bench/peers/README.md defines the workloads. BENCH_SEED varies the ordinary inputs, and BENCH_SECONDS
is the length of a timed batch.
"""

import contextlib
import json
import math
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import ordinary

HERE = Path(__file__).resolve().parent
ENV = Path(os.environ.get("PEERS_ENV") or Path(os.environ.get("TMPDIR") or "/tmp") / "peers-env").resolve()
PREFIX = Path(os.environ["PRAXO_PREFIX"])
BUILT = Path(os.environ["PRAXO_BUILD"]) / "bench"
SEED = int(os.environ.get("BENCH_SEED") or 0)
SECONDS = float(os.environ.get("BENCH_SECONDS") or 0.1)

Spec = dict[str, Any]
DEFAULTS: Spec = dict(
    mode="loop",
    seconds=SECONDS,
    tools=10,
    width=1024,
    steps=0,
    history=0,
    pad=False,
    sleep=0,
    fanout=0,
    deltas=0,
    url="",
    store="",
    governed=False,
    busy=False,
    blocking=False,
    case="",
    data="",
    schemas=[],
    items=0,
    read=False,
)
WORKLOADS: dict[str, Spec] = {
    "direct": {},
    "tools8": dict(steps=8),
    "history": dict(steps=8, history=200),
    "long": dict(steps=200, pad=True),
    "cold": dict(mode="cold"),
    "fanout": dict(mode="fanout", steps=8, sleep=20, fanout=1000),
    "http_stream": dict(deltas=2000),
    "http_tools8": dict(steps=8),
    "threads": dict(mode="threads", steps=8),
    "governed": dict(steps=8, governed=True),
    "busy": dict(steps=8, busy=True),
    "blocking": dict(steps=8, blocking=True),
    **{case: {} for case in ordinary.GOALS},
    "sqlite": dict(steps=8),
    "postgres": dict(steps=8),
}
TURNS, COLD_TURNS, DECISION_TURNS = 5, 20, 40
CLOSE = 1.5  # a peer that is this many times slower than the fastest gets no further turn
PYTHON_PEERS = ("agno", "openai-agents", "langgraph", "pydantic-ai", "llama-index")
NATIVE = {"praxo-c", "eino-react", "eino-adk", "rig"}
ONLY = {
    **{
        case: {"praxo-python", *PYTHON_PEERS} - {"llama-index"} | (NATIVE if from_c else set())
        for case, (from_c, _) in ordinary.GOALS.items()
    },
    "threads": NATIVE,
    "blocking": {"praxo-python"},
    "governed": {"praxo-c", "praxo-python"},
    "busy": {"praxo-python"},
    "decision": set(),
    "sqlite": {"praxo-c"},
    "postgres": {"praxo-c"},
}
NO_HTTP = {"llama-index"}  # its adapter is a separate package, not installed
BY_CPU = {"fanout", "http_tools8"}  # their wall time is mostly someone else's
# How many times faster than the fastest peer libpraxo aims to be: from C, and from Python among Python peers.
GOALS: dict[str, tuple[float | None, float | None]] = {
    "direct": (3, 25),
    "tools8": (2, 20),
    "history": (2, 30),
    "long": (2, 40),
    "cold": (1, 5),
    "fanout": (2, 15),
    "http_stream": (3, 20),
    "http_tools8": (1.2, 8),
    "threads": (2, None),
    "governed": (1, None),
    **ordinary.GOALS,
}

DECISION_GOAL = 3  # times the cost of the rules alone
BLOCKING_GOAL = 3  # times the cost of the same under arun

PEERS_PYTHON = ENV / "py/langgraph/bin/python"  # the same interpreter for all, where the peers are installed


def python_peer(interpreter: Path, name: str) -> list[Path | str]:
    return [interpreter, "-B", HERE / f"peers/python/peer_{name.replace('-', '_')}.py"]


PEERS: dict[str, list[Path | str]] = {
    "praxo-c": [BUILT / "peer"],
    "praxo-python": python_peer(PEERS_PYTHON if PEERS_PYTHON.exists() else Path(sys.executable), "praxo"),
    **{name: [ENV / "bin" / name] for name in ("eino-react", "eino-adk", "fantasy", "langchaingo", "rig")},
    **{name: python_peer(ENV / f"py/{name}/bin/python", name) for name in PYTHON_PEERS},
    "ai": [ENV / "node/bin/node", ENV / "ts/ai.js"],
}

# Peers get this environment and nothing else: no keys, no proxies, no tracing.
PEER_ENV = dict(
    HOME=str(ENV),
    LANG="C.UTF-8",
    NODE_ENV="production",
    DO_NOT_TRACK="1",
    OTEL_SDK_DISABLED="true",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    AGNO_TELEMETRY="false",
    PYDANTIC_AI_NO_BANNER="1",
    LANGSMITH_TRACING="false",
    PRAXO_LIBRARY=os.environ["PRAXO_LIBRARY"],
    PYTHONPATH=str(HERE.parent / "bindings/python"),
)


class Figures(NamedTuple):
    wall: float
    cpu: float
    rss: float


class Ratio(NamedTuple):
    workload: str
    against: str
    ratio: float
    goal: float


Results = dict[tuple[str, str], Figures]  # by peer and workload


def build() -> None:
    BUILT.mkdir(parents=True, exist_ok=True)
    lib = PREFIX / "lib"
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread", f"-I{PREFIX}/include"]
    link = [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lpraxo"]
    subprocess.run(["cc", *flags, HERE / "peer.c", "-o", BUILT / "peer", *link], check=True)
    subprocess.run(["go", "build", "-o", BUILT / "stub", "./cmd/stub"], cwd=HERE / "peers/go", check=True)
    # Byte-compile, as pip would, so that `cold` does not time the compiler.
    subprocess.run([PEERS["praxo-python"][0], "-m", "compileall", "-q", f"{PEER_ENV['PYTHONPATH']}/praxo"], check=True)


def child_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def start(peer: str, spec: Spec) -> str:
    command = [*PEERS[peer], json.dumps(DEFAULTS | spec)]
    return subprocess.run(command, env=PEER_ENV, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def sample(peer: str, spec: Spec) -> Figures:
    cpu, wall = child_cpu(), time.perf_counter()
    figures = Figures(*map(float, start(peer, spec).split()))
    if spec.get("mode") == "cold":
        return Figures((time.perf_counter() - wall) * 1e6, (child_cpu() - cpu) * 1e6, figures.rss)
    return figures


@contextlib.contextmanager
def surroundings(peer: str, workload: str) -> Iterator[Spec]:
    """Start what a workload talks to or reads, and give its address."""
    if workload.startswith("http_"):
        with subprocess.Popen([BUILT / "stub"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as stub:
            assert stub.stdout is not None
            yield {"url": stub.stdout.readline().strip()}
    elif workload in ordinary.GOALS:
        with tempfile.TemporaryDirectory() as folder:
            yield ordinary.workload(workload, SEED, Path(folder), python=peer not in NATIVE)
    elif workload == "sqlite":
        with tempfile.TemporaryDirectory() as folder:
            yield {"store": f"sqlite:{folder}/bench.db"}
    else:
        yield {"store": os.environ["PRAXO_TEST_POSTGRES"]} if workload == "postgres" else {}


def take_turn(peer: str, workload: str, results: Results) -> bool:
    """Time one more process, and keep the least of each figure. Give whether its checks passed."""
    try:
        with surroundings(peer, workload) as addresses:
            figures = sample(peer, WORKLOADS[workload] | addresses)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"FAILED {peer} {workload}: {error}", file=sys.stderr)
        return False
    results[peer, workload] = Figures(*map(min, figures, results.get((peer, workload), figures)))
    return True


def contends(peer: str, workload: str, results: Results) -> bool:
    """Whether a ratio may rest on this peer's figure."""
    if (peer, workload) not in results:
        return False
    column = workload in BY_CPU
    return peer.startswith("praxo-") or any(
        peer in group and results[peer, workload][column] <= CLOSE * min(group.values())
        for python in (False, True)
        for group in rivals(workload, python, results).values()
    )


def measure(workload: str, peers: list[str], results: Results) -> bool:
    """Let the peers take turns, since a shared machine's speed changes from one second to the next."""
    passed = [take_turn(p, workload, results) for p in peers if workload != "fanout" or not outpaced(p, results)]
    for _ in range(1, COLD_TURNS if workload == "cold" else TURNS):
        passed += [take_turn(peer, workload, results) for peer in peers if contends(peer, workload, results)]
    return all(passed)


def runs(peer: str, workload: str) -> bool:
    if workload == "postgres" and not os.environ.get("PRAXO_TEST_POSTGRES"):
        return False
    if peer == "praxo-python" and workload in ordinary.GOALS and not PEERS_PYTHON.exists():
        return False  # these need pydantic
    return peer in ONLY.get(workload, PEERS) and not (workload.startswith("http_") and peer in NO_HTTP)


def outpaced(peer: str, results: Results) -> bool:
    """Whether a Python peer's `fanout`, which can take a minute, is sure not to be the fastest."""
    if peer not in PYTHON_PEERS or (peer, "tools8") not in results:
        return False
    fastest = min((results[p, "fanout"].cpu for p in PYTHON_PEERS if (p, "fanout") in results), default=math.inf)
    in_turn: float = WORKLOADS["fanout"]["fanout"] * results[peer, "tools8"].cpu
    return in_turn > 2 * fastest


def print_bare_commit(database: str) -> None:
    """Print what one durable INSERT costs through the same driver. A step needs two commits."""
    command = ["go", "test", "-run=^$", f"-bench=^BenchmarkCommit$/(?i){database}", "./adapters/sqlstore"]
    report = subprocess.run(command, cwd=HERE.parent, stdout=subprocess.PIPE, text=True, check=True).stdout
    for nanoseconds in re.findall(r"([\d.]+) bare-ns/op", report):
        print(f"bare-commit\t-\t{database}\t{float(nanoseconds) / 1e3:.1f}\t-\t-", flush=True)


def print_decisions() -> None:
    """Print what a policy adds to a tool call: ten rules alone, and with labels, a fact and a budget."""
    subprocess.run(["go", "test", "-c", "-o", BUILT / "core.test", "./core"], cwd=HERE.parent, check=True)
    command = [
        str(BUILT / "core.test"),
        "-test.run=^$",
        "-test.bench=^BenchmarkDecision$",
        f"-test.benchtime={SECONDS}s",
    ]
    report = "".join(subprocess.check_output(command, text=True) for _ in range(DECISION_TURNS))
    # Means, since a ratio of differences magnifies the luck in a least figure.
    times: defaultdict[tuple[str, int], float] = defaultdict(float)
    for policy, calls, nanoseconds in re.findall(r"Decision/(\w+)/(\d+).* ([\d.]+) ns/call", report):
        times[policy, int(calls)] += float(nanoseconds) / 1e3 / DECISION_TURNS
    print("\ncalls\tno_policy_us\trules_add_us\tremembering_adds_us\tratio\tgoal\t")
    for calls in sorted({calls for _, calls in times}):
        base = times["none", calls]
        rules, remembering = times["rules", calls] - base, times["remembering", calls] - base
        verdict = "met" if remembering <= DECISION_GOAL * rules else "MISSED"
        figures = "\t".join(f"{figure:.2f}" for figure in (base, rules, remembering, remembering / rules))
        print(f"{calls}\t{figures}\tat most {DECISION_GOAL}\t{verdict}", flush=True)


def rivals(workload: str, python: bool, results: Results) -> dict[str, dict[str, float]]:
    """Give the peers' figures for each ratio of a workload, by the ratio's name."""
    figures = {
        peer: theirs[workload in BY_CPU]
        for (peer, other), theirs in results.items()
        if other == ("tools8" if workload == "governed" else workload)
        and (peer in PYTHON_PEERS if python else not peer.startswith("praxo-"))
    }
    groups = {workload: figures}
    if workload == "cold":  # Eino too has Go's runtime to start
        groups["cold_eino"] = {peer: figure for peer, figure in figures.items() if peer.startswith("eino-")}
    return groups


def ratios(ours: str, results: Results) -> Iterator[Ratio]:
    python = ours == "praxo-python"
    for workload, goals in GOALS.items():
        goal, column = goals[python], workload in BY_CPU
        for name, group in rivals(workload, python, results).items():
            if group and goal and (ours, workload) in results:
                fastest = min(group, key=group.__getitem__)
                yield Ratio(name, fastest, group[fastest] / results[ours, workload][column], goal)


def print_ratios(results: Results) -> None:
    found = {ours: rows for ours in ("praxo-c", "praxo-python") if (rows := list(ratios(ours, results)))}
    if not found:
        return
    print("\nlibpraxo\tworkload\tagainst\tratio\tgoal\t")
    for ours, rows in found.items():
        for workload, against, ratio, goal in rows:
            print(f"{ours}\t{workload}\t{against}\t{ratio:.3f}\t{goal}\t{'met' if ratio >= goal else 'MISSED'}")
    print("\nlibpraxo\tlowest\thighest\tgoals_met")
    for ours, rows in found.items():
        rows.sort(key=lambda row: row.ratio)
        ends = (f"{row.ratio:.2f} ({row.workload}, {row.against})" for row in (rows[0], rows[-1]))
        print(ours, *ends, f"{sum(row.ratio >= row.goal for row in rows)} of {len(rows)}", sep="\t")


def print_blocking(results: Results) -> None:
    """Print what eight async tools cost under `run`, against `arun`."""
    run, arun = (results.get(("praxo-python", workload)) for workload in ("blocking", "tools8"))
    if run and arun:
        ratio = run.wall / arun.wall
        verdict = "met" if ratio <= BLOCKING_GOAL else "MISSED"
        print("\nrun_us\tarun_us\tratio\tgoal\t")
        print(f"{run.wall:.1f}\t{arun.wall:.1f}\t{ratio:.2f}\tat most {BLOCKING_GOAL}\t{verdict}", flush=True)


def pick(index: int, known: list[str]) -> list[str]:
    choice = sys.argv[index] if len(sys.argv) > index else "all"
    names = known if choice == "all" else choice.split(",")
    if not set(names) <= set(known):
        sys.exit(f"{__doc__}\nhere, {choice} must be among: {' '.join(known)}")
    return names


def main() -> bool:
    build()
    workloads = pick(1, [*WORKLOADS, "decision"])
    peers = pick(2, [peer for peer, command in PEERS.items() if Path(command[0]).exists()])
    versions = {peer: start(peer, dict(mode="version")) for peer in peers}
    results: Results = {}
    failed = False
    print("peer\tversion\tworkload\twall_us\tcpu_us\trss_kb", flush=True)
    for workload in workloads:
        entered = [peer for peer in peers if runs(peer, workload)]
        failed |= not measure(workload, entered, results)
        for peer in entered:
            figures = results.get((peer, workload))
            cells = "{:.1f}\t{:.1f}\t{:.0f}".format(*figures) if figures else "-\t-\t-"
            print(peer, versions[peer], workload, cells, sep="\t", flush=True)
        if workload in ("sqlite", "postgres") and ("praxo-c", workload) in results:
            print_bare_commit(workload)
    print_ratios(results)
    print_blocking(results)
    if "decision" in workloads:
        print_decisions()
    return failed


if __name__ == "__main__":
    sys.exit(main())

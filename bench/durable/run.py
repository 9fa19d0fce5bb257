"""Usage: make bench-durable ARGS="[workload|all]"   (a comma-separated list works too)

Prints one TSV row per peer and workload, then libpraxo's ratios to the peers that bench/durable/setup has
installed. bench/durable/README.md defines the workloads.
"""

import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import servers

HERE = Path(__file__).resolve().parent
ENV = Path(os.environ.get("PEERS_ENV") or Path(os.environ.get("TMPDIR") or "/tmp") / "peers-env").resolve() / "durable"
PREFIX = Path(os.environ["PRAXO_PREFIX"])
BUILT = Path(os.environ["PRAXO_BUILD"]) / "bench/durable"
POSTGRES = os.environ.get("PRAXO_TEST_POSTGRES", "")

SPEC = dict(mode="rate", steps=8, lanes=64, seconds=5, store="", temporal="", history=0, pad=False, sleep=0)
SPEC |= dict(tools=10, width=1024, case="", data="", schemas=[], read=False)  # no ordinary input
TURN_GOAL = 2  # at most


class Workload(NamedTuple):
    store: str
    goals: list[tuple[str, str, float]]  # libpraxo, its peer, and how many times that one's rate it aims at
    latency: int = 0  # ms
    temporal: bool = False


ON_POSTGRES = [("praxo-c", "dbos-go", 2.0), ("praxo-python", "langgraph", 5.0)]
ON_TEMPORAL = [("praxo-python", "pydantic-ai", 5.0)]
RATES = {
    "postgres": Workload("postgres", ON_POSTGRES),
    "postgres_5ms": Workload("postgres", ON_POSTGRES, latency=5),
    "temporal": Workload("postgres", ON_TEMPORAL, temporal=True),
    "temporal_5ms": Workload("postgres", ON_TEMPORAL, latency=5, temporal=True),
    "sqlite": Workload("sqlite", [("praxo-c", "praxo-1.0.0", 3.0)]),
}
TURNS = {"turn_sqlite": Workload("sqlite", []), "turn_postgres": Workload("postgres", [])}

PEERS: dict[str, list[Path | str]] = {
    "praxo-c": [BUILT / "peer"],
    "praxo-1.0.0": [BUILT / "peer-1.0.0"],
    "dbos-go": [ENV / "dbos"],
    **{
        peer: [ENV / "py/bin/python", "-B", HERE / f"python/peer_{file}.py"]
        for peer, file in {"praxo-python": "praxo", "langgraph": "langgraph", "pydantic-ai": "pydantic_ai"}.items()
    },
}

# Peers get this environment and nothing else: no keys, no proxies, no tracing.
PEER_ENV = dict(
    HOME=str(ENV),
    LANG="C.UTF-8",
    DO_NOT_TRACK="1",
    OTEL_SDK_DISABLED="true",
    LANGSMITH_TRACING="false",
    PRAXO_LIBRARY=os.environ["PRAXO_LIBRARY"],
    PYTHONPATH=f"{HERE.parents[1] / 'bindings/python'}:{HERE.parent / 'peers/python'}",
)


def build() -> None:
    BUILT.mkdir(parents=True, exist_ok=True)
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-pthread"]
    for peer, prefix in {"praxo-c": PREFIX, "praxo-1.0.0": ENV / "1.0.0"}.items():
        if prefix.exists():
            library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lpraxo"]
            subprocess.run(["cc", *flags, HERE / "peer.c", "-o", PEERS[peer][0], *library], check=True)
    subprocess.run(["go", "build", "-o", BUILT / "delay", "./delay"], cwd=HERE / "go", check=True)


def start(peer: str, **spec: str) -> str:
    command = [*PEERS[peer], json.dumps(SPEC | spec)]
    done = subprocess.run(command, env=PEER_ENV, stdout=subprocess.PIPE, text=True, timeout=600)
    if done.returncode:
        sys.exit(f"FAILED {peer}: exit status {done.returncode}")
    *log, figures = done.stdout.splitlines()  # Temporal's SDK logs to standard output
    for line in log:
        print(line, file=sys.stderr)
    return figures


def measure(peer: str, workload: Workload, mode: str) -> list[float]:
    far = BUILT / "delay", workload.latency
    with contextlib.ExitStack() as stack:
        store = servers.sqlite() if workload.store == "sqlite" else servers.postgres(POSTGRES, *far)
        addresses = {"store": stack.enter_context(store)}
        if workload.temporal:
            addresses["temporal"] = stack.enter_context(servers.temporal(ENV / "py/bin/temporal", *far))
        return [float(figure) for figure in start(peer, mode=mode, **addresses).split()]


def compare(name: str, workload: Workload, versions: dict[str, str]) -> list[str]:
    """Measure a workload's peers, and give the rows of its ratios."""
    rows = []
    for ours, theirs, goal in workload.goals:
        rates = []
        for peer in (peer for peer in (ours, theirs) if peer in versions):
            rates += measure(peer, workload, "rate")
            print(f"{peer}\t{versions[peer]}\t{name}\t{rates[-1]:.0f}\tsteps/s", flush=True)
        if len(rates) == 2:
            ratio = rates[0] / rates[1]
            rows.append(f"{ours}\t{name}\t{theirs}\t{ratio:.2f}\t{goal:g}\t{'met' if ratio >= goal else 'MISSED'}")
    return rows


def compare_turns(name: str, workload: Workload, versions: dict[str, str]) -> list[str]:
    early, late = measure("praxo-c", workload, "turns")
    for turns, time in ((10, early), (1000, late)):
        print(f"praxo-c\t{versions['praxo-c']}\t{name}\t{time:.0f}\tus after {turns} turns", flush=True)
    verdict = "met" if late / early <= TURN_GOAL else "MISSED"
    return [f"praxo-c\t{name}\tafter 10\t{late / early:.2f}\tat most {TURN_GOAL}\t{verdict}"]


def main(choice: str = "all") -> None:
    workloads = RATES | TURNS
    names = list(workloads) if choice == "all" else choice.split(",")
    if not set(names) <= set(workloads):
        sys.exit(f"{__doc__}\n{choice} must be among: {' '.join(workloads)}")
    build()
    versions = {peer: start(peer, mode="version") for peer, command in PEERS.items() if Path(command[0]).exists()}
    if missing := PEERS.keys() - versions:
        print(f"SKIP {', '.join(sorted(missing))}: needs bench/durable/setup", file=sys.stderr)
    rows = []
    print("peer\tversion\tworkload\tfigure\tunit", flush=True)
    for name in names:
        if workloads[name].store == "postgres" and not POSTGRES:
            print(f"SKIP {name}: needs $PRAXO_TEST_POSTGRES", file=sys.stderr)
        else:
            rows += (compare if name in RATES else compare_turns)(name, workloads[name], versions)
    print("\nlibpraxo\tworkload\tagainst\tratio\tgoal\t", *rows, sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:2])

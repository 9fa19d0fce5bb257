"""The cases of a SQLite store: one long run, and many short ones."""

import contextlib
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

from inputs import MARK
from jobs import ANSWER, CLI, HOSTS, Case, Job, marked_calls, mcp_server, run_files, script

import praxo

Files = dict[str, Any]


def stored(config: dict[str, Any], fill: Callable[[praxo.Agent], object], **changes: Any) -> Files:
    """Give an agent's files, with the store that `fill` leaves when it is given that agent with the changes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "runs.db"
        with praxo.Agent(**config | changes, store=path) as agent:
            fill(agent)
        return run_files(config | {"store": "sqlite:runs.db"}) | {"runs.db": path.read_bytes()}


def long_config(steps: int, url: str) -> dict[str, Any]:
    rng = Random(steps)
    turns = [*(marked_calls(rng, 1) for _ in range(steps)), [{"name": "pay", "arguments": {"text": "now"}}]]
    return script(*turns) | mcp_server("http", url)


def last_call(effect: str) -> dict[str, Any]:
    return {"rules": [{"effect": "allow", "tool": "*"}, {"effect": effect, "tool": "pay"}]}


@cache
def approved(steps: int, url: str) -> Files:
    """The run "wide" has paused after many steps, and been approved."""

    def fill(agent: praxo.Agent) -> None:
        try:
            agent.run("Go on.", run_id="wide")
        except praxo.Paused as paused:
            with praxo.Store.of(agent) as store:
                store.decide("wide", {paused.pending[0].id: True})

    return stored(long_config(steps, url) | {"policy": last_call("ask")}, fill)


def failed(steps: int, url: str) -> Files:
    """The run "wide" has failed after many steps, by a rule that the job's agent lacks."""

    def fill(agent: praxo.Agent) -> None:
        with contextlib.suppress(praxo.Error):
            agent.run("Go on.", run_id="wide")

    return stored(long_config(steps, url), fill, policy=last_call("deny"))


def empty(count: int, _: str) -> Files:
    return stored(script(), praxo.Agent.check) | {"count": count}


def submitted(count: int, _: str) -> Files:
    return stored(script(), lambda agent: [agent.submit("Go on.") for _ in range(count)])


@cache
def finished(count: int, _: str) -> Files:
    """Runs of the empty tenant, each in its own marked session, and as many marked tenants with one run each."""

    def fill(agent: praxo.Agent) -> None:
        for number in range(count):
            agent.run("Go on.", f"{MARK}{number}")
            agent.run("Go on.", "chat", tenant_id=f"{MARK}{number}")

    return stored(script(), fill)


def once_in(store: Callable[[int, str], Files], operation: str, expected: str, _: Random, size: int, url: str) -> Job:
    return Job(operation, store(size, url), expected.format(size), 1)


def each_in(store: Callable[[int, str], Files], operation: str, expected: str, _: Random, size: int, url: str) -> Job:
    return Job(operation, store(size, url), expected, size)


CASES = [
    Case("resume", 100, "steps", CLI, partial(once_in, approved, "resume", ANSWER), once=True),
    Case("stream-resume", 100, "steps", HOSTS, partial(once_in, approved, "stream_resume", ANSWER), once=True),
    Case("verify", 100, "steps", CLI, partial(once_in, approved, "verify", '"records"')),
    Case("messages", 100, "steps", HOSTS, partial(each_in, approved, "messages", MARK.upper())),
    Case("retry", 100, "steps", CLI, partial(once_in, failed, "retry", ANSWER), once=True),
    Case("submit", 100, "runs", HOSTS, partial(each_in, empty, "submit", '"runId"'), once=True),
    Case("recover", 100, "runs", CLI, partial(each_in, submitted, "recover", "completed"), once=True),
    Case("tenants", 100, "tenants", CLI, partial(each_in, finished, "tenants", MARK)),
    Case("usage", 100, "sessions", CLI, partial(each_in, finished, "usage", MARK)),
    Case("prune", 100, "runs", CLI, partial(once_in, finished, "prune", '"runs":{}'), once=True),
    Case("backup", 100, "tenants", CLI, partial(each_in, finished, "backup", MARK), once=True),
]

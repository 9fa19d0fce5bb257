"""What the tables share. A case makes a job of any size: an operation of the drivers, its files, and its check."""

import json
import sys
from collections.abc import Callable, Iterable
from random import Random
from typing import Any, NamedTuple

import servers
from inputs import MARK, sentence

ANSWER = "All done."
HOSTS = "c c++ python"
PX = f"{HOSTS} px"
CLI = f"{HOSTS} cli"


class Job(NamedTuple):
    operation: str
    files: dict[str, Any]  # bytes, a text, or a value to write as JSON
    expected: str  # a text that the result must hold...
    times: int  # ...exactly this often


class Case(NamedTuple):
    name: str
    size: int
    unit: str
    interfaces: str
    make: Callable[[Random, int, str], Job]  # from a source of chance, a size and the servers' address
    once: bool = False  # a second round would find a cache, or a finished run


def json_lines(values: Iterable[Any]) -> str:
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def script(*turns: list[dict[str, Any]]) -> dict[str, Any]:
    """Give the config of an agent that makes these turns of calls, and then answers."""
    responses = [
        {"toolCalls": [{"id": f"c{step}-{i}", "name": "echo", **call} for i, call in enumerate(calls)]}
        for step, calls in enumerate(turns)
    ]
    model = {"provider": "script", "responses": [*responses, {"content": ANSWER}]}
    return {"model": model, "maxSteps": len(turns) + 1, "maxToolResultBytes": 1 << 26}


def served(provider: str, url: str) -> dict[str, Any]:
    return {"model": {"provider": provider, "name": "wide", "baseUrl": f"{url}/{provider}", "stream": False}}


def run_files(config: dict[str, Any], tools: Any = (), messages: Any = (), functions: str = "") -> dict[str, Any]:
    """Give an agent's files. `functions` names those of the driver that it gets: hooks, system, key, model, typed."""
    session = {"id": "wide", "messages": messages}
    return {"config": config, "tools": json_lines(tools), "session": session, "functions": functions}


def marked_calls(rng: Random, count: int) -> list[dict[str, Any]]:
    return [{"arguments": {"text": f"{MARK} {sentence(rng)}"}} for _ in range(count)]


def mcp_server(transport: str, url: str) -> dict[str, Any]:
    server = {"url": f"{url}/mcp"} if transport == "http" else {"command": sys.executable, "args": [servers.__file__]}
    return {"mcpServers": {"wide": server}}

"""The operations through Python. driver.h says how a driver is run, what it prints and how rounds are timed."""

import asyncio
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import praxo

PROMPT = "Go on."
BUDGET = 0.15
CONTEXT_TOKENS = 2000

Round = Callable[[], Any]


def text(name: str) -> str:
    return Path(name).read_text(encoding="utf-8")


def value(name: str) -> Any:
    return json.loads(text(name))


def values(name: str) -> list[Any]:
    return [*map(json.loads, text(name).splitlines())]


def process_status(key: str) -> int:
    return int(text("/proc/self/status").split(key)[1].split()[0])


def idle() -> Round:
    return praxo.stream_kinds


def redact() -> Round:
    content, patterns = text("text"), value("patterns")
    return lambda: praxo.redact(content, patterns)


def calls() -> Round:
    content, tools = text("text"), value("tools")
    return lambda: praxo.extract_tool_calls(content, tools)


def structured() -> Round:
    content, schema = text("text"), praxo.Schema(value("schema"), dialect="contract")
    return lambda: schema.apply(content)


def validate() -> Round:
    schema, data = value("schema"), value("data")
    return lambda: praxo.validate(schema, data)


def compact() -> Round:
    messages = value("messages")
    return lambda: praxo.compact(messages, CONTEXT_TOKENS)


def put() -> Round:
    records, query = values("records"), text("query")
    return lambda: filled(records).search("wide", query)


def search() -> Round:
    memory, query = filled(values("records")), text("query")
    return lambda: memory.search("wide", query)


def filled(records: list[Any]) -> praxo.Memory:
    memory = praxo.Memory()
    for record in records:
        memory.put("wide", record["content"])
    return memory


def echo(**arguments: Any) -> Any:
    return arguments


def new_agent(function: Callable[..., Any] = echo) -> praxo.Agent:
    return praxo.Agent(tools=[praxo.tool(function, **spec) for spec in values("tools")], **value("config"))


def start() -> Round:
    return lambda: new_agent().run(PROMPT)


def run() -> Round:
    agent, session = new_agent(), value("session")
    return lambda: agent.run(PROMPT, praxo.Session(**session))


def resume() -> Round:
    agent = new_agent()
    return lambda: agent.resume("wide")


def verify() -> Round:
    store = praxo.Store("sqlite:runs.db")
    return lambda: store.verify("wide")


def hold() -> Round:
    """Hold many runs, each waiting for its tool, and then let them all finish."""
    count, arrived, everyone = value("count"), 0, asyncio.Event()

    async def wait(**_: Any) -> None:
        nonlocal arrived
        arrived += 1
        if arrived == count:
            everyone.set()
        await everyone.wait()

    async def output(agent: praxo.Agent) -> str:
        return str((await agent.arun(PROMPT)).output)

    async def outputs(agent: praxo.Agent) -> list[str]:
        return await asyncio.gather(*(output(agent) for _ in range(count)))

    return lambda: asyncio.run(outputs(new_agent(wait)))


def main(operation: str, most_rounds: int) -> None:
    praxo.stream_kinds()  # loads the library
    perform = globals()[operation]()
    began = time.process_time()
    result, rounds = perform(), 0
    spent, peak = time.process_time() - began, process_status("VmHWM:")
    began = time.process_time()
    while rounds + 1 < most_rounds and (rounds < 2 or spent < BUDGET):
        result, rounds = perform(), rounds + 1
        spent = time.process_time() - began
    print(spent / max(rounds, 1) * 1e6, peak, process_status("Threads:"))
    if isinstance(result, praxo.Result):
        result = result.session.to_json()
    print(result if isinstance(result, str) else json.dumps(result, separators=(",", ":")))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

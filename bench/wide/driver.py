"""The operations through Python. driver.h says how a driver is run, what it prints and how rounds are timed."""

import asyncio
import itertools
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import praxo

PROMPT = "Go on."
SYSTEM_PROMPT = "You look for a quokka."
PRUNE_BEFORE = "2100-01-01T00:00:00Z"
DELTA_BYTES = 16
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


def tally(words: list[str], prices: list[float]) -> str:
    return f"tallied {len(words) + len(prices)}"


def new_agent(function: Callable[..., Any] = echo) -> praxo.Agent:
    config, wanted = value("config"), text("functions")
    config["tools"] = [praxo.tool(function, **spec) for spec in values("tools")]
    if "hooks" in wanted:
        config |= dict.fromkeys(("on_prompt", "on_step", "on_output"), lambda *_: None)
        config["on_result"] = lambda *_: "hooked"
    if "system" in wanted:
        config["system_prompt"] = lambda _: SYSTEM_PROMPT
    if "key" in wanted:
        numbers = itertools.count(1)
        del config["model"]["apiKeyFunction"]
        config["model"]["api_key"] = lambda: f"once-{next(numbers)}"
    if "model" in wanted:
        answer = text("answer")

        def model(_: praxo.Request) -> Iterator[str]:
            yield from (answer[at : at + DELTA_BYTES] for at in range(0, len(answer), DELTA_BYTES))

        config["model"] = model
    if "typed" in wanted:
        config["tools"].append(tally)
    return praxo.Agent(**config)


def ready_agent() -> praxo.Agent:
    """Give an agent whose store is open, as it is in C before the timing begins."""
    agent = new_agent()
    agent.check()
    return agent


def start() -> Round:
    return lambda: new_agent().run(PROMPT)


def run() -> Round:
    agent, session = new_agent(), value("session")
    return lambda: agent.run(PROMPT, praxo.Session(**session))


def resume() -> Round:
    agent = ready_agent()
    return lambda: agent.resume("wide")


def repeat() -> Round:
    agent, count = new_agent(), value("count")
    return lambda: [agent.run(PROMPT) for _ in range(count)][-1]


def attach() -> Round:
    agent, content = new_agent(), Path("file.pdf").read_bytes()
    return lambda: agent.run(PROMPT, files=[praxo.File(content, name="file.pdf")])


def send() -> Round:
    agent, message, count = new_agent(), text("text"), value("count")

    def converse() -> Any:
        stream = agent.stream(PROMPT, kinds=["tasks"])
        for part in stream:
            for _ in range(count if part.type == "tool.started" else 0):
                stream.send(message)
        return stream.result

    return converse


def partial() -> Round:
    agent = new_agent()

    def follow() -> Any:
        stream = agent.stream(PROMPT, kinds=["messages"])
        for _ in stream:
            stream.partial()
        return stream.partial()

    return follow


def stream_resume() -> Round:
    agent = ready_agent()
    return lambda: "".join(agent.stream_resume("wide").text())


def retry() -> Round:
    agent = ready_agent()
    return lambda: agent.retry("wide")


def submit() -> Round:
    agent, count = ready_agent(), value("count")
    return lambda: [{"runId": agent.submit(PROMPT)} for _ in range(count)]


def recover() -> Round:
    agent = ready_agent()
    return lambda: [result.status for result in agent.recover()]


def on_store(operation: str) -> Round:
    store = praxo.Store("sqlite:runs.db")
    return lambda: STORE_CALLS[operation](store)


STORE_CALLS: dict[str, Callable[[praxo.Store], Any]] = {
    "verify": lambda store: store.verify("wide"),
    "messages": lambda store: store.messages("wide"),
    "tenants": lambda store: store.tenants(),
    "usage": lambda store: store.usage(by="session"),
    "prune": lambda store: store.prune(PRUNE_BEFORE),
    "backup": lambda store: store.backup("copy.db"),
}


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
    perform = on_store(operation) if operation in STORE_CALLS else globals()[operation]()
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
    print(result if isinstance(result, str) else json.dumps(result, separators=(",", ":"), default=str))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

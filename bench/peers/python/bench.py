"""What every Python peer shares: the model's script, the tool, the checks and
the timing loop. See ../README.md."""

import asyncio
import itertools
import json
import sys
import time
from types import SimpleNamespace

W = SimpleNamespace(**json.loads(sys.argv[1]))  # the workload, from bench/run.py
SYSTEM = "You are a calculator."
PROMPT = "Count."
MAX_STEPS = 1000
TOOL_NAMES = [f"tool{i}" if i else "add" for i in range(W.tools)]
KIB = ("the quick brown fox jumps over the lazy dog " * 24)[:1024]
HISTORY_ROLES = ["user", "assistant"] * (W.history // 2)
MESSAGE = KIB[: W.width]
DATA = b""
if W.data:
    with open(W.data, "rb") as file:
        DATA = file.read()
IMAGE, TEXT = (DATA, "") if W.case == "image" else (None, DATA.decode())
SCHEMAS = [json.loads(schema) for schema in W.schemas]
tenants = itertools.count()
count = SimpleNamespace(runs=0, tool_calls=0, deltas=0)


async def add(a: int, b: int) -> str:
    """Add two integers."""
    count.tool_calls += 1
    if W.case == "result":
        return TEXT
    s = str(a + b)
    return f"{s} {KIB[len(s) + 1 :]}" if W.pad else s


def tools():
    """Give each tool's name and function."""
    if not W.case:
        return [(name, add) for name in TOOL_NAMES]
    from typed_tools import place, search

    by_parameter = {"a": add, "order": place, "query": search}
    return [(name, by_parameter[schema["required"][0]]) for name, schema in zip(TOOL_NAMES, SCHEMAS, strict=True)]


def unseen_schemas():
    """Give each tool's name, and a schema that no earlier agent had."""
    return [
        (name, {**schema, "description": f"tenant {next(tenants)}"})
        for name, schema in zip(TOOL_NAMES, SCHEMAS, strict=True)
    ]


async def uncalled(context=None, arguments=None):
    raise NotImplementedError


def output_type():
    if W.case != "typed":
        return None
    from typed_tools import Order

    return Order


def read(contents):
    """Go through the content of every message."""
    assert sum(len(content or "") for content in contents) > W.history * W.width


def first(case):
    """Whether this is the case's first run, which is not timed: a large input is checked there."""
    return W.case == case and not count.runs


async def trickle():
    for _ in range(W.deltas):
        await asyncio.sleep(0)
        yield "word "


def delta(text):
    """Count one streamed piece of text."""
    if text:
        count.deltas += 1


async def script(messages, tools, last):
    """The model. Takes the number of messages (system prompt included), the
    number of tools and the last message's text. Returns (text, call id, args)."""
    if W.case:
        k = (messages - 2 - W.history) // 2
        assert not (k and first("result")) or last == TEXT
    else:
        k = 0 if last == PROMPT else int(last.partition(" ")[0])
    assert (messages, tools) == (2 + W.history + 2 * k, len(TOOL_NAMES)), (k, messages, tools)
    assert not (W.pad and k) or len(last) == 1024
    if W.sleep:
        await asyncio.sleep(W.sleep / 1000)
    if k == W.steps:
        return TEXT if W.case == "typed" else f"done {k}", None, None
    return "", f"call_{k}", TEXT if W.case == "argument" else f'{{"a":{k},"b":1}}'


async def batch(f, seconds):
    """Await f at least once and for at least `seconds`; return µs per call."""
    n, c0, t0 = 0, time.process_time(), time.perf_counter()
    while n == 0 or time.perf_counter() - t0 < seconds:
        await f()
        n += 1
    return (time.perf_counter() - t0) * 1e6 / n, (time.process_time() - c0) * 1e6 / n


async def best(f):
    """Warm up, then give the lowest mean of five batches: of fewer, where single runs outlast them."""
    await batch(f, 2 * W.seconds)
    end = time.perf_counter() + 10 * W.seconds
    batches = []
    while len(batches) < 5 and time.perf_counter() < end:
        batches.append(await batch(f, W.seconds))
    return map(min, zip(*batches, strict=True))


async def measure(run):
    want = "word " * W.deltas or f"done {W.steps}"

    async def one():
        got = await run()
        assert len(got.items) == W.items if W.case == "typed" else got == want, got
        count.runs += 1

    wall, cpu = await batch(one, 0)
    if W.mode == "fanout":
        wall, cpu = await batch(lambda: asyncio.gather(*(one() for _ in range(W.fanout))), 0)
    elif W.mode == "loop":
        wall, cpu = await best(one)
    assert (count.tool_calls, count.deltas) == (count.runs * W.steps, count.runs * W.deltas), count
    with open("/proc/self/status") as f:
        print(wall, cpu, f.read().split("VmHWM:")[1].split()[0])


def main(distribution, run):
    """Run the workload and print wall_us, cpu_us, rss_kb."""
    if W.mode == "version":
        from importlib.metadata import version

        print(version(distribution))
    elif W.blocking:  # `run` never suspends, and must find no event loop running
        for _ in measure(run).__await__():
            raise RuntimeError("a blocking run suspended")
    else:
        asyncio.run(measure(run))

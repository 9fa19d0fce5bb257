"""What every Python peer shares: the model's script, the tool, the checks and
the timing loop. See ../README.md."""

import asyncio
import json
import sys
import time
from types import SimpleNamespace

W = SimpleNamespace(**json.loads(sys.argv[1]))  # the workload, from bench/run.py
SYSTEM = "You are a calculator."
PROMPT = "Count."
MAX_STEPS = 1000
TOOL_NAMES = ["add"] + [f"tool{i}" for i in range(1, 10)]
KIB = ("the quick brown fox jumps over the lazy dog " * 24)[:1024]
HISTORY_ROLES = ["user", "assistant"] * (W.history // 2)
count = SimpleNamespace(runs=0, tool_calls=0, deltas=0)


async def add(a: int, b: int) -> str:
    """Add two integers."""
    count.tool_calls += 1
    s = str(a + b)
    return f"{s} {KIB[len(s) + 1 :]}" if W.pad else s


def delta(text):
    """Count one streamed piece of text."""
    if text:
        count.deltas += 1


async def script(messages, tools, last):
    """The model. Takes the number of messages (system prompt included), the
    number of tools and the last message's text. Returns (text, call id, args)."""
    k = 0 if last == PROMPT else int(last.partition(" ")[0])
    assert (messages, tools) == (2 + W.history + 2 * k, len(TOOL_NAMES)), (k, messages, tools)
    assert not (W.pad and k) or len(last) == 1024
    if W.sleep:
        await asyncio.sleep(W.sleep / 1000)
    if k == W.steps:
        return f"done {k}", None, None
    return "", f"call_{k}", f'{{"a":{k},"b":1}}'


async def batch(f, seconds):
    """Await f at least once and for at least `seconds`; return µs per call."""
    n, c0, t0 = 0, time.process_time(), time.perf_counter()
    while n == 0 or time.perf_counter() - t0 < seconds:
        await f()
        n += 1
    return (time.perf_counter() - t0) * 1e6 / n, (time.process_time() - c0) * 1e6 / n


async def measure(run):
    want = "word " * W.deltas or f"done {W.steps}"

    async def one():
        got = await run()
        assert got == want, got
        count.runs += 1

    wall, cpu = await batch(one, 1 if W.mode == "loop" else 0)
    if W.mode == "fanout":
        wall, cpu = await batch(lambda: asyncio.gather(*(one() for _ in range(W.fanout))), 0)
    elif W.mode == "loop":
        wall, cpu = map(min, zip(*[await batch(one, 0.5) for _ in range(5)], strict=True))
    assert (count.tool_calls, count.deltas) == (count.runs * W.steps, count.runs * W.deltas), count
    with open("/proc/self/status") as f:
        print(wall, cpu, f.read().split("VmHWM:")[1].split()[0])


def main(distribution, run):
    """Run the workload and print wall_us, cpu_us, rss_kb."""
    if W.mode == "version":
        from importlib.metadata import version

        print(version(distribution))
    else:
        asyncio.run(measure(run))

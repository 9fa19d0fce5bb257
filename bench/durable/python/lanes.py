"""The timing loop of the Python peers. The model's script and the tool are those of ../../peers/python/bench.py."""

import asyncio
import time

from bench import W, count


async def batch(run, lanes, seconds):
    """Have each lane make runs for so many seconds, and give the steps a second."""
    before, start = count.runs, time.perf_counter()

    async def lane():
        while True:
            output = await run()
            assert output == f"done {W.steps}", output
            count.runs += 1
            if time.perf_counter() - start >= seconds:
                return

    await asyncio.gather(*(lane() for _ in range(lanes)))
    return (count.runs - before) * (W.steps + 1) / (time.perf_counter() - start)


async def measure(run):
    await batch(run, W.lanes // 4, 1)
    rate = await batch(run, W.lanes, W.seconds)
    assert count.tool_calls == count.runs * W.steps, count
    print(rate)


def main(version, start):
    if W.mode == "version":
        print(version)
    else:
        asyncio.run(start())

"""Usage: python_worker.py CONFIG --task-queue NAME. What praxo-worker does, in Python."""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

from temporalio.client import Client

import praxo
import praxo.temporal


async def main(path, _, queue):
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    async with praxo.Agent.from_config(json.loads(Path(path).read_text())) as agent:
        async with praxo.temporal.worker(client, queue, [agent]):
            await stop.wait()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

"""A shop's agent, and workers of both languages for it, each in a process of its own."""

import asyncio
import functools
import importlib.util
import inspect
import json
import os
import secrets
import subprocess
import sys
import unittest
from pathlib import Path

import praxo
import support

if not importlib.util.find_spec("temporalio"):
    support.skip("needs the package temporalio")

from temporalio.client import Client, WorkflowFailureError
from temporalio.exceptions import CancelledError

from praxo import temporal

HERE = Path(__file__).resolve().parent
PRIVATE = "card-4242"  # in every prompt, argument, result and answer
PATIENCE = 120  # seconds; only a test that fails waits so long


@functools.cache
def command(language):
    if language == "python":
        return [sys.executable, HERE / "python_worker.py"]
    build = support.var("PRAXO_BUILD")
    support.run("make", "-C", support.ROOT, f"BUILD={build}", f"PREFIX={build}/worker", "install-worker")
    return [Path(build) / "worker/bin/praxo-worker"]


def script(order, *tools, hold=None):
    """Make a model that calls the tools in turn, and answers. The last call is held until it is released."""
    calls = [{"name": name, "arguments": {"order": order, "memo": PRIVATE}} for name in tools]
    if hold:
        calls[-1]["arguments"]["hold"] = hold
    return {"provider": "script", "responses": [*({"toolCalls": [call]} for call in calls), {"content": PRIVATE}]}


async def until(condition):
    """Give the first true value of a function, which may be async."""

    async def poll():
        while not (value := await value if inspect.isawaitable(value := condition()) else value):
            await asyncio.sleep(0.05)
        return value

    return await asyncio.wait_for(poll(), PATIENCE)


class Case(unittest.IsolatedAsyncioTestCase):
    """Each test has its own store, task queue and tenant. `pay` needs approval, and `reserve` does not."""

    async def asyncSetUp(self):
        asyncio.get_running_loop().set_debug(False)
        self.address = support.var("PRAXO_TEST_TEMPORAL")
        self.client = await Client.connect(self.address)
        self.folder = support.folder(self)
        self.queue = self.tenant = secrets.token_hex(8)
        self.config = self.folder / "agent.json"
        self.environment = {"TEMPORAL_ADDRESS": self.address, "TEMPORAL_CONFIG_FILE": str(self.folder / "none")}
        (self.folder / "effects").touch()
        self.configure()

    def store_url(self):
        return f"sqlite:{self.folder}/runs.db"

    def configure(self, **more):
        server = {"command": sys.executable, "args": ["-S", str(HERE / "tool_server.py")], "cwd": str(self.folder)}
        config = {
            "name": "shop",
            "model": script("none"),
            "mcpServers": {"shop": server},
            "policy": {"rules": [{"effect": "allow"}, {"effect": "ask", "tool": "pay"}]},
            "store": self.store_url(),
            **more,
        }
        self.config.write_text(json.dumps(config))
        self.agent = praxo.Agent.from_config(config)
        self.store = praxo.Store.of(self.agent)
        self.addCleanup(self.agent.close)
        self.addCleanup(self.store.close)

    def start(self, language):
        """Start a worker. Its log is shown only if it ends by itself."""
        log = self.folder / f"{secrets.token_hex(4)}.log"
        with log.open("w") as output:
            words = [*command(language), self.config, "--task-queue", self.queue]
            worker = subprocess.Popen(words, env=os.environ | self.environment, stdout=output, stderr=output)

        def stop():
            worker.kill()
            self.assertIn(worker.wait(), (0, -9), log.read_text())

        self.addCleanup(stop)
        return worker

    async def exits(self, worker):
        await until(lambda: worker.poll() is not None)
        self.assertEqual(worker.returncode, 0)

    async def drain(self, worker):
        worker.terminate()
        await self.exits(worker)

    async def drain_and_release(self, worker, hold):
        """Drain the only worker, and release a call once that has begun: when it hangs up on a silent model."""
        calls = asyncio.Queue()
        async with await asyncio.start_server(lambda *streams: calls.put_nowait(streams), "127.0.0.1", 0) as server:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            witness = await self.submit("witness", model={"provider": "openai", "name": "silent", "baseUrl": url})
            reader, writer = await asyncio.wait_for(calls.get(), PATIENCE)
            # A connection that has carried no request yet would stay open, in the client's pool.
            await asyncio.wait_for(reader.read(1), PATIENCE)
            worker.terminate()
            await asyncio.wait_for(reader.read(), PATIENCE)
            writer.close()
        self.release(hold)
        await self.exits(worker)
        await witness.cancel()

    async def submit(self, run_id, *tools, hold=None, **options):
        options = {"run_id": run_id, "tenant_id": self.tenant, "model": script(run_id, *tools, hold=hold), **options}
        return await temporal.submit(self.client, self.queue, self.agent, PRIVATE, **options)

    def stored(self, run_id):
        return self.store.run(run_id, tenant_id=self.tenant)

    def outcome(self, run_id):
        """Give the output of a finished run, or the code of its failure."""
        self.assertIn(self.stored(run_id).status, ("completed", "failed"))
        try:
            return self.agent.resume(run_id, tenant_id=self.tenant).output
        except praxo.Error as error:
            return error.code

    async def pending(self, run_id):
        (call,) = await until(lambda: self.stored(run_id).pending)
        return call

    async def decide(self, run_id, decision=True):
        decisions = {(await self.pending(run_id)).id: decision}
        await temporal.decide(self.client, self.agent, run_id, decisions, tenant_id=self.tenant)

    def all_effects(self):
        """Give the order, the tool and the worker's process id of each call."""
        return [json.loads(line) for line in (self.folder / "effects").read_text().split("\n")[:-1]]

    def effects(self, order):
        return [tool for each, tool, _ in self.all_effects() if each == order]

    def release(self, hold):
        (self.folder / hold).touch()

    async def result(self, handle):
        """Give a workflow's result, or "cancelled"."""
        try:
            return await asyncio.wait_for(handle.result(), PATIENCE)
        except asyncio.TimeoutError:
            self.fail(f"the workflow has not ended: {(await handle.describe()).raw_description}")
        except WorkflowFailureError as error:
            if isinstance(error.cause, CancelledError):
                return "cancelled"
            raise

    async def failure(self, handle, code):
        """Wait until the workflow's activity has failed with a code, and give that activity."""

        async def found():
            activities = (await handle.describe()).raw_description.pending_activities
            return next((each for each in activities if each.last_failure.message == code), None)

        return await until(found)

    async def histories(self, handle):
        """Give the history of each execution of a workflow."""
        found, execution = [], handle.result_run_id
        while execution:
            found.append(await self.client.get_workflow_handle(handle.id, run_id=execution).fetch_history())
            execution = found[-1].events[-1].workflow_execution_continued_as_new_event_attributes.new_execution_run_id
        return found

    async def events(self, handle, kind):
        """Give the attributes of a workflow's events of a kind, such as "activity_task_started"."""
        field = f"{kind}_event_attributes"
        events = [event for history in await self.histories(handle) for event in history.events]
        return [getattr(event, field) for event in events if event.HasField(field)]

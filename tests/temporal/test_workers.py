"""What a worker does, whichever language it is in."""

import asyncio

from harness import PRIVATE, Case, WorkflowFailureError, command, script, temporal, until

import praxo
import support
from durable import databases


class Worker:
    async def test_a_run_pauses_is_approved_and_completes(self):
        self.start(self.language)
        handle = await self.submit("r", "reserve", "pay")
        paused = await self.failure(handle, "AGENT_PAUSED")
        self.assertEqual(self.effects("r"), ["reserve"])
        await self.decide("r", {"decision": "approve", "reason": PRIVATE})
        self.assertEqual(await self.result(handle), "completed")
        self.assertEqual((self.outcome("r"), self.effects("r")), (PRIVATE, ["reserve", "pay"]))
        # Payloads are plain JSON in these bytes, as the id shows.
        seen = [paused, *(event for history in await self.histories(handle) for event in history.events)]
        seen = b"".join(message.SerializeToString() for message in seen)
        self.assertIn(b'"runId":"r"', seen)
        self.assertNotIn(PRIVATE.encode(), seen)

    async def test_a_failed_run_is_a_result_and_is_not_tried_again(self):
        self.start(self.language)
        handle = await self.submit("r", "pay")
        await self.decide("r", False)
        self.assertEqual(await self.result(handle), "failed")
        self.assertEqual((self.outcome("r"), self.effects("r")), ("AGENT_APPROVAL_DENIED", []))

    async def test_a_decision_without_a_signal_is_found(self):
        self.start(self.language)
        handle = await self.submit("r", "pay")
        await self.failure(handle, "AGENT_PAUSED")
        support.run(support.prefix() / "bin/praxo", "approve", self.config, "r", "--tenant", self.tenant)
        self.assertEqual(await self.result(handle), "completed")
        self.assertEqual(await self.events(handle, "workflow_execution_signaled"), [])
        self.assertEqual(self.effects("r"), ["pay"])

    async def test_an_approval_expires(self):
        self.configure(approvalTtlMs=1500)
        self.start(self.language)
        self.assertEqual(await self.result(await self.submit("r", "pay")), "failed")
        self.assertEqual(self.outcome("r"), "RUN_EXPIRED")

    async def test_tenants_do_not_share_a_workflow(self):
        self.start(self.language)
        t = self.tenant
        ids = [(t, "a/b"), (f"{t}/a", "b"), ("", f"{t}/a/b"), (t, "a%2Fb"), (f"{t}x", "a/b")]
        handles = [await self.submit(run, "pay", tenant_id=tenant) for tenant, run in ids]
        self.assertEqual(len({handle.id for handle in handles}), len(ids))
        for (self.tenant, run), handle in zip(ids, handles, strict=True):
            self.assertEqual(self.wake(run), handle.id)
            await self.decide(run)
            self.assertEqual(await self.result(handle), "completed")
        self.assertEqual(len(self.all_effects()), len(ids))

    def wake(self, run_id):
        flags = ["--task-queue", self.queue, "--wake", run_id, "--tenant", self.tenant]
        return support.run(*command("go"), self.config, *flags, env=self.environment).strip()

    async def test_the_command_starts_and_wakes_a_workflow(self):
        self.start(self.language)
        self.agent.submit(PRIVATE, run_id="r", tenant_id=self.tenant, model=script("r", "pay"))
        handle = self.client.get_workflow_handle(self.wake("r"))
        await self.failure(handle, "AGENT_PAUSED")
        waiting = (await handle.describe()).run_id
        self.wake("r")

        async def has_moved():
            return (await handle.describe()).run_id != waiting

        await until(has_moved)  # with no decision, only the signal can have done that
        await self.decide("r")
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["pay"]))
        with self.assertRaisesRegex(AssertionError, "exited with 1\n.*RUN_NOT_FOUND"):
            self.wake("mistyped")

    async def test_a_run_that_another_owns_is_waited_for(self):
        self.start(self.language)
        model = script("r", "reserve", hold="go")
        run = asyncio.create_task(self.agent.arun(PRIVATE, run_id="r", tenant_id=self.tenant, model=model))
        await until(lambda: self.effects("r"))
        handle = await temporal.wake(self.client, self.queue, self.agent, "r", tenant_id=self.tenant)
        busy = await self.failure(handle, "RUN_BUSY")
        self.assertFalse(busy.last_failure.HasField("cause"))
        self.release("go")
        await run
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["reserve"]))

    async def test_an_outage_that_outlasts_the_stores_patience(self):
        cluster = databases.Cluster()
        self.addCleanup(cluster.remove)
        self.configure(store={"url": cluster.url("postgres"), "timeoutMs": 5000})
        self.start(self.language)
        handle = await self.submit("r", "pay")
        await self.failure(handle, "AGENT_PAUSED")
        cluster.stop()
        await self.client.get_workflow_handle(handle.id).signal("praxo.wake")
        await self.failure(handle, "STORE_ERROR")
        cluster.start()
        await self.decide("r")
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["pay"]))

    async def test_a_deleted_run_fails_its_workflow(self):
        handle = await self.submit("r")
        self.store.delete_run("r", tenant_id=self.tenant)
        self.start(self.language)
        with self.assertRaises(WorkflowFailureError) as raised:
            await self.result(handle)
        self.assertEqual(raised.exception.cause.cause.type, "RUN_NOT_FOUND")

    async def test_another_agents_run_is_left_for_its_worker(self):
        worker = self.start(self.language)
        with praxo.Agent(script("r"), name="bank", store=self.store_url()) as bank:
            handle = await temporal.submit(self.client, self.queue, bank, "Hi.", run_id="r", tenant_id=self.tenant)
            await self.failure(handle, "AGENT_INVALID_OPTIONS")
            await self.drain(worker)
            async with temporal.worker(self.client, self.queue, [bank]):
                self.assertEqual(await self.result(handle), "completed")

    async def test_cancelling_the_workflow_ends_the_run(self):
        handles = {"queued": await self.submit("queued", "reserve")}
        await handles["queued"].cancel()
        self.start(self.language)
        handles |= {
            "paused": await self.submit("paused", "pay"),
            "busy": await self.submit("busy", "reserve", hold="x"),
        }
        await self.failure(handles["paused"], "AGENT_PAUSED")
        await until(lambda: self.effects("busy"))
        await asyncio.gather(handles["paused"].cancel(), handles["busy"].cancel())
        ends = {run: (await self.result(handle), self.outcome(run)) for run, handle in handles.items()}
        codes = {"queued": "RUN_ABANDONED", "paused": "RUN_ABANDONED", "busy": "AGENT_CANCELLED"}
        self.assertEqual(ends, {run: ("cancelled", code) for run, code in codes.items()})
        self.assertEqual([order for order, _, _ in self.all_effects()], ["busy"])

    async def test_terminating_the_workflow_leaves_the_run(self):
        self.start(self.language)
        handle = await self.submit("r", "reserve", hold="go")
        await until(lambda: self.effects("r"))
        await handle.terminate()
        handle = await temporal.wake(self.client, self.queue, self.agent, "r", tenant_id=self.tenant)

        async def heartbeats_have_failed():
            return (await self.failure(handle, "RUN_BUSY")).attempt > 3

        await until(heartbeats_have_failed)
        self.release("go")
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["reserve"]))

    async def test_a_drain_finishes_the_tool_and_hands_the_run_over(self):
        worker = self.start(self.language)
        handle = await self.submit("r", "reserve", hold="go")
        await until(lambda: self.effects("r"))
        await self.drain_and_release(worker, "go")
        await self.failure(handle, "AGENT_DRAINED")
        self.assertEqual((self.stored("r").status, self.stored("r").owned), ("running", False))
        self.start(self.language)
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["reserve"]))

    async def test_a_killed_workers_tool_has_an_unknown_outcome(self):
        worker = self.start(self.language)
        handle = await self.submit("r", "reserve", hold="never")
        await until(lambda: self.effects("r"))
        worker.kill()
        self.start(self.language)
        self.assertEqual((await self.pending("r")).kind, "outcome_unknown")
        await self.decide("r", {"decision": "respond", "result": "it went through"})
        self.assertEqual((await self.result(handle), self.effects("r")), ("completed", ["reserve"]))


class PythonTest(Worker, Case):
    language = "python"


class GoTest(Worker, Case):
    language = "go"
